#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>

#include "model/lanes.hpp"
#include "model/site.hpp"

namespace bankshot {

// What an analysis can ask to be told. It pays nothing for the rest.
enum class Event : std::uint8_t {
  // To an Observer, in no order.
  access,
  issue,
  bulk_access,
  branch,
  block,
  // To a SyncObserver, in the order in which they happen.
  shared_access,
  global_read,
  global_write,
  transfer,
  synchronisation,
  path,
};
inline constexpr int event_kinds = static_cast<int>(Event::path) + 1;

class Events {
 public:
  constexpr Events(std::initializer_list<Event> events = {}) {
    for (const Event event : events) add(event);
  }
  constexpr void add(Event event) { bits_ |= 1U << static_cast<int>(event); }
  constexpr bool has(Event event) const { return (bits_ >> static_cast<int>(event) & 1) != 0; }
  constexpr std::uint32_t bits() const { return bits_; }

 private:
  std::uint32_t bits_ = 0;
};

// The shared array or the global allocation that an access fell in.
struct Region {
  std::uint64_t begin = 0;
  std::uint64_t bytes = 0;

  constexpr bool holds(std::uint64_t address, std::uint64_t size) const {
    return address - begin <= bytes && size <= bytes - (address - begin);
  }
};

// One warp executing one access to global, shared or local memory.
struct WarpAccess {
  const Site* site = nullptr;
  Space space = Space::global;
  LaneMask lanes = 0;
  PerLane<std::uint64_t> address{};  // of the active lanes; a shared address is an offset into a block's memory
  Region region{};                   // of the first active lane
  bool remote = false;               // some lane is in the shared memory of another block of the cluster
  std::uint64_t block = 0;           // the position in the grid
  int warp = 0;                      // within the block

  // For either side of a cp.async, the addresses of the other side: what it costs depends on both. Never folded.
  const PerLane<std::uint64_t>* other_side = nullptr;
};

// Traffic that does not go through the lanes: TMA, the operands of wgmma, texture fetches.
struct BulkAccess {
  const Site* site = nullptr;
  Space space = Space::global;
  std::uint64_t bytes = 0;
  Region region{};  // the shared array that it is in

  // Told apart from the traffic: the box of a TMA copy in a block's shared memory, or the start of a factor of a wgmma.
  Region tile{};
  std::uint32_t swizzle_bytes = 0;  // 0, 32, 64 or 128
};

// The work done on one side of a branch while lanes that took the other side sat idle or had exited.
struct BranchSide {
  std::uint64_t instructions = 0;
  std::uint64_t active_lanes = 0;  // summed over those instructions
  std::uint64_t idle_lanes = 0;    // likewise: the lanes that this branch sent the other way
};

struct BranchCounts {
  const Site* site = nullptr;
  bool closes_loop = false;  // one side leaves a loop that the other stays in
  std::uint64_t executions = 0;
  std::uint64_t divergent = 0;
  std::array<BranchSide, 2> sides{};  // taken, not taken

  // The first time that it split a warp: in which block, and the lanes of each side.
  std::uint64_t first_block = 0;
  std::array<LaneMask, 2> first_split{};
};

// One warp executing a conditional branch.
struct WarpBranch {
  const Site* site = nullptr;
  LaneMask taken = 0;
  LaneMask not_taken = 0;
  std::uint64_t block = 0;
  int warp = 0;
};

struct BlockWork {
  std::uint64_t block = 0;
  std::uint64_t warp_instructions = 0;  // PTX instructions; turns of a loop that only waits are left out
  std::uint64_t lane_instructions = 0;
  std::uint64_t flops = 0;         // an FMA is two
  std::uint64_t tensor_flops = 0;  // mma, wmma and wgmma
  bool touched_global = false;     // it made some access to global memory
};

// What one CPU thread sees of a launch. Blocks are dealt to threads as they come free, so a result must not depend on
// which observer saw what.
class Observer {
 public:
  virtual ~Observer() = default;

  virtual Events needs() const { return {}; }

  // Accesses of one site that differ only by a shift of a multiple of `fold_bytes` within one array or in global memory
  // are folded, and arrive in no particular order: `access` is the earliest (lowest block) of `times` such accesses.
  static constexpr std::uint32_t fold_bytes = 32;
  virtual void on_access(const WarpAccess& /*access*/, std::uint64_t /*times*/) {}

  // The same accesses as ptxas emitted them: one machine instruction of `width` bytes per lane, run `times` times.
  virtual void on_issue(const WarpAccess& /*access*/, std::uint32_t /*width*/, std::uint64_t /*times*/) {}

  // An `ordered` site's events are never folded: its accesses come one by one, and so does each run of its branch.
  virtual void on_ordered_branch(const WarpBranch& /*branch*/) {}

  // The accesses of a traced block also arrive one by one and in order, which is several times slower. Those to
  // constants and parameters by a computed address are among them.
  virtual bool traces(std::uint64_t /*block*/) const { return false; }
  virtual void on_traced_access(const WarpAccess& /*access*/) {}

  virtual void on_bulk_access(const BulkAccess& /*access*/) {}
  virtual void on_branch(const BranchCounts& /*totals*/) {}  // once per conditional branch that ran, at the end
  virtual void on_block(const BlockWork& /*work*/) {}        // as each block ends
};

}  // namespace bankshot
