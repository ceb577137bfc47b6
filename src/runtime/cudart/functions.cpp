// Launches other than <<<>>>, the attributes of kernels, and occupancy.

#include <functional>

#include "driver/functions.hpp"
#include "runtime/cudart/call.hpp"
#include "runtime/cudart/registry.hpp"

using namespace bankshot;
using namespace bankshot::runtime;

namespace {

cudaError_t with_function(const void* kernel, const std::function<void(Context&, Function&)>& body) {
  return call([&](Context& context) {
    require(kernel != nullptr, cudaErrorInvalidDeviceFunction);
    body(context, context.modules.functions[Registry::get().function(context, kernel)]);
  });
}

template <typename Handle>
cudaError_t handle_for(Handle* handle, const void* kernel) {
  return call([&](Context& context) {
    CUfunction function = Registry::get().function(context, kernel);
    require(context.modules.functions.contains(function), cudaErrorInvalidDeviceFunction);
    pointee(handle) = reinterpret_cast<Handle>(function);
  });
}

}  // namespace

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t* config, const void* kernel, void** arguments) {
  return call([&](Context& context) {
    const LaunchRequest request = Registry::get().request(context, kernel, pointee(config), arguments);
    submit_launch(context, request, config->stream);
  });
}

cudaError_t cudaLaunchCooperativeKernel(const void* kernel, dim3 grid, dim3 block, void** arguments,
                                        size_t shared_bytes, cudaStream_t stream) {
  return call([&](Context& context) {
    LaunchRequest request = Registry::get().request(context, kernel, grid, block, arguments, shared_bytes);
    request.cooperative = true;
    submit_launch(context, request, stream);
  });
}

cudaError_t cudaGetKernel(cudaKernel_t* handle, const void* kernel) { return handle_for(handle, kernel); }

cudaError_t cudaGetFuncBySymbol(cudaFunction_t* handle, const void* kernel) { return handle_for(handle, kernel); }

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* result, const void* kernel) {
  return with_function(kernel, [&](Context& context, const Function& function) {
    const auto get = [&](CUfunction_attribute id) { return attribute_of(context.device.profile(), function, id); };
    cudaFuncAttributes& attributes = pointee(result) = {};
    attributes.sharedSizeBytes = get(CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES);
    attributes.constSizeBytes = get(CU_FUNC_ATTRIBUTE_CONST_SIZE_BYTES);
    attributes.localSizeBytes = get(CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES);
    attributes.maxThreadsPerBlock = get(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
    attributes.numRegs = get(CU_FUNC_ATTRIBUTE_NUM_REGS);
    attributes.ptxVersion = get(CU_FUNC_ATTRIBUTE_PTX_VERSION);
    attributes.binaryVersion = get(CU_FUNC_ATTRIBUTE_BINARY_VERSION);
    attributes.maxDynamicSharedSizeBytes = get(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES);
    attributes.preferredShmemCarveout = get(CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT);
    attributes.clusterDimMustBeSet = get(CU_FUNC_ATTRIBUTE_CLUSTER_SIZE_MUST_BE_SET);
    attributes.requiredClusterWidth = get(CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH);
    attributes.requiredClusterHeight = get(CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT);
    attributes.requiredClusterDepth = get(CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH);
    attributes.clusterSchedulingPolicyPreference = get(CU_FUNC_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE);
    attributes.nonPortableClusterSizeAllowed = get(CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED);
  });
}

cudaError_t cudaFuncSetAttribute(const void* kernel, cudaFuncAttribute attribute, int value) {
  return with_function(kernel, [&](Context& context, Function& function) {
    set_attribute(context.device.profile(), function, static_cast<CUfunction_attribute>(attribute), value);
  });
}

cudaError_t cudaKernelSetAttributeForDevice(cudaKernel_t kernel, cudaFuncAttribute attribute, int value, int device) {
  return device == 0 ? cudaFuncSetAttribute(kernel, attribute, value) : last_error() = cudaErrorInvalidDevice;
}

cudaError_t cudaFuncSetCacheConfig(const void* kernel, cudaFuncCache preference) {
  return with_function(kernel, [&](Context&, Function& function) {
    require(preference <= cudaFuncCachePreferEqual);
    function.settings.cache = static_cast<CUfunc_cache>(preference);
  });
}

cudaError_t cudaFuncSetSharedMemConfig(const void* kernel, cudaSharedMemConfig /*banks*/) {
  return with_function(kernel, [](Context&, Function&) {});
}

cudaError_t cudaFuncGetName(const char** name, const void* kernel) {
  return with_function(kernel, [&](Context&, Function& function) { pointee(name) = function.info().symbol.c_str(); });
}

cudaError_t cudaFuncGetParamInfo(const void* kernel, size_t index, size_t* offset, size_t* bytes) {
  return with_function(kernel, [&](Context&, const Function& function) {
    require(index < function.info().parameters.size());
    pointee(offset) = function.info().parameters[index].offset;
    if (bytes != nullptr) *bytes = function.info().parameters[index].bytes;
  });
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks, const void* kernel, int threads,
                                                                   size_t shared_bytes, unsigned /*flags*/) {
  return with_function(kernel, [&](Context& context, const Function& function) {
    pointee(blocks) = resident_blocks(context, function, threads, shared_bytes);
  });
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, const void* kernel, int threads,
                                                          size_t shared_bytes) {
  return cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(blocks, kernel, threads, shared_bytes, 0);
}

cudaError_t cudaOccupancyAvailableDynamicSMemPerBlock(size_t* bytes, const void* kernel, int blocks, int threads) {
  return with_function(kernel, [&](Context& context, const Function& function) {
    pointee(bytes) = available_dynamic_shared(context, function, blocks, threads);
  });
}

cudaError_t cudaOccupancyMaxPotentialClusterSize(int* blocks, const void* kernel, const cudaLaunchConfig_t* config) {
  return with_function(kernel, [&](Context& context, const Function& function) {
    pointee(blocks) =
        largest_cluster(context, function, Registry::get().request(context, kernel, pointee(config), nullptr));
  });
}

cudaError_t cudaOccupancyMaxActiveClusters(int* clusters, const void* kernel, const cudaLaunchConfig_t* config) {
  return with_function(kernel, [&](Context& context, const Function& function) {
    pointee(clusters) =
        resident_clusters(context, function, Registry::get().request(context, kernel, pointee(config), nullptr));
  });
}
