#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "model/events.hpp"
#include "model/lanes.hpp"
#include "model/site.hpp"

// In these events a cluster is one unit: its warps are numbered through all its blocks, and its shared memory is that
// of its blocks end to end. A launch without clusters has clusters of one block.
namespace bankshot {

// Where the lanes of an access are, from a base that moves.
struct LanePattern {
  enum class Shape : std::uint8_t {
    consecutive,  // all 32 lanes, one after the other
    uniform,      // one address
    half_runs,    // each half of the warp is consecutive, as in a block 16 threads wide
    half_points,  // each half is at one address
    window,       // all within `window_bytes`
    scattered,
  };
  static constexpr std::int32_t window_bytes = 128;

  alignas(64) PerLane<std::int32_t> offsets{};  // inactive lanes repeat the first active one's

  const Site* site = nullptr;
  Region region{};         // in global memory, the allocation that holds all the lanes
  std::int32_t low = 0;    // the least offset
  std::uint32_t span = 0;  // from there to the end of the highest lane's bytes
  LaneMask lanes = 0;
  Space space = Space::generic;
  Shape shape = Shape::scattered;
  bool lasting = false;     // it stays as it is until the launch has been reported
  bool may_overlap = true;  // two active lanes may have the same address
};

// One warp touching shared memory or one allocation, Site::width bytes in each lane.
struct MemoryAccess {
  const LanePattern& pattern;
  std::uint64_t base = 0;
  int warp = 0;

  const Site& site() const { return *pattern.site; }
  std::uint64_t address(int lane) const { return base + pattern.offsets[lane]; }
  std::uint64_t begin() const { return base + pattern.low; }
  std::uint64_t end() const { return begin() + pattern.span; }
};

// Lanes of one warp at one instruction.
struct Actor {
  const Site* site = nullptr;  // null for a whole warp at a block's barrier, and for lanes that exit
  int warp = 0;
  LaneMask lanes = 0;
};

// It has no initialisers, since wgmma fills a thousand of them for one instruction.
struct Extent {
  std::uint64_t begin;
  std::uint32_t bytes;
};

// The kinds of asynchronous operation that are committed in groups and then waited for.
enum class AsyncQueue : std::uint8_t { copy, bulk, wgmma };

// Something that threads synchronise through.
struct SyncObject {
  enum class Kind : std::uint8_t { barrier, cluster_barrier, mbarrier };

  Kind kind = Kind::barrier;
  std::uint32_t id = 0;  // of a barrier, 24 * block + its number; of an mbarrier, its address

  auto operator<=>(const SyncObject&) const = default;
};

// One side of what TMA, wgmma or st.async moves. The site says whether it writes.
struct BulkTransfer {
  Actor issuer{};
  Space space = Space::shared;
  std::span<const Extent> ranges{};
  Region allocation{};                   // in global memory, the one that holds the ranges
  std::optional<SyncObject> mbarrier{};  // that says when it is over; without one, a group of `queue` does
  AsyncQueue queue = AsyncQueue::bulk;
  bool unchanged = false;  // it wrote the bytes that were there
};

struct ClusterShape {
  int blocks = 1;
  int warps_per_block = 1;
  std::uint32_t block_bytes = 0;  // the distance from one block's shared memory to the next
};

// Sees, in order, what one cluster after another does, all on one CPU thread at a time.
class SyncObserver {
 public:
  virtual ~SyncObserver() = default;

  // Returns the events that it needs of this cluster. `blocks` are positions in the grid.
  virtual Events on_start(const std::byte* shared_memory, std::span<const std::uint64_t> blocks) = 0;
  virtual void on_end() {}  // also after a fault

  // Event::shared_access, global_read and global_write. An atomic is a write. `values` are the bytes that each of the
  // 32 lanes is about to store; an atomic has none.
  virtual void on_read(const MemoryAccess& /*access*/) {}
  virtual void on_writing(const MemoryAccess& /*access*/, const std::byte* /*values*/) {}
  virtual void on_write(const MemoryAccess& /*access*/) {}

  // Event::transfer. The interpreter moves the bytes of an asynchronous operation at once; groups and mbarriers say
  // until when a GPU may still be at it. cp.async is a read and a write whose sites say that they are asynchronous.
  virtual void on_transfer(const BulkTransfer& /*transfer*/) {}

  // The rest, but for on_run(), are Event::synchronisation.
  virtual void on_commit(const Actor& /*actor*/, AsyncQueue /*queue*/) {}
  // All but the latest `pending_groups` groups are done, or have read their sources. With -1, so is what was never
  // committed.
  virtual void on_wait(const Actor& /*actor*/, AsyncQueue /*queue*/, int /*pending_groups*/, bool /*only_read*/) {}
  // The four warps from `first_warp` have all come to a wgmma.fence or a wgmma.wait_group.
  virtual void on_warpgroup(int /*first_warp*/) {}

  virtual void on_fence(const Actor& /*actor*/) {}            // its site says what kind, and for whom
  virtual void on_dependency_wait(const Actor& /*actor*/) {}  // griddepcontrol.wait

  // __syncwarp(), and either side of an access that a warp makes as one, such as ldmatrix.
  virtual void on_warp_sync(const Actor& /*actor*/) {}
  // Lanes come to bar.sync or bar.arrive; `threads` is 0 for the whole block. What that orders is told later.
  virtual void on_barrier(const Actor& /*actor*/, std::uint32_t /*number*/, std::uint32_t /*threads*/, bool /*waits*/) {
  }
  // Every warp of the block met at a barrier, or had exited.
  virtual void on_block_sync(int /*block*/) {}
  virtual void on_block_end(int /*block*/) {}

  // What lanes did before they arrived happens before what lanes do after passing the phase that this completed.
  virtual void on_arrive(const Actor& /*actor*/, SyncObject /*object*/) {}
  virtual void on_complete(SyncObject /*object*/) {}
  virtual void on_pass(const Actor& /*actor*/, SyncObject /*object*/) {}

  virtual void on_mbarrier_init(const Actor& /*actor*/, SyncObject /*mbarrier*/) {}
  // Lanes ask whether the phase of a parity is over. If it is, on_pass() follows.
  virtual void on_mbarrier_test(const Actor& /*actor*/, SyncObject /*mbarrier*/, std::uint32_t /*parity*/) {}
  // The arrival that follows waits for the lanes' earlier cp.async.
  virtual void on_copies_arrive(const Actor& /*actor*/, SyncObject /*mbarrier*/) {}

  // Event::path. Lanes start on straight-line code, which lies within one basic block; each basic block starts a run.
  // `ptx_line` is 0 for a block that has no statement.
  virtual void on_run(int /*warp*/, LaneMask /*lanes*/, int /*unit*/, int /*ptx_line*/) {}
};

}  // namespace bankshot
