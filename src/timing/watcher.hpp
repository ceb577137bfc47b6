#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <vector>

#include "model/events.hpp"
#include "model/sync_events.hpp"
#include "timing/recorder.hpp"

namespace bankshot::timing {

// Which blocks of a launch are traced, and how.
struct Tracing {
  const lowering::Anchors* anchors = nullptr;
  std::vector<std::uint64_t> blocks{};  // in order
  std::size_t sites = 0;
  int warps_per_block = 0;
  std::size_t room = 0;  // as for a Recorder
};

// Over blocks, as in BlockWork.
struct WorkTotals {
  std::uint64_t blocks = 0, sum = 0, most = 0;

  void operator+=(const WorkTotals& more);
};

// What one CPU thread sees of a launch: how much work each block does, and all that the traced ones do.
class Watcher final : public Observer {
 public:
  explicit Watcher(const Tracing& tracing) : tracing_(tracing) {}

  Events needs() const override { return {Event::block}; }
  bool traces(std::uint64_t block) const override;
  void on_traced_access(const WarpAccess& access) override;
  void on_block(const BlockWork& work) override;

  SyncObserver& add_listener() { return listeners_.emplace_back(*this); }

  const WorkTotals& totals() const { return totals_; }
  std::vector<BlockTrace>& traced() { return traced_; }

 private:
  // Passes the events of one cluster after another to their recorders.
  class Listener final : public SyncObserver {
   public:
    explicit Listener(Watcher& watcher) : watcher_(watcher) {}

    Events on_start(const std::byte* shared_memory, std::span<const std::uint64_t> blocks) override;
    void on_run(int warp, LaneMask lanes, int /*unit*/, int ptx_line) override {
      recorder_->on_run(warp, lanes, ptx_line);
    }
    void on_transfer(const BulkTransfer& transfer) override { recorder_->on_transfer(transfer); }
    void on_barrier(const Actor& actor, std::uint32_t number, std::uint32_t /*threads*/, bool waits) override {
      recorder_->on_barrier(actor, number, waits);
    }
    void on_block_sync(int block) override {
      if (block == 0) recorder_->on_block_sync();
    }
    void on_arrive(const Actor& actor, SyncObject object) override {
      recorder_->on_arrive(actor, object, Action::Kind::arrive);
    }
    void on_copies_arrive(const Actor& actor, SyncObject mbarrier) override {
      recorder_->on_arrive(actor, mbarrier, Action::Kind::arrive_after_copies);
    }
    void on_complete(SyncObject object) override { recorder_->on_complete(object); }
    void on_mbarrier_test(const Actor& actor, SyncObject mbarrier, std::uint32_t /*parity*/) override {
      recorder_->on_test(actor, mbarrier);
    }
    void on_pass(const Actor& actor, SyncObject object) override { recorder_->on_pass(actor, object); }

   private:
    Watcher& watcher_;
    Recorder* recorder_ = nullptr;
  };

  const Tracing& tracing_;
  WorkTotals totals_;
  std::map<std::uint64_t, Recorder> recorders_;  // of the traced blocks that are running
  std::deque<Listener> listeners_;
  std::vector<BlockTrace> traced_;
};

}  // namespace bankshot::timing
