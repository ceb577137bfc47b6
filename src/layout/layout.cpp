#include "layout/layout.hpp"

#include <algorithm>
#include <bit>
#include <map>
#include <numeric>
#include <set>

#include "model/bank_rule.hpp"

namespace bankshot::layout {
namespace {

using Kind = Layout::Kind;

constexpr std::uint32_t widest_access = 16;
constexpr std::uint32_t widest_padding = 32;  // in bytes, of what may be taken away

constexpr std::uint32_t lowest_bit(std::uint32_t value) { return value & (0 - value); }
constexpr std::uint32_t divide_up(std::uint32_t value, std::uint32_t by) { return (value + by - 1) / by; }

// Rows that grow or shrink by multiples of `step` units, until the banks repeat.
void add_paddings(std::vector<Layout>& layouts, Layout layout, std::uint32_t step, bool may_shrink = true) {
  const std::uint32_t steps = wavefront_bytes / std::min(lowest_bit(step * layout.unit), wavefront_bytes);
  for (std::uint32_t count = 1; count <= steps; ++count) {
    layout.to = layout.from + count * step;
    if (count < steps) layouts.push_back(layout);
    layout.to = layout.from - count * step;
    // The end of a row that this input left unused may be there for a larger one, unless it looks like padding.
    const bool is_padding = count * step <= layout.from - std::bit_floor(layout.from) &&
                            (count == 1 || count * step * layout.unit <= widest_padding);
    if (may_shrink && is_padding) layouts.push_back(layout);
  }
}

void add_dimensions(std::vector<Layout>& layouts, const Tile& tile) {
  const std::vector<std::uint32_t>& extents = tile.declaration.extents;
  std::uint32_t inner = 1;
  for (std::size_t dimension = extents.size() - 1; dimension > 0; inner *= extents[dimension--]) {
    add_paddings(layouts, {Kind::dimension, tile.unit, inner * extents[dimension], 0, dimension}, inner);
  }
  if (const std::uint32_t rows = extents[extents.size() - 2]; rows != 0)
    layouts.push_back({Kind::swap, tile.unit, extents.back(), rows});
}

// The distances between lanes that look like steps from row to row, the most telling first.
std::vector<std::uint32_t> likely_pitches(const Tile& tile) {
  constexpr std::size_t most = 4;
  std::map<std::uint32_t, double> votes;
  for (const AccessPattern& pattern : tile.patterns) {
    const std::uint32_t width = pattern.form.width;
    const double conflicts = conflicts_of({&pattern, 1});
    if (conflicts == 0 || !is_regular(pattern)) continue;
    // Neighbouring lanes may run along a row before the first steps to another.
    const int first = first_lane(pattern.lanes);
    std::int32_t run_end = 0;
    std::set<std::uint32_t> steps;
    for (const int lane : each_lane(pattern.lanes)) {
      const std::int32_t distance = std::abs(pattern.offsets[lane] - pattern.offsets[first]);
      if (distance <= run_end + static_cast<std::int32_t>(width))
        run_end = std::max(run_end, distance);
      else if (distance % tile.unit == 0 && std::has_single_bit<unsigned>(lane - first))
        steps.insert(distance / tile.unit);
    }
    // The smallest step is a row, or else a column that skips, and then a row comes later.
    double weight = conflicts;
    std::uint32_t last = 0;
    for (const std::uint32_t step : steps) {
      if (step != 2 * last) votes[step] += weight;
      if (last == 0 && step % 2 == 0 && pattern.strided) votes[step / 2] += weight;  // fragments skip every other row
      last = step;
      weight /= 2;
    }
  }
  std::vector<std::uint32_t> pitches;
  pitches.reserve(votes.size());
  for (const auto& [pitch, weight] : votes) pitches.push_back(pitch);
  std::ranges::stable_sort(pitches, std::greater(), [&](std::uint32_t pitch) { return votes[pitch]; });
  pitches.resize(std::min(pitches.size(), most));
  return pitches;
}

void add_pitches(std::vector<Layout>& layouts, const Tile& tile) {
  const std::vector<std::uint32_t> pitches = likely_pitches(tile);
  const std::uint32_t shortest = std::max(wavefront_bytes / lowest_bit(tile.unit), 1U);
  // Lanes that each store a vector down a column are several rows apart. Of equal layouts the first is taken.
  for (const std::uint32_t rows : {8, 4, 2})
    if (!pitches.empty() && pitches.front() % rows == 0 && pitches.front() / rows >= 2 * shortest)
      add_paddings(layouts, {Kind::pitch, tile.unit, pitches.front() / rows}, 1, false);
  for (const std::uint32_t pitch : pitches) add_paddings(layouts, {Kind::pitch, tile.unit, pitch}, 1);
  for (std::uint32_t row = shortest; row < tile.units() && row <= 16 * shortest; row *= 2)
    if (std::ranges::find(pitches, row) == pitches.end()) add_paddings(layouts, {Kind::skew, tile.unit, row}, 1, false);
}

void add_member_layouts(std::vector<Layout>& layouts, const Tile& tile) {
  const std::vector<binary::Declaration>& members = tile.declaration.members;
  if (members.empty() || tile.unit <= bank_bytes || tile.unit != tile.declaration.element_bytes) return;
  std::uint32_t alignment = 1;
  for (const binary::Declaration& member : members) alignment = std::max(alignment, lowest_bit(member.element_bytes));
  alignment = std::min({alignment, lowest_bit(tile.unit), widest_access});
  add_paddings(layouts, {Kind::element_padding, alignment, tile.unit / alignment}, 1, false);
  layouts.push_back({Kind::split_members, alignment, tile.unit / alignment, tile.units()});
}

void add_swizzles(std::vector<Layout>& layouts, const Tile& tile) {
  const int index_bits = std::bit_width(tile.units() - 1);
  const int bank_bits = std::countr_zero(wavefront_bytes) - std::countr_zero(tile.unit);
  for (int bits = 1; bits <= bank_bits; ++bits) {
    for (int base = bank_bits - bits; base >= 0 && tile.unit << base >= bank_bytes; --base) {
      for (int shift = bits; base + shift + bits <= index_bits; ++shift)
        layouts.push_back({.kind = Kind::swizzle, .unit = tile.unit, .swizzle = {bits, base, shift}});
    }
  }
  // The butterflies of sorting networks and transforms skip another bit of the index at each stage.
  for (int bits = 2; bits <= bank_bits && !tile.cute; ++bits)
    layouts.push_back(
        {.kind = Kind::swizzle, .unit = tile.unit, .swizzle = {bits, bank_bits - bits, bits}, .fans_out = true});
  if (tile.swizzle.bits != 0) layouts.push_back({.kind = Kind::swizzle, .unit = tile.unit});
}

// Padding that was right for one access may be in the way of the swizzle that suits all.
void add_unpadded(std::vector<Layout>& layouts, const std::vector<Layout>& swizzles) {
  const auto rows = std::ranges::find_if(
      layouts, [](const Layout& layout) { return layout.pads() && layout.to == std::bit_floor(layout.from); });
  if (rows == layouts.end()) return;
  Layout both = *rows;
  both.kind = Kind::swizzle;
  for (const Layout& alone : swizzles) {
    both.swizzle = alone.swizzle;
    both.fans_out = alone.fans_out;
    layouts.push_back(both);
  }
}

// The 32-, 64- and 128-byte modes of a tensor map and of a wgmma descriptor.
void add_hardware_swizzles(std::vector<Layout>& layouts, const Tile& tile) {
  if (!std::has_single_bit(tile.unit) || tile.unit > widest_access) return;
  for (int bits = 1; bits <= 3; ++bits)
    layouts.push_back(
        {.kind = Kind::swizzle, .unit = tile.unit, .swizzle = {bits, 4 - std::countr_zero(tile.unit), 3}});
}

}  // namespace

std::vector<Swizzle> Layout::terms() const {
  std::vector<Swizzle> all{swizzle};
  std::ranges::copy_if(further, std::back_inserter(all), [](Swizzle term) { return term.bits != 0; });
  return all;
}

std::uint32_t Layout::window() const {
  std::uint32_t widest = 1;
  for (const Swizzle term : terms()) widest = std::max(widest, 1U << (term.base + term.bits));
  return widest;
}

std::uint32_t Layout::run_bytes() const { return unit << std::ranges::min(terms(), {}, &Swizzle::base).base; }

std::uint32_t Layout::period_bytes() const {
  int bits = 0;
  for (const Swizzle term : terms()) bits = std::max(bits, term.base + term.shift + (fans_out ? 1 : term.bits));
  return unit << bits;
}

std::optional<Layout> Layout::unpadding() const {
  if (kind != Kind::swizzle || from == to) return std::nullopt;
  return Layout{dimension != 0 ? Kind::dimension : Kind::pitch, unit, from, to, dimension};
}

std::optional<std::uint32_t> Layout::place(std::uint32_t offset) const {
  if (kind == Kind::unchanged) return offset;
  const std::uint32_t index = replaced(offset / unit), within = offset % unit;
  const std::uint32_t row = index / from, column = index % from;
  if (kind == Kind::swap || kind == Kind::split_members)
    return ((row - row % to) * from + column * to + row % to) * unit + within;
  if (column >= to) return std::nullopt;
  const std::uint32_t moved = row * to + column;
  std::uint32_t flips =
      fans_out ? (moved >> (swizzle.base + swizzle.shift) & 1) * swizzle.mask() : moved ^ swizzle(moved);
  for (const Swizzle term : further) flips ^= moved ^ term(moved);
  return (moved ^ flips) * unit + within;
}

std::uint32_t Layout::granule() const {
  if (kind == Kind::unchanged) return widest_access;
  std::uint32_t run = pads() ? std::gcd(from, to) : 1;
  if (kind == Kind::swizzle) {
    const auto run_of = [](Swizzle any) { return any.bits == 0 ? widest_access : 1U << any.base; };
    run = std::min({run_of(swizzle), run_of(further[0]), run_of(further[1]), run_of(replaced),
                    from == to ? widest_access : lowest_bit(from | to)});
  }
  return std::min(lowest_bit(run * unit), widest_access);
}

std::uint32_t Layout::bytes_for(const Tile& tile) const {
  if (!pads() && kind != Kind::swizzle) return tile.bytes;
  const std::uint32_t units = divide_up(tile.bytes, unit), run = window();
  return divide_up(units / from * to + std::min(units % from, to), run) * run * unit;
}

std::vector<std::uint32_t> Layout::extents_for(const Tile& tile) const {
  std::vector<std::uint32_t> extents = tile.declaration.extents;
  if (kind == Kind::swap) std::swap(extents.back(), extents[extents.size() - 2]);
  if (kind == Kind::dimension) extents[dimension] = to / (from / extents[dimension]);
  return extents;
}

std::vector<Layout> candidates_for(const Tile& tile) {
  std::vector<Layout> layouts;
  if (tile.bytes == 0) return layouts;
  tile.bulk ? add_hardware_swizzles(layouts, tile) : add_swizzles(layouts, tile);
  for (Layout& layout : layouts) layout.replaced = tile.swizzle;
  if (tile.bulk || tile.swizzle.bits != 0) return layouts;
  const std::vector<Layout> swizzles = layouts;
  tile.is_flat() ? add_pitches(layouts, tile) : add_dimensions(layouts, tile);
  add_unpadded(layouts, swizzles);
  add_member_layouts(layouts, tile);
  return layouts;
}

// Each term reads only bits above those that it changes, so any sum of them is one to one.
std::vector<Layout> refinements_of(const Layout& layout, const Tile& tile) {
  const std::size_t used = layout.terms().size() - 1;
  if (!layout.is_sum_of_swizzles() || used == layout.further.size() || tile.cute || tile.bulk) return {};
  std::vector<Layout> singles, refined;
  add_swizzles(singles, tile);
  for (const Layout& single : singles)
    if (single.is_cute_swizzle()) refined.emplace_back(layout).further[used] = single.swizzle;
  return refined;
}

}  // namespace bankshot::layout
