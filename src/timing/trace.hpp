#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "lowering/walk.hpp"
#include "model/events.hpp"

// What is kept of the few blocks that stand for a launch.
namespace bankshot::timing {

// One cache line of a warp's request.
struct Line {
  std::uint64_t tag = 0;     // its address, in lines
  std::uint8_t sectors = 0;  // a mask
  std::uint8_t fresh = 0;    // those that the block had not touched before
  std::uint8_t passes = 0;   // of an atomic: its sectors, each as often as lanes meet on one word of it
  std::uint32_t stay = 0;    // numbers, through the block, each time that a line comes into L2
};

// What one instruction of a warp asks of the rest of the device.
struct Action {
  enum class Kind : std::uint8_t {
    shared,
    constant,
    load,  // this and the next three have lines
    store,
    atomic,
    copy,  // cp.async
    // From here on they are kept in the warp's order, whatever becomes of their instructions.
    bulk_load,
    bulk_store,
    arrive,
    arrive_after_copies,
    wait,
    barrier,  // arrives, then waits
  };
  static constexpr std::uint32_t no_phase = UINT32_MAX;

  Kind kind = Kind::shared;
  bool local = false;
  bool past_l1 = false;
  bool irregular = false;        // its lanes are far apart, and at no fixed distance
  bool floating = false;         // an atomic on floats
  bool swaps = false;            // an atomic that is a loop around compare-and-swap
  std::uint8_t rounds = 1;       // of that loop, each with these wavefronts
  std::uint16_t wavefronts = 0;  // of constants, the distinct addresses
  std::uint16_t conflicts = 0;   // the wavefronts that a better layout would save
  std::uint16_t array = 0;       // an index into what find_arrays() gives
  int ptx_line = 0;
  std::uint32_t step = 0;   // of the warp's path
  std::uint32_t bytes = 0;  // that the lanes asked for
  std::uint32_t first_line = 0, lines = 0;
  std::uint32_t phase = no_phase;  // of a barrier or an mbarrier; numbered through the block
  std::uint32_t allocation = 0;    // an index into BlockTrace::allocations

  bool is_ordered() const { return kind >= Kind::bulk_load; }
  bool writes() const { return kind == Kind::store || kind == Kind::atomic || kind == Kind::bulk_store; }
  bool arrives() const { return phase != no_phase && kind != Kind::wait; }
};

// One machine instruction, executed.
struct Step {
  static constexpr std::uint32_t no_action = UINT32_MAX;

  std::uint32_t operation : 31 = 0;
  bool jumped : 1 = false;  // it does not follow the one before in the code
  std::uint32_t action = no_action;
};

struct WarpTrace {
  std::vector<lowering::PathStep> path{};
  std::vector<Action> actions{};
  std::vector<Step> steps{};  // what the two come to in the machine code
};

struct BlockTrace {
  std::uint64_t position = 0;  // in the grid
  std::uint64_t work = 0;      // as in BlockWork
  double stretch = 1;          // how many times as long the block ran as was kept
  std::uint32_t stays = 0;
  std::vector<WarpTrace> warps{};
  std::vector<Line> lines{};
  std::vector<Region> allocations{};
  std::vector<std::uint32_t> arrivals{};  // that end each phase

  std::span<Line> lines_of(const Action& action) { return std::span(lines).subspan(action.first_line, action.lines); }
  std::span<const Line> lines_of(const Action& action) const {
    return std::span(lines).subspan(action.first_line, action.lines);
  }
};

}  // namespace bankshot::timing
