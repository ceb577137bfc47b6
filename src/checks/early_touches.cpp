#include "checks/early_touches.hpp"

#include <algorithm>
#include <deque>
#include <limits>
#include <optional>
#include <set>
#include <vector>

#include "analysis/sheet.hpp"
#include "model/facts/races.hpp"

namespace bankshot::checks {
namespace {

// A product and a wait each end a run, so what is in flight when a run starts stays so until its last instruction.
struct Suspect {
  const Site* product = nullptr;
  const Site* touch = nullptr;
  int run = 0;  // the line of the PTX at which the touch's run starts
};

int run_of(const machine::Program& program, const Site& touch) {
  int run = 0, nearest = std::numeric_limits<int>::max();
  for (const machine::Function& function : program.functions) {
    const machine::Instruction* start = function.code.data();
    for (const machine::Instruction& instruction : function.code) {
      // A multiplication may have been fused into a later instruction.
      if (function.unit == touch.unit && instruction.ptx_line >= touch.ptx_line && instruction.ptx_line < nearest) {
        nearest = instruction.ptx_line;
        run = start->ptx_line;
      }
      if (instruction.ends_run) start = &instruction + 1;
    }
  }
  return run;
}

class FlightWatcher final : public SyncObserver {
 public:
  FlightWatcher(const analysis::Launch& launch, const std::vector<Suspect>& suspects)
      : culprits(suspects.size()), launch_(launch), suspects_(suspects) {}

  std::vector<std::optional<facts::Thread>> culprits;  // by suspect

  Events on_start(const std::byte* /*shared_memory*/, std::span<const std::uint64_t> blocks) override {
    positions_.assign(blocks.begin(), blocks.end());
    warps_.assign(blocks.size() * launch_.shape.warps_per_block,
                  {.groups = std::vector<std::int64_t>(suspects_.size())});
    return {Event::transfer, Event::synchronisation, Event::path};
  }

  void on_transfer(const BulkTransfer& transfer) override {
    const Site& site = *transfer.issuer.site;
    Flights& warp = warps_[transfer.issuer.warp];
    for (std::size_t index = 0; index < suspects_.size(); ++index)
      if (suspects_[index].product->ptx_line == site.ptx_line && suspects_[index].product->unit == site.unit)
        warp.groups[index] = warp.committed + 1;
  }

  void on_commit(const Actor& actor, AsyncQueue queue) override {
    if (queue == AsyncQueue::wgmma) ++warps_[actor.warp].committed;
  }

  void on_wait(const Actor& actor, AsyncQueue queue, int pending_groups, bool /*only_read*/) override {
    Flights& warp = warps_[actor.warp];
    if (queue == AsyncQueue::wgmma) warp.over = std::max(warp.over, warp.committed - pending_groups);
  }

  void on_run(int warp, LaneMask lanes, int unit, int ptx_line) override {
    const int warps = launch_.shape.warps_per_block;
    for (std::size_t index = 0; index < suspects_.size(); ++index)
      if (suspects_[index].run == ptx_line && suspects_[index].touch->unit == unit && !culprits[index] &&
          warps_[warp].groups[index] > warps_[warp].over)
        culprits[index] = {launch_.config.block.index_of(warp % warps * warp_size + first_lane(lanes)),
                           launch_.config.grid.index_of(positions_[warp / warps])};
  }

 private:
  // Groups count from 1.
  struct Flights {
    std::int64_t committed = 0;
    std::int64_t over = 0;
    std::vector<std::int64_t> groups{};  // by suspect: that of its latest product
  };

  const analysis::Launch& launch_;
  const std::vector<Suspect>& suspects_;
  std::vector<std::uint64_t> positions_;
  std::vector<Flights> warps_;
};

class EarlyTouches final : public analysis::Analysis {
 public:
  EarlyTouches(const analysis::Launch& launch, const machine::Program& program) : launch_(launch) {
    const std::deque<Site>& sites = launch.kernel.sites;
    for (const EarlyTouch& early : launch.kernel.early_touches)
      suspects_.push_back({&sites[early.wgmma], &sites[early.touch], run_of(program, sites[early.touch])});
  }

  SyncObserver* add_sync_observer(std::size_t /*cpu_thread*/) override {
    return &watchers_.emplace_back(launch_, suspects_);
  }

  void report(analysis::Sheet& sheet) override {
    std::set<std::uint32_t> lines;
    for (std::size_t index = 0; index < suspects_.size(); ++index)
      for (const FlightWatcher& watcher : watchers_)
        if (const auto& thread = watcher.culprits[index]; thread && lines.insert(suspects_[index].touch->route).second)
          sheet.add(finding_of(launch_.kernel.early_touches[index], *thread));
  }

 private:
  Finding finding_of(const EarlyTouch& early, const facts::Thread& thread) const {
    const std::deque<Site>& sites = launch_.kernel.sites;
    const AccessKind kind = early.writes ? AccessKind::store : AccessKind::load;
    return finding_at(sites[early.touch], FindingKind::race,
                      facts::Race{.cause = facts::Race::Cause::registers_in_flight,
                                  .reach = facts::Race::Reach::warp,
                                  .earlier = {.stack = sites[early.wgmma].stack, .thread = thread},
                                  .later = {.stack = sites[early.touch].stack, .thread = thread, .kind = kind},
                                  .via = early.wait ? sites[*early.wait].stack : Stack{}});
  }

  const analysis::Launch& launch_;
  std::vector<Suspect> suspects_;
  std::deque<FlightWatcher> watchers_;
};

}  // namespace

std::unique_ptr<analysis::Analysis> check_early_touches(const analysis::Launch& launch,
                                                        const machine::Program& program) {
  if (launch.kernel.early_touches.empty() || !launch.options.looks_for(FindingKind::race)) return nullptr;
  return std::make_unique<EarlyTouches>(launch, program);
}

}  // namespace bankshot::checks
