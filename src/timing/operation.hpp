#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "binary/sass.hpp"
#include "model/time_profile.hpp"

namespace bankshot::timing {

// What a scheduler hands an instruction to. Each takes one at a time.
enum class Pipe : std::uint8_t { none, fp32, multiply, integer, half, fp64, special, tensor, uniform, memory };
inline constexpr int pipe_count = static_cast<int>(Pipe::memory) + 1;

// A machine instruction, as far as its time goes.
struct Operation {
  enum class Kind : std::uint8_t {
    plain,
    access,    // to memory, with an Action of its line
    swap,      // the compare-and-swap that closes a retry loop
    constant,  // may have an Action too
    shuffle,   // goes through shared memory's crossbar
    bulk,      // this and the next three have the warp's next ordered Action
    arrive,
    wait,
    barrier,
    commit,        // its scoreboard stays raised until the asynchronous copies before it are done
    await_groups,  // until at most `pending` uses of the scoreboard `awaited` are unfinished
    wgmma,
    fence,
  };
  static constexpr std::uint8_t wgmma_scoreboard = binary::IssueControl::scoreboards;

  Kind kind = Kind::plain;
  Pipe pipe = Pipe::none;
  binary::IssueControl control{};
  bool guarded = false;
  bool local = false;
  bool converts_double = false;
  bool vanishes = false;  // under a Relief
  std::uint8_t awaited = 0, pending = 0;
  // The reads from each bank of registers: right after the warp's own last instruction, and after another warp's.
  std::array<std::array<std::uint8_t, 2>, 2> reads{};
  float interval = 0;
  float latency = 0;     // of the result, if a scoreboard tells of it
  float wavefronts = 0;  // of a wgmma: what one warp reads from shared memory
  int ptx_line = 0;
};

bool uses_tensor_cores(std::span<const Operation> operations);

// One for each instruction, and a last that does nothing.
std::vector<Operation> operations_of(std::span<const binary::SassInstruction> code, const TimeProfile& profile);

}  // namespace bankshot::timing
