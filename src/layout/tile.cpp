#include "layout/tile.hpp"

#include <algorithm>
#include <bit>
#include <map>
#include <optional>
#include <set>

#include "model/bank_rule.hpp"
#include "model/text.hpp"

namespace bankshot::layout {
namespace {

using binary::Declaration;

// An array of structures is taken apart only if they are few and large, like the stages of a pipeline.
constexpr std::uint32_t most_separate_elements = 32;

std::string subscripts(const Declaration& array, std::uint32_t element) {
  std::string text;
  for (std::size_t dimension = array.extents.size(); dimension-- > 0;) {
    const std::uint32_t extent = std::max(array.extents[dimension], 1U);
    text.insert(0, format("[{}]", dimension == 0 ? element : element % extent));
    element /= extent;
  }
  return text;
}

std::string path_to(const Declaration& declaration, std::uint32_t offset, std::uint32_t width) {
  const std::uint32_t size = std::max(declaration.element_bytes, 1U);
  std::string path = subscripts(declaration, offset / size);
  offset %= size;
  if (width >= size) return path;
  for (const Declaration& member : declaration.members)
    if (offset - member.offset < member.bytes())
      return format("{}.{}{}", path, member.name, path_to(member, offset - member.offset, width));
  return path;
}

// Deals the accesses of `whole` to `parts`, and drops the parts that get none. False if an access fits no single part.
bool deal(const Tile& whole, std::vector<Tile>& parts) {
  for (const AccessPattern& pattern : whole.patterns) {
    const auto [low, high] = std::ranges::minmax(pattern.offsets);
    std::map<Tile*, std::vector<std::uint32_t>> bases;
    for (const std::uint32_t base : pattern.bases) {
      const auto part = std::ranges::find_if(parts, [&, low = low, high = high](const Tile& tile) {
        return tile.holds(base + low) && tile.holds(base + high + pattern.form.width - 1);
      });
      if (part == parts.end()) return false;
      bases[&*part].push_back(base);
    }
    for (auto& [part, own] : bases) {
      AccessPattern& share = part->patterns.emplace_back(pattern);
      share.times *= static_cast<double>(own.size()) / static_cast<double>(pattern.bases.size());
      share.bases = std::move(own);
    }
  }
  std::erase_if(parts, [](const Tile& part) { return part.patterns.empty(); });
  return true;
}

Tile part_of(const Tile& whole, std::uint32_t address, std::uint32_t bytes) {
  Tile part = whole.with_only([](const AccessPattern&) { return false; });
  part.address = address;
  part.bytes = bytes;
  return part;
}

void split_members(Tile whole, std::vector<Tile>& tiles) {
  const Declaration& outer = whole.declaration;
  const std::uint32_t elements = whole.bytes / std::max(outer.element_bytes, 1U);
  std::vector<Tile> parts;
  if (outer.element_bytes >= wavefront_bytes && elements <= most_separate_elements) {
    for (std::uint32_t element = 0; element < elements; ++element) {
      for (const Declaration& member : outer.members) {
        const std::uint32_t address = whole.address + element * outer.element_bytes + member.offset;
        Tile& part = parts.emplace_back(part_of(whole, address, member.bytes()));
        part.name = format("{}{}.{}", whole.name, subscripts(outer, element), member.name);
        part.declaration = member;
      }
    }
  }
  if (parts.empty() || !deal(whole, parts)) return tiles.push_back(std::move(whole));
  for (Tile& part : parts) split_members(std::move(part), tiles);
}

std::set<SourceLocation> lines_of(const Tile& tile) {
  std::set<SourceLocation> lines;
  for (const AccessPattern& pattern : tile.patterns) lines.insert(pattern.source);
  return lines;
}

std::vector<Tile> cut_at(const Tile& whole, const std::vector<std::uint32_t>& starts) {
  std::vector<Tile> parts;
  for (std::size_t i = 0; i < starts.size(); ++i) {
    const std::uint32_t end = i + 1 < starts.size() ? starts[i + 1] : whole.address + whole.bytes;
    parts.emplace_back(part_of(whole, starts[i], end - starts[i])).carved = starts.size() > 1;
  }
  return deal(whole, parts) ? parts : std::vector{whole};
}

// Neighbouring spans belong to one array if the lines that touch one all touch the other.
std::vector<Tile> carve(const Tile& whole, const std::vector<ByteRange>& spans) {
  std::vector<std::uint32_t> starts{whole.address};
  for (std::size_t i = 1; i < spans.size(); ++i) starts.push_back(spans[i].begin);
  const std::vector<Tile> pieces = cut_at(whole, starts);

  starts.clear();
  std::set<SourceLocation> lines;
  for (const Tile& piece : pieces) {
    std::set<SourceLocation> own = lines_of(piece);
    if (starts.empty() || !(std::ranges::includes(lines, own) || std::ranges::includes(own, lines))) {
      starts.push_back(piece.address);
      lines.clear();
    }
    lines.merge(own);
  }
  return cut_at(whole, starts);
}

// Dynamic memory and arrays of bytes are often cast to other types, which only the accesses reveal.
std::uint32_t unit_of(const Tile& tile) {
  std::uint32_t narrowest = 16;
  for (const AccessPattern& pattern : tile.patterns) {
    const bool matrix = pattern.form.kind == AccessKind::matrix_load || pattern.form.kind == AccessKind::matrix_store;
    narrowest = std::min(narrowest, matrix ? 2 : pattern.vector_bytes);
  }
  const Declaration& declared = tile.declaration;
  if (declared.element_bytes == 0 || (declared.element_bytes == 1 && tile.is_flat())) return narrowest;
  return tile.array.dynamic && declared.members.empty() ? std::min(narrowest, declared.element_bytes)
                                                        : declared.element_bytes;
}

// For each line, the set bits in the distinct strides between its lanes once `swizzle` is undone. CuTe's plain layouts
// have few strides, and nearly all are powers of two.
std::map<SourceLocation, int> roughness(const Tile& tile, Swizzle swizzle) {
  std::map<SourceLocation, std::set<std::int64_t>> strides;
  for (const AccessPattern& pattern : tile.patterns) {
    for (const std::uint32_t base : {pattern.bases.front(), pattern.bases.back()}) {
      const auto index = [&](int lane) {
        return std::int64_t{swizzle((base + pattern.offsets[lane] - tile.address) / tile.unit)};
      };
      for (const int lane : each_lane(pattern.lanes))
        for (int bit = 1; bit < warp_size; bit *= 2)
          if ((lane & bit) == 0 && has_lane(pattern.lanes, lane | bit))
            strides[pattern.source].insert(index(lane | bit) - index(lane));
    }
  }
  std::map<SourceLocation, int> bits;
  for (const auto& [line, set] : strides)
    for (const std::int64_t stride : set) bits[line] += std::popcount(static_cast<std::uint64_t>(std::abs(stride)));
  return bits;
}

// Of those that the kernel names, the one whose undoing most simplifies some line.
Swizzle present_swizzle(const Tile& tile, const std::set<Swizzle>& named) {
  if (named.empty()) return {};
  Swizzle best = named.begin()->bits == 0 ? *named.begin() : Swizzle{};
  int best_gain = 0;
  auto plain = roughness(tile, {});
  for (const Swizzle swizzle : named) {
    for (const auto& [line, bits] : roughness(tile, swizzle)) {
      if (plain[line] - bits <= best_gain) continue;
      best_gain = plain[line] - bits;
      best = swizzle;
    }
  }
  return best;
}

// "a" for "a[1]", and "stage[].a" for "stage[1].a".
std::string family_of(const ArrayView& view) {
  const std::size_t open = view.name.find('['), close = view.name.find(']');
  if (open == std::string::npos) return view.name;
  return close + 1 == view.name.size() ? view.name.substr(0, open)
                                       : view.name.substr(0, open + 1) + view.name.substr(close);
}

const ArrayView* carving_at(const Tile& tile, std::uint32_t byte) {
  const auto found = std::ranges::find_if(tile.carvings, [byte](const ArrayView& view) { return view.holds(byte); });
  return found == tile.carvings.end() ? nullptr : &*found;
}

}  // namespace

// The symbols of file-local names differ from one compilation to the next.
std::optional<Declaration> declaration_of(const SharedArray& array, const binary::Declarations& declarations) {
  const auto& known = declarations.shared_variables;
  if (const auto found = known.find(array.symbol); found != known.end()) return found->second;
  std::optional<Declaration> only;
  for (const auto& [symbol, declaration] : known) {
    if (declaration.name != array.name || declaration.bytes() != (array.dynamic ? 0 : array.bytes)) continue;
    if (only) return std::nullopt;
    only = declaration;
  }
  return only;
}

std::string Tile::name_at(std::uint32_t byte) const {
  const ArrayView* carving = carving_at(*this, byte);
  return carving == nullptr ? name : family_of(*carving);
}

std::uint32_t Tile::row_bytes() const {
  if (!carvings.empty() && !carvings.front().extents.empty())
    return carvings.front().strides.front() * carvings.front().element_bytes();
  return is_flat() ? 0 : declaration.extents.back() * declaration.element_bytes;
}

std::string Tile::title() const {
  std::string names;
  for (const ArrayView& carving : carvings)
    if (const std::string own = format("`{}`", family_of(carving)); names.find(own) == std::string::npos)
      names += (names.empty() ? "" : " and ") + own;
  if (!names.empty()) return names;
  return carved ? format("`{}` from byte {}", name, with_commas(address - array.address)) : format("`{}`", name);
}

std::string Tile::shape() const {
  if (carvings.size() == 1) return carvings.front().declaration().substr(name_of(carvings.front().type).size() + 1);
  if (!carvings.empty()) return family_of(carvings.front());
  std::string text = name;
  for (const std::uint32_t extent : declaration.extents) text += extent == 0 ? "[]" : format("[{}]", extent);
  return text;
}

std::string Tile::element_at(std::uint32_t byte, std::uint32_t width) const {
  if (const ArrayView* carving = carving_at(*this, byte)) return carving->element(byte);
  const std::uint32_t offset = byte - (carved ? array.address : address);
  return declaration.name.empty() ? format("{}[{}]", name, offset / unit) : name + path_to(declaration, offset, width);
}

Tile Tile::with_only(const std::function<bool(const AccessPattern&)>& keep) const {
  Tile some{name, array, declaration, address, bytes, unit, carved, bulk, cute, swizzle, {}, carvings};
  std::ranges::copy_if(patterns, std::back_inserter(some.patterns), keep);
  return some;
}

std::vector<Tile> tiles_of(const SharedUse& use, const LaunchRecord& launch, const binary::Declarations& declarations,
                           Carving carving) {
  std::set<Swizzle> named = binary::swizzles_named_in(launch.kernel);
  if (const auto found = declarations.swizzles.find(launch.symbol); found != declarations.swizzles.end())
    named.insert(found->second.begin(), found->second.end());

  Tile whole{.name = use.array.name,
             .array = use.array,
             .declaration = declaration_of(use.array, declarations).value_or(Declaration{}),
             .address = use.array.address,
             .bytes = use.array.bytes,
             .bulk = use.bulk,
             .cute = !named.empty(),
             .patterns = use.patterns};
  std::vector<Tile> tiles;
  const bool is_buffer = whole.is_flat() && (use.array.dynamic || whole.declaration.element_bytes == 1);
  if (is_buffer && carving == Carving::into_parts)
    tiles = carve(whole, use.spans);
  else
    split_members(std::move(whole), tiles);
  for (Tile& tile : tiles) {
    tile.unit = unit_of(tile);
    tile.swizzle = present_swizzle(tile, named);
  }
  return tiles;
}

bool is_regular(const AccessPattern& pattern) {
  // A function of the lane's five bits takes a different step for each length of carry, and maybe one more at a wrap.
  constexpr std::size_t most_steps = 6;
  std::set<std::int32_t> sums, flips;
  for (const int lane : each_lane(pattern.lanes & pattern.lanes >> 1)) {
    sums.insert(pattern.offsets[lane + 1] - pattern.offsets[lane]);
    flips.insert(static_cast<std::int32_t>((pattern.bases.front() + pattern.offsets[lane + 1]) ^
                                           (pattern.bases.front() + pattern.offsets[lane])));
  }
  // Under an XOR swizzle of a padded or misaligned tile, the steps within a row and between rows count apart.
  std::set<std::int32_t> rows;
  for (const std::int32_t step : sums) rows.insert(step / static_cast<std::int32_t>(wavefront_bytes));
  const bool strides_rows = rows.size() <= 2 && !rows.contains(0);
  return std::min(sums.size(), flips.size()) <= most_steps || strides_rows;
}

double conflicts_of(std::span<const AccessPattern> patterns) {
  double conflicts = 0;
  for (const AccessPattern& pattern : patterns)
    conflicts +=
        pattern.times * pattern.cost_at(pattern.addresses_at(pattern.bases.front()), pattern.form.width).conflicts;
  return conflicts;
}

std::uint64_t digest_of(const SharedUse& use) {
  std::uint64_t digest = std::uint64_t{use.array.address} << 32 | use.array.bytes;
  const auto add = [&](std::uint64_t value) { digest = std::rotl((digest ^ value) * 0x9e3779b97f4a7c15, 29); };
  for (const AccessPattern& pattern : use.patterns) {
    add(std::uint64_t{pattern.lanes} << 32 | pattern.source.line);
    add(std::bit_cast<std::uint64_t>(pattern.times));
    std::ranges::for_each(pattern.offsets, add);
    std::ranges::for_each(pattern.bases, add);
  }
  return digest;
}

}  // namespace bankshot::layout
