#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "model/lanes.hpp"
#include "model/site.hpp"

// In these events a cluster is one unit: its warps are numbered through all its blocks, and its shared memory is that
// of its blocks end to end. A launch without clusters has clusters of one block.
namespace bankshot {

struct SharedAccess {
  const Site* site = nullptr;
  int warp = 0;
  LaneMask lanes = 0;
  std::uint32_t base = 0;
  const PerLane<std::int32_t>* offsets = nullptr;  // from `base`
  std::uint32_t begin = 0, end = 0;                // the bytes that the lanes span
  bool lasting = false;                            // `offsets` stays as it is for the rest of the launch
};

struct ByteRange {
  std::uint32_t begin = 0;
  std::uint32_t bytes = 0;
};

// Shared memory that TMA or wgmma touches on behalf of `lanes`.
struct BulkSharedAccess {
  const Site* site = nullptr;
  int warp = 0;
  LaneMask lanes = 0;
  std::span<const ByteRange> ranges{};
};

// The kinds of asynchronous operation that are committed in groups and then waited for.
enum class AsyncQueue : std::uint8_t { copy, bulk, wgmma };

// Something that threads synchronise through.
struct SyncObject {
  enum class Kind : std::uint8_t { barrier, cluster_barrier, mbarrier, flags };

  Kind kind = Kind::flags;  // `flags` stands for every atomic or volatile variable at once
  std::uint32_t id = 0;     // of a barrier, 24 * block + its number; of an mbarrier, its address

  auto operator<=>(const SyncObject&) const = default;
};

struct ClusterShape {
  int blocks = 1;
  int warps_per_block = 1;
  std::uint32_t block_bytes = 0;  // the distance from one block's shared memory to the next
};

// Sees, in order, the shared accesses and the synchronisation of one cluster after another.
class SyncObserver {
 public:
  virtual ~SyncObserver() = default;

  virtual void on_start(const std::byte* memory, std::span<const std::uint64_t> blocks) = 0;

  virtual void on_read(const SharedAccess& access) = 0;
  // After the bytes were written. `overwritten` lanes lost their value to another lane of the same instruction.
  virtual void on_write(const SharedAccess& access, LaneMask overwritten) = 0;

  // The interpreter moves the bytes of an asynchronous operation at once; these say when a GPU may still be at it.
  // cp.async is an on_write whose site is an async_store.
  virtual void on_bulk_read(const BulkSharedAccess& access, AsyncQueue queue) = 0;
  virtual void on_bulk_write(const BulkSharedAccess& access, SyncObject mbarrier) = 0;
  virtual void on_commit(int warp, LaneMask lanes, AsyncQueue queue) = 0;
  // All but the latest `pending_groups` groups are done. With -1, so is what was never committed.
  virtual void on_wait(int warp, LaneMask lanes, AsyncQueue queue, int pending_groups) = 0;

  virtual void on_warp_sync(int warp, LaneMask lanes) = 0;
  // Every warp of the block met at a barrier, or had exited.
  virtual void on_block_sync(int block) = 0;
  // What a warp did before it arrived happens before what a warp does after passing the phase that this completed.
  virtual void on_arrive(int warp, SyncObject object) = 0;
  virtual void on_complete(SyncObject object) = 0;
  virtual void on_pass(int warp, SyncObject object) = 0;
};

}  // namespace bankshot
