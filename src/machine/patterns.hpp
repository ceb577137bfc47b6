#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <unordered_map>
#include <utility>
#include <vector>

#include "machine/rows.hpp"
#include "model/sync_events.hpp"

namespace bankshot::machine {

class Warp;

// The lanes' offsets in an access. Most instructions repeat a few patterns at a moving base, so a pattern is checked,
// classified and costed once, and after that only counted.
// The base is the first active lane's address, rounded down to Observer::fold_bytes.
struct Pattern : LanePattern {
  Pattern* successor = nullptr;        // what came next at this site the last time
  Pattern* other_successor = nullptr;  // and what came before that, when it was another
  std::uint64_t times = 0;

  std::uint64_t first_base = 0;
  std::uint64_t first_block = 0;
  int first_warp = 0;

  // Whether `row` plus `shift` gives these offsets.
  template <typename Address>
  bool matches(const PerLane<Address>& row, Address shift) const {
    Address difference = 0;
    for (int lane = 0; lane < warp_size; ++lane)
      difference |= (row[lane] + shift - static_cast<Address>(offsets[lane])) & select_lane<Address>(lanes, lane);
    return difference == 0;
  }
};

constexpr std::uint64_t pattern_base(std::uint64_t first_address) {
  return first_address & ~std::uint64_t{Observer::fold_bytes - 1};
}

class PatternCache {
 public:
  PatternCache(std::size_t sites, Observer& observer);
  PatternCache(const PatternCache&) = delete;
  PatternCache& operator=(const PatternCache&) = delete;
  ~PatternCache() = default;

  const Pattern& predicted(const Site& site) const { return *sites_[site.id].next; }

  // The fast way to count an access, once its offsets are known to match those predicted. Null if the rest does not.
  const Pattern* count_predicted(const Site& site, Space space, std::uint64_t base, LaneMask lanes) {
    SiteHistory& history = sites_[site.id];
    Pattern& predicted = *history.next;
    if (predicted.lanes != lanes || predicted.space != space ||
        !predicted.region.holds(base + predicted.low, predicted.span))
      return nullptr;
    ++predicted.times;
    history.next = predicted.successor;
    return history.last = &predicted;
  }

  // After a wrong prediction, makes the other one. A site often keeps a pattern for several warps and then changes it.
  void predict_otherwise(const Site& site) {
    SiteHistory& history = sites_[site.id];
    std::swap(history.last->successor, history.last->other_successor);
    history.next = history.last->successor;
  }

  // Warps walk through global memory in steps that are often too long for the CPU's own prefetcher.
  void prefetch_next(const Site& site, std::uint64_t base) {
    SiteHistory& history = sites_[site.id];
    const std::uint64_t next = 2 * base - std::exchange(history.last_base, base) + history.last->low;
    __builtin_prefetch(reinterpret_cast<const void*>(next));
    __builtin_prefetch(reinterpret_cast<const void*>(next + history.last->span - 1));
  }

  // Counts any access whose lanes are aligned and all in one region of `space`. For another, does nothing and gives
  // null.
  const Pattern* count(const Warp& warp, const Site& site, Space space, const PerLane<std::uint64_t>& addresses,
                       LaneMask lanes);

  // The array, stack or allocation that holds an address; empty if there is none.
  Region region_at(const Warp& warp, const Site& site, Space space, std::uint64_t address);

  // Tells the observer of everything counted.
  void flush();

 private:
  struct SiteHistory {
    Pattern* last = nullptr;
    Pattern* next = nullptr;  // its successor, one load sooner
    std::uint64_t last_base = 0;
    Region allocation{};  // the last one in global memory, since finding it takes a lock
    std::uint32_t patterns = 0;
  };

  Pattern* intern(const Pattern& pattern, SiteHistory& history);

  std::vector<SiteHistory> sites_;
  Observer& observer_;
  Pattern none_;                      // matches nothing
  std::array<Pattern, 2> passing_{};  // for accesses that the cache has no room for: shared, and the rest
  std::deque<Pattern> patterns_;
  std::unordered_multimap<std::uint64_t, Pattern*> by_hash_;
};

}  // namespace bankshot::machine
