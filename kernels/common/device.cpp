#include "common/device.hpp"

#include <cstdint>
#include <map>
#include <mutex>

#include "common/status.hpp"
#include "gemm/launchers.hpp"

namespace bankshot::kernels {
namespace {

// While any thread captures a graph, CUDA refuses allocations and set-up calls, and ruins that capture, unless it is
// told that they are meant.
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
    for (int size = 2; size <= max_cluster_blocks; ++size)
      device.clusters[size] = resident_hopper_clusters(size, device.shared_bytes);
  }
  return device;
}

// What `make` gives for the current device, made once.
template <auto make>
const auto& once_per_device() {
  static std::mutex mutex;
  static std::map<int, decltype(make(0))> made;
  int ordinal = 0;
  check(cudaGetDevice(&ordinal));
  const std::lock_guard lock(mutex);
  const auto known = made.find(ordinal);
  return known != made.end() ? known->second : made.emplace(ordinal, make(ordinal)).first->second;
}

}  // namespace

const Device& current_device() { return once_per_device<query>(); }

Scratch::Scratch(std::size_t bytes, cudaStream_t stream) : stream_(stream) {
  if (bytes == 0) return;
  const OutsideCapture outside_capture;
  check(cudaMallocFromPoolAsync(&data_, bytes, once_per_device<create_pool>(), stream));
}

Scratch::~Scratch() {
  if (data_ == nullptr) return;
  const OutsideCapture outside_capture;
  cudaFreeAsync(data_, stream_);
}

}  // namespace bankshot::kernels
