#pragma once

#include <array>
#include <cstdint>

#include "model/lanes.hpp"
#include "model/site.hpp"

// What one warp's access to shared memory costs. In every function here `width` is the bytes per lane (16 for a matrix
// row), and the address of each lane in `lanes` is a multiple of it.
namespace bankshot {

inline constexpr int bank_count = 32;
inline constexpr std::uint32_t bank_bytes = 4;
inline constexpr std::uint32_t wavefront_bytes = bank_count * bank_bytes;

constexpr int bank_of(std::uint64_t address) { return static_cast<int>(address / bank_bytes % bank_count); }

// A run of lanes that the hardware serves together. It costs a wavefront for each distinct word in its busiest bank.
struct Phase {
  LaneMask lanes = 0;  // the active ones
  int wavefronts = 0;
  int busiest_bank = 0;  // for an access wider than a bank, the first of the banks that it covers
};

// The phases of an access that have an active lane, in the order of their lanes.
class Phases {
 public:
  void push_back(const Phase& phase) { phases_[size_++] = phase; }
  const Phase* begin() const { return phases_.data(); }
  const Phase* end() const { return phases_.data() + size_; }
  int size() const { return size_; }

 private:
  std::array<Phase, 4> phases_{};
  int size_ = 0;
};

struct SharedCost {
  std::uint32_t wavefronts = 0;
  std::uint32_t conflicts = 0;  // wavefronts beyond one per phase
};

// 32, 16 or 8: as many lanes as fill a wavefront, or twice that for a load whose lanes pair up.
int lanes_per_phase(AccessKind kind, std::uint32_t width, LaneMask lanes, const PerLane<std::uint64_t>& address);

Phases shared_phases(AccessKind kind, std::uint32_t width, LaneMask lanes, const PerLane<std::uint64_t>& address);

SharedCost shared_cost(AccessKind kind, std::uint32_t width, LaneMask lanes, const PerLane<std::uint64_t>& address);

// An atomic in each of its forms. A retry loop is costed as if no other warp were competing for its words.
SharedCost atomic_cost(AtomicForm form, std::uint32_t width, LaneMask lanes, const PerLane<std::uint64_t>& address);

}  // namespace bankshot
