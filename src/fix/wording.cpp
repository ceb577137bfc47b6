#include "fix/wording.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <filesystem>
#include <map>
#include <set>

#include "model/bank_rule.hpp"
#include "model/text.hpp"

namespace bankshot::fix {
namespace {

using Kind = Layout::Kind;

std::string rounded(double count) { return with_commas(std::llround(count)); }

// What the numbers of an advice count, when that is not the array's declared element.
std::string units_of(const Layout& layout, const Tile& tile) {
  return layout.unit == tile.declaration.element_bytes ? "elements" : format("{}-byte elements", layout.unit);
}

std::string swizzle_instruction(const Layout& layout, const Tile& tile) {
  const std::string name = name_of(layout.swizzle);
  if (tile.bulk) {
    return format(
        "give {} the {}-byte swizzle, in the tensor map or wgmma descriptor and in every index (`{}` in CuTe)",
        tile.title(), 16 << layout.swizzle.bits, name);
  }
  if (tile.cute && tile.swizzle != Swizzle{})
    return format("use `{}` for {} in place of `{}`", name, tile.title(), name_of(tile.swizzle));
  if (tile.cute) return format("compose the layout of {} with `{}`", tile.title(), name);
  return format("swizzle {}: move {} i{} to `{}`{}", tile.title(),
                layout.unit == tile.declaration.element_bytes ? "element" : format("{}-byte element", layout.unit),
                tile.is_flat() ? "" : " of the flattened array", index_formula(layout, "i"),
                layout.is_cute_swizzle() ? format(" (CuTe's `{}`)", name) : "");
}

std::vector<LaneMask> phase_masks(AccessKind kind, std::uint32_t width, LaneMask lanes,
                                  const PerLane<std::uint64_t>& address) {
  std::vector<LaneMask> masks;
  for (const Phase& phase : shared_phases(kind, width, lanes, address)) masks.push_back(phase.lanes);
  return masks;
}

std::string place_of(const SourceLocation& other, const SourceLocation& from) {
  if (other.file == from.file) return format("line {}", other.line);
  return format("{}:{}", std::filesystem::path(other.file).filename().string(), other.line);
}

// Why the rest of the tile's accesses rule out the layout that one line would like.
std::string objection_to(const Layout& layout, const Tile& tile, const SourceLocation& line) {
  std::map<SourceLocation, double> harm;
  for (const AccessPattern& pattern : tile.patterns) {
    const std::string place = place_of(pattern.source, line);
    if (width_under(layout, pattern) == 0) {
      return pattern.strided ? format("wmma on {} needs rows that are a multiple of 16 bytes apart", place)
                             : format("it would break the {}-byte accesses of {}", pattern.vector_bytes, place);
    }
    harm[pattern.source] = 0;
  }
  for (auto& [other, added] : harm) {
    const Tile there = tile.with_only([&, &other = other](const AccessPattern& any) { return any.source == other; });
    added = traffic_under(layout, there)->wavefronts - traffic_under({}, there)->wavefronts;
  }
  const auto& [worst, added] = *std::ranges::max_element(harm, {}, [](const auto& entry) { return entry.second; });
  return added < 1 ? "its index arithmetic on the other accesses would cost more than that saves"
                   : format("it would add {} wavefronts to {}", rounded(added), place_of(worst, line));
}

// The share of a line's conflicts that are between atomics on one word, and that are of scattered indices.
struct Blame {
  double same_word = 0;
  double scattered = 0;
};

Blame blame_for(const Tile& line) {
  Blame blame;
  double all = 0;
  for (const AccessPattern& pattern : line.patterns) {
    const auto address = pattern.addresses_at(pattern.bases.front());
    const double conflicts = conflicts_of({&pattern, 1});
    const bool between_words =
        shared_cost(AccessKind::store, pattern.form.width, pattern.lanes, address).conflicts != 0;
    all += conflicts;
    if (pattern.form.kind == AccessKind::atomic && !between_words)
      blame.same_word += conflicts;
    else if (!is_regular(pattern))
      blame.scattered += conflicts;
  }
  return all == 0 ? Blame{} : Blame{blame.same_word / all, blame.scattered / all};
}

std::string obstacle(const SourceLocation& line, const Tile& tile, const Tile& own, const DeviceProfile& device,
                     const BlockDemand& demand) {
  const Blame blame = blame_for(own);
  if (blame.same_word > 0.5) {
    return "no layout helps, since the lanes update the same words: combine their values first, with __reduce_add_sync "
           "or shuffles, or give them separate copies";
  }
  // What looks like padding to one line is mostly the data of another.
  std::vector<Layout> candidates = candidates_for(own);
  std::erase_if(candidates, [](const Layout& any) { return any.to < any.from && (any.pads() || any.unpadding()); });
  const Search alone = search(own, candidates, device, demand);
  if (const Proposal* wish = alone.best()) {
    return format(
        "the layout of {} is already the best for its accesses together. This line alone would prefer {}, but {}",
        tile.title(), label_of(wish->layout, tile), objection_to(wish->layout, tile, line));
  }
  if (blame.same_word + blame.scattered > 0.5) {
    return format(
        "no layout of {} helps: the indices are scattered, as when they depend on the data, and meet in some "
        "bank under any padding or swizzle",
        tile.title());
  }
  if (tile.bulk)
    return format("TMA or wgmma dictates the layout of {}, and none of their swizzles helps", tile.title());
  if (!alone.proposals.empty()) {
    return format("keep the layout: {} would leave {} of {} conflicts, but cost more in arithmetic or occupancy",
                  label_of(alone.proposals.front().layout, tile), rounded(alone.proposals.front().traffic.conflicts),
                  rounded(alone.present.traffic.conflicts));
  }
  return format(
      "no padding, swizzle or swap of {} that fits and keeps its accesses whole helps: change which lane "
      "takes which element",
      tile.title());
}

}  // namespace

std::string name_of(Swizzle swizzle) { return format("Swizzle<{},{},{}>", swizzle.bits, swizzle.base, swizzle.shift); }

std::string index_formula(const Layout& layout, const std::string& index) {
  if (layout.kind == Kind::swizzle) {
    const Swizzle swizzle = layout.swizzle;
    if (layout.fans_out)
      return format("{0} ^ ((({0} >> {1}) & 1) * {2:#x})", index, swizzle.base + swizzle.shift, swizzle.mask());
    std::string formula = index;
    for (const Swizzle term : layout.terms())
      formula += format(" ^ (({} >> {}) & {:#x})", index, term.shift, term.mask());
    return formula;
  }
  const std::int64_t added = std::int64_t{layout.to} - layout.from;
  return format("{0} {1} {0} / {2}{3}", index, added < 0 ? '-' : '+', layout.from,
                std::abs(added) == 1 ? "" : format(" * {}", std::abs(added)));
}

std::string label_of(const Layout& layout, const Tile& tile) {
  switch (layout.kind) {
    case Kind::unchanged: return tile.swizzle.bits == 0 ? tile.shape() : name_of(tile.swizzle);
    case Kind::pitch: return format("a pitch of {}", layout.to);
    case Kind::skew: return format("{}[{}]", tile.name, index_formula(layout, "i"));
    case Kind::element_padding: return format("elements of {} bytes", layout.to * layout.unit);
    case Kind::split_members: return "an array for each member";
    case Kind::swizzle:
      return format("{}{}", layout.unpadding() ? label_of(*layout.unpadding(), tile) + " and " : "",
                    layout.is_cute_swizzle() ? name_of(layout.swizzle) : index_formula(layout, "i"));
    case Kind::dimension:
    case Kind::swap: break;
  }
  Tile reshaped{.name = tile.name};
  reshaped.declaration.extents = layout.extents_for(tile);
  return reshaped.shape() + (layout.kind == Kind::swap ? ", transposed" : "");
}

std::string instruction_for(const Layout& layout, const Tile& tile) {
  const std::string label = label_of(layout, tile);
  const std::string_view removal = layout.to < layout.from ? "remove the padding and " : "";
  const bool strided = std::ranges::any_of(tile.patterns, &AccessPattern::strided);
  const std::string for_wmma = strided ? format(", and give wmma the leading dimension {}", layout.to) : "";
  switch (layout.kind) {
    case Kind::unchanged: return "keep the layout";
    case Kind::dimension: return format("{}declare `{}`{}", removal, label, for_wmma);
    case Kind::pitch:
      return format("{}index {} with a pitch of {} {}, not {}{}", removal, tile.title(), layout.to,
                    units_of(layout, tile), layout.from, for_wmma);
    case Kind::skew:
      return format("pad {} by {} after every {} {}, keeping element i at `{}`", tile.title(), layout.to - layout.from,
                    layout.from, units_of(layout, tile), index_formula(layout, "i"));
    case Kind::element_padding:
      return format("pad each `{}` of {} from {} to {} bytes", tile.declaration.element_type, tile.title(),
                    layout.from * layout.unit, layout.to * layout.unit);
    case Kind::split_members:
      return format("split {} into an array for each member of `{}`", tile.title(), tile.declaration.element_type);
    case Kind::swap:
      return format("swap the last two dimensions of {}, in its declaration and in every index", tile.title());
    case Kind::swizzle: break;
  }
  const auto rows = layout.unpadding();
  return (rows ? instruction_for(*rows, tile) + ", then " : "") + swizzle_instruction(layout, tile);
}

std::string gain_of(const Proposal& proposal, const Proposal& present) {
  const std::int64_t bytes = proposal.added_bytes;
  const double left = proposal.traffic.conflicts;
  return format(
      "{} conflicts left, {} shared memory",
      left == 0 ? "no" : format("{} of {}", rounded(left), rounded(present.traffic.conflicts)),
      bytes == 0 ? "no more" : format("{} {}", counted(std::abs(bytes), "byte"), bytes > 0 ? "more" : "less"));
}

BankPicture picture_of(const Tile& tile, const AccessPattern& pattern, const PerLane<std::uint64_t>& address) {
  const AccessForm& form = pattern.form;
  BankPicture picture{label_of({}, tile),
                      form.kind,
                      form.width,
                      phase_masks(form.kind, form.width, pattern.lanes, address),
                      std::vector<std::uint32_t>(warp_size),
                      std::vector<std::string>(warp_size)};
  for (const int lane : each_lane(pattern.lanes)) {
    picture.address[lane] = address[lane];
    picture.elements[lane] = tile.element_at(address[lane], form.width);
  }
  return picture;
}

std::optional<BankPicture> picture_under(const Layout& layout, const Tile& tile, const AccessPattern& pattern,
                                         const BankPicture& before) {
  PerLane<std::uint64_t> address{};
  std::ranges::copy(before.address, address.begin());
  const auto moved = addresses_under(layout, tile, pattern.lanes, address);
  const std::uint32_t width = width_under(layout, pattern);
  if (!moved || width == 0) return std::nullopt;
  return BankPicture{
      label_of(layout, tile),         before.kind,    width, phase_masks(before.kind, width, pattern.lanes, *moved),
      {moved->begin(), moved->end()}, before.elements};
}

std::string cause_of(const BankPicture& picture) {
  // The lanes of the deepest bank of any phase. Only atomics wait for one another on one word.
  const bool atomic = picture.kind == AccessKind::atomic;
  LaneMask rivals = 0;
  std::pair<std::size_t, std::size_t> deepest;
  for (const LaneMask phase : picture.phases) {
    std::map<int, std::pair<LaneMask, std::set<std::uint32_t>>> banks;
    for (const int lane : each_lane(phase)) {
      auto& [lanes, words] = banks[bank_of(picture.address[lane])];
      lanes |= lane_bit(lane);
      words.insert(picture.address[lane] / bank_bytes);
    }
    for (const auto& [bank, stack] : banks) {
      const std::pair<std::size_t, std::size_t> depth{atomic ? std::popcount(stack.first) : 0, stack.second.size()};
      if (depth <= deepest) continue;
      deepest = depth;
      rivals = stack.first;
    }
  }

  std::vector<int> distinct;  // a lane for each word
  std::set<std::uint32_t> words;
  std::set<std::int64_t> steps;
  for (const int lane : each_lane(rivals)) {
    if (!words.insert(picture.address[lane] / bank_bytes).second) continue;
    if (!distinct.empty()) steps.insert(std::int64_t{picture.address[lane]} - picture.address[distinct.back()]);
    distinct.push_back(lane);
  }
  const int first = bank_of(picture.address[distinct.front()]);
  const int last = first + static_cast<int>((picture.width - 1) / bank_bytes);
  const std::string banks = first == last ? format("bank {}", first) : format("banks {}-{}", first, last);
  std::string elements = picture.elements[distinct.front()];
  if (distinct.size() == 1)
    return format("lanes {} all update {} in {}, and atomics on one word take turns", lane_list(rivals), elements,
                  banks);
  const std::string& second = picture.elements[distinct[1]];
  elements += distinct.size() == 2 ? format(" and {},", second) : format(", {}, ...", second);
  return format("lanes {} {} {} {} land in {}", lane_list(rivals),
                atomic                 ? "update"
                : writes(picture.kind) ? "write"
                                       : "read",
                elements,
                steps.size() == 1 ? format("{} bytes apart, so {}", with_commas(std::abs(*steps.begin())),
                                           distinct.size() == 2 ? "both" : "all")
                                  : "which all",
                banks);
}

std::string advice_for(const SourceLocation& line, const Tile& tile, const Search& found, const DeviceProfile& device,
                       const BlockDemand& demand) {
  const Tile own = tile.with_only([&](const AccessPattern& pattern) { return pattern.source == line; });
  const Proposal* best = found.best();
  if (best == nullptr || traffic_under(best->layout, own)->conflicts >= traffic_under({}, own)->conflicts)
    return obstacle(line, tile, own, device, demand);
  const double now = found.present.occupancy;
  return format("{}: {}, occupancy {}", instruction_for(best->layout, tile), gain_of(*best, found.present),
                best->occupancy == now ? "unchanged" : format("{:.0f}% instead of {:.0f}%", best->occupancy, now));
}

}  // namespace bankshot::fix
