// How device code arrives: through what nvcc's generated code calls, or as a library that the program loads.

#include <vector>

#include "runtime/context.hpp"
#include "runtime/launch.hpp"

using namespace bankshot::runtime;

namespace {

// The arguments of a launch may themselves launch kernels.
thread_local std::vector<std::pair<LaunchRequest, cudaStream_t>> configurations;
thread_local const void* launch_site = nullptr;

void register_with(void** handle, const auto& body) {
  const std::scoped_lock lock(Context::mutex());
  body(Context::registered_modules(), *reinterpret_cast<Module*>(handle));
}

void** register_module(const void* wrapper, bool cuda12) {
  const std::scoped_lock lock(Context::mutex());
  return reinterpret_cast<void**>(&Context::registered_modules().add_module(wrapper, cuda12));
}

cudaError_t launch(const void* host_stub, dim3 grid, dim3 block, void** arguments, size_t shared_bytes,
                   cudaStream_t stream) {
  const LaunchRequest request{host_stub, grid, block, arguments, shared_bytes, {}, {}, false, launch_site};
  launch_site = nullptr;
  return call([&](Context& context) { submit_launch(context, request, stream); });
}

}  // namespace

BANKSHOT_EXPORT void** __cudaRegisterFatBinary(void* wrapper) { return register_module(wrapper, false); }

BANKSHOT_FOR_CUDA12(__cudaRegisterFatBinary);
BANKSHOT_EXPORT void** __cudaRegisterFatBinary_cuda12(void* wrapper) { return register_module(wrapper, true); }

BANKSHOT_EXPORT void __cudaRegisterFatBinaryEnd(void** /*handle*/) {}

BANKSHOT_EXPORT void __cudaUnregisterFatBinary(void** handle) {
  // The process may be exiting while another thread runs a kernel.
  const std::unique_lock lock(Context::mutex(), std::try_to_lock);
  if (!lock) return;
  reinterpret_cast<Module*>(handle)->unregistered = true;
  Context::flush_at_exit();
}

// The arguments that follow those named here are of no use.
BANKSHOT_EXPORT void __cudaRegisterFunction(void** handle, const void* host_stub, char* /*unused*/,
                                            const char* symbol) {
  register_with(handle, [&](Modules& modules, Module& module) { modules.add_function(module, host_stub, symbol); });
}

BANKSHOT_EXPORT void __cudaRegisterVar(void** handle, const void* host_shadow, char* /*unused*/, const char* symbol) {
  register_with(handle, [&](Modules& modules, Module& module) { modules.add_variable(module, host_shadow, symbol); });
}

BANKSHOT_EXPORT void __cudaRegisterManagedVar(void** handle, void** pointer, char* /*unused*/, const char* symbol) {
  register_with(handle, [&](Modules&, Module& module) { module.managed.push_back({pointer, symbol}); });
}

// Called before host code first touches a __managed__ variable.
BANKSHOT_EXPORT char __cudaInitModule(void** handle) {
  return query([&](Context& context) { context.modules.load(context.device, *reinterpret_cast<Module*>(handle)); }) ==
         cudaSuccess;
}

BANKSHOT_EXPORT unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared_bytes, cudaStream_t stream) {
  configurations.emplace_back(LaunchRequest{.grid = grid,
                                            .block = block,
                                            .dynamic_shared_bytes = shared_bytes,
                                            .return_address = __builtin_return_address(0)},
                              stream);
  return 0;
}

BANKSHOT_EXPORT cudaError_t __cudaPopCallConfiguration(dim3* grid, dim3* block, size_t* shared_bytes,
                                                       cudaStream_t* stream) {
  if (configurations.empty()) return last_error() = cudaErrorMissingConfiguration;
  const LaunchRequest& request = configurations.back().first;
  *grid = request.grid;
  *block = request.block;
  *shared_bytes = request.dynamic_shared_bytes;
  *stream = configurations.back().second;
  launch_site = request.return_address;
  configurations.pop_back();
  return cudaSuccess;
}

// The address of a kernel's host stub serves as its cudaKernel_t and its cudaFunction_t.
BANKSHOT_EXPORT cudaError_t __cudaGetKernel(const void** kernel, const void* host_stub) {
  *kernel = host_stub;
  return cudaSuccess;
}

BANKSHOT_EXPORT cudaError_t __cudaLaunchKernel(const void* kernel, dim3 grid, dim3 block, void** arguments,
                                               size_t shared_bytes, cudaStream_t stream) {
  return launch(kernel, grid, block, arguments, shared_bytes, stream);
}

// This is also what <<<>>> calls in CUDA 12.
cudaError_t cudaLaunchKernel(const void* kernel, dim3 grid, dim3 block, void** arguments, size_t shared_bytes,
                             cudaStream_t stream) {
  return launch(kernel, grid, block, arguments, shared_bytes, stream);
}

// The options are for a compiler that is not run.
cudaError_t cudaLibraryLoadData(cudaLibrary_t* library, const void* code, cudaJitOption* /*jit_options*/,
                                void** /*jit_values*/, unsigned /*jit_count*/, cudaLibraryOption* /*options*/,
                                void** /*values*/, unsigned /*count*/) {
  return call([&](Context& context) {
    require(library != nullptr && code != nullptr);
    *library = context.libraries.add(&context.modules.add_library(context.device, code));
  });
}

cudaError_t cudaLibraryUnload(cudaLibrary_t library) {
  return call([&](Context& context) { context.libraries.remove(library); });
}

cudaError_t cudaLibraryGetKernel(cudaKernel_t* kernel, cudaLibrary_t library, const char* symbol) {
  return call([&](Context& context) {
    const void* handle = context.modules.library_kernel(*context.libraries[library], &pointee(symbol));
    pointee(kernel) = static_cast<cudaKernel_t>(const_cast<void*>(handle));
  });
}

cudaError_t cudaLibraryGetGlobal(void** address, size_t* bytes, cudaLibrary_t library, const char* symbol) {
  return call([&](Context& context) {
    const auto region = bankshot::engine::Device::find_variable(*context.libraries[library]->loaded, &pointee(symbol));
    require(region.has_value(), cudaErrorSymbolNotFound);
    if (address != nullptr) *address = reinterpret_cast<void*>(region->begin);
    if (bytes != nullptr) *bytes = region->bytes;
  });
}
