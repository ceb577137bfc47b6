// How device code arrives: through what nvcc's generated code calls, or as a library that the program loads.

#include <mutex>
#include <optional>
#include <utility>
#include <vector>

#include "runtime/cudart/call.hpp"
#include "runtime/cudart/registry.hpp"

using namespace bankshot::runtime;
using bankshot::HostStack;

namespace {

struct Configuration {
  dim3 grid, block;
  size_t shared_bytes;
  cudaStream_t stream;
  HostStack call;
};

// The arguments of a launch may themselves launch kernels.
thread_local std::vector<Configuration> configurations;
thread_local std::optional<HostStack> launch_site;

Registration& registration_of(void** handle) { return *reinterpret_cast<Registration*>(handle); }

void** register_module(const void* wrapper, bool cuda12) {
  const std::scoped_lock lock(Context::mutex());
  return reinterpret_cast<void**>(&Registry::get().add_module(wrapper, cuda12));
}

cudaError_t launch(const void* kernel, dim3 grid, dim3 block, void** arguments, size_t shared_bytes,
                   cudaStream_t stream) {
  std::optional<HostStack> site = std::exchange(launch_site, std::nullopt);
  return call([&](Context& context) {
    LaunchRequest request = Registry::get().request(context, kernel, grid, block, arguments, shared_bytes);
    request.call = std::move(site);
    submit_launch(context, request, stream);
  });
}

CUmodule module_of(cudaLibrary_t library) { return reinterpret_cast<CUmodule>(library); }

}  // namespace

BANKSHOT_EXPORT void** __cudaRegisterFatBinary(void* wrapper) { return register_module(wrapper, false); }

BANKSHOT_FOR_CUDA12(__cudaRegisterFatBinary);
BANKSHOT_EXPORT void** __cudaRegisterFatBinary_cuda12(void* wrapper) { return register_module(wrapper, true); }

BANKSHOT_EXPORT void __cudaRegisterFatBinaryEnd(void** /*handle*/) {}

BANKSHOT_EXPORT void __cudaUnregisterFatBinary(void** handle) {
  // The process may be exiting while another thread runs a kernel.
  const std::unique_lock lock(Context::mutex(), std::try_to_lock);
  if (lock) registration_of(handle).unregistered = true;
}

// The arguments that follow those named here are of no use.
BANKSHOT_EXPORT void __cudaRegisterFunction(void** handle, const void* host_stub, char* /*unused*/,
                                            const char* symbol) {
  const std::scoped_lock lock(Context::mutex());
  Registry::get().add_function(registration_of(handle), host_stub, symbol);
}

BANKSHOT_EXPORT void __cudaRegisterVar(void** handle, const void* host_shadow, char* /*unused*/, const char* symbol) {
  const std::scoped_lock lock(Context::mutex());
  Registry::get().add_variable(registration_of(handle), host_shadow, symbol);
}

BANKSHOT_EXPORT void __cudaRegisterManagedVar(void** handle, void** pointer, char* /*unused*/, const char* symbol) {
  const std::scoped_lock lock(Context::mutex());
  registration_of(handle).managed.push_back({pointer, symbol});
}

// Called before host code first touches a __managed__ variable.
BANKSHOT_EXPORT char __cudaInitModule(void** handle) {
  return query([&](Context& context) { Registry::get().load(context, registration_of(handle)); }) == cudaSuccess;
}

BANKSHOT_EXPORT unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared_bytes, cudaStream_t stream) {
  configurations.push_back({grid, block, shared_bytes, stream, HostStack::here()});
  return 0;
}

BANKSHOT_EXPORT cudaError_t __cudaPopCallConfiguration(dim3* grid, dim3* block, size_t* shared_bytes,
                                                       cudaStream_t* stream) {
  if (configurations.empty()) return last_error() = cudaErrorMissingConfiguration;
  Configuration& top = configurations.back();
  *grid = top.grid;
  *block = top.block;
  *shared_bytes = top.shared_bytes;
  *stream = top.stream;
  launch_site = std::move(top.call);
  configurations.pop_back();
  return cudaSuccess;
}

// The handle goes only to __cudaLaunchKernel, which takes a host stub as well.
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
    *library = reinterpret_cast<cudaLibrary_t>(context.modules.load(code));
  });
}

cudaError_t cudaLibraryUnload(cudaLibrary_t library) {
  return call([&](Context& context) { context.modules.unload(module_of(library)); });
}

cudaError_t cudaLibraryGetKernel(cudaKernel_t* kernel, cudaLibrary_t library, const char* symbol) {
  return call([&](Context& context) {
    CUfunction function = context.modules.find_function(module_of(library), &pointee(symbol));
    require(function != nullptr, cudaErrorSymbolNotFound);
    pointee(kernel) = reinterpret_cast<cudaKernel_t>(function);
  });
}

cudaError_t cudaLibraryGetGlobal(void** address, size_t* bytes, cudaLibrary_t library, const char* symbol) {
  return call([&](Context& context) {
    const auto region = context.modules.find_variable(module_of(library), &pointee(symbol));
    require(region.has_value(), cudaErrorSymbolNotFound);
    if (address != nullptr) *address = reinterpret_cast<void*>(region->begin);
    if (bytes != nullptr) *bytes = region->bytes;
  });
}

cudaError_t cudaLibraryLoadFromFile(cudaLibrary_t* library, const char* path, cudaJitOption* /*jit_options*/,
                                    void** /*jit_values*/, unsigned /*jit_count*/, cudaLibraryOption* /*options*/,
                                    void** /*values*/, unsigned /*count*/) {
  return remember(
      cuLibraryLoadFromFile(reinterpret_cast<CUlibrary*>(library), path, nullptr, nullptr, 0, nullptr, nullptr, 0));
}

cudaError_t cudaLibraryGetManaged(void** address, size_t* bytes, cudaLibrary_t library, const char* symbol) {
  return cudaLibraryGetGlobal(address, bytes, library, symbol);
}

cudaError_t cudaLibraryGetKernelCount(unsigned* count, cudaLibrary_t library) {
  return remember(cuModuleGetFunctionCount(count, module_of(library)));
}

cudaError_t cudaLibraryEnumerateKernels(cudaKernel_t* kernels, unsigned count, cudaLibrary_t library) {
  return remember(cuModuleEnumerateFunctions(reinterpret_cast<CUfunction*>(kernels), count, module_of(library)));
}
