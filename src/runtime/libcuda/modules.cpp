// Modules and libraries.

#include <algorithm>
#include <string>
#include <vector>

#include "runtime/libcuda/call.hpp"
#include "toolchain/files.hpp"

using namespace bankshot;
using namespace bankshot::runtime;

namespace {

CUmodule module_of(CUlibrary library) { return reinterpret_cast<CUmodule>(library); }

CUmodule load_file(Context& context, const char* path) {
  const auto image = toolchain::read_file(&pointee(path));
  require(image.has_value(), CUDA_ERROR_FILE_NOT_FOUND);
  return context.modules.load(image->c_str());
}

CUfunction function_named(Context& context, CUmodule module, const char* symbol) {
  CUfunction function = context.modules.find_function(module, &pointee(symbol));
  require(function != nullptr, CUDA_ERROR_NOT_FOUND);
  return function;
}

void get_variable(Context& context, CUdeviceptr* address, size_t* bytes, CUmodule module, const char* symbol) {
  const auto region = context.modules.find_variable(module, &pointee(symbol));
  require(region.has_value(), CUDA_ERROR_NOT_FOUND);
  if (address != nullptr) *address = region->begin;
  if (bytes != nullptr) *bytes = region->bytes;
}

}  // namespace

CUresult cuModuleLoad(CUmodule* module, const char* path) {
  return in_context([&](Context& context) { pointee(module) = load_file(context, path); });
}

CUresult cuModuleLoadData(CUmodule* module, const void* image) {
  return in_context([&](Context& context) { pointee(module) = context.modules.load(image); });
}

// The options, here and below, are for a compiler that is not run.
CUresult cuModuleLoadDataEx(CUmodule* module, const void* image, unsigned /*count*/, CUjit_option* /*options*/,
                            void** /*values*/) {
  return cuModuleLoadData(module, image);
}

CUresult cuModuleLoadFatBinary(CUmodule* module, const void* image) { return cuModuleLoadData(module, image); }

CUresult cuModuleUnload(CUmodule module) {
  return attempt_unless_faulted([&](Context& context) { context.modules.unload(module); });
}

CUresult cuModuleGetLoadingMode(CUmoduleLoadingMode* mode) {
  return attempt([&](Context&) { pointee(mode) = CU_MODULE_LAZY_LOADING; });
}

CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* symbol) {
  return attempt_unless_faulted([&](Context& context) { pointee(function) = function_named(context, module, symbol); });
}

CUresult cuModuleGetGlobal(CUdeviceptr* address, size_t* bytes, CUmodule module, const char* symbol) {
  return attempt_unless_faulted([&](Context& context) { get_variable(context, address, bytes, module, symbol); });
}

CUresult cuModuleGetFunctionCount(unsigned* count, CUmodule module) {
  return attempt([&](Context& context) { pointee(count) = context.modules.kernel_symbols(module).size(); });
}

CUresult cuModuleEnumerateFunctions(CUfunction* functions, unsigned count, CUmodule module) {
  return attempt([&](Context& context) {
    const std::vector<std::string> symbols = context.modules.kernel_symbols(module);
    for (std::size_t index = 0; index < std::min<std::size_t>(count, symbols.size()); ++index)
      (&pointee(functions))[index] = context.modules.find_function(module, symbols[index]);
  });
}

CUresult cuLibraryLoadData(CUlibrary* library, const void* image, CUjit_option* /*jit_options*/, void** /*jit_values*/,
                           unsigned /*jit_count*/, CUlibraryOption* /*options*/, void** /*values*/,
                           unsigned /*count*/) {
  return attempt(
      [&](Context& context) { pointee(library) = reinterpret_cast<CUlibrary>(context.modules.load(image)); });
}

CUresult cuLibraryLoadFromFile(CUlibrary* library, const char* path, CUjit_option* /*jit_options*/,
                               void** /*jit_values*/, unsigned /*jit_count*/, CUlibraryOption* /*options*/,
                               void** /*values*/, unsigned /*count*/) {
  return attempt([&](Context& context) { pointee(library) = reinterpret_cast<CUlibrary>(load_file(context, path)); });
}

CUresult cuLibraryUnload(CUlibrary library) { return cuModuleUnload(module_of(library)); }

CUresult cuLibraryGetModule(CUmodule* module, CUlibrary library) {
  return in_context([&](Context&) { pointee(module) = module_of(library); });
}

CUresult cuLibraryGetKernel(CUkernel* kernel, CUlibrary library, const char* symbol) {
  return cuModuleGetFunction(reinterpret_cast<CUfunction*>(kernel), module_of(library), symbol);
}

CUresult cuLibraryGetKernelCount(unsigned* count, CUlibrary library) {
  return cuModuleGetFunctionCount(count, module_of(library));
}

CUresult cuLibraryEnumerateKernels(CUkernel* kernels, unsigned count, CUlibrary library) {
  return cuModuleEnumerateFunctions(reinterpret_cast<CUfunction*>(kernels), count, module_of(library));
}

CUresult cuLibraryGetGlobal(CUdeviceptr* address, size_t* bytes, CUlibrary library, const char* symbol) {
  return cuModuleGetGlobal(address, bytes, module_of(library), symbol);
}

CUresult cuLibraryGetManaged(CUdeviceptr* address, size_t* bytes, CUlibrary library, const char* symbol) {
  return cuModuleGetGlobal(address, bytes, module_of(library), symbol);
}
