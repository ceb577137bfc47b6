#include "layout/wording.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>
#include <set>

#include "model/bank_rule.hpp"
#include "model/text.hpp"

namespace bankshot::layout {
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
    case Kind::skew: return format("{}[{}]", tile.name_at(tile.address), index_formula(layout, "i"));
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

}  // namespace bankshot::layout
