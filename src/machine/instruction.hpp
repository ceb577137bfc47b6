#pragma once

#include <cstdint>
#include <span>

#include "model/lanes.hpp"
#include "model/site.hpp"

namespace bankshot::machine {

class Warp;
struct Instruction;

// Executes an instruction for `lanes`, which is never empty.
using Handler = void (*)(Warp& warp, const Instruction& instruction, LaneMask lanes);

// Where a value lives: a row of 32 lanes of 4 or 8 bytes, or the lane mask that is a predicate. Narrower values sit in
// 4-byte lanes, and literals in rows of their own, so a handler treats all operands alike.
struct Operand {
  enum class Bank : std::uint8_t { frame, constants };

  static constexpr std::uint8_t predicate_bytes = 0;

  std::uint32_t offset = 0;
  Bank bank = Bank::frame;
  std::uint8_t lane_bytes = 4;
  bool read = false;
  bool written = false;
};

struct Instruction {
  Handler run = nullptr;
  const Operand* operands = nullptr;
  std::int64_t immediate = 0;    // the offset of an address, or the modifiers that `run` is not specialised for
  const void* detail = nullptr;  // whatever does not fit in `immediate`
  Handler action = nullptr;      // what a collective does once its lanes have gathered
  const Site* site = nullptr;    // of an instruction that accesses memory, transfers control, waits or can fail

  int ptx_line = 0;
  std::uint32_t guard = 0;  // the offset of a predicate in the frame; the one at 0 is always true
  std::uint16_t operand_count = 0;
  bool guard_negated = false;

  // The warp scheduler looks up only at the end of a run of instructions. The last of each has the run's totals.
  bool ends_run = false;
  std::uint16_t run_length = 0;
  std::uint16_t run_flops = 0;  // per lane

  std::uint32_t flow = 0;  // an index into the program's Flows, which say what it does with a marked value

  std::span<const Operand> all_operands() const { return {operands, operand_count}; }

  template <typename T>
  const T& detail_as() const {
    return *static_cast<const T*>(detail);
  }
};

}  // namespace bankshot::machine
