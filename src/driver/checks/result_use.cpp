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

// To another register, which a compiler does only for a value that it needs.
bool copies_eax(std::string_view code) {
  if (code.starts_with('\x41')) code.remove_prefix(1);
  return code[0] == '\x89' && (code[1] & 0xf8) == 0xc0;
}

// Unoptimised code stores it in the frame. The function's next mention of that slot shows whether it is used.
bool is_read_from_frame(const char* start) {
  constexpr int reach = 1024;
  if (start[0] != '\x89' || (start[1] != '\x45' && start[1] != '\x85')) return false;
  const std::string_view slot(start + 2, start[1] == '\x45' ? 1 : 4);
  for (const char* at = slot.end(); at < start + reach && std::string_view(at, 2) != "\xc9\xc3"; ++at) {
    const bool names_slot = (at[1] & 0xc7) == (start[1] & 0xc7) && std::string_view(at + 2, slot.size()) == slot;
    if (names_slot && at[0] == '\x89') return false;
    if (names_slot && std::string_view("\x8b\x83\x81\x8d").find(at[0]) != std::string_view::npos) return true;
  }
  return false;
}

}  // namespace

bool is_compared(const HostStack& call) {
  const void* own = library_of(reinterpret_cast<const void*>(library_of));
  const auto caller =
      std::ranges::find_if(call.return_addresses, [&](const void* address) { return library_of(address) != own; });
  if (caller == call.return_addresses.end()) return false;

  const auto* start = static_cast<const char*>(*caller);
  const std::string_view code(start, 8);
  const bool compares_eax = code.starts_with("\x85\xc0") || code.starts_with("\x83\xf8") || code.starts_with('\x3d');
  return compares_eax || copies_eax(code) || is_read_from_frame(start);
}

}  // namespace bankshot::driver
