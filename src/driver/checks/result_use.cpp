#include "driver/checks/result_use.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <string_view>

namespace bankshot::driver {
namespace {

const void* library_of(const void* address) {
  Dl_info info{};
  dladdr(address, &info);
  return info.dli_fbase;
}

}  // namespace

bool is_compared(const HostStack& call) {
  const void* own = library_of(reinterpret_cast<const void*>(library_of));
  const auto caller =
      std::ranges::find_if(call.return_addresses, [&](const void* address) { return library_of(address) != own; });
  if (caller == call.return_addresses.end()) return false;

  const std::string_view code(static_cast<const char*>(*caller), 8);
  const auto compares_eax = [](std::string_view rest) {
    return rest.starts_with("\x85\xc0") || rest.starts_with("\x83\xf8") || rest.starts_with('\x3d');
  };
  // Unoptimised code stores it in the frame, and compares it there.
  const bool in_frame = (code.starts_with("\x89\x45") && code.substr(3).starts_with("\x83\x7d")) ||
                        (code.starts_with("\x89\x85") && code.substr(6).starts_with("\x83\xbd"));
  const bool passed_on = code.starts_with("\x89\xc7") || code.starts_with("\x89\xc6");
  return compares_eax(code) || passed_on || in_frame || (code.starts_with('\x89') && compares_eax(code.substr(2)));
}

}  // namespace bankshot::driver
