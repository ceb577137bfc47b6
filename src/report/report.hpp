#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "model/launch_record.hpp"
#include "report/journal.hpp"

namespace bankshot::report {

// How a process ended.
struct Ending {
  int exit_code = 0;  // 128 plus the signal, if there was one
  int signal = 0;
};

// One run of a program. The records stay in its journal and are read one at a time, so that a report takes the same
// memory however many launches it has.
struct Report {
  std::string journal{};  // empty when the program never started
  std::string program{};  // as the user named it
  std::string device = "H100";
  std::string architecture{};           // empty for a prebuilt program
  std::vector<FindingKind> unsought{};  // what --checks left out
  Ending ending{};
  int exit_code = 0;    // Bankshot's own
  std::string error{};  // why the program never started

  std::vector<Annotator> annotators{};
  mutable HostFrames host_frames{};  // what was looked up in one reading serves the next

  void read(const JournalVisitor& visitor) const;
  // Every launch at once, for a caller that needs them so.
  std::vector<LaunchRecord> launches() const;
};

}  // namespace bankshot::report
