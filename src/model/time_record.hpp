#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace bankshot {

struct UnitLoad {
  std::string unit{};  // as in TimeRecord::bound
  double percent = 0;  // of the launch's time, on its busiest multiprocessor
};

// The share of the warps' time that goes to a line. A wait for a value goes to the line that makes the value.
struct LineShare {
  static constexpr double least_percent = 0.5;  // lines with less are not listed

  std::string file{};
  int line = 0;
  double percent = 0;
  double percent_in_calls = 0;  // in the user's functions that it calls
};

// The predicted duration of a launch on the device, with cold caches. See docs/time.md.
struct TimeRecord {
  double microseconds = 0;

  // "issue", a pipe ("fp32", "integer", "fp16", "fp64", "special", "tensor"), "shared-memory", "l1", "constant", "l2",
  // "dram", "atomics", "latency", "barriers", "tail" or "launch". It is "unknown" when there is no prediction.
  std::string bound = "unknown";
  std::string caveat{};  // a clause: why there is no prediction, or why this one is rougher than usual

  std::uint64_t machine_instructions = 0;  // executed by warps, in the whole grid: an estimate
  std::vector<UnitLoad> units{};           // the busiest first
  std::vector<LineShare> lines{};

  bool known() const { return microseconds > 0; }
};

}  // namespace bankshot
