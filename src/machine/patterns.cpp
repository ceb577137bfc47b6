#include "machine/patterns.hpp"

#include <algorithm>

#include "machine/block.hpp"
#include "machine/simd.hpp"

namespace bankshot::machine {
namespace {

// Data-dependent accesses never repeat; these keep them from filling the memory.
constexpr std::size_t max_patterns = 1 << 15;
constexpr std::uint32_t max_patterns_per_site = 1 << 10;

bool is_observed(Space space) { return space == Space::global || space == Space::shared || space == Space::local; }

// The span is 0 if a lane is misaligned, or too far from the others for a 32-bit offset.
void measure(Pattern& pattern, const PerLane<std::uint64_t>& addresses, std::uint32_t width) {
  const LaneMask lanes = pattern.lanes;
  const std::uint64_t first = addresses[first_lane(lanes)], base = pattern.first_base;
  constexpr std::uint64_t reach = 1 << 30;
  std::uint64_t combined = 0, distance = 0;
  BANKSHOT_LANE_LOOP
  for (int lane = 0; lane < warp_size; ++lane) {
    const std::uint64_t address = first ^ ((first ^ addresses[lane]) & select_lane<std::uint64_t>(lanes, lane));
    combined |= address;
    distance |= address - base + reach;
    pattern.offsets[lane] = static_cast<std::int32_t>(address - base);
  }
  std::int32_t low = INT32_MAX, high = INT32_MIN;
  for (const std::int32_t offset : pattern.offsets) {
    low = std::min(low, offset);
    high = std::max(high, offset);
  }
  pattern.low = low;
  pattern.span = (combined & (width - 1)) != 0 || distance >= 2 * reach ? 0 : to_lane(high) - to_lane(low) + width;
}

void classify(Pattern& pattern, std::uint32_t width) {
  const auto steps_by = [&](std::uint32_t step, int run) {
    bool all = pattern.lanes == all_lanes;
    for (int lane = 0; lane < warp_size; ++lane)
      all &= pattern.offsets[lane] == pattern.offsets[lane - lane % run] + lane % run * static_cast<int>(step);
    return all;
  };
  using enum Pattern::Shape;
  pattern.shape = steps_by(width, warp_size)              ? consecutive
                  : pattern.span == width                 ? uniform
                  : steps_by(width, warp_size / 2)        ? half_runs
                  : steps_by(0, warp_size / 2)            ? half_points
                  : pattern.span <= Pattern::window_bytes ? window
                                                          : scattered;

  LaneMask repeated = 0;
  for (const int lane : each_lane(pattern.shape == consecutive ? 0 : pattern.lanes)) {
    LaneMask same = 0;
    for (int other = 0; other < warp_size; ++other)
      same |= pattern.offsets[other] == pattern.offsets[lane] ? lane_bits[other] : 0;
    repeated |= same & lanes_below(lane);
  }
  pattern.may_overlap = (repeated & pattern.lanes) != 0;
}

std::uint64_t hash_of(const Pattern& pattern) {
  std::uint64_t hash = (pattern.site->id + (std::uint64_t{pattern.lanes} << 32)) ^ pattern.region.begin;
  for (int lane = 0; lane < warp_size; lane += 2) {
    const std::uint64_t pair = std::uint64_t{to_lane(pattern.offsets[lane])} << 32 | to_lane(pattern.offsets[lane + 1]);
    hash = std::rotl(hash * 0x9e3779b97f4a7c15, 23) ^ pair;
  }
  return hash;
}

bool are_same(const Pattern& one, const Pattern& other) {
  return one.site == other.site && one.lanes == other.lanes && one.space == other.space &&
         one.region.begin == other.region.begin && one.region.bytes == other.region.bytes &&
         one.offsets == other.offsets;
}

WarpAccess first_access(const Pattern& pattern) {
  WarpAccess access{.site = pattern.site,
                    .space = pattern.space,
                    .lanes = pattern.lanes,
                    .region = pattern.region,
                    .block = pattern.first_block,
                    .warp = pattern.first_warp};
  for (int lane = 0; lane < warp_size; ++lane) access.address[lane] = pattern.first_base + pattern.offsets[lane];
  return access;
}

}  // namespace

PatternCache::PatternCache(std::size_t sites, Observer& observer) : observer_(observer) {
  none_.successor = none_.other_successor = &none_;
  sites_.assign(sites, {.last = &none_, .next = &none_});
}

Region PatternCache::region_at(const Warp& warp, const Site& site, Space space, std::uint64_t address) {
  if (space == Space::shared) return warp.grid().shared_array_at(address);
  if (space == Space::local) return warp.stack();
  Region& last = sites_[site.id].allocation;
  if (!last.holds(address, 1)) last = warp.grid().device.memory.region_at(address);
  return last;
}

Pattern* PatternCache::intern(const Pattern& pattern, SiteHistory& history) {
  // A site that has used up its share depends on the data, and looking for its patterns would be in vain.
  if (history.patterns == max_patterns_per_site) return nullptr;
  const std::uint64_t hash = hash_of(pattern);
  for (auto [candidate, end] = by_hash_.equal_range(hash); candidate != end; ++candidate)
    if (are_same(*candidate->second, pattern)) return candidate->second;
  ++history.patterns;
  if (patterns_.size() == max_patterns) return nullptr;
  Pattern& kept = patterns_.emplace_back(pattern);
  vectorised<classify>()(kept, pattern.site->width);
  kept.lasting = true;
  kept.successor = kept.other_successor = &kept;
  by_hash_.emplace(hash, &kept);
  return &kept;
}

const Pattern* PatternCache::count(const Warp& warp, const Site& site, Space space,
                                   const PerLane<std::uint64_t>& addresses, LaneMask lanes) {
  const std::uint64_t first = addresses[first_lane(lanes)];
  SiteHistory& history = sites_[site.id];
  Pattern& pattern = passing_[space == Space::shared ? 0 : 1];
  pattern.site = &site;
  pattern.space = space;
  pattern.lanes = lanes;
  pattern.first_base = pattern_base(first);
  pattern.first_block = warp.block().work().block;
  pattern.first_warp = warp.index();
  static const auto measure_lanes = vectorised<measure>();
  measure_lanes(pattern, addresses, site.width);
  if (pattern.span == 0) return nullptr;
  pattern.region = region_at(warp, site, space, first);
  if (!pattern.region.holds(pattern.first_base + pattern.low, pattern.span)) return nullptr;

  if (warp.traced()) observer_.on_traced_access(first_access(pattern));
  Pattern* kept = intern(pattern, history);
  if (kept == nullptr || site.ordered) {
    if (is_observed(space)) observer_.on_access(first_access(pattern), 1);
    return kept != nullptr ? kept : &pattern;
  }
  ++kept->times;
  if (history.last != &none_) history.last->successor = kept;
  history.next = kept->successor;
  return history.last = kept;
}

void PatternCache::flush() {
  for (Pattern& pattern : patterns_) {
    if (pattern.times > 0 && is_observed(pattern.space)) observer_.on_access(first_access(pattern), pattern.times);
    pattern.times = 0;
  }
}

}  // namespace bankshot::machine
