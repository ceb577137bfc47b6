// Stands in front of NVRTC for a program that is linked to it, to keep the PTX of each cubin.

#include <dlfcn.h>

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "driver/call.hpp"
#include "driver/jit_code.hpp"
#include "runtime/abi.hpp"

namespace bankshot::runtime {
namespace {

// A process may hold two versions. Looking from the caller's file finds the one that it is linked to.
int call_nvrtc(const void* caller, const char* name, auto... arguments) {
  Dl_info origin{};
  dladdr(caller, &origin);
  void* function = nullptr;
  for (const char* file : {origin.dli_fname, "libnvrtc.so.13", "libnvrtc.so.12"}) {
    void* library = file != nullptr ? dlopen(file, RTLD_LAZY | RTLD_NOLOAD) : nullptr;
    void* landmark = library != nullptr ? dlsym(library, "nvrtcVersion") : nullptr;
    if (Dl_info owner{}; function == nullptr && landmark != nullptr && dladdr(landmark, &owner) != 0)
      function = dlsym(dlopen(owner.dli_fname, RTLD_LAZY | RTLD_NOLOAD), name);
  }
  if (function == nullptr) refuse(std::string(name) + " was called, but NVRTC is not loaded");
  return reinterpret_cast<int (*)(decltype(arguments)...)>(function)(arguments...);
}

}  // namespace

BANKSHOT_EXPORT int nvrtcCompileProgram(void* program, int count, const char* const* given) {
  std::vector<const char*> options;
  if (given != nullptr && count > 0) options.assign(given, given + count);
  const auto gives_lines = [](std::string_view option) {
    return option.ends_with("-lineinfo") || option.ends_with("-line-info") || option == "-G";
  };
  if (std::ranges::none_of(options, gives_lines)) options.push_back("-lineinfo");
  return call_nvrtc(__builtin_return_address(0), __func__, program, static_cast<int>(options.size()), options.data());
}

BANKSHOT_EXPORT int nvrtcGetCUBIN(void* program, char* cubin) {
  const void* caller = __builtin_return_address(0);
  if (const int error = call_nvrtc(caller, __func__, program, cubin)) return error;
  std::size_t cubin_bytes = 0, ptx_bytes = 0;
  call_nvrtc(caller, "nvrtcGetCUBINSize", program, &cubin_bytes);
  call_nvrtc(caller, "nvrtcGetPTXSize", program, &ptx_bytes);
  if (cubin_bytes == 0 || ptx_bytes <= 1) return 0;
  std::string ptx(ptx_bytes - 1, '\0');
  call_nvrtc(caller, "nvrtcGetPTX", program, ptx.data());
  const std::scoped_lock lock(Context::mutex());
  keep_ptx(cubin, std::move(ptx));
  return 0;
}

}  // namespace bankshot::runtime
