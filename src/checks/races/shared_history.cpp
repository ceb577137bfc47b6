#include "checks/races/shared_history.hpp"

#include <algorithm>
#include <span>

namespace bankshot::checks {
namespace {

constexpr std::size_t most_logged_reads = 1 << 16;
constexpr std::size_t most_copies = 1 << 12;  // the zones of any more count as written for good

constexpr std::uint64_t claimed_bytes = 4, claims_per_element = 64;

Region memory_of(const ClusterShape& shape) { return {0, std::uint64_t{shape.block_bytes} * shape.blocks}; }

}  // namespace

SharedHistory::SharedHistory(Bench& bench)
    : bench_(bench),
      logs_(bench.launch.shape.blocks == 1 && !bench.launch.roles.copies_in_bulk),
      claims_(logs_ && std::ranges::none_of(bench.launch.roles.by_site,
                                            [](const Role& role) { return is_asynchronous(role.agent); })),
      zones_(memory_of(bench.launch.shape)),
      shadow_(memory_of(bench.launch.shape)),
      claimed_(claims_ ? bench.launch.shape.block_bytes / claimed_bytes / claims_per_element + 1 : 0) {}

void SharedHistory::start() {
  shadow_.clear();
  copies_.clear();
  settle();
}

void SharedHistory::settle() {
  log_end_ = log_.data();
  logged_zones_ = busy_zones_ = 0;
  for (const std::size_t index : in_use_) claimed_[index] = 0;
  in_use_.clear();
  written_zones_ = logs_ ? 0 : ~std::uint64_t{0};
  std::erase_if(copies_, [this](const Copy& copy) { return bench_.order.is_known_to_block(copy.deed, 0); });
  for (const Copy& copy : copies_) written_zones_ |= copy.zones;
}

bool SharedHistory::claim(const MemoryAccess& access) {
  if (!claims_) return false;
  constexpr int half = warp_size / 2;
  const LanePattern::Shape shape = access.pattern.shape;
  const std::uint64_t touched = zones_.of(access.begin(), access.end());
  if ((shape != LanePattern::Shape::consecutive && shape != LanePattern::Shape::half_runs) ||
      access.site().kind != AccessKind::store) {
    busy_zones_ |= touched;
    return false;
  }
  const std::uint64_t bytes = std::uint64_t{half} * access.site().width;
  const bool first = claim(access.address(0), bytes), second = claim(access.address(half), bytes);
  return first && second && (touched & busy_zones_) == 0;
}

bool SharedHistory::claim(std::uint64_t begin, std::uint64_t bytes) {
  const std::uint64_t first = begin / claimed_bytes, last = (begin + bytes - 1) / claimed_bytes;
  std::uint64_t taken = 0;
  for (std::size_t index = first / claims_per_element; index <= last / claims_per_element; ++index) {
    std::uint64_t bits = ~std::uint64_t{0};
    if (index == last / claims_per_element) bits >>= claims_per_element - 1 - last % claims_per_element;
    if (index == first / claims_per_element) bits &= ~std::uint64_t{0} << first % claims_per_element;
    if (claimed_[index] == 0) in_use_.push_back(index);
    taken |= claimed_[index] & bits;
    claimed_[index] |= bits;
  }
  return taken == 0;
}

bool SharedHistory::grow_log() {
  const std::size_t size = log_.size();
  if (size == most_logged_reads) return false;
  log_.resize(std::max<std::size_t>(2 * size, 256));
  log_end_ = log_.data() + size;
  log_limit_ = log_.data() + log_.size();
  return true;
}

// What the readers knew at the time is lost, so only the last barrier says which earlier reads they replace.
void SharedHistory::replay_log() {
  const auto is_over = [this](Stamp held) { return held - bench_.origin < bench_.settled; };
  for (const auto& [pattern, base, stamp] : std::span(log_.data(), log_end_))
    for_each_piece(*pattern, base, [&, &role = bench_.launch.role_of(stamp), own = stamp](const Piece& piece) {
      remember(bench_.launch, shadow_, role, piece, own | piece.lanes, true, is_over);
    });
  log_end_ = log_.data();
  busy_zones_ |= logged_zones_;
  logged_zones_ = 0;
}

void SharedHistory::note_copy(const MemoryAccess& access, std::uint64_t zones) {
  const Deed deed{bench_.order.cluster(), AgentKind::copy, access.warp, access.pattern.lanes, bench_.order.now()};
  Copy* last = copies_.empty() ? nullptr : &copies_.back();
  if (last != nullptr && last->deed.doer == deed.doer && last->deed.time == deed.time) {
    last->deed.lanes |= deed.lanes;
    last->zones |= zones;
  } else if (copies_.size() < most_copies) {
    copies_.push_back({deed, zones});
  } else {
    last->zones |= zones;
    last->deed.time = ~Time{0};
  }
}

}  // namespace bankshot::checks
