#include "analysis/access_patterns.hpp"

#include <algorithm>
#include <bit>
#include <tuple>

namespace bankshot::analysis {
namespace {

constexpr std::size_t patterns_per_site = 64;
constexpr std::size_t patterns_per_line = 128;
constexpr std::uint64_t source_line_bytes = 128;

// A traced block is several times slower, so only a small share of a grid is.
constexpr std::uint64_t blocks_per_trace = 64;
constexpr std::uint64_t most_traces = 4;
constexpr std::uint64_t most_traces_when_asked = 16;

std::uint64_t mix(std::uint64_t hash, std::uint64_t value) {
  return std::rotl((hash ^ value) * 0x9e3779b97f4a7c15, 29);
}

void add_base(std::vector<std::uint32_t>& bases, std::uint32_t base) {
  const auto place = std::ranges::lower_bound(bases, base);
  if (place == bases.end() || *place != base) bases.insert(place, base);
}

void absorb(AccessPattern& pattern, const AccessPattern& same) {
  pattern.times += same.times;
  for (const std::uint32_t base : same.bases) add_base(pattern.bases, base);
}

// From the lowest byte that a pattern touches to the highest.
ByteRange reach_of(const AccessPattern& pattern) {
  const auto [low, high] = std::ranges::minmax(pattern.offsets);
  const std::uint32_t begin = pattern.bases.front() + low;
  return {begin, pattern.bases.back() + high + pattern.form.width - begin};
}

ByteRange covering(ByteRange one, ByteRange other) {
  const std::uint32_t begin = std::min(one.begin, other.begin);
  return {begin, std::max(one.begin + one.bytes, other.begin + other.bytes) - begin};
}

std::vector<ByteRange> without_overlaps(std::vector<ByteRange> ranges) {
  std::ranges::sort(ranges, {}, &ByteRange::begin);
  std::vector<ByteRange> joined;
  for (const ByteRange range : ranges) {
    if (joined.empty() || range.begin >= joined.back().begin + joined.back().bytes)
      joined.push_back(range);
    else
      joined.back() = covering(joined.back(), range);
  }
  return joined;
}

// Gathers the patterns of one array line by line, since the copies of an unrolled loop repeat one another's.
class UseBuilder {
 public:
  void add(const Site& site, std::uint64_t hash, const AccessPattern& pattern) {
    const auto [reach, first] = reaches_.try_emplace(site.id, reach_of(pattern));
    if (!first) reach->second = covering(reach->second, reach_of(pattern));
    auto& patterns = lines_[{site.route, pattern.form, pattern.vector_bytes}];
    if (const auto [entry, is_new] = patterns.try_emplace(hash, pattern); !is_new) absorb(entry->second, pattern);
  }

  SharedUse finish(const SharedArray& array, bool bulk) && {
    SharedUse use{.array = array, .bulk = bulk};
    for (auto& [key, patterns] : lines_) {
      const std::size_t first = use.patterns.size();
      double all = 0, kept = 0;
      for (auto& [hash, pattern] : patterns) {
        all += pattern.times;
        if (use.patterns.size() - first == patterns_per_line) continue;
        kept += pattern.times;
        use.patterns.push_back(std::move(pattern));
      }
      for (std::size_t i = first; i < use.patterns.size(); ++i) use.patterns[i].times *= all / kept;
    }
    for (const auto& [site, reach] : reaches_) use.spans.push_back(reach);
    use.spans = without_overlaps(std::move(use.spans));
    return use;
  }

 private:
  std::map<std::tuple<std::uint32_t, AccessForm, std::uint32_t>, std::map<std::uint64_t, AccessPattern>> lines_;
  std::map<std::uint32_t, ByteRange> reaches_;  // by site
};

}  // namespace

void AccessPatterns::Tally::merge(const Tally& other) {
  times += other.times;
  for (const auto& [hash, theirs] : other.by_hash) {
    const auto [entry, is_new] = by_hash.try_emplace(hash, theirs);
    if (is_new) continue;
    Seen& ours = entry->second;
    absorb(ours.pattern, theirs.pattern);
    if (theirs.first_block < ours.first_block)
      std::tie(ours.first_block, ours.first_base) = std::tie(theirs.first_block, theirs.first_base);
  }
  while (by_hash.size() > patterns_per_site) by_hash.erase(std::prev(by_hash.end()));
}

AccessPatterns::AccessPatterns(const Launch& launch) {
  if (launch.kernel.shared_arrays.empty()) return;
  const std::uint64_t blocks = launch.config.grid.volume();
  const std::uint64_t traces = launch.options.all_patterns
                                   ? most_traces_when_asked
                                   : std::clamp<std::uint64_t>(blocks / blocks_per_trace, 1, most_traces);
  // Odd, so that the blocks are not all in one column of the grid.
  traced_every_ = (blocks + traces - 1) / traces | 1;
}

bool AccessPatterns::traces(std::uint64_t block) const { return traced_every_ != 0 && block % traced_every_ == 0; }

void AccessPatterns::on_traced_access(const WarpAccess& access) {
  const Site& site = *access.site;
  const bool never_folded = site.lowering.loop >= 0 || site.kind == AccessKind::async_store;
  if (access.space != Space::shared || never_folded || !traces(access.block)) return;
  if (site.lowering.copies.empty()) return on_issue(access, site.width, 0);
  for (const std::uint32_t width : site.lowering.copies.front()) on_issue(access, width, 0);
}

void AccessPatterns::on_issue(const WarpAccess& access, std::uint32_t width, std::uint64_t times) {
  if (access.space != Space::shared) return;
  const Site& site = *access.site;
  if (site.kind == AccessKind::mbarrier) return;
  const int first = first_lane(access.lanes);
  const auto base = static_cast<std::uint32_t>(access.address[first] & ~std::uint64_t{Observer::fold_bytes - 1});
  const auto in_lane = [&](const PerLane<std::uint64_t>& row, int lane) {
    return row[has_lane(access.lanes, lane) ? lane : first];
  };
  // A source may lie below the first lane's.
  const auto source_of = [&](int lane) {
    constexpr std::uint64_t origin = std::uint64_t{1} << 48;
    return origin + in_lane(*access.other_side, lane) - ((*access.other_side)[first] & ~(source_line_bytes - 1));
  };

  PerLane<std::int32_t> offsets;
  std::uint64_t hash = mix(access.region.begin << 8 | width, access.lanes);
  for (int lane = 0; lane < warp_size; ++lane) {
    offsets[lane] = static_cast<std::int32_t>((in_lane(access.address, lane) & ~std::uint64_t{width - 1}) - base);
    hash = mix(hash, offsets[lane]);
  }
  for (int lane = 0; access.other_side != nullptr && lane < warp_size; ++lane) hash = mix(hash, source_of(lane));

  Tally& tally = sites_[site];
  tally.times += static_cast<double>(times);
  if (tally.by_hash.size() == patterns_per_site && hash > tally.by_hash.rbegin()->first) return;
  const auto [entry, is_new] = tally.by_hash.try_emplace(hash);
  Seen& seen = entry->second;
  if (is_new) {
    seen.array = access.region.begin;
    seen.pattern = {.form = AccessForm::of(site, width),
                    .vector_bytes = std::min(site.width, width),
                    .strided = site.for_tensor_cores,
                    .lanes = access.lanes,
                    .offsets = offsets};
    for (int lane = 0; access.other_side != nullptr && lane < warp_size; ++lane)
      seen.pattern.copied_from.push_back(source_of(lane));
    if (tally.by_hash.size() > patterns_per_site) tally.by_hash.erase(std::prev(tally.by_hash.end()));
  }
  seen.pattern.times += static_cast<double>(times);
  if (traces(access.block)) add_base(seen.pattern.bases, base);
  if (access.block < seen.first_block) std::tie(seen.first_block, seen.first_base) = std::tie(access.block, base);
}

void AccessPatterns::merge(const AccessPatterns& other) {
  sites_.merge(other.sites_);
  bulk_arrays_.insert(other.bulk_arrays_.begin(), other.bulk_arrays_.end());
}

void AccessPatterns::report(Sheet& sheet) const {
  const Launch& launch = sheet.launch;
  if (!launch.options.all_patterns && sheet.record.shared.conflicts == 0) return;

  std::map<std::uint64_t, UseBuilder> builders;  // by array
  sites_.for_each([&](const Site& site, const Tally& tally) {
    double kept = 0;
    for (const auto& [hash, seen] : tally.by_hash) kept += seen.pattern.times;
    const SourceLocation line{site.source.file, site.source.line};
    std::vector<SourceLocation> callers = user_lines(site.stack);
    std::erase(callers, line);
    for (const auto& [hash, seen] : tally.by_hash) {
      if (seen.pattern.times == 0) continue;
      AccessPattern pattern = seen.pattern;
      pattern.source = line;
      pattern.callers = callers;
      pattern.times *= static_cast<double>(sheet.scaled(static_cast<std::uint64_t>(tally.times))) / kept;
      if (pattern.bases.empty()) pattern.bases = {seen.first_base};
      builders[seen.array].add(site, hash, pattern);
    }
  });

  sheet.record.demand = demand_of(launch.kernel, launch.config);
  for (SharedArray array : launch.kernel.shared_arrays) {
    const auto builder = builders.find(array.address);
    if (builder == builders.end()) continue;
    if (array.dynamic) array.bytes = launch.config.dynamic_shared_bytes;
    sheet.record.shared_uses.push_back(std::move(builder->second).finish(array, bulk_arrays_.contains(array.address)));
  }
}

}  // namespace bankshot::analysis
