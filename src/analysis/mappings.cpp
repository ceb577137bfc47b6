#include "analysis/mappings.hpp"

#include <algorithm>
#include <array>
#include <tuple>

#include "model/facts/tiles.hpp"

namespace bankshot::analysis {
namespace {

using Mapping = facts::MixedMappings::Mapping;

constexpr int accesses_per_warp = 4;
constexpr std::size_t accesses_per_site = 32;
constexpr std::size_t accesses_per_line = 96;
constexpr std::size_t boxes_per_site = 64;

// What one line does to some bytes of an array.
struct Use {
  const Site* site = nullptr;
  Region array{};
  std::uint64_t begin = ~std::uint64_t{0};
  std::uint64_t end = 0;
  std::vector<LaneOffsets> accesses{};
  std::vector<ByteSwizzle> swizzles{};  // that it may go through; none if there is no telling
  bool is_opaque = false;

  bool overlaps(const Use& other) const { return begin < other.end && other.begin < end; }
  bool is_by_hardware() const { return accesses.empty(); }
  bool may_use_one_of(const Use& other) const {
    return std::ranges::any_of(other.swizzles, [this](ByteSwizzle swizzle) {
      return is_by_hardware() ? swizzle == swizzles.front() : fits(accesses, swizzle);
    });
  }
  Mapping mapping() const {
    return {swizzles.front(), accesses.empty() ? 0 : pitch_behind(accesses, swizzles.front()), is_by_hardware()};
  }
};

bool agree(const Use& writer, const Use& reader) {
  if (writer.swizzles.empty()) return true;
  if (!writer.may_use_one_of(reader) && !reader.may_use_one_of(writer)) {
    // The two lines may have been seen in different stages, which count their rows from their own starts.
    ByteSwizzle moved = reader.swizzles.front();
    moved.origin = writer.swizzles.front().origin;
    return moved == writer.swizzles.front() && !writer.is_by_hardware() && !reader.is_by_hardware();
  }
  const auto [shorter, longer] = std::minmax({writer.mapping().pitch, reader.mapping().pitch});
  // Lanes may skip rows, but padding is a few bytes.
  constexpr std::uint32_t most_padding = 32;
  return writer.swizzles.front() != reader.swizzles.front() || shorter <= most_padding || longer == shorter ||
         longer - shorter > most_padding;
}

}  // namespace

void Mappings::Tally::merge(const Tally& other) {
  if (array.bytes == 0) array = other.array;
  begin = std::min(begin, other.begin);
  end = std::max(end, other.end);
  accesses.insert(accesses.end(), other.accesses.begin(), other.accesses.end());
  permutes_source |= other.permutes_source;
  boxes.insert(other.boxes.begin(), other.boxes.end());
}

void Mappings::on_traced_access(const WarpAccess& access) {
  if (access.space != Space::shared || access.site->kind == AccessKind::mbarrier) return;
  Tally& tally = sites_[*access.site];
  if (tally.array.bytes == 0) tally.array = access.region;
  if (tally.array.begin != access.region.begin) return;
  tally.begin = std::min(tally.begin, access.address[first_lane(access.lanes)]);
  tally.end = std::max(tally.end, access.address[std::bit_width(access.lanes) - 1] + access.site->width);
  if (tally.accesses.size() == accesses_per_site || tally.kept_of_warp[access.warp]++ >= accesses_per_warp) return;

  LaneOffsets& kept = tally.accesses.emplace_back(LaneOffsets{access.lanes, access.site->width});
  std::uint64_t previous_source = 0;
  for (const int lane : each_lane(access.lanes)) {
    kept.at[lane] = access.address[lane];
    tally.begin = std::min(tally.begin, access.address[lane]);
    if (access.other_side != nullptr)
      tally.permutes_source |= (*access.other_side)[lane] < std::exchange(previous_source, (*access.other_side)[lane]);
  }
}

void Mappings::on_bulk_access(const BulkAccess& access) {
  if (access.tile.bytes == 0) return;
  Tally& tally = sites_[*access.site];
  tally.array = access.region;
  if (tally.boxes.size() < boxes_per_site)
    tally.boxes.try_emplace({access.tile.begin, access.swizzle_bytes}, access.tile.bytes);
}

void Mappings::report(Sheet& sheet) const {
  std::map<std::tuple<std::uint32_t, AccessKind, std::uint32_t, std::uint64_t>, Use> by_line;
  std::vector<Use> uses;
  sites_.for_each([&](const Site& site, const Tally& tally) {
    for (const auto& [box, bytes] : tally.boxes)
      uses.push_back({&site, tally.array, box.first, box.first + bytes, {}, {ByteSwizzle::of_hardware(box.second)}});
    if (tally.accesses.empty()) return;
    Use& use = by_line.try_emplace({site.route, site.kind, site.width, tally.array.begin}, Use{&site, tally.array})
                   .first->second;
    use.begin = std::min(use.begin, tally.begin);
    use.end = std::max(use.end, tally.end);
    use.is_opaque |= tally.permutes_source;
    if (use.accesses.size() < accesses_per_line)
      use.accesses.insert(use.accesses.end(), tally.accesses.begin(), tally.accesses.end());
  });
  for (auto& [key, use] : by_line) uses.push_back(std::move(use));
  // A carved tile counts its rows from its own start, which is where the lines that share it begin.
  for (Use& use : uses) {
    if (use.is_opaque || use.is_by_hardware()) continue;
    std::uint64_t lowest = use.begin;
    for (const Use& other : uses)
      if (other.overlaps(use)) lowest = std::min(lowest, other.begin);
    use.swizzles = swizzles_behind(use.accesses, std::array{use.array.begin, lowest, use.begin});
  }

  // Memory may serve for several tiles in turn, so one writer that agrees is enough.
  std::vector<std::uint32_t> reported;
  for (const Use& reader : uses) {
    if (writes(reader.site->kind) || reader.swizzles.empty() || std::ranges::count(reported, reader.site->route) != 0)
      continue;
    const auto feeds = [&](const Use& writer) { return writes(writer.site->kind) && writer.overlaps(reader); };
    const auto writer = std::ranges::find_if(uses, feeds);
    if (writer == uses.end() ||
        std::ranges::any_of(uses, [&](const Use& any) { return feeds(any) && agree(any, reader); }))
      continue;
    const auto array = std::ranges::find(sheet.launch.kernel.shared_arrays, reader.array.begin, &SharedArray::address);
    if (array == sheet.launch.kernel.shared_arrays.end()) continue;
    reported.push_back(reader.site->route);
    const facts::Buffer buffer{
        .space = Space::shared, .name = array->name, .bytes = reader.array.bytes, .dynamic = array->dynamic};
    sheet.add(finding_at(*reader.site, FindingKind::numeric,
                         facts::MixedMappings{buffer, reader.begin - array->address, writer->site->stack,
                                              writer->mapping(), reader.mapping()}));
  }
}

}  // namespace bankshot::analysis
