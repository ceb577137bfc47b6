#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <vector>

#include "machine/follower.hpp"
#include "values/array_bounds.hpp"
#include "values/constant_reads.hpp"
#include "values/dynamic_arrays.hpp"
#include "values/member_bounds.hpp"
#include "values/memory_marks.hpp"
#include "values/placement.hpp"
#include "values/trials.hpp"
#include "values/written_memory.hpp"

namespace bankshot::values {

// Marks the values that a cluster reads from unwritten memory or absent lanes, and the NaNs that it makes. Follows
// them through registers and through shared and local memory, and reports those that come to matter.
//
// tracker.cpp has what happens in registers, tracker_memory.cpp in global and shared memory, and tracker_stack.cpp in
// local memory.
class Tracker final : public machine::Follower {
 public:
  // `written` is null when unwritten memory is not looked for.
  Tracker(machine::Cluster& cluster, WrittenMemory* written, std::span<const Intent> intents);

  const Sightings& sightings() const { return sightings_; }
  const ArrayBounds& bounds() const { return bounds_; }
  const MemberBounds& member_bounds() const { return member_bounds_; }
  const ConstantReads& constant_reads() const { return constant_reads_; }

  Events on_start(const std::byte* shared_memory, std::span<const std::uint64_t> blocks) override;
  void before(machine::Warp& warp, const machine::Instruction& instruction, LaneMask lanes) override;
  void on_outside_mask(machine::Warp& warp, const machine::Instruction& instruction, LaneMask lanes) override;
  void on_absent_sources(machine::Warp& warp, const machine::Instruction& instruction, LaneMask lanes,
                         const PerLane<int>& sources) override;
  void on_non_finite(machine::Warp& warp, const machine::Instruction& instruction, LaneMask lanes,
                     const void* overwritten) override;
  void on_non_finite_sum(machine::Warp& warp, const machine::Instruction& instruction, const Sum& sum) override;

  void on_unset(machine::Warp& warp, const machine::Instruction& instruction, LaneMask lanes, const Site& use) override;
  void on_constant_read(machine::Warp& warp, const Site& site, LaneMask lanes,
                        const PerLane<std::uint64_t>& addresses) override;

  void on_read(const MemoryAccess& access) override;
  void on_writing(const MemoryAccess& access, const std::byte* values) override;
  void on_piece(int first_byte, bool transposed) override { piece_ = {first_byte, transposed}; }

  void on_transfer(const BulkTransfer& transfer) override;
  bool holds_marks(const Site& site, const std::byte* start, std::uint32_t bytes) override;
  void on_copy(machine::Warp& warp, const Site& source, int lane, const std::byte* to, const std::byte* from,
               std::uint32_t bytes) override;
  void on_factor(machine::Warp& warp, const Site& site, const Factor& factor) override;
  void on_mbarrier_init(const Actor& actor, SyncObject mbarrier) override;
  void on_mbarrier_test(const Actor& actor, SyncObject mbarrier, std::uint32_t parity) override;

  void on_stack_bytes(machine::Warp& warp, LaneMask lanes, Region bytes, bool written) override;
  void on_local_access(machine::Warp& warp, const Site& site, LaneMask lanes,
                       const PerLane<std::uint64_t>& addresses) override;
  void on_argument(machine::Warp& warp, const machine::Instruction& instruction, LaneMask lanes) override;
  void on_stack_copy(machine::Warp& warp, LaneMask lanes, std::uint32_t to, Region from) override;
  void on_print(machine::Warp& warp, const Site& site, int lane, Region generic_bytes) override;

 private:
  // The allocation that a site last touched, since finding one takes a lock.
  struct Allocation {
    Region region{};
    std::uint64_t generation = 0;
    std::shared_ptr<WrittenBytes> written{};
  };

  // Marked bytes that TMA has copied, until it tells of the transfer.
  struct Arrival {
    std::uint64_t address;
    std::uint32_t bytes;
    Mark mark;
  };

  bool passes_through(const Site& site);
  void note_steering(machine::Warp& warp, const machine::Instruction& instruction, const machine::Operand& operand,
                     LaneMask lanes, facts::Use::Effect effect);
  void before_shared_product(machine::Warp& warp, const machine::Instruction& instruction, LaneMask lanes);

  void check_bounds(const machine::Warp& warp, const MemoryAccess& access);
  void check_finer_bounds(const machine::Warp& warp, const MemoryAccess& access);
  WrittenBytes* written_at(const Site& site, std::uint64_t address);
  // These add what `lane` finds in some aligned bytes to `bytes_`.
  void read_global(const machine::Warp& warp, const Site& site, int lane, std::uint64_t address, std::uint32_t bytes);
  void read_shared(const machine::Warp& warp, const Site& site, int lane, std::uint64_t address, std::uint32_t bytes);
  void read_local(const machine::Warp& warp, const Site* site, int lane, std::uint64_t address, std::uint32_t bytes);
  void read(const machine::Warp& warp, const MemoryAccess& access);
  void write_global(const machine::Warp& warp, const MemoryAccess& access);
  void update(machine::Warp& warp, const MemoryAccess& access);
  void check_reduced(const Actor& issuer, const WrittenBytes& written, Region bytes);
  void move_local(machine::Warp& warp, const Placement& placement, LaneMask lanes,
                  const PerLane<std::uint64_t>& addresses);
  Placement placement_of(const Site& site) const;

  machine::Cluster& cluster_;
  const machine::Flows& flows_;
  WrittenMemory* written_;
  bool has_finer_bounds_;  // some site is in a struct, or in an array that a caller passed
  std::vector<machine::Warp*> warps_;

  Sightings sightings_{cluster_};
  ArrayBounds bounds_;
  MemberBounds member_bounds_{sightings_};
  DynamicArrays dynamic_arrays_{cluster_.grid(), sightings_};
  RegisterMarks registers_;
  Trials trials_{registers_};
  SharedMarks shared_;
  std::vector<LocalMarks> stacks_;       // by warp
  std::vector<Allocation> allocations_;  // by site

  ConstantReads constant_reads_;
  const SourceText::Macros unknown_macros_;
  SourceTexts sources_{unknown_macros_};
  std::map<const Site*, bool> in_mathematics_;

  MarkedLanes bytes_;  // of the access under way; cp.async keeps them from its read to its write
  Piece piece_;
  std::vector<Arrival> arrivals_;
};

}  // namespace bankshot::values
