#include "timing/requests.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <string>
#include <utility>

#include "model/copy_rule.hpp"
#include "model/sector_rule.hpp"

namespace bankshot::timing {
namespace {

using Kind = Action::Kind;

// The widest instruction that ptxas made of a site; 0 if it made none.
std::uint32_t issued_width(const Site& site) {
  if (site.lowering.copies.empty()) return site.width;
  std::uint32_t widest = 0;
  for (const IssuedWidths& widths : site.lowering.copies)
    for (const std::uint32_t width : widths) widest = std::max(widest, width);
  return widest;
}

int lanes_at(const WarpAccess& access, std::uint64_t address) {
  int count = 0;
  for (const int lane : each_lane(access.lanes)) count += access.address[lane] == address ? 1 : 0;
  return count;
}

int distinct_addresses(const WarpAccess& access) {
  int count = 0;
  for (LaneMask rest = access.lanes; rest != 0; ++count) {
    const std::uint64_t address = access.address[first_lane(rest)];
    for (const int lane : each_lane(rest)) rest &= access.address[lane] == address ? ~lane_bit(lane) : all_lanes;
  }
  return count;
}

// Rows and columns of a tile have two or three distances between neighbouring lanes; what came from data has many.
bool has_no_pattern(const WarpAccess& access) {
  constexpr int most_distances = 4;
  std::array<std::uint64_t, most_distances> distances{};
  int count = 0;
  std::uint64_t before = access.address[first_lane(access.lanes)];
  for (const int lane : each_lane(access.lanes & (access.lanes - 1))) {
    const std::uint64_t distance = access.address[lane] - std::exchange(before, access.address[lane]);
    const bool near = distance + 16 * cache_line_bytes <= 32 * cache_line_bytes;
    if (near || std::count(distances.begin(), distances.begin() + count, distance) != 0) continue;
    if (count == most_distances) return true;
    distances[count++] = distance;
  }
  return false;
}

void count_passes(std::span<Line> lines, const WarpAccess& access) {
  for (Line& line : lines) {
    std::array<int, cache_line_bytes / sector_bytes> passes{};
    for (const int lane : each_lane(access.lanes)) {
      const std::uint64_t address = access.address[lane];
      if (address / cache_line_bytes != line.tag) continue;
      int& most = passes[address % cache_line_bytes / sector_bytes];
      most = std::max(most, lanes_at(access, address));
    }
    for (const int count : passes) line.passes += count;
  }
}

}  // namespace

std::uint32_t Requests::index_of(Region allocation) {
  const auto found = std::ranges::find(block_.allocations, allocation.begin, &Region::begin);
  if (found != block_.allocations.end()) return found - block_.allocations.begin();
  block_.allocations.push_back(allocation);
  return block_.allocations.size() - 1;
}

SharedCost Requests::bank_cost(const WarpAccess& access, std::uint32_t width) {
  Latest& latest = latest_[access.site->id];
  const int first = first_lane(access.lanes);
  const std::uint64_t shift = access.address[first] - latest.address[first];
  bool repeats = latest.lanes == access.lanes && shift % std::max(width, bank_bytes) == 0;
  for (const int lane : each_lane(repeats ? access.lanes : 0))
    repeats &= access.address[lane] - latest.address[lane] == shift;
  if (!repeats) {
    const Site& site = *access.site;
    const bool shared_atomic = site.kind == AccessKind::atomic && access.space == Space::shared;
    latest.cost = shared_atomic ? atomic_cost(site.lowering.atomic, width, access.lanes, access.address)
                                : shared_cost(site.kind, width, access.lanes, access.address);
    // L1 hands each lane its own bytes, however many lanes share them.
    if (access.space == Space::global)
      latest.cost.wavefronts = std::max(latest.cost.wavefronts, std::popcount(access.lanes) * width / wavefront_bytes);
  }
  latest.lanes = access.lanes;
  latest.warp = access.warp;
  latest.address = access.address;
  return latest.cost;
}

void Requests::add_sector(Action& action, std::uint64_t address) {
  const std::uint64_t tag = address / cache_line_bytes;
  auto line = block_.lines.rbegin();
  const auto end = line + (action.is_ordered() ? std::min(action.lines, 1U) : action.lines);
  while (line != end && line->tag != tag) ++line;
  const bool is_new = line == end;
  action.lines += is_new ? 1 : 0;
  (is_new ? block_.lines.emplace_back(tag) : *line).sectors |= 1U << address % cache_line_bytes / sector_bytes;
}

// Local memory interleaves its lanes word by word.
void Requests::add_lines(Action& action, const WarpAccess& access, std::uint32_t width) {
  action.first_line = block_.lines.size();
  for (const int lane : each_lane(access.lanes)) {
    if (!action.local) add_sector(action, access.address[lane]);
    for (std::uint32_t word = 0; action.local && word < width; word += bank_bytes)
      add_sector(action, local_tag(access.warp, access.address[lane] + word) * cache_line_bytes + lane * bank_bytes);
  }
}

std::optional<Action> Requests::of(const WarpAccess& written) {
  const Site& site = *written.site;
  const std::uint32_t width = issued_width(site);
  if (width == 0 || written.lanes == 0 || site.kind == AccessKind::async_store || site.kind == AccessKind::mbarrier)
    return std::nullopt;
  Action action{.ptx_line = site.ptx_line};
  if (written.space == Space::constant || written.space == Space::param) {
    action.kind = Kind::constant;
    action.wavefronts = distinct_addresses(written);
    action.conflicts = action.wavefronts - 1;
    return action;
  }

  WarpAccess access = written;
  if (site.lowering.atomic == AtomicForm::one_lane) access.lanes = lane_bit(first_lane(access.lanes));
  if (width > site.width) {
    for (std::uint64_t& address : access.address) address -= address % width;
    const Latest& latest = latest_[site.id];
    const int first = first_lane(access.lanes);
    const bool merged_with_last_turn = latest.warp == access.warp && latest.address[first] == access.address[first];
    if (merged_with_last_turn && site.lowering.copies.size() > 1) return std::nullopt;
  }
  action.bytes = std::popcount(access.lanes) * width;
  action.local = access.space == Space::local;
  action.past_l1 = site.strong || site.cache == CacheHint::cg || site.cache == CacheHint::cv;

  SharedCost cost{.wavefronts = (width + bank_bytes - 1) / bank_bytes};
  if (site.kind == AccessKind::async_load)
    cost = action.past_l1 ? streamed_copy_cost(access.lanes, *access.other_side, access.address).shared
                          : cached_copy_cost(width, access.lanes, *access.other_side, access.address).shared;
  else if (!action.local)
    cost = bank_cost(access, width);
  action.wavefronts = cost.wavefronts;
  action.conflicts = site.kind == AccessKind::async_load && action.past_l1
                         ? streamed_copy_excess(access.lanes, *access.other_side, access.address)
                         : cost.conflicts;
  if (site.lowering.atomic == AtomicForm::retry_loop && access.space == Space::shared) {
    action.swaps = true;
    // The swap lets one lane through in each bank.
    std::array<std::uint8_t, bank_count> lanes_in{};
    for (const int lane : each_lane(access.lanes))
      action.rounds = std::max(action.rounds, ++lanes_in[bank_of(access.address[lane])]);
    action.wavefronts = (action.wavefronts + action.rounds - 1) / action.rounds;
    action.conflicts /= action.rounds;
  }
  if (access.space == Space::shared) return action;

  action.kind = site.kind == AccessKind::async_load ? Kind::copy
                : site.kind == AccessKind::atomic   ? Kind::atomic
                : site.kind == AccessKind::store    ? Kind::store
                                                    : Kind::load;
  add_lines(action, access, width);
  if (action.local) return action;
  action.allocation = index_of(access.region);
  action.irregular = action.lines > 4 && has_no_pattern(access);
  if (action.kind == Kind::atomic) {
    action.floating = site.opcode.find(".f") != std::string::npos || site.opcode.find(".bf") != std::string::npos;
    count_passes(block_.lines_of(action), access);
  }
  return action;
}

Action Requests::of(const BulkTransfer& transfer) {
  Action action{.kind = writes(transfer.issuer.site->kind) ? Kind::bulk_store : Kind::bulk_load,
                .past_l1 = true,
                .ptx_line = transfer.issuer.site->ptx_line,
                .first_line = static_cast<std::uint32_t>(block_.lines.size()),
                .allocation = index_of(transfer.allocation)};
  for (const Extent& range : transfer.ranges) {
    action.bytes += range.bytes;
    for (std::uint64_t at = range.begin - range.begin % sector_bytes; at < range.begin + range.bytes;
         at += sector_bytes)
      add_sector(action, at);
  }
  return action;
}

}  // namespace bankshot::timing
