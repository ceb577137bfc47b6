#include "report/gaps.hpp"

#include <array>
#include <cstring>

#include "model/text.hpp"
#include "report/layout.hpp"

namespace bankshot::report {

std::string_view name_of(GapKind kind) {
  constexpr auto names = std::to_array<std::string_view>({"cap-reached", "not-checked", "device-assert", "not-run",
                                                          "other-code", "stopped", "cut-short", "sampled", "checks-off",
                                                          "program-failed", "program-killed"});
  static_assert(names.size() == static_cast<std::size_t>(GapKind::program_killed) + 1);
  return names[static_cast<std::size_t>(kind)];
}

std::string clause_for(const GapGroup& group) {
  const auto& [kind, subject, amount, source] = group.gap;
  const std::string launches = launch_count(group.count);
  const std::string at = source.file.empty() ? "" : " at " + short_place(source);
  const std::string in = !group.launch      ? ""
                         : group.count == 1 ? format(" in launch {}", *group.launch)
                                            : " in " + launches;
  switch (kind) {
    case GapKind::cap_reached:
      return format("the search for {} stopped at its limit of {}{}", subject, with_commas(amount), in);
    case GapKind::not_checked: return format("no check was made of {}{}{}", subject, at, in);
    case GapKind::device_assert:
      return format("{} failed{}{}", subject.empty() ? "an assertion" : format("the assertion `{}`", subject), at, in);
    case GapKind::not_run:
      return format("{} of `{}` never ran, because a fault had stopped the device", launches, short_name(subject));
    case GapKind::other_code: return subject;
    case GapKind::stopped: return format("--stop-after ended the program after {}", launch_count(amount));
    case GapKind::cut_short: return format("{} of `{}` did not run to the end", launches, short_name(subject));
    case GapKind::sampled: return format("--sample left out blocks of {}", launches);
    case GapKind::checks_off: return format("--checks left out {}", subject);
    case GapKind::program_failed: return format("the program exited with status {}", amount);
    case GapKind::program_killed:
      return format("{} was ended by signal {} ({})", subject.empty() ? "the program" : subject, amount,
                    strsignal(static_cast<int>(amount)));
  }
  return subject;
}

}  // namespace bankshot::report
