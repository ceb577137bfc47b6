#include "analysis/coalescing.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <map>
#include <vector>

#include "model/copy_rule.hpp"
#include "model/sector_rule.hpp"

namespace bankshot::analysis {
namespace {

using Tally = Coalescing::Tally;
using Cause = facts::Uncoalesced::Cause;

// The shares of a launch's sectors that must be wasted: by all its suspect lines for any to be named, and by each.
constexpr double least_launch_share = 0.1;
constexpr double least_line_share = 0.02;
constexpr std::uint64_t largest_struct_bytes = 128;
constexpr std::uint64_t largest_cached_table_bytes = 32 << 10;
constexpr std::uint64_t least_reads_of_a_table = 16;

// The sectors that these lanes would take if each came straight after the one before.
std::uint32_t coalesced_sectors(LaneMask lanes, std::uint32_t width) {
  const std::uint32_t span = std::bit_width(lanes) - first_lane(lanes);
  return (span * width + sector_bytes - 1) / sector_bytes;
}

// One spare sector in a request is the usual price of an edge or a halo, and L1 mostly has it already.
bool is_spread_out(const Tally& tally) { return tally.wasted > tally.requests && 3 * tally.wasted >= tally.sectors; }

// Every access to the allocation starts the same distance into a sector, so moving it would align them all.
bool is_misaligned(const Tally& tally, std::uint32_t starts) {
  return tally.wasted != 0 && std::has_single_bit(starts) && starts != 1;
}

// Lookups all over a small array, again and again, hit in L1 and move nothing more.
bool is_cached_table(const Tally& tally) {
  const WarpAccess& access = tally.worst.access;
  return access.site->kind == AccessKind::load && access.region.bytes <= largest_cached_table_bytes &&
         tally.sectors * sector_bytes >= least_reads_of_a_table * access.region.bytes &&
         std::popcount(progression_of(access.lanes, access.address).lanes) < 4;
}

bool do_blocks_take_neighbouring_elements(const Tally& tally) {
  const auto [block, address] = tally.next_block_and_address;
  return block != UINT64_MAX && address - tally.first_address == block * tally.worst.width;
}

Cause cause_of_stride(const Launch& launch, const Tally& tally, std::uint64_t stride) {
  const std::uint64_t width = tally.worst.width;
  if (launch.config.block.y > 1 && launch.kernel.reads_thread_index[1] && stride > largest_struct_bytes)
    return Cause::down_a_column;
  if (stride == width * launch.config.grid.x && do_blocks_take_neighbouring_elements(tally))
    return Cause::swapped_indices;
  if (stride > largest_struct_bytes) return Cause::large_stride;
  const bool uses_every_byte = std::popcount(tally.starts) * width >= std::min<std::uint64_t>(stride, sector_bytes);
  return uses_every_byte ? Cause::own_run : Cause::own_record;
}

Finding finding_of(const Sheet& sheet, const Tally& tally) {
  const Example& example = tally.worst;
  const WarpAccess& access = example.access;
  const Progression run = progression_of(access.lanes, access.address);
  const std::uint64_t stride = std::abs(run.step);
  const bool regular = std::popcount(run.lanes) >=
                       std::min<int>({4, std::popcount(access.lanes), static_cast<int>(sheet.launch.config.block.x)});

  facts::Uncoalesced facts{.access = regular ? example.shown(run.lanes, run.step) : example.shown(access.lanes),
                           .misalignment = static_cast<std::uint32_t>(std::countr_zero(tally.starts)),
                           .sectors = sheet.scaled(tally.sectors),
                           .wasted = sheet.scaled(tally.wasted),
                           .whole = example.shown(access.lanes)};
  if (!is_spread_out(tally))
    facts.cause = Cause::misaligned;
  else if (!regular)
    facts.cause = Cause::scattered;
  else if (stride <= example.width)
    facts.cause = Cause::short_rows;
  else
    facts.cause = cause_of_stride(sheet.launch, tally, stride);
  return finding_at(*access.site, FindingKind::uncoalesced, facts, static_cast<double>(facts.wasted));
}

void count(Sheet& sheet, const Site& site, const Tally& tally) {
  const std::uint64_t requests = sheet.scaled(tally.requests), sectors = sheet.scaled(tally.sectors);
  // How often a compare-and-swap is tried again depends on timing.
  const bool may_retry = site.kind == AccessKind::atomic && site.opcode.find(".cas") != std::string::npos;
  sheet.line(site, tally.bulk  ? Accuracy::not_counted
                   : may_retry ? Accuracy::estimate
                               : Accuracy::exact)
      .global_sectors += sectors;
  sheet.record.memory.l1_bytes += sectors * sector_bytes;
  if (site.kind == AccessKind::atomic) return;
  GlobalCounts& counts = sheet.record.global;
  (writes(site.kind) ? counts.store_requests : counts.load_requests) += requests;
  (writes(site.kind) ? counts.store_sectors : counts.load_sectors) += sectors;
}

}  // namespace

void Tally::merge(const Tally& other) {
  requests += other.requests;
  sectors += other.sectors;
  wasted += other.wasted;
  starts |= other.starts;
  bulk |= other.bulk;
  first_address = std::min(first_address, other.first_address);
  next_block_and_address = std::min(next_block_and_address, other.next_block_and_address);
  worst.merge(other.worst);
}

void Coalescing::on_issue(const WarpAccess& access, std::uint32_t width, std::uint64_t times) {
  if (access.space != Space::global) return;
  const std::uint32_t touched = sectors_of(access.lanes, access.address);
  const bool streamed = access.other_side != nullptr && access.site->cache == CacheHint::cg;
  const std::uint32_t sectors =
      streamed ? streamed_copy_sectors(access.lanes, *access.other_side, access.address) : touched;
  const std::uint32_t fewest = std::min(touched, sectors);
  const std::uint32_t wasted = fewest - std::min(fewest, coalesced_sectors(access.lanes, width));
  const int first = first_lane(access.lanes);

  Tally& tally = sites_[*access.site];
  tally.requests += times;
  tally.sectors += sectors * times;
  tally.wasted += wasted * times;
  tally.starts |= 1U << (access.address[first] - first * width) % sector_bytes;
  tally.worst.offer(access, width, wasted);
  if (access.warp != 0 || first != 0) return;
  if (access.block == 0)
    tally.first_address = std::min(tally.first_address, access.address[0]);
  else
    tally.next_block_and_address = std::min(tally.next_block_and_address, std::pair(access.block, access.address[0]));
}

void Coalescing::report(Sheet& sheet) const {
  std::map<std::uint64_t, std::uint32_t> starts;  // by allocation
  sites_.for_each([&](const Site& site, const Tally& tally) {
    count(sheet, site, tally);
    starts[tally.worst.access.region.begin] |= tally.starts;
  });
  // A warp of a few lanes cannot fill its sectors, which the finding on the launch's shape covers.
  if (sheet.launch.config.block.volume() < warp_size / 2) return;

  std::map<std::pair<std::uint32_t, AccessKind>, Tally> suspects;  // by route and direction
  std::uint64_t wasted = 0;
  sites_.for_each([&](const Site& site, const Tally& tally) {
    if (!is_spread_out(tally) && !is_misaligned(tally, starts[tally.worst.access.region.begin])) return;
    if (is_cached_table(tally)) return;
    suspects[{site.route, direction_of(site.kind)}].merge(tally);
    wasted += tally.wasted;
  });

  const MemoryRecord& memory = sheet.record.memory;
  const auto share = [&](std::uint64_t sectors) {
    return static_cast<double>(sheet.scaled(sectors) * sector_bytes) /
           static_cast<double>(memory.l1_bytes + memory.bulk_bytes);
  };
  if (wasted == 0 || share(wasted) < least_launch_share) return;
  for (const auto& [key, tally] : suspects)
    if (share(tally.wasted) >= least_line_share) sheet.add(finding_of(sheet, tally));
}

}  // namespace bankshot::analysis
