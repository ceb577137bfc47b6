#include "layout/search.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <ranges>

namespace bankshot::layout {
namespace {

using Kind = Layout::Kind;

constexpr std::size_t screening_accesses = 192;
constexpr std::size_t proposals_per_kind = 3;
constexpr std::size_t trials_per_kind = 12;
constexpr std::uint32_t shared_bytes_without_opt_in = 48 << 10;

// Costs in cycles of a multiprocessor, which serves a wavefront or issues four instructions in one.
constexpr double issue_cycles = 0.25;
constexpr double index_cycles = 0.25;      // a swizzle's or a skew's arithmetic for an access, of which much is hoisted
constexpr double intrusion_cycles = 0.05;  // not time: of two layouts as fast, it prefers the one with the smaller edit
constexpr double growth_weight = 0.2;      // shared memory is taken from the L1 cache
constexpr double lost_block_weight = 1.3;

// Scattered indices fall in other banks under any layout, and a sample of them can fall better by chance.
constexpr double chance = 0.25;

double added_cycles_per_access(const Layout& layout, const Tile& tile) {
  switch (layout.kind) {
    case Kind::unchanged:
    case Kind::dimension: return 0;
    case Kind::swizzle:
      if (layout.further[0].bits != 0) return static_cast<double>(layout.terms().size()) * index_cycles;
      return (tile.cute || tile.bulk ? 0 : index_cycles) + 1e-4 * layout.swizzle.bits;
    case Kind::skew: return index_cycles;
    case Kind::pitch: return tile.cute ? intrusion_cycles : 0;
    case Kind::swap:
    case Kind::element_padding: return intrusion_cycles;
    case Kind::split_members: return 2 * intrusion_cycles;
  }
  return 0;
}

void add(Traffic& sum, const Traffic& more) {
  sum.instructions += more.instructions;
  sum.wavefronts += more.wavefronts;
  sum.conflicts += more.conflicts;
}

// Costs a tile under one layout after another, from at most so many bases of each pattern.
class Meter {
 public:
  Meter(const Tile& tile, std::size_t most_bases) : tile_(tile), most_bases_(most_bases) {
    for (const AccessPattern& pattern : tile.patterns)
      (is_regular(pattern) ? regular_ : scattered_).push_back(&pattern);
    scattered_now_ = sum({}, scattered_).value_or(Traffic{});
  }

  std::optional<Traffic> measure(const Layout& layout) const {
    const auto breaks = [&](const AccessPattern& pattern) { return width_under(layout, pattern) == 0; };
    if (std::ranges::any_of(tile_.patterns, breaks)) return std::nullopt;
    std::optional<Traffic> total = sum(layout, regular_);
    const std::optional<Traffic> scattered = sum(layout, scattered_);
    if (!total || !scattered) return std::nullopt;
    const bool by_chance =
        std::abs(scattered->wavefronts - scattered_now_.wavefronts) < chance * scattered_now_.wavefronts;
    add(*total, by_chance ? scattered_now_ : *scattered);
    return total;
  }

 private:
  std::optional<Traffic> sum(const Layout& layout, const std::vector<const AccessPattern*>& patterns) const {
    Traffic total;
    for (const AccessPattern* pattern : patterns) {
      const std::uint32_t width = width_under(layout, *pattern), pieces = pattern->form.width / width;
      const std::size_t all = pattern->bases.size(), taken = std::min(all, most_bases_);
      const double times = pattern->times * pieces / static_cast<double>(taken);
      for (std::size_t i = 0; i < taken; ++i) {
        constexpr std::size_t prime = 7919;  // more than there can be bases, so its multiples visit each once
        const std::uint32_t base = pattern->bases[i * prime % all];
        const auto address = addresses_under(layout, tile_, pattern->lanes, pattern->addresses_at(base));
        if (!address) return std::nullopt;
        const SharedCost cost = pattern->cost_at(*address, width);
        add(total, {times, times * cost.wavefronts, times * cost.conflicts});
      }
    }
    return total;
  }

  const Tile& tile_;
  std::size_t most_bases_;
  std::vector<const AccessPattern*> regular_, scattered_;
  Traffic scattered_now_;
};

class Appraiser {
 public:
  Appraiser(const Tile& tile, std::size_t most_bases, const DeviceProfile& device, const BlockDemand& demand)
      : tile_(tile), meter_(tile, most_bases), device_(device), demand_(demand) {}

  std::optional<Proposal> appraise(const Layout& layout) const {
    const std::int64_t added_bytes = std::int64_t{layout.bytes_for(tile_)} - tile_.bytes;
    BlockDemand demand = demand_;
    demand.shared_bytes += added_bytes;
    if (demand_.shared_bytes <= shared_bytes_without_opt_in && demand.shared_bytes > shared_bytes_without_opt_in)
      return std::nullopt;
    const Occupancy before = occupancy_of(device_, demand_), after = occupancy_of(device_, demand);
    const std::optional<Traffic> traffic = meter_.measure(layout);
    if (!traffic || (after.blocks == 0 && added_bytes > 0)) return std::nullopt;

    double cycles =
        traffic->wavefronts + traffic->instructions * (issue_cycles + added_cycles_per_access(layout, tile_));
    cycles *= 1 + growth_weight * static_cast<double>(added_bytes) / std::max(tile_.bytes, 1U);
    if (after.blocks < before.blocks) cycles *= lost_block_weight * before.blocks / after.blocks;
    return Proposal{layout, *traffic, added_bytes, after.percent, cycles};
  }

 private:
  const Tile& tile_;
  Meter meter_;
  const DeviceProfile& device_;
  BlockDemand demand_;
};

bool improves(const Proposal& proposal, const Proposal& present) {
  constexpr double least_gain = 0.02;  // of the conflicts
  const double gain = std::max(least_gain * present.traffic.conflicts, 0.5);
  return proposal.traffic.conflicts <= present.traffic.conflicts - gain &&
         proposal.traffic.wavefronts <= present.traffic.wavefronts - gain;
}

std::vector<Proposal> screen(std::span<const Layout> layouts, const Appraiser& appraiser, const Proposal& to_beat) {
  std::vector<Proposal> passed;
  for (const Layout& layout : layouts)
    if (const auto proposal = appraiser.appraise(layout); proposal && improves(*proposal, to_beat))
      passed.push_back(*proposal);
  std::ranges::stable_sort(passed, {}, &Proposal::cycles);
  return passed;
}

// Accesses that walk an array along different dimensions each need their own bits of the index folded into the bank.
// So when every simple layout leaves conflicts, the best swizzles get a second term, and the best of those a third.
void refine(std::vector<Proposal>& screened, const Tile& tile, const Appraiser& appraiser) {
  std::vector<Proposal> parents = screened;
  for (const std::size_t beam : {8, 3}) {
    if (screened.empty() || screened.front().traffic.conflicts == 0) return;
    std::erase_if(parents, [](const Proposal& any) { return !any.layout.is_sum_of_swizzles(); });
    std::vector<Proposal> children;
    for (const Proposal& parent : parents | std::views::take(beam))
      std::ranges::copy(screen(refinements_of(parent.layout, tile), appraiser, parent), std::back_inserter(children));
    std::ranges::stable_sort(children, {}, &Proposal::cycles);
    screened.insert(screened.end(), children.begin(), children.end());
    std::ranges::stable_sort(screened, {}, &Proposal::cycles);
    parents = std::move(children);
  }
}

}  // namespace

std::uint32_t width_under(const Layout& layout, const AccessPattern& pattern) {
  if (layout.kind == Kind::unchanged) return pattern.form.width;
  // wmma takes a leading dimension, which is a multiple of 16 bytes.
  const bool has_rows = layout.kind == Kind::dimension || layout.kind == Kind::pitch;
  if (pattern.strided && (!has_rows || layout.granule() < 16)) return 0;
  if (layout.granule() < pattern.vector_bytes) return 0;
  return std::min(pattern.form.width, layout.granule());
}

std::optional<PerLane<std::uint64_t>> addresses_under(const Layout& layout, const Tile& tile, LaneMask lanes,
                                                      PerLane<std::uint64_t> address) {
  for (const int lane : each_lane(lanes)) {
    const auto offset = layout.place(static_cast<std::uint32_t>(address[lane] - tile.address));
    if (!offset) return std::nullopt;
    address[lane] = tile.address + *offset;
  }
  return address;
}

std::optional<Traffic> traffic_under(const Layout& layout, const Tile& tile) {
  return Meter(tile, SIZE_MAX).measure(layout);
}

// Every candidate is screened on a sample of the accesses, and the best of each kind are then costed on all.
Search search(const Tile& tile, std::span<const Layout> candidates, const DeviceProfile& device,
              const BlockDemand& demand) {
  const Appraiser thorough(tile, SIZE_MAX, device, demand);
  Search result{*thorough.appraise({})};
  if (result.present.traffic.conflicts == 0) return result;

  const Appraiser quick(tile, std::max<std::size_t>(screening_accesses / tile.patterns.size(), 2), device, demand);
  std::vector<Proposal> screened = screen(candidates, quick, *quick.appraise({}));
  refine(screened, tile, quick);

  std::map<Kind, std::size_t> tried, kept;
  for (const Proposal& hopeful : screened) {
    const Kind kind = hopeful.layout.kind;
    if (kept[kind] == proposals_per_kind || tried[kind]++ >= trials_per_kind) continue;
    const auto proposal = thorough.appraise(hopeful.layout);
    if (!proposal || !improves(*proposal, result.present)) continue;
    result.proposals.push_back(*proposal);
    ++kept[kind];
  }
  std::ranges::stable_sort(result.proposals, {}, &Proposal::cycles);
  return result;
}

}  // namespace bankshot::layout
