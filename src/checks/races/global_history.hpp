#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <memory_resource>
#include <vector>

#include "checks/races/inspection.hpp"

namespace bankshot::checks {

// One checker's way to the history of global memory. It keeps its runs of reads to itself until it writes near them or
// tells another cluster anything; until then no write of another cluster can be ordered after them.
class GlobalHistory {
 public:
  explicit GlobalHistory(Bench& bench);

  // These give the shadow to inspect the access in, or null for a read that was listed.
  Shadow* prepare_read(const Role& role, const MemoryAccess& access, Stamp stamp) {
    Visit& visit = visit_of(role, access.pattern.region);
    if (is_watched(*visit.allocation, access.begin(), access.end())) return &*visit.allocation->shadow;
    if (visit.is_input) {
      // Its reads count as forgotten, in case a store strays there.
      constexpr std::uint64_t all_zones = ~std::uint64_t{0};
      if (visit.allocation->forgotten_zones != all_zones) visit.allocation->forgotten_zones = all_zones;
      return nullptr;
    }
    const std::uint32_t open = open_runs_[access.warp * slots_ + role.slot];
    if (open >= visit.runs.size() || visit.runs[open].pattern != &access.pattern ||
        !visit.runs[open].extend(access.base, stamp))
      start_run(visit, role, access, stamp);
    return nullptr;
  }
  Shadow* prepare_read(const Role& role, Region allocation, const Extent& row, Stamp stamp);

  Shadow& prepare_write(const Role& role, Region allocation, std::uint64_t begin, std::uint64_t end) {
    Visit& visit = visit_of(role, allocation);
    if (const std::uint64_t zones = visit.allocation->zones.of(begin, end); (zones & ~visit.writable) != 0)
      hand_over(visit, zones);
    return *visit.allocation->shadow;
  }

  // Before a release to other clusters.
  void hand_over_all();
  // When the launch has ended.
  void finish();

 private:
  struct Visit {
    WatchedAllocation* allocation = nullptr;
    bool is_input = false;  // no store is meant for it, so its reads are not even listed
    std::vector<ReadRun> runs{};
    std::uint64_t writable = 0;  // zones that are watched, and that none of `runs` is in
  };

  struct SiteState {
    Region region{};
    Visit* visit = nullptr;
    const LanePattern* kept = nullptr;  // the last copy of a pattern that does not last
  };

  static bool is_watched(const WatchedAllocation& allocation, std::uint64_t begin, std::uint64_t end) {
    const std::uint64_t watched = allocation.watched.load(std::memory_order_acquire);
    return watched != 0 && (watched & allocation.zones.of(begin, end)) != 0;
  }

  Visit& visit_of(const Role& role, Region region) {
    SiteState& site = sites_[role.slot];
    if (site.region.begin != region.begin || site.region.bytes != region.bytes) [[unlikely]]
      start_visit(site, region);
    return *site.visit;
  }

  void start_visit(SiteState& site, Region region);
  void start_run(Visit& visit, const Role& role, const MemoryAccess& access, Stamp stamp);
  void forget(const Visit& visit, const MemoryAccess& access);
  void add_run(Visit& visit, const ReadRun& run);
  void hand_over(Visit& visit, std::uint64_t zones_to_watch);
  void watch(WatchedAllocation& allocation, std::uint64_t zones);
  void replay(Shadow& shadow, const ReadRun& run, bool may_be_overwritten);
  void report_overwritten(const Piece& piece, Stamp read, const Held& write);

  Bench& bench_;
  std::uint32_t slots_;
  std::vector<SiteState> sites_;          // by slot
  std::vector<std::uint32_t> open_runs_;  // by warp and slot: a guess at the run that the next read continues
  std::map<WatchedAllocation*, Visit> visits_;
  std::vector<Visit*> holding_;  // those that have runs
  std::pmr::monotonic_buffer_resource pattern_memory_;
  std::pmr::deque<LanePattern> kept_patterns_{&pattern_memory_};
};

}  // namespace bankshot::checks
