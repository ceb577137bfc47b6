#pragma once

#include <cstdint>
#include <string>

#include "model/source_location.hpp"

namespace bankshot {

enum class GapKind : std::uint8_t {
  // Recorded by whoever meets them.
  cap_reached,    // a check stopped looking. `subject` is a plural such as "races", and `amount` the limit
  not_checked,    // `subject` was beyond a check: "races between blocks under --sample"
  device_assert,  // a thread failed the assertion `subject` at `source`, which ended its launch
  not_run,        // a launch of the kernel `subject` was dropped, because an earlier fault had stopped the device
  other_code,     // a GPU would run other code than was analysed. `subject` is a clause that says which
  stopped,        // --stop-after ended the program after `amount` launches

  // Worked out by the report.
  cut_short,       // a launch of the kernel `subject` did not run to its end
  sampled,         // --sample left blocks out
  checks_off,      // --checks left out those in `subject`
  program_failed,  // with the status `amount`
  program_killed,  // by the signal `amount`
};

// Something that did not run, or ran unchecked. A run that has one is never said to have "no findings". It belongs to
// a launch (LaunchRecord::gaps) or to the run (JournalWriter::add_gap); report/gaps.cpp words it.
struct Gap {
  GapKind kind = GapKind::not_checked;
  std::string subject{};
  std::uint64_t amount = 0;
  SourceLocation source{};
};

}  // namespace bankshot
