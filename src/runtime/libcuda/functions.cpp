// Launches, the attributes of kernels, and occupancy.

#include "driver/functions.hpp"

#include <algorithm>
#include <functional>

#include "model/lanes.hpp"
#include "runtime/libcuda/call.hpp"

using namespace bankshot;
using namespace bankshot::runtime;

namespace {

CUfunction function_of(CUkernel kernel) { return reinterpret_cast<CUfunction>(kernel); }

CUresult with_function(CUfunction function, const std::function<void(Context&, Function&)>& body) {
  return attempt_unless_faulted([&](Context& context) { body(context, context.modules.functions[function]); });
}

LaunchRequest request_from(const CUlaunchConfig& config, CUfunction function, void** arguments, void** extra) {
  LaunchRequest request{function,
                        {config.gridDimX, config.gridDimY, config.gridDimZ},
                        {config.blockDimX, config.blockDimY, config.blockDimZ},
                        config.sharedMemBytes,
                        arguments,
                        extra};
  request.add_attributes({config.attrs, config.numAttrs});
  return request;
}

}  // namespace

CUresult cuLaunchKernelEx(const CUlaunchConfig* config, CUfunction function, void** arguments, void** extra) {
  if (config == nullptr) return CUDA_ERROR_INVALID_VALUE;
  return in_stream(config->hStream, [&](Context& context) {
    submit_launch(context, request_from(*config, function, arguments, extra), config->hStream);
  });
}

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,
                        unsigned block_y, unsigned block_z, unsigned shared_bytes, CUstream stream, void** arguments,
                        void** extra) {
  const CUlaunchConfig config{grid_x, grid_y, grid_z, block_x, block_y, block_z, shared_bytes, stream, nullptr, 0};
  return cuLaunchKernelEx(&config, function, arguments, extra);
}

CUresult cuLaunchCooperativeKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                                   unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                                   CUstream stream, void** arguments) {
  CUlaunchAttribute cooperative{CU_LAUNCH_ATTRIBUTE_COOPERATIVE, {}, {}};
  cooperative.value.cooperative = 1;
  const CUlaunchConfig config{grid_x, grid_y, grid_z, block_x, block_y, block_z, shared_bytes, stream, &cooperative, 1};
  return cuLaunchKernelEx(&config, function, arguments, nullptr);
}

CUresult cuFuncGetAttribute(int* value, CUfunction_attribute attribute, CUfunction handle) {
  return with_function(handle, [&](Context& context, const Function& function) {
    pointee(value) = attribute_of(context.device.profile(), function, attribute);
  });
}

CUresult cuFuncSetAttribute(CUfunction handle, CUfunction_attribute attribute, int value) {
  return with_function(handle, [&](Context& context, Function& function) {
    set_attribute(context.device.profile(), function, attribute, value);
  });
}

CUresult cuFuncSetCacheConfig(CUfunction handle, CUfunc_cache preference) {
  return with_function(handle, [&](Context&, Function& function) {
    require(preference <= CU_FUNC_CACHE_PREFER_EQUAL);
    function.settings.cache = preference;
  });
}

CUresult cuFuncSetSharedMemConfig(CUfunction handle, CUsharedconfig /*banks*/) {
  return with_function(handle, [](Context&, const Function&) {});
}

CUresult cuFuncGetName(const char** name, CUfunction handle) {
  return with_function(handle,
                       [&](Context&, const Function& function) { pointee(name) = function.info().symbol.c_str(); });
}

CUresult cuFuncGetModule(CUmodule* module, CUfunction handle) {
  return with_function(handle, [&](Context&, const Function& function) { pointee(module) = function.module; });
}

CUresult cuFuncGetParamInfo(CUfunction handle, size_t index, size_t* offset, size_t* bytes) {
  return with_function(handle, [&](Context&, const Function& function) {
    require(index < function.info().parameters.size());
    pointee(offset) = function.info().parameters[index].offset;
    if (bytes != nullptr) *bytes = function.info().parameters[index].bytes;
  });
}

CUresult cuFuncIsLoaded(CUfunctionLoadingState* state, CUfunction handle) {
  return with_function(handle, [&](Context&, const Function&) { pointee(state) = CU_FUNCTION_LOADING_STATE_LOADED; });
}

CUresult cuFuncLoad(CUfunction handle) {
  return with_function(handle, [](Context&, const Function&) {});
}

CUresult cuKernelGetFunction(CUfunction* function, CUkernel kernel) {
  return with_function(function_of(kernel),
                       [&](Context&, const Function&) { pointee(function) = function_of(kernel); });
}

CUresult cuKernelGetLibrary(CUlibrary* library, CUkernel kernel) {
  return cuFuncGetModule(reinterpret_cast<CUmodule*>(library), function_of(kernel));
}

CUresult cuKernelGetName(const char** name, CUkernel kernel) { return cuFuncGetName(name, function_of(kernel)); }

CUresult cuKernelGetParamInfo(CUkernel kernel, size_t index, size_t* offset, size_t* bytes) {
  return cuFuncGetParamInfo(function_of(kernel), index, offset, bytes);
}

CUresult cuKernelGetAttribute(int* value, CUfunction_attribute attribute, CUkernel kernel, CUdevice device) {
  return device == 0 ? cuFuncGetAttribute(value, attribute, function_of(kernel)) : CUDA_ERROR_INVALID_DEVICE;
}

CUresult cuKernelSetAttribute(CUfunction_attribute attribute, int value, CUkernel kernel, CUdevice device) {
  return device == 0 ? cuFuncSetAttribute(function_of(kernel), attribute, value) : CUDA_ERROR_INVALID_DEVICE;
}

CUresult cuKernelSetCacheConfig(CUkernel kernel, CUfunc_cache preference, CUdevice device) {
  return device == 0 ? cuFuncSetCacheConfig(function_of(kernel), preference) : CUDA_ERROR_INVALID_DEVICE;
}

CUresult cuOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, CUfunction handle, int threads, size_t shared_bytes) {
  return with_function(handle, [&](Context& context, const Function& function) {
    pointee(blocks) = resident_blocks(context, function, threads, shared_bytes);
  });
}

CUresult cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks, CUfunction handle, int threads,
                                                              size_t shared_bytes, unsigned /*flags*/) {
  return cuOccupancyMaxActiveBlocksPerMultiprocessor(blocks, handle, threads, shared_bytes);
}

// The largest block among those that put the most threads on a multiprocessor.
CUresult cuOccupancyMaxPotentialBlockSize(int* grid, int* block, CUfunction handle, CUoccupancyB2DSize shared_for,
                                          size_t shared_bytes, int limit) {
  return with_function(handle, [&](Context& context, const Function& function) {
    const DeviceProfile& device = context.device.profile();
    const int largest = std::min(limit > 0 ? limit : max_block_threads, max_threads_of(device, function));
    int most = pointee(grid) = pointee(block) = 0;
    for (int threads = largest; threads > 0; threads = (threads - 1) / warp_size * warp_size) {
      const int blocks =
          resident_blocks(context, function, threads, shared_for != nullptr ? shared_for(threads) : shared_bytes);
      if (blocks * threads <= most) continue;
      most = blocks * threads;
      *grid = blocks * device.multiprocessors;
      *block = threads;
    }
  });
}

CUresult cuOccupancyMaxPotentialBlockSizeWithFlags(int* grid, int* block, CUfunction handle,
                                                   CUoccupancyB2DSize shared_for, size_t shared_bytes, int limit,
                                                   unsigned /*flags*/) {
  return cuOccupancyMaxPotentialBlockSize(grid, block, handle, shared_for, shared_bytes, limit);
}

CUresult cuOccupancyAvailableDynamicSMemPerBlock(size_t* bytes, CUfunction handle, int blocks, int threads) {
  return with_function(handle, [&](Context& context, const Function& function) {
    pointee(bytes) = available_dynamic_shared(context, function, blocks, threads);
  });
}

CUresult cuOccupancyMaxPotentialClusterSize(int* blocks, CUfunction handle, const CUlaunchConfig* config) {
  return with_function(handle, [&](Context& context, const Function& function) {
    pointee(blocks) = largest_cluster(context, function, request_from(pointee(config), handle, nullptr, nullptr));
  });
}

CUresult cuOccupancyMaxActiveClusters(int* clusters, CUfunction handle, const CUlaunchConfig* config) {
  return with_function(handle, [&](Context& context, const Function& function) {
    pointee(clusters) = resident_clusters(context, function, request_from(pointee(config), handle, nullptr, nullptr));
  });
}
