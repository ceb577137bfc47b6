// Launches other than <<<>>>, the attributes of kernels, and occupancy.

#include <algorithm>
#include <span>

#include "runtime/context.hpp"
#include "runtime/launch_limits.hpp"

using namespace bankshot;
using namespace bankshot::runtime;

namespace {

cudaError_t with_function(const void* host_stub, const auto& body) {
  return call(
      [&](Context& context) { body(context.modules.function(context.device, host_stub), context.device.profile()); });
}

template <typename Handle>
cudaError_t handle_for(Handle* handle, const void* host_stub) {
  return call([&](Context& context) {
    require(context.modules.has_function(host_stub), cudaErrorInvalidDeviceFunction);
    pointee(handle) = static_cast<Handle>(const_cast<void*>(host_stub));
  });
}

int cluster_blocks(const Function& function, const LaunchRequest& request) {
  const std::uint64_t blocks = cluster_of(function, request).volume();
  require(blocks != 0 && blocks <= static_cast<std::uint64_t>(max_cluster_blocks_of(function)),
          cudaErrorInvalidClusterSize);
  return static_cast<int>(blocks);
}

}  // namespace

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t* config, const void* kernel, void** arguments) {
  return call([&](Context& context) {
    const LaunchRequest request = request_from(pointee(config), kernel, arguments);
    submit_launch(context, request, config->stream);
    for (const cudaLaunchAttribute& attribute : std::span(config->attrs, config->numAttrs)) {
      if (attribute.id == cudaLaunchAttributeProgrammaticEvent)
        context.streams.record(attribute.val.programmaticEvent.event, config->stream);
      if (attribute.id == cudaLaunchAttributeLaunchCompletionEvent)
        context.streams.record(attribute.val.launchCompletionEvent.event, config->stream);
    }
  });
}

cudaError_t cudaLaunchCooperativeKernel(const void* kernel, dim3 grid, dim3 block, void** arguments,
                                        size_t shared_bytes, cudaStream_t stream) {
  const LaunchRequest request{kernel, grid, block, arguments, shared_bytes, {}, {}, true};
  return call([&](Context& context) { submit_launch(context, request, stream); });
}

cudaError_t cudaGetKernel(cudaKernel_t* handle, const void* kernel) { return handle_for(handle, kernel); }

cudaError_t cudaGetFuncBySymbol(cudaFunction_t* handle, const void* kernel) { return handle_for(handle, kernel); }

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* result, const void* kernel) {
  return with_function(kernel, [&](const Function& function, const DeviceProfile& device) {
    const KernelInfo& info = function.info();
    const Dim3 cluster = required_cluster_of(function).value_or(Dim3{0, 0, 0});
    cudaFuncAttributes& attributes = pointee(result) = {};
    attributes.sharedSizeBytes = info.resources.static_shared_bytes;
    attributes.constSizeBytes = info.resources.constant_bytes;
    attributes.localSizeBytes = info.resources.local_bytes;
    attributes.maxThreadsPerBlock = max_threads_of(device, function);
    attributes.numRegs = info.resources.registers;
    attributes.ptxVersion = info.target;
    attributes.binaryVersion = device.compute_capability;
    attributes.maxDynamicSharedSizeBytes = max_dynamic_shared_of(function);
    attributes.preferredShmemCarveout = function.settings.shared_carveout;
    attributes.clusterDimMustBeSet = info.required_cluster.has_value();
    attributes.requiredClusterWidth = cluster.x;
    attributes.requiredClusterHeight = cluster.y;
    attributes.requiredClusterDepth = cluster.z;
    attributes.clusterSchedulingPolicyPreference = function.settings.cluster_scheduling;
    attributes.nonPortableClusterSizeAllowed = function.settings.non_portable_clusters;
  });
}

cudaError_t cudaFuncSetAttribute(const void* kernel, cudaFuncAttribute attribute, int value) {
  return with_function(kernel, [&](Function& function, const DeviceProfile& device) {
    FunctionSettings& settings = function.settings;
    require(value >= (attribute == cudaFuncAttributePreferredSharedMemoryCarveout ? -1 : 0));
    switch (attribute) {
      case cudaFuncAttributeMaxDynamicSharedMemorySize:
        require(value + function.info().resources.static_shared_bytes <= device.max_shared_bytes_per_block);
        settings.max_dynamic_shared_bytes = value;
        break;
      case cudaFuncAttributePreferredSharedMemoryCarveout:
        require(value <= cudaSharedmemCarveoutMaxShared);
        settings.shared_carveout = value;
        break;
      case cudaFuncAttributeRequiredClusterWidth: settings.required_cluster.x = value; break;
      case cudaFuncAttributeRequiredClusterHeight: settings.required_cluster.y = value; break;
      case cudaFuncAttributeRequiredClusterDepth: settings.required_cluster.z = value; break;
      case cudaFuncAttributeNonPortableClusterSizeAllowed: settings.non_portable_clusters = value != 0; break;
      case cudaFuncAttributeClusterSchedulingPolicyPreference: settings.cluster_scheduling = value; break;
      default: require(false);
    }
  });
}

cudaError_t cudaKernelSetAttributeForDevice(cudaKernel_t kernel, cudaFuncAttribute attribute, int value, int device) {
  return device == 0 ? cudaFuncSetAttribute(kernel, attribute, value) : last_error() = cudaErrorInvalidDevice;
}

cudaError_t cudaFuncSetCacheConfig(const void* kernel, cudaFuncCache preference) {
  return with_function(kernel,
                       [&](Function&, const DeviceProfile&) { require(preference <= cudaFuncCachePreferEqual); });
}

cudaError_t cudaFuncSetSharedMemConfig(const void* kernel, cudaSharedMemConfig /*banks*/) {
  return with_function(kernel, [](Function&, const DeviceProfile&) {});
}

cudaError_t cudaFuncGetName(const char** name, const void* kernel) {
  return with_function(kernel,
                       [&](Function& function, const DeviceProfile&) { pointee(name) = function.symbol.c_str(); });
}

cudaError_t cudaFuncGetParamInfo(const void* kernel, size_t index, size_t* offset, size_t* bytes) {
  return with_function(kernel, [&](const Function& function, const DeviceProfile&) {
    require(index < function.info().parameters.size());
    pointee(offset) = function.info().parameters[index].offset;
    if (bytes != nullptr) *bytes = function.info().parameters[index].bytes;
  });
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks, const void* kernel, int threads,
                                                                   size_t shared_bytes, unsigned /*flags*/) {
  return with_function(kernel, [&](const Function& function, const DeviceProfile& device) {
    require(threads > 0);
    pointee(blocks) = resident_blocks(device, function, threads, shared_bytes);
  });
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, const void* kernel, int threads,
                                                          size_t shared_bytes) {
  return cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(blocks, kernel, threads, shared_bytes, 0);
}

cudaError_t cudaOccupancyAvailableDynamicSMemPerBlock(size_t* bytes, const void* kernel, int blocks, int threads) {
  return with_function(kernel, [&](const Function& function, const DeviceProfile& device) {
    require(blocks > 0 && threads > 0 && resident_blocks(device, function, threads, 0) >= blocks);
    // Like the real call, this forgets the bytes that the system reserves in each block.
    constexpr int granule = 128;
    const int share = device.shared_bytes_per_multiprocessor / blocks / granule * granule;
    pointee(bytes) =
        std::min<int>(share - function.info().resources.static_shared_bytes, max_dynamic_shared_of(function));
  });
}

cudaError_t cudaOccupancyMaxPotentialClusterSize(int* blocks, const void* kernel, const cudaLaunchConfig_t* config) {
  return with_function(kernel, [&](const Function& function, const DeviceProfile&) {
    cluster_blocks(function, request_from(pointee(config), kernel, nullptr));
    const std::optional<Dim3> required = required_cluster_of(function);
    pointee(blocks) = required ? required->volume() : max_cluster_blocks_of(function);
  });
}

cudaError_t cudaOccupancyMaxActiveClusters(int* clusters, const void* kernel, const cudaLaunchConfig_t* config) {
  return with_function(kernel, [&](const Function& function, const DeviceProfile& device) {
    const LaunchRequest request = request_from(pointee(config), kernel, nullptr);
    const std::uint64_t threads = extent_of(request.block).volume();
    require(threads != 0 && threads <= max_block_threads);
    const int blocks = resident_blocks(device, function, threads, request.dynamic_shared_bytes);
    pointee(clusters) = resident_clusters(device, blocks, cluster_blocks(function, request));
  });
}
