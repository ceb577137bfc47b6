#include "analysis/coalescing.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <map>
#include <vector>

#include "model/copy_rule.hpp"
#include "model/sector_rule.hpp"
#include "model/text.hpp"

namespace bankshot::analysis {
namespace {

using Tally = Coalescing::Tally;

// The shares of a launch's sectors that must be wasted: by all its suspect lines for any to be named, and by each.
constexpr double least_launch_share = 0.1;
constexpr double least_line_share = 0.02;
constexpr std::uint64_t largest_struct_bytes = 128;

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

void explain_stride(Finding& finding, const Launch& launch, const Example& example, std::uint64_t stride) {
  const Dim3 grid = launch.config.grid, block = launch.config.block;
  const bool whole_elements = stride % example.width == 0;
  if (block.y > 1 && launch.kernel.reads_thread_index[1] && stride > largest_struct_bytes) {
    finding.cause += ": threadIdx.x picks the row, so the warp walks down a column";
    finding.advice = "let threadIdx.x pick the column; to transpose, pass the tile through shared memory";
  } else if (whole_elements && stride / example.width == grid.x && grid.x >= 8 && launch.kernel.reads_block_index[0]) {
    finding.cause += ", which is gridDim.x elements: the thread and block indices are swapped";
    finding.advice = "index with `blockIdx.x * blockDim.x + threadIdx.x`";
  } else if (stride <= largest_struct_bytes) {
    finding.cause += format(", a stride that uses {} of every {} bytes, as one field in an array of structs does",
                            example.width, stride);
    finding.advice =
        "give each field an array of its own (a struct of arrays), or let neighbouring threads take neighbouring "
        "elements";
  } else {
    finding.cause += ", a stride that gives each lane a sector of its own";
    finding.advice = "let neighbouring threads take neighbouring elements, or stage the data through shared memory";
  }
}

void explain(Finding& finding, const Launch& launch, const Tally& tally) {
  const Example& example = tally.worst;
  const WarpAccess& access = example.access;
  const Progression run = progression_of(access.lanes, access.address);
  const int length = std::popcount(run.lanes);
  const std::uint64_t stride = std::abs(run.step);
  const bool adjacent = stride <= example.width;
  const bool regular =
      length >= std::min<int>({4, std::popcount(access.lanes), static_cast<int>(launch.config.block.x)});
  const bool strided = is_spread_out(tally) && regular && !adjacent;
  const LaneMask shown = regular ? run.lanes : access.lanes;
  finding.cause = format("lanes {} {} bytes {}", lane_list(shown), verb_of(access.site->kind),
                         strided ? spaced_offset_list(example, shown, run.step) : offset_list(example, shown));

  if (!is_spread_out(tally)) {
    finding.cause += format(": a misaligned start, {} bytes into a sector, so each request takes one sector more",
                            std::countr_zero(tally.starts));
    finding.advice = "shift the data or the index so that each warp starts at a multiple of 32 bytes";
  } else if (!regular) {
    finding.cause += ", scattered with no single stride";
    finding.advice = "order the data or the indices so that neighbouring threads use neighbouring addresses";
  } else if (adjacent) {
    finding.cause += format(", only {} bytes side by side before the next lanes go elsewhere",
                            length * stride + (stride == 0 ? example.width : 0));
    finding.advice = "let each row of lanes cover whole 32-byte sectors: a wider block, wider elements or aligned rows";
  } else {
    explain_stride(finding, launch, example, stride);
  }
}

Finding finding_of(const Sheet& sheet, const Tally& tally) {
  const Site& site = *tally.worst.access.site;
  const std::uint64_t sectors = sheet.scaled(tally.sectors), wasted = sheet.scaled(tally.wasted);
  Finding finding{.kind = FindingKind::uncoalesced, .source = site.source, .cost = static_cast<double>(wasted)};
  finding.message = format("{:.3g}x the sectors {} global memory ({} sectors, {} needed)",
                           static_cast<double>(tally.sectors) / static_cast<double>(tally.sectors - tally.wasted),
                           gerund_of(site.kind), with_commas(sectors), with_commas(sectors - wasted));
  explain(finding, sheet.launch, tally);
  return finding;
}

void count(Sheet& sheet, const Site& site, const Tally& tally) {
  const std::uint64_t requests = sheet.scaled(tally.requests), sectors = sheet.scaled(tally.sectors);
  sheet.line(site, tally.bulk ? Accuracy::not_counted : Accuracy::exact).global_sectors += sectors;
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
  worst.merge(other.worst);
}

void Coalescing::on_issue(const WarpAccess& access, std::uint32_t width, std::uint64_t times) {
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
}

void Coalescing::report(Sheet& sheet) const {
  std::map<std::uint64_t, std::uint32_t> starts;  // by allocation
  sites_.for_each([&](const Site& site, const Tally& tally) {
    count(sheet, site, tally);
    starts[tally.worst.access.region.begin] |= tally.starts;
  });
  // A warp of a few lanes cannot fill its sectors, which the finding on the launch's shape covers.
  if (sheet.launch.config.block.volume() < warp_size / 2) return;

  std::map<std::pair<LineKey, std::string_view>, Tally> suspects;  // by line and verb
  std::uint64_t wasted = 0;
  sites_.for_each([&](const Site& site, const Tally& tally) {
    if (!is_spread_out(tally) && !is_misaligned(tally, starts[tally.worst.access.region.begin])) return;
    suspects[{line_of(site), verb_of(site.kind)}].merge(tally);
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
