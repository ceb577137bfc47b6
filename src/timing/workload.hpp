#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "model/time_profile.hpp"
#include "timing/footprint.hpp"
#include "timing/operation.hpp"
#include "timing/trace.hpp"

namespace bankshot::timing {

// All that the model knows of a launch.
struct Workload {
  TimeProfile profile{};
  std::span<const Operation> operations{};
  std::vector<BlockTrace> traced{};
  std::vector<Array> arrays{};

  std::uint64_t blocks = 0;
  int multiprocessors = 0;
  int resident_blocks = 0;     // on one of them
  std::uint32_t l1_bytes = 0;  // what shared memory leaves
  double mean_work = 0;        // of the blocks that ran, as in BlockWork
  double most_work = 0;
};

// What can be busy.
enum class Unit : std::uint8_t {
  issue,
  fp32,
  integer,
  fp16,
  fp64,
  special,
  tensor,
  shared,
  l1,
  constant,
  l2,
  dram,
  atomics
};
inline constexpr std::array<std::string_view, 13> unit_names{"issue",   "fp32",   "integer",       "fp16", "fp64",
                                                             "special", "tensor", "shared-memory", "l1",   "constant",
                                                             "l2",      "dram",   "atomics"};

// Cycles, by unit.
class Loads {
 public:
  double& operator[](Unit unit) { return cycles_[static_cast<int>(unit)]; }
  double operator[](Unit unit) const { return cycles_[static_cast<int>(unit)]; }

 private:
  std::array<double, unit_names.size()> cycles_{};
};

}  // namespace bankshot::timing
