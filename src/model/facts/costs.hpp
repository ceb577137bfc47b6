#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "model/stack.hpp"

// Causes of slowness that show in the machine code and its replay. A share is of the instructions that warps execute,
// and counts are estimates for the whole grid.
namespace bankshot::facts {

// A performance finding that would save less of its launch's time than this is only a note.
inline constexpr double least_share_to_matter = 0.03;

struct LocalMemory {
  enum class Cause : std::uint8_t { indexed_array, copied_parameter, spills };

  Cause cause = Cause::indexed_array;
  std::uint64_t traffic_bytes = 0;
  std::uint32_t thread_bytes = 0;
  int registers = 0;
  bool has_launch_bounds = false;
};

struct AtomicContention {
  std::uint64_t atomics = 0;  // of single lanes
  std::uint64_t sectors = 0;  // that those of the traced blocks fall in
};

struct SerialisedConstant {
  double addresses = 0;  // in one read by a warp, on average
};

struct StrayDouble {
  double share = 0;
  std::vector<Stack> other_places{};
};

struct SlowArithmetic {
  enum class Operation : std::uint8_t { integer_division, float_division, power };

  Operation operation = Operation::integer_division;
  double share = 0;
  std::vector<Stack> other_places{};
};

struct ExposedLatency {
  enum class Cause : std::uint8_t { narrow_loads, few_loads_in_flight };

  Cause cause = Cause::narrow_loads;
  std::uint32_t width = 0;  // bytes per lane
  int warps = 0;            // on one multiprocessor
  double dram_percent = 0;
};

struct SerialisedWgmma {
  bool has_calls = false;
};

}  // namespace bankshot::facts
