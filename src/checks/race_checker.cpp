#include "checks/race_checker.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

namespace bankshot::checks {
namespace {

constexpr std::size_t max_logged_reads = 1 << 16;
constexpr std::size_t max_async_operations = 1 << 12;  // per warp and queue; older ones are taken to be done
constexpr std::size_t max_races = 1 << 10;

// As coarse as the kernel's narrowest access allows, up to a word.
int granule_shift(const KernelInfo& kernel) {
  std::uint32_t narrowest = 4;
  for (const Site& site : kernel.sites)
    if (site.width != 0 && (site.space == Space::shared || site.space == Space::generic))
      narrowest = std::min(narrowest, site.width);
  return std::bit_width(narrowest) - 1;
}

}  // namespace

RaceChecker::RaceChecker(const KernelInfo& kernel, const ClusterShape& shape)
    : kernel_(kernel),
      shape_(shape),
      granule_shift_(granule_shift(kernel)),
      zone_shift_(std::bit_width(shape.blocks * shape.block_bytes / 64)),
      clocks_(shape),
      cells_(shape.blocks * shape.block_bytes >> granule_shift_) {}

// For whoever is about to advance the time. Before that overflows, the past is forgotten.
RaceClocks& RaceChecker::clocks() {
  if (clocks_.is_worn_out()) {
    clocks_ = RaceClocks(shape_);
    std::ranges::fill(cells_, Cell{});
    queues_.clear();
    settle();
  }
  return clocks_;
}

std::uint64_t RaceChecker::zones(std::uint32_t begin, std::uint32_t end) const {
  return (std::uint64_t{2} << ((end - 1) >> zone_shift_)) - (std::uint64_t{1} << (begin >> zone_shift_));
}

std::span<RaceChecker::Cell> RaceChecker::cells(std::uint32_t begin, std::uint32_t bytes) {
  return {cells_.data() + (begin >> granule_shift_), bytes >> granule_shift_};
}

std::deque<RaceChecker::AsyncOperation>& RaceChecker::queue_of(int warp, AsyncQueue queue) {
  return queues_[{warp, queue}];
}

void RaceChecker::settle() {
  clocks_.settle();
  log_end_ = log_.data();
  logged_zones_ = written_zones_ = 0;
  for (const auto& [owner, operations] : queues_)
    for (const AsyncOperation& operation : operations) written_zones_ |= operation.zones;
}

Events RaceChecker::on_start(const std::byte* memory, std::span<const std::uint64_t> blocks) {
  for (auto& [owner, operations] : queues_) {
    if (owner.second == AsyncQueue::copy) wait(owner.first, all_lanes, AsyncQueue::copy, -1);
    operations.clear();
  }
  memory_ = memory;
  blocks_.assign(blocks.begin(), blocks.end());
  clocks();
  settle();
  return {Event::shared_access, Event::transfer, Event::synchronisation};
}

void RaceChecker::meet_at_flag(int warp) {
  constexpr SyncObject flags{SyncObject::Kind::barrier, ~0U};
  clocks_.pass(warp, flags);
  clocks().arrive(warp, flags);
  clocks_.complete(flags);
}

void RaceChecker::on_warpgroup(int first_warp) {
  for (int round = 0; round < 8; ++round) meet_at_flag(first_warp + round % 4);
}

void RaceChecker::on_transfer(const BulkTransfer& transfer) {
  if (transfer.space != Space::shared) return;
  if (writes(transfer.issuer.site->kind))
    on_bulk_write(transfer);
  else if (!transfer.mbarrier)
    on_bulk_read(transfer);
}

void RaceChecker::on_block_sync(int block) {
  if (clocks().barrier_settles())
    settle();
  else
    clocks_.sync_block(block);
}

inline void RaceChecker::check_read(const Cell& cell, Stamp read) {
  if (!clocks_.precedes(cell.write, read.agent(), read.lane()) &&
      (!cell.agreed || cell.write.time() == Stamp::in_flight))
    report(cell, cell.write, true, read, false);
}

// Of many unordered readers it keeps two from different warps, so that whoever writes next differs from one of them.
inline void RaceChecker::remember_read(Cell& cell, Stamp read) const {
  auto& [first, second] = cell.reads;
  if (clocks_.precedes(first, read.agent(), read.lane()))
    first = read;
  else if (second.agent() == first.agent() || second.time() <= clocks_.settled() || first.agent() != read.agent())
    second = read;
}

template <typename Visit>
void RaceChecker::for_each_cell(const PerLane<std::int32_t>& offsets, std::uint32_t base, LaneMask lanes,
                                std::uint32_t width, Visit visit) {
  Cell* const all = cells_.data();
  const int shift = granule_shift_;
  const std::uint32_t count = width >> shift;
  for (const int lane : each_lane(lanes)) {
    const std::uint32_t first = (base + offsets[lane]) >> shift;
    if (count == 1) [[likely]]
      visit(all[first], lane);
    else
      for (Cell& cell : std::span(all + first, count)) visit(cell, lane);
  }
}

void RaceChecker::on_read(const MemoryAccess& access) {
  if (access.site().strong) meet_at_flag(access.warp);
  const std::uint64_t touched = zones(access.begin(), access.end());
  if (!access.pattern.lasting || (touched & written_zones_) != 0 || log_end_ == log_.data() + log_.size())
    return check_reads(access);
  logged_zones_ |= touched;
  *log_end_++ = {&access.pattern.offsets, static_cast<std::uint32_t>(access.base), access.pattern.lanes,
                 stamp(*access.pattern.site, access.warp)};
}

[[gnu::noinline]] void RaceChecker::check_reads(const MemoryAccess& access) {
  if (const std::size_t size = log_.size(); log_end_ == log_.data() + size && size < max_logged_reads) {
    log_.resize(std::max<std::size_t>(2 * size, 256));
    log_end_ = log_.data() + size;
  }
  const Stamp read = stamp(*access.pattern.site, access.warp);
  for_each_cell(access.pattern.offsets, access.base, access.pattern.lanes, access.pattern.site->width,
                [&](Cell& cell, int lane) {
                  check_read(cell, read.by_lane(lane));
                  remember_read(cell, read.by_lane(lane));
                });
}

void RaceChecker::replay_log() {
  for (const LoggedRead& logged : std::span(log_.data(), log_end_))
    for_each_cell(*logged.offsets, logged.base, logged.lanes, kernel_.sites[logged.stamp.site()].width,
                  [&](Cell& cell, int lane) { remember_read(cell, logged.stamp.by_lane(lane)); });
  log_end_ = log_.data();
  logged_zones_ = 0;
}

void RaceChecker::prepare_write(std::uint64_t written_zones) {
  if ((written_zones & logged_zones_) != 0) replay_log();
  written_zones_ |= written_zones;
}

// Makes a function that notes a write to a cell. The write is ordered after whatever that lane of `warp` is.
auto RaceChecker::writer(int warp) {
  return [this, warp, unsettled = Stamp(clocks_.settled() + 1, 0, 0), memory = memory_, all = cells_.data(),
          shift = granule_shift_, mask = ~0U >> (32 - (8 << granule_shift_))](Cell& cell, Stamp written, int lane) {
    std::uint32_t value = 0;
    std::memcpy(&value, memory + ((&cell - all) << shift), sizeof(value));
    value &= mask;
    const bool fresh = cell.write < unsettled && cell.reads[0] < unsettled && cell.reads[1] < unsettled;
    cell.agreed = !fresh && check_write(cell, written, value, warp, lane);
    cell.write = written;
    cell.value = value;
  };
}

// True if it only repeats what another thread wrote.
bool RaceChecker::check_write(const Cell& cell, Stamp written, std::uint32_t value, int warp, int lane) {
  if (!clocks_.precedes(cell.write, warp, lane)) {
    if (value == cell.value) return true;
    report(cell, cell.write, true, written, true);
  }
  for (const Stamp read : cell.reads)
    if (!clocks_.precedes(read, warp, lane)) report(cell, read, false, written, true);
  return false;
}

void RaceChecker::on_write(const MemoryAccess& access) {
  const std::uint64_t touched = zones(access.begin(), access.end());
  prepare_write(touched);
  const std::uint32_t width = access.pattern.site->width;
  const auto begin_of = [&](int lane) { return access.base + (access.pattern.offsets)[lane]; };
  Stamp written = stamp(*access.pattern.site, access.warp);

  if (access.pattern.site->kind == AccessKind::async_store) {
    auto& queue = queue_of(access.warp, AsyncQueue::copy);
    if (queue.size() == max_async_operations) wait(access.warp, all_lanes, AsyncQueue::copy, -1);
    auto& ranges =
        queue.emplace_back(AsyncOperation{written, access.pattern.lanes, 0, touched, std::vector<Extent>(warp_size)})
            .ranges;
    for (const int lane : each_lane(access.pattern.lanes)) ranges[lane] = {begin_of(lane), width};
    written = written.at_time(Stamp::in_flight);
  }
  for_each_cell(
      access.pattern.offsets, access.base, access.pattern.lanes, width,
      [written, write = writer(access.warp)](Cell& cell, int lane) { write(cell, written.by_lane(lane), lane); });
  if (access.site().strong) meet_at_flag(access.warp);
  LaneMask overwritten = 0;
  for (const int lane : each_lane(access.pattern.may_overlap && values_ != nullptr ? access.pattern.lanes : 0))
    if (std::memcmp(memory_ + begin_of(lane), values_ + lane * width, width) != 0) overwritten |= lane_bit(lane);
  if (overwritten != 0) {
    const int loser = first_lane(overwritten);
    int winner = first_lane(access.pattern.lanes);
    while (!has_lane(access.pattern.lanes, winner) || begin_of(winner) != begin_of(loser)) ++winner;
    report(cells(begin_of(loser), width).front(), written.by_lane(winner), true, written.by_lane(loser), true);
  }
}

void RaceChecker::on_bulk_write(const BulkTransfer& access) {
  const Stamp written = stamp(*access.issuer.site, clocks_.copy_agent(*access.mbarrier));
  const auto write = writer(access.issuer.warp);
  for (const auto [begin, bytes] : access.ranges) {
    if (bytes == 0) continue;
    prepare_write(zones(begin, begin + bytes));
    for (Cell& cell : cells(begin, bytes)) write(cell, written, first_lane(access.issuer.lanes));
  }
}

void RaceChecker::on_bulk_read(const BulkTransfer& access) {
  const AsyncQueue queue = access.queue;
  auto& operations = queue_of(access.issuer.warp, queue);
  if (operations.size() == max_async_operations) wait(access.issuer.warp, all_lanes, queue, -1);
  clocks();
  const Stamp read = stamp(*access.issuer.site, access.issuer.warp).by_lane(first_lane(access.issuer.lanes));
  clocks_.tick();  // so that a later write has a later time
  for (const auto [begin, bytes] : access.ranges)
    for (const Cell& cell : cells(begin, bytes)) check_read(cell, read);
  queue_of(access.issuer.warp, queue)
      .push_back({.issue = read, .lanes = access.issuer.lanes, .ranges = {access.ranges.begin(), access.ranges.end()}});
}

void RaceChecker::on_commit(const Actor& actor, AsyncQueue queue) {
  const auto [site, warp, lanes] = actor;
  for (AsyncOperation& operation : queue_of(warp, queue)) operation.commits += (operation.lanes & lanes) != 0 ? 1 : 0;
}

// Only now does the operation count as that thread's own access.
void RaceChecker::complete(AsyncOperation& operation, AsyncQueue queue, LaneMask lanes) {
  const Stamp done = operation.issue.at_time(clocks_.now());
  if (queue == AsyncQueue::copy) {
    for (const int lane : each_lane(lanes)) {
      for (Cell& cell : cells(operation.ranges[lane].begin, operation.ranges[lane].bytes))
        if (cell.write.time() == Stamp::in_flight) cell.write = done.by_lane(lane);
    }
    operation.lanes &= ~lanes;
    return;
  }
  for (const auto [begin, bytes] : operation.ranges)
    for (Cell& cell : cells(begin, bytes)) {
      if (cell.write.time() > operation.issue.time())
        report(cell, done.at_time(Stamp::in_flight), false, cell.write, true);
      remember_read(cell, done);
    }
  operation.lanes = 0;
}

void RaceChecker::wait(int warp, LaneMask lanes, AsyncQueue queue, int pending_groups) {
  auto& operations = queue_of(warp, queue);
  for (AsyncOperation& operation : operations)
    if (operation.commits > pending_groups && (operation.lanes & lanes) != 0)
      complete(operation, queue, operation.lanes & lanes);
  std::erase_if(operations, [](const AsyncOperation& operation) { return operation.lanes == 0; });
  if (queue == AsyncQueue::wgmma) clocks_.sync_lanes(warp, lanes);
}

[[gnu::noinline]] void RaceChecker::report(const Cell& cell, Stamp first, bool first_writes, Stamp second,
                                           bool second_writes) {
  if ((kernel_.sites[first.site()].strong && kernel_.sites[second.site()].strong) || races_.size() == max_races) return;
  const auto [entry, is_new] = races_.try_emplace({first.site(), second.site(), first.agent() == second.agent()});
  if (!is_new) return;

  const auto address = static_cast<std::uint32_t>(&cell - cells_.data()) << granule_shift_;
  const auto side = [&](Stamp access, bool writes) {
    const int agent = access.agent();
    const bool by_warp = clocks_.is_warp(agent);
    return Race::Side{.site = &kernel_.sites[access.site()],
                      .block = blocks_[by_warp ? agent / shape_.warps_per_block : address / shape_.block_bytes],
                      .thread = by_warp ? agent % shape_.warps_per_block * warp_size + access.lane() : -1,
                      .writes = writes,
                      .in_flight = access.time() == Stamp::in_flight || !by_warp};
  };
  entry->second = {side(first, first_writes), side(second, second_writes), address % shape_.block_bytes};
}

}  // namespace bankshot::checks
