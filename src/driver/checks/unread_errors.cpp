#include "driver/checks/unread_errors.hpp"

#include <algorithm>

#include "driver/checks/result_use.hpp"

namespace bankshot::driver {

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
