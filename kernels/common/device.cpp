#include "common/device.hpp"

#include <cstdint>
#include <map>
#include <mutex>

#include "common/status.hpp"
#include "gemm/launchers.hpp"

namespace bankshot::kernels {
namespace {

// The first call may come while a graph is being captured, when CUDA refuses set-up calls unless told that they are
// meant to run now.
class OutsideCapture {
 public:
  OutsideCapture() { cudaThreadExchangeStreamCaptureMode(&mode_); }
  ~OutsideCapture() { cudaThreadExchangeStreamCaptureMode(&mode_); }

 private:
  cudaStreamCaptureMode mode_ = cudaStreamCaptureModeRelaxed;
};

// The default pool hands its memory back at every synchronisation, and its settings are the application's.
cudaMemPool_t create_pool(int ordinal) {
  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location = {cudaMemLocationTypeDevice, ordinal};
  cudaMemPool_t pool = nullptr;
  check(cudaMemPoolCreate(&pool, &properties));
  std::uint64_t kept_bytes = std::uint64_t{1} << 30;
  check(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &kept_bytes));
  return pool;
}

Device query(int ordinal) {
  const OutsideCapture outside_capture;
  Device device;
  check(cudaDeviceGetAttribute(&device.major, cudaDevAttrComputeCapabilityMajor, ordinal));
  require(device.major >= 8, BANKSHOT_UNSUPPORTED_DEVICE);
  check(cudaDeviceGetAttribute(&device.sms, cudaDevAttrMultiProcessorCount, ordinal));
  check(cudaDeviceGetAttribute(&device.shared_bytes, cudaDevAttrMaxSharedMemoryPerBlockOptin, ordinal));
  check(cudaDeviceGetAttribute(&device.l2_bytes, cudaDevAttrL2CacheSize, ordinal));
  device.clusters[1] = device.sms;
  if (device.is_hopper()) {
    for (int size = 2; size <= max_cluster_blocks; size *= 2) device.clusters[size] = resident_hopper_clusters(size);
  }
  device.pool = create_pool(ordinal);
  return device;
}

}  // namespace

const Device& current_device() {
  static std::mutex mutex;
  static std::map<int, Device> devices;
  int ordinal = 0;
  check(cudaGetDevice(&ordinal));
  const std::lock_guard lock(mutex);
  const auto known = devices.find(ordinal);
  return known != devices.end() ? known->second : devices.emplace(ordinal, query(ordinal)).first->second;
}

Scratch::Scratch(const Device& device, std::size_t bytes, cudaStream_t stream) : stream_(stream) {
  if (bytes > 0) check(cudaMallocFromPoolAsync(&data_, bytes, device.pool, stream));
}

Scratch::~Scratch() {
  if (data_ != nullptr) cudaFreeAsync(data_, stream_);
}

}  // namespace bankshot::kernels
