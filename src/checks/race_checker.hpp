#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <map>
#include <tuple>
#include <vector>

#include "checks/race_clocks.hpp"
#include "model/kernel_info.hpp"

namespace bankshot::checks {

// Two accesses to the same shared bytes that nothing orders, at least one of them a write.
struct Race {
  struct Side {
    const Site* site = nullptr;
    std::uint64_t block = 0;
    int thread = 0;  // within the block; -1 for the copy engine
    bool writes = false;
    bool in_flight = false;  // it is asynchronous, and had not been waited for
  };

  Side first{};
  Side second{};
  std::uint32_t address = 0;  // within a block's shared memory
};

// Finds races in shared memory. Each granule of memory remembers its last write and two reads.
class RaceChecker final : public SyncObserver {
 public:
  RaceChecker(const KernelInfo& kernel, const ClusterShape& shape);

  // The first race between each pair of sites, within a warp and between warps.
  using Key = std::tuple<std::uint32_t, std::uint32_t, bool>;
  const std::map<Key, Race>& races() const { return races_; }

  Events on_start(const std::byte* memory, std::span<const std::uint64_t> blocks) override;
  void on_read(const MemoryAccess& access) override;
  void on_writing(const MemoryAccess& /*access*/, const std::byte* values) override { values_ = values; }
  void on_write(const MemoryAccess& access) override;
  void on_transfer(const BulkTransfer& transfer) override;
  void on_commit(const Actor& actor, AsyncQueue queue) override;
  void on_wait(const Actor& actor, AsyncQueue queue, int pending_groups, bool /*only_read*/) override {
    wait(actor.warp, actor.lanes, queue, pending_groups);
  }
  void on_copies_arrive(const Actor& actor, SyncObject) override {
    wait(actor.warp, actor.lanes, AsyncQueue::copy, -1);
  }
  void on_warpgroup(int first_warp) override;
  void on_warp_sync(const Actor& actor) override { clocks().sync_lanes(actor.warp, actor.lanes); }
  void on_block_sync(int block) override;
  void on_arrive(const Actor& actor, SyncObject object) override { clocks().arrive(actor.warp, object); }
  void on_complete(SyncObject object) override { clocks().complete(object); }
  void on_pass(const Actor& actor, SyncObject object) override { clocks_.pass(actor.warp, object); }

 private:
  struct Cell {
    Stamp write;
    std::array<Stamp, 2> reads;
    std::uint32_t value = 0;
    bool agreed = false;  // several threads wrote this value, so reading it is safe after any of them
  };

  // Most reads fall between two barriers with no write near them. Those are only logged, and the log is dropped unread.
  struct LoggedRead {
    const PerLane<std::int32_t>* offsets;
    std::uint32_t base;
    LaneMask lanes;
    Stamp stamp;
  };

  // A cp.async, or the reading half of a bulk operation.
  struct AsyncOperation {
    Stamp issue;
    LaneMask lanes = 0;
    int commits = 0;  // since it was issued
    std::uint64_t zones = 0;
    std::vector<Extent> ranges;  // for a cp.async, one for each lane
  };

  RaceClocks& clocks();
  Stamp stamp(const Site& site, int agent) const { return {clocks_.now(), site.id, agent}; }
  std::uint64_t zones(std::uint32_t begin, std::uint32_t end) const;
  std::span<Cell> cells(std::uint32_t begin, std::uint32_t bytes);
  std::deque<AsyncOperation>& queue_of(int warp, AsyncQueue queue);
  template <typename Visit>
  void for_each_cell(const PerLane<std::int32_t>& offsets, std::uint32_t base, LaneMask lanes, std::uint32_t width,
                     Visit visit);
  void settle();

  void check_read(const Cell& cell, Stamp read);
  void remember_read(Cell& cell, Stamp read) const;
  void check_reads(const MemoryAccess& access);
  void on_bulk_read(const BulkTransfer& access);
  void on_bulk_write(const BulkTransfer& access);
  void wait(int warp, LaneMask lanes, AsyncQueue queue, int pending_groups);
  void meet_at_flag(int warp);
  bool check_write(const Cell& cell, Stamp written, std::uint32_t value, int warp, int lane);
  auto writer(int warp);
  void replay_log();
  void prepare_write(std::uint64_t written_zones);
  void complete(AsyncOperation& operation, AsyncQueue queue, LaneMask lanes);
  void report(const Cell& cell, Stamp first, bool first_writes, Stamp second, bool second_writes);

  const KernelInfo& kernel_;
  ClusterShape shape_;
  int granule_shift_;
  int zone_shift_;  // memory is 64 zones, so a set of them is one word
  RaceClocks clocks_;
  std::vector<Cell> cells_;
  const std::byte* memory_ = nullptr;
  const std::byte* values_ = nullptr;
  std::vector<std::uint64_t> blocks_;

  std::uint64_t written_zones_ = 0;
  std::uint64_t logged_zones_ = 0;
  std::vector<LoggedRead> log_;  // when it is full, reads are checked at once
  LoggedRead* log_end_ = nullptr;
  std::map<std::pair<int, AsyncQueue>, std::deque<AsyncOperation>> queues_;
  std::map<Key, Race> races_;
};

}  // namespace bankshot::checks
