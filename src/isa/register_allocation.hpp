#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace bankshot::isa {

// Instructions from `first` to `last`, both included.
struct CodeRange {
  std::size_t first = 0;
  std::size_t last = 0;
};

struct VirtualRegister {
  std::uint8_t lane_bytes = 4;
  CodeRange mentions{};
  int block = -1;        // of the first mention; -1 before there is one
  bool fleeting = true;  // set and then used within one block, so it never lives across a loop's back edge
};

struct RegisterFile {
  std::vector<std::uint32_t> offsets;  // by virtual register
  std::uint32_t bytes = 0;
};

// PTX has a new register for nearly every value. Reusing their rows keeps a warp's registers in the CPU's cache.
// `loops` are the outermost loops, in order; all other edges go forward.
RegisterFile allocate_registers(std::span<const VirtualRegister> registers, std::span<const CodeRange> loops);

}  // namespace bankshot::isa
