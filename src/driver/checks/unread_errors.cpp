#include "driver/checks/unread_errors.hpp"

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

// Whether the x86 code that the call returns to starts by comparing the result, as `if (call() != cudaSuccess)` does,
// or by passing it to a function.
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

}  // namespace

void UnreadErrors::add_result(CUresult error, Finding finding) {
  const auto is_same_call = [&](const auto& entry) {
    return entry.second.call.return_addresses == finding.call.return_addresses;
  };
  if (!is_compared(finding.call) && std::ranges::none_of(unread_, is_same_call)) add(error, std::move(finding));
}

void UnreadErrors::on_read(CUresult error) {
  std::erase_if(unread_, [error](const auto& entry) { return entry.first == error; });
}

void UnreadErrors::report() {
  for (const auto& [error, finding] : std::exchange(unread_, {})) reporter_.add(finding);
}

}  // namespace bankshot::driver
