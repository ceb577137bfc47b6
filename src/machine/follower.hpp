#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "machine/instruction.hpp"
#include "model/sync_events.hpp"

namespace bankshot::machine {

// Follows marked values, such as those that nobody wrote, through the registers and the memory of one cluster after
// another. It hears of shared and global memory as any observer does; the rest is what observers are not told.
class Follower : public SyncObserver {
 public:
  // Before each instruction of a warp that is `marked`. `lanes` are those of the path, whatever the guard says.
  virtual void before(Warp& warp, const Instruction& instruction, LaneMask lanes) = 0;

  // Local memory. The bytes of a new frame are unwritten, but for those that calls pass values in.
  virtual void on_stack_bytes(Warp& warp, LaneMask lanes, Region bytes, bool written) = 0;
  virtual void on_local_access(Warp& warp, const Site& site, LaneMask lanes,
                               const PerLane<std::uint64_t>& addresses) = 0;
  virtual void on_argument(Warp& warp, const Instruction& instruction, LaneMask lanes) = 0;  // ld.param or st.param
  virtual void on_stack_copy(Warp& warp, LaneMask lanes, std::uint32_t to, Region from) = 0;
  virtual void on_print(Warp& warp, const Site& site, int lane, Region generic_bytes) = 0;

  // The instruction's operand holds nothing yet, in as many bits as its immediate says. `use` may read it.
  virtual void on_unset(Warp& /*warp*/, const Instruction& /*instruction*/, LaneMask /*lanes*/, const Site& /*use*/) {}
  // A read of constants or parameters by a computed address.
  virtual void on_constant_read(Warp& /*warp*/, const Site& /*site*/, LaneMask /*lanes*/,
                                const PerLane<std::uint64_t>& /*addresses*/) {}

  // The next access of a wmma.load or wmma.store is for these bytes of each lane's registers.
  virtual void on_piece(int first_byte, bool transposed) = 0;
  // wgmma reads these rows of shared memory for eight rows of its sums, or eight columns.
  struct Factor {
    std::span<const std::uint32_t> rows;
    bool transposed;
    bool is_b;
    int line;  // which eight, within the warp's part
  };
  virtual void on_factor(Warp& warp, const Site& site, const Factor& factor) = 0;

  // TMA copies between global and shared memory, and tells of the transfer afterwards.
  virtual bool holds_marks(const Site& site, const std::byte* start, std::uint32_t bytes) = 0;
  virtual void on_copy(Warp& warp, const Site& source, int lane, const std::byte* to, const std::byte* from,
                       std::uint32_t bytes) = 0;

  // `lanes` of a collective are not in the masks that they gave.
  virtual void on_outside_mask(Warp& warp, const Instruction& instruction, LaneMask lanes) = 0;
  // `lanes` of a shuffle took their values from `sources` that gave none.
  virtual void on_absent_sources(Warp& warp, const Instruction& instruction, LaneMask lanes,
                                 const PerLane<int>& sources) = 0;
  // An atomic has added `value` to `old`, which was at `place`, and a NaN or an infinity is there now.
  struct Sum {
    int lane;
    std::uint64_t old;
    std::uint64_t value;
    const std::byte* place;
    bool is_shared;
  };
  virtual void on_non_finite_sum(Warp& /*warp*/, const Instruction& /*instruction*/, const Sum& /*sum*/) {}
  // Some result is a NaN or an infinity. If it replaced an operand, that row was `overwritten`.
  virtual void on_non_finite(Warp& warp, const Instruction& instruction, LaneMask lanes, const void* overwritten) = 0;
};

}  // namespace bankshot::machine
