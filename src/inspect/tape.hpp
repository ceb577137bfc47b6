#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "machine/addresses.hpp"
#include "machine/flows.hpp"
#include "machine/program.hpp"
#include "values/placement.hpp"

namespace bankshot::inspect {

// A byte of any memory of a cluster. One of global memory is its address.
using Location = std::uint64_t;

inline constexpr int local_thread_shift = 24;

constexpr Location shared_location(std::uint64_t offset) { return machine::shared_window + offset; }
constexpr Location local_location(int thread, std::uint32_t address) {
  return machine::local_window + (static_cast<Location>(thread) << local_thread_shift) + address;
}
constexpr Space space_at(Location location) {
  constexpr int window_shift = 48;
  return machine::space_of(location >> window_shift << window_shift);
}

// mma, wmma.mma or wgmma.
inline bool is_product(const machine::Flow& flow) {
  return flow.role == machine::Flow::Role::multiplies_shared || (flow.is_pure() && flow.data_count != 0);
}

// These count from 1; 0 is none.
using StepId = std::uint32_t;
using VersionId = std::uint32_t;

// One instruction of one warp.
struct Step {
  enum class Records : std::uint8_t { none, reads, writes, copies, factors };

  const machine::Instruction* instruction = nullptr;
  LaneMask lanes = 0;
  std::uint16_t warp = 0;  // within the cluster
  Records holds = Records::none;
  std::uint8_t group = 0;   // how many groups of cp.async the warp had committed; it wraps round
  std::uint32_t phase = 0;  // how often the warp had synchronised
  std::uint32_t first_operand = 0;
  std::uint32_t first_record = 0;
  std::uint32_t records = 0;

  int thread(int lane) const { return warp * warp_size + lane; }
};

// What a register holds from one write to the next.
struct Version {
  StepId step = 0;  // none for what owes nothing to data, such as an index
  std::uint16_t operand = 0;
  bool from_data = false;
  LaneMask lanes = all_lanes;
  VersionId previous = 0;  // of the other lanes
  std::uint32_t row = 0;   // of its values, which are kept once somebody reads them
  LaneMask kept = 0;
};

// Data decided whether some lanes ran an instruction, such as a branch.
struct Decision {
  StepId after = 0;  // the latest step of any warp
  VersionId guard = 0;
  LaneMask lanes = 0;
  int ptx_line = 0;
};

struct Access {
  Location base = 0;
  const PerLane<std::int32_t>* offsets = nullptr;
  LaneMask lanes = 0;
  std::uint32_t width = 0;
  values::Piece piece{};

  Location at(int lane) const { return base + (*offsets)[lane]; }
};

struct Copy {
  static constexpr Location filling = 0;
  static constexpr Location unseen = 1;

  Location to = 0;
  Location from = filling;
  std::uint32_t bytes = 0;
  int lane = 0;
};

// The eight rows of 16 bytes that wgmma reads as one fragment.
struct SharedFragment {
  std::array<std::uint32_t, 8> rows{};  // in the cluster's shared memory
  bool transposed = false;
};

// The order of writes. The lanes of an atomic take turns.
using Moment = std::uint64_t;
constexpr Moment moment_of(StepId step, int lane = 0) { return Moment{step} * warp_size + lane; }
inline constexpr Moment the_end = ~Moment{0};

// All that one cluster did with data, in order: enough to walk back from any value.
class Tape {
 public:
  struct Write {
    StepId step;
    std::uint32_t record;
    int lane;
  };
  // The write that some bytes come from, if any, and for how many of them that is so.
  struct Writer {
    std::optional<Write> write;
    int bytes;
  };

  explicit Tape(const machine::Program& kernel) : program(kernel) {}

  const machine::Program& program;
  std::deque<Step> steps{1};
  std::deque<Version> versions{1};
  std::deque<VersionId> operands;  // that each step read
  std::deque<PerLane<std::uint32_t>> rows{1};
  std::deque<PerLane<std::int32_t>> patterns;
  std::deque<Access> accesses;
  std::deque<Copy> copies;
  std::deque<SharedFragment> fragments;
  std::vector<std::deque<Decision>> decisions;  // by warp
  std::uint64_t written_granules = 0;

  // With what index_writes() will take.
  std::uint64_t bytes() const;

  const machine::Flow& flow_of(const Step& step) const { return program.flows->of(*step.instruction); }
  VersionId operand_of(const Step& step, int operand) const { return operands[step.first_operand + operand]; }
  // The value that a step read.
  std::uint64_t bits_read(const Step& step, int operand, int lane) const;
  std::uint64_t bits_of(VersionId version, int lane_bytes, int lane) const;
  // The version in which a lane got its value.
  VersionId maker_of(VersionId version, int lane) const;
  // The version that a step gave to a register.
  VersionId result_of(StepId step, int operand) const;

  // The decision that is likeliest to have led a lane to a constant which step `made` had and step `used` took. Null if
  // the lane made none.
  const Decision* decision_behind(StepId made, StepId used, int lane) const;

  // Once the cluster has ended.
  void index_writes();
  Writer writer_of(Location location, int bytes, Moment before) const;
  Region bytes_of(const Write& write) const;

  static constexpr std::uint32_t granule_bytes = 16;

 private:
  std::unordered_map<Location, std::vector<Write>> writes_;  // by granule, in order
};

}  // namespace bankshot::inspect
