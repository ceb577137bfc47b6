#include "analysis/race_checker.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

namespace bankshot::analysis {
namespace {

constexpr std::size_t max_logged_reads = 1 << 15;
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

Stamp RaceChecker::stamp(const Site& site, int agent, int lane) const {
  return {.time = clocks_.now(),
          .lane = static_cast<unsigned>(lane),
          .agent = static_cast<unsigned>(agent),
          .site = site.id};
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
  log_.clear();
  logged_zones_ = written_zones_ = 0;
  for (const auto& [owner, operations] : queues_)
    for (const AsyncOperation& operation : operations) written_zones_ |= operation.zones;
}

void RaceChecker::on_start(const std::byte* memory, std::span<const std::uint64_t> blocks) {
  for (auto& [owner, operations] : queues_) {
    if (owner.second == AsyncQueue::copy) on_wait(owner.first, all_lanes, AsyncQueue::copy, -1);
    operations.clear();
  }
  memory_ = memory;
  blocks_.assign(blocks.begin(), blocks.end());
  clocks();
  settle();
}

void RaceChecker::on_block_sync(int block) {
  if (clocks().barrier_settles())
    settle();
  else
    clocks_.sync_block(block);
}

void RaceChecker::check_read(const Cell& cell, Stamp read) {
  if (!clocks_.precedes(cell.write, read.agent, read.lane) && (!cell.agreed || cell.write.time == Stamp::in_flight))
    report(cell, cell.write, true, read, false);
}

// Of many unordered readers it keeps two from different warps, so that whoever writes next differs from one of them.
void RaceChecker::remember_read(Cell& cell, Stamp read) const {
  auto& [first, second] = cell.reads;
  if (clocks_.precedes(first, read.agent, read.lane))
    first = read;
  else if (second.agent == first.agent || second.time <= clocks_.settled() || first.agent != read.agent)
    second = read;
}

void RaceChecker::on_read(const SharedAccess& access) {
  const std::uint64_t touched = zones(access.begin, access.end);
  Stamp read = stamp(*access.site, access.warp, 0);
  if (access.lasting && (touched & written_zones_) == 0) {
    if (log_.size() == max_logged_reads) replay_log();
    logged_zones_ |= touched;
    log_.push_back({access.offsets, access.base, access.lanes, read});
    return;
  }
  for (const int lane : each_lane(access.lanes)) {
    read.lane = lane;
    for (Cell& cell : cells(access.base + (*access.offsets)[lane], access.site->width)) {
      check_read(cell, read);
      remember_read(cell, read);
    }
  }
}

void RaceChecker::replay_log() {
  for (auto [offsets, base, lanes, read] : log_) {
    const std::uint32_t width = kernel_.sites[read.site].width;
    for (const int lane : each_lane(lanes)) {
      read.lane = lane;
      for (Cell& cell : cells(base + (*offsets)[lane], width)) remember_read(cell, read);
    }
  }
  log_.clear();
  logged_zones_ = 0;
}

void RaceChecker::prepare_write(std::uint64_t written_zones) {
  if ((written_zones & logged_zones_) != 0) replay_log();
  written_zones_ |= written_zones;
}

// The write is ordered after whatever that lane of that warp is.
inline void RaceChecker::write(Cell& cell, Stamp written, int warp, int lane) {
  const std::byte* bytes = memory_ + ((&cell - cells_.data()) << granule_shift_);
  std::uint32_t value = 0;
  std::memcpy(&value, bytes, sizeof(value));
  value <<= 32 - (8 << granule_shift_);

  const bool after_last_write = clocks_.precedes(cell.write, warp, lane);
  cell.agreed = !after_last_write && value == cell.value;
  if (!cell.agreed) {
    if (!after_last_write) report(cell, cell.write, true, written, true);
    for (const Stamp read : cell.reads)
      if (!clocks_.precedes(read, warp, lane)) report(cell, read, false, written, true);
  }
  cell.write = written;
  cell.value = value;
}

void RaceChecker::on_write(const SharedAccess& access, LaneMask overwritten) {
  const std::uint64_t touched = zones(access.begin, access.end);
  prepare_write(touched);
  const std::uint32_t width = access.site->width;
  const auto begin_of = [&](int lane) { return access.base + (*access.offsets)[lane]; };
  Stamp written = stamp(*access.site, access.warp, 0);

  if (access.site->kind == AccessKind::async_store) {
    auto& queue = queue_of(access.warp, AsyncQueue::copy);
    if (queue.size() == max_async_operations) on_wait(access.warp, all_lanes, AsyncQueue::copy, -1);
    auto& ranges =
        queue.emplace_back(AsyncOperation{written, access.lanes, 0, touched, std::vector<ByteRange>(warp_size)}).ranges;
    for (const int lane : each_lane(access.lanes)) ranges[lane] = {begin_of(lane), width};
    written.time = Stamp::in_flight;
  }
  for (const int lane : each_lane(access.lanes)) {
    written.lane = lane;
    for (Cell& cell : cells(begin_of(lane), width)) write(cell, written, access.warp, lane);
  }
  if (overwritten != 0) {
    written.lane = first_lane(overwritten);
    const Cell& cell = cells(begin_of(written.lane), width).front();
    report(cell, written, true, cell.write, true);
  }
}

void RaceChecker::on_bulk_write(const BulkSharedAccess& access, SyncObject mbarrier) {
  const Stamp written = stamp(*access.site, clocks_.copy_agent(mbarrier), 0);
  for (const auto [begin, bytes] : access.ranges) {
    if (bytes == 0) continue;
    prepare_write(zones(begin, begin + bytes));
    for (Cell& cell : cells(begin, bytes)) write(cell, written, access.warp, first_lane(access.lanes));
  }
}

void RaceChecker::on_bulk_read(const BulkSharedAccess& access, AsyncQueue queue) {
  auto& operations = queue_of(access.warp, queue);
  if (operations.size() == max_async_operations) on_wait(access.warp, all_lanes, queue, -1);
  clocks();
  const Stamp read = stamp(*access.site, access.warp, first_lane(access.lanes));
  clocks_.tick();  // so that a later write has a later time
  for (const auto [begin, bytes] : access.ranges)
    for (const Cell& cell : cells(begin, bytes)) check_read(cell, read);
  queue_of(access.warp, queue)
      .push_back({.issue = read, .lanes = access.lanes, .ranges = {access.ranges.begin(), access.ranges.end()}});
}

void RaceChecker::on_commit(int warp, LaneMask lanes, AsyncQueue queue) {
  for (AsyncOperation& operation : queue_of(warp, queue)) operation.commits += (operation.lanes & lanes) != 0 ? 1 : 0;
}

// Only now does the operation count as that thread's own access.
void RaceChecker::complete(AsyncOperation& operation, AsyncQueue queue, LaneMask lanes) {
  Stamp done = operation.issue;
  done.time = clocks_.now();
  if (queue == AsyncQueue::copy) {
    for (const int lane : each_lane(lanes)) {
      done.lane = lane;
      for (Cell& cell : cells(operation.ranges[lane].begin, operation.ranges[lane].bytes))
        if (cell.write.time == Stamp::in_flight) cell.write = done;
    }
    operation.lanes &= ~lanes;
    return;
  }
  for (const auto [begin, bytes] : operation.ranges)
    for (Cell& cell : cells(begin, bytes)) {
      if (cell.write.time > operation.issue.time) {
        Stamp pending = done;
        pending.time = Stamp::in_flight;
        report(cell, pending, false, cell.write, true);
      }
      remember_read(cell, done);
    }
  operation.lanes = 0;
}

void RaceChecker::on_wait(int warp, LaneMask lanes, AsyncQueue queue, int pending_groups) {
  auto& operations = queue_of(warp, queue);
  for (AsyncOperation& operation : operations)
    if (operation.commits > pending_groups && (operation.lanes & lanes) != 0)
      complete(operation, queue, operation.lanes & lanes);
  std::erase_if(operations, [](const AsyncOperation& operation) { return operation.lanes == 0; });
  if (queue == AsyncQueue::wgmma) clocks_.sync_lanes(warp, lanes);
}

[[gnu::noinline]] void RaceChecker::report(const Cell& cell, Stamp first, bool first_writes, Stamp second,
                                           bool second_writes) {
  if ((kernel_.sites[first.site].strong && kernel_.sites[second.site].strong) || races_.size() == max_races) return;
  const auto [entry, is_new] = races_.try_emplace(
      {static_cast<std::uint32_t>(first.site), static_cast<std::uint32_t>(second.site), first.agent == second.agent});
  if (!is_new) return;

  const auto address = static_cast<std::uint32_t>(&cell - cells_.data()) << granule_shift_;
  const auto side = [&](Stamp access, bool writes) {
    const int agent = access.agent;
    const bool by_warp = clocks_.is_warp(agent);
    return Race::Side{
        .site = &kernel_.sites[access.site],
        .block = blocks_[by_warp ? agent / shape_.warps_per_block : address / shape_.block_bytes],
        .thread = by_warp ? agent % shape_.warps_per_block * warp_size + static_cast<int>(access.lane) : -1,
        .writes = writes,
        .in_flight = access.time == Stamp::in_flight || !by_warp};
  };
  entry->second = {side(first, first_writes), side(second, second_writes), address % shape_.block_bytes};
}

}  // namespace bankshot::analysis
