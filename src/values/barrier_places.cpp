#include "values/barrier_places.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <deque>
#include <set>
#include <utility>
#include <vector>

#include "analysis/sheet.hpp"
#include "machine/block.hpp"
#include "model/facts/misuse.hpp"
#include "values/early_return.hpp"

namespace bankshot::values {
namespace {

struct Sighting {
  std::uint64_t block;
  const Site* site;
  Finding finding;
  const Site* last_met = nullptr;  // by a thread that missed this one
};

// The compiler never copies a barrier into the arms of a branch, so two sites are two places even on one line.
class BarrierWatcher final : public SyncObserver {
 public:
  explicit BarrierWatcher(const analysis::Launch& launch) : launch_(launch) {}

  std::vector<Sighting> sightings;

  Events on_start(const std::byte* /*shared_memory*/, std::span<const std::uint64_t> blocks) override {
    positions_.assign(blocks.begin(), blocks.end());
    meetings_.assign(blocks.size(), {});
    previous_.assign(blocks.size(), {});
    phases_.assign(blocks.size(), {});
    return {Event::synchronisation};
  }

  void on_barrier(const Actor& actor, std::uint32_t number, std::uint32_t threads, bool waits) override {
    const int block = actor.warp / launch_.shape.warps_per_block, warp = actor.warp % launch_.shape.warps_per_block;
    Meeting& meeting = meetings_[block];
    const Site& site = *actor.site;
    const int thread = warp * warp_size + first_lane(actor.lanes);
    compare_counts(block, number, {&site, thread, threads});
    if (number != 0 || threads != 0 || !waits || !site.opcode.starts_with("bar.")) {
      meeting.is_plain &= number != 0;
      return;
    }
    meeting.arrived[warp] |= actor.lanes;
    meeting.count += std::popcount(actor.lanes);
    if (meeting.site == nullptr) {
      meeting.site = &site;
      meeting.first_thread = thread;
    } else if (&site != meeting.site && split_.insert(meeting.site).second) {
      add(block, *meeting.site,
          facts::SplitBarrier{thread_at(block, meeting.first_thread), thread_at(block, thread), site.stack});
    }
  }

  void on_complete(SyncObject object) override {
    if (object.kind == SyncObject::Kind::barrier) phases_[object.id / barrier_ids][object.id % barrier_ids] = {};
  }

  void on_block_sync(int block) override {
    for (Arrival& first : phases_[block]) first.site = nullptr;
    const Meeting meeting = std::exchange(meetings_[block], {});
    if (meeting.site == nullptr || !meeting.is_plain) return;
    const auto threads = static_cast<int>(launch_.config.block.volume());
    const Meeting previous = std::exchange(previous_[block], meeting);
    // Threads that have left miss every later barrier too.
    if (meeting.count == (previous.site != nullptr ? previous.count : threads) || !skipped_.insert(meeting.site).second)
      return;
    const auto came = [](const Meeting& to, int thread) {
      return to.site == nullptr || has_lane(to.arrived[thread / warp_size], thread % warp_size);
    };
    int missing = 0;
    while (missing < threads && (came(meeting, missing) || !came(previous, missing))) ++missing;
    if (missing == threads) return;
    add(block, *meeting.site, facts::SkippedBarrier{thread_at(block, missing), meeting.count, threads});
    sightings.back().last_met = previous.site;
  }

 private:
  // The threads that have come to barrier 0 since it last opened.
  struct Meeting {
    const Site* site = nullptr;
    int first_thread = 0;
    int count = 0;
    bool is_plain = true;         // all came by __syncthreads()
    PerLane<LaneMask> arrived{};  // by warp
  };

  struct Arrival {
    const Site* site = nullptr;
    int thread = 0;
    std::uint32_t count = 0;
  };
  static constexpr std::uint32_t barrier_ids = machine::Block::all_barriers;

  void compare_counts(int block, std::uint32_t number, const Arrival& arrival) {
    Arrival& first = phases_[block][number];
    if (first.site == nullptr) first = arrival;
    if (first.count == arrival.count) return;
    const std::uint32_t whole = launch_.shape.warps_per_block * warp_size;
    const auto count_of = [whole](const Arrival& one) { return one.count == 0 ? whole : one.count; };
    if (count_of(first) != count_of(arrival) && unequal_.insert(arrival.site).second)
      add(block, *arrival.site,
          facts::UnequalCounts{number, thread_at(block, arrival.thread), count_of(arrival),
                               thread_at(block, first.thread), count_of(first), first.site->stack});
  }

  facts::Thread thread_at(int block, int thread) const {
    return {launch_.config.block.index_of(thread), launch_.config.grid.index_of(positions_[block])};
  }

  void add(int block, const Site& site, std::any facts) {
    sightings.push_back({positions_[block], &site, finding_at(site, FindingKind::sync_misuse, std::move(facts))});
  }

  const analysis::Launch& launch_;
  std::vector<std::uint64_t> positions_;
  std::vector<Meeting> meetings_;
  std::vector<Meeting> previous_;
  std::vector<std::array<Arrival, barrier_ids>> phases_;  // the first arrival since each barrier last opened
  std::set<const Site*> unequal_;
  std::set<const Site*> split_;
  std::set<const Site*> skipped_;
};

class BarrierPlaces final : public analysis::Analysis {
 public:
  explicit BarrierPlaces(const analysis::Launch& launch) : launch_(launch) {}

  SyncObserver* add_sync_observer(std::size_t /*cpu_thread*/) override {
    return launch_.options.looks_for(FindingKind::sync_misuse) ? &watchers_.emplace_back(launch_) : nullptr;
  }

  void report(analysis::Sheet& sheet) override {
    std::vector<Sighting> all;
    for (const BarrierWatcher& watcher : watchers_)
      all.insert(all.end(), watcher.sightings.begin(), watcher.sightings.end());
    std::ranges::stable_sort(all, {}, &Sighting::block);
    std::set<std::pair<std::uint32_t, bool>> seen;
    SourceTexts sources(launch_.options.macros);
    for (Sighting& sighting : all) {
      const bool skipped = sighting.finding.facts_as<facts::SkippedBarrier>() != nullptr;
      if (!seen.emplace(sighting.site->route, skipped).second) continue;
      if (!skipped || !may_return_early(launch_.kernel, *sighting.site, sighting.last_met, sources))
        sheet.add(std::move(sighting.finding));
    }
  }

 private:
  const analysis::Launch launch_;
  std::deque<BarrierWatcher> watchers_;
};

}  // namespace

std::unique_ptr<analysis::Analysis> check_barrier_places(const analysis::Launch& launch) {
  return std::make_unique<BarrierPlaces>(launch);
}

}  // namespace bankshot::values
