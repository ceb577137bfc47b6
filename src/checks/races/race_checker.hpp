#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "checks/races/async_groups.hpp"
#include "checks/races/barriers.hpp"
#include "checks/races/block_lifetimes.hpp"
#include "checks/races/global_history.hpp"
#include "checks/races/shared_history.hpp"

namespace bankshot::checks {

// Follows one cluster after another. Synchronisation goes to HappensBefore; each access is held against the earlier
// ones that the shadows keep, and what is not ordered goes to the Judge.
class RaceChecker final : public SyncObserver {
 public:
  // The extents are in blocks.
  RaceChecker(LaunchState& launch, Dim3 grid, Dim3 cluster);

  // When every cluster of the launch has ended, or it was cut short.
  const Judge& finish(bool completed);

  Events on_start(const std::byte* shared_memory, std::span<const std::uint64_t> blocks) override;
  void on_end() override;

  void on_read(const MemoryAccess& access) override;
  void on_writing(const MemoryAccess& access, const std::byte* values) override;
  void on_write(const MemoryAccess& access) override;
  void on_transfer(const BulkTransfer& transfer) override;

  void on_commit(const Actor& actor, AsyncQueue queue) override { groups_.commit(actor, queue); }
  void on_wait(const Actor& actor, AsyncQueue queue, int pending_groups, bool only_read) override {
    groups_.wait(actor, queue, pending_groups, only_read);
  }
  void on_warpgroup(int first_warp) override { groups_.meet_warpgroup(first_warp); }

  void on_fence(const Actor& actor) override;
  void on_warp_sync(const Actor& actor) override { order_.sync_lanes(actor.warp, actor.lanes); }
  void on_barrier(const Actor& actor, std::uint32_t number, std::uint32_t threads, bool /*waits*/) override {
    if (std::atomic<bool>& met = launch_.barriers_met[actor.site->id]; threads == 0 && !met) met = true;
    if (threads > warp_size) barriers_.come(actor, number);
  }
  void on_block_sync(int block) override;
  void on_block_end(int block) override { lifetimes_.end_block(block); }

  void on_arrive(const Actor& actor, SyncObject object) override;
  void on_complete(SyncObject object) override { barriers_.complete(object); }
  void on_pass(const Actor& actor, SyncObject object) override { barriers_.pass(actor, object); }
  void on_mbarrier_init(const Actor& actor, SyncObject mbarrier) override { barriers_.initialise(actor, mbarrier); }
  void on_mbarrier_test(const Actor& actor, SyncObject mbarrier, std::uint32_t parity) override {
    barriers_.test(actor, mbarrier, parity);
  }
  void on_copies_arrive(const Actor& actor, SyncObject mbarrier) override { barriers_.add_copies(actor, mbarrier); }

 private:
  Stamp stamp_of(const Role& role, int warp) const {
    return launch_.format.start_of(order_.cluster(), order_.now()) |
           launch_.format.author(warp, role.site->id, role.lingers);
  }
  bool is_worn_out() const { return order_.now() >= launch_.format.latest_time(); }

  Inspection inspect(Shadow& shadow, const Role& role, const MemoryAccess& access);
  void inspect_read(Shadow& shadow, const Role& role, const MemoryAccess& access);
  void note_read(const Role& role, const MemoryAccess& access);
  void note_shared_read(const MemoryAccess& access);
  void note_remote(const MemoryAccess& access);
  void check_lanes_agree(const Role& role, const MemoryAccess& access);

  LaunchState& launch_;
  Dim3 grid_;
  Dim3 cluster_;
  HappensBefore order_;
  Notes notes_;
  Judge judge_;
  Bench bench_;
  Flags flags_;
  Barriers barriers_;
  AsyncGroups groups_;
  BlockLifetimes lifetimes_;
  SharedHistory shared_;
  GlobalHistory global_;

  // Of the store that is under way.
  const std::byte* values_ = nullptr;
  LaneMask repeating_ = 0;
};

}  // namespace bankshot::checks
