#include "analysis/divergence.hpp"

#include <algorithm>
#include <bit>
#include <map>
#include <optional>

#include "model/facts/utilisation.hpp"

namespace bankshot::analysis {
namespace {

using Tally = Divergence::Tally;

// The share of a launch's instructions that a line must lose to be named.
constexpr double least_two_sided_share = 0.1;
constexpr double least_one_sided_share = 0.15;
constexpr double least_loop_share = 0.25;
constexpr double least_tail_share = 0.6;

bool is_one_run(LaneMask lanes) {
  return lanes == 0 || std::has_single_bit((lanes >> first_lane(lanes)) + std::uint64_t{1});
}

// Whether, in each row of the block, the lanes of one side lie together: what a check against bounds makes of a warp.
bool splits_at_edges(const Tally& branch, Dim3 block) {
  const int row = block.y * block.z > 1 && std::has_single_bit(block.x) ? std::min<int>(block.x, warp_size) : warp_size;
  for (int first = 0; first < warp_size; first += row) {
    const LaneMask lanes = lanes_below(row) << first;
    if (!is_one_run(branch.first_split[0] & lanes) && !is_one_run(branch.first_split[1] & lanes)) return false;
  }
  return true;
}

bool is_one_thread(const BranchSide& side) { return side.active_lanes <= side.instructions; }

std::optional<Finding> finding_of(const Sheet& sheet, const Tally& branch) {
  const auto share = [&](std::uint64_t instructions) {
    return static_cast<double>(sheet.scaled(instructions)) / static_cast<double>(sheet.record.warp_instructions);
  };
  const int busy = branch.sides[0].instructions >= branch.sides[1].instructions ? 0 : 1;
  const BranchSide &longer = branch.sides[busy], &shorter = branch.sides[1 - busy];
  const std::uint64_t lost = (longer.idle_lanes + shorter.idle_lanes) / warp_size;
  const bool at_edges = splits_at_edges(branch, sheet.launch.config.block);

  facts::Divergence facts{.busy = branch.first_split[busy],
                          .others = branch.first_split[1 - busy],
                          .idle_share = share(lost),
                          .active_lanes = static_cast<double>(longer.active_lanes + shorter.active_lanes) /
                                          static_cast<double>(longer.instructions + shorter.instructions),
                          .splits = sheet.scaled(branch.divergent)};
  using enum facts::Divergence::Cause;
  if (branch.closes_loop) {
    // The tail of a strided loop splits a warp once, at an edge.
    const bool tail = at_edges && facts.splits <= sheet.warps();
    if (share(lost) < (tail ? least_tail_share : least_loop_share) || sheet.may_poll()) return std::nullopt;
    facts.cause = uneven_loop;
  } else if (share(shorter.instructions) >= least_two_sided_share && share(lost) >= least_two_sided_share) {
    facts.cause = two_sides;
  } else {
    if (at_edges || is_one_thread(longer) || share(lost) < least_one_sided_share) return std::nullopt;
    facts.cause = one_side;
  }
  return finding_at(*branch.site, FindingKind::divergence, facts,
                    static_cast<double>(sheet.scaled(lost)) / issues_per_cycle);
}

}  // namespace

void Tally::merge(const BranchCounts& other) {
  if (site == nullptr || (site == other.site && other.first_block < first_block)) {
    site = other.site;
    first_block = other.first_block;
    first_split = other.first_split;
  }
  closes_loop = other.closes_loop;
  divergent += other.divergent;
  for (int side = 0; side < 2; ++side) {
    sides[side].instructions += other.sides[side].instructions;
    sides[side].active_lanes += other.sides[side].active_lanes;
    sides[side].idle_lanes += other.sides[side].idle_lanes;
  }
}

void Divergence::on_branch(const BranchCounts& totals) {
  if (totals.divergent != 0) branches_[*totals.site].merge(totals);
}

void Divergence::report(Sheet& sheet) const {
  if (sheet.record.warp_instructions == 0) return;
  // Unrolling and inlining make many branches of one in the source.
  std::map<std::pair<LineKey, bool>, Tally> lines;
  std::uint64_t guarded_lanes = 0;
  branches_.for_each([&](const Site& site, const Tally& branch) {
    lines[{line_of(site), branch.closes_loop}].merge(branch);
    const bool became_guards = !site.lowering.copies.empty();
    if (became_guards) guarded_lanes += branch.sides[0].idle_lanes + branch.sides[1].idle_lanes;
  });
  // The hardware counts a lane as active in an instruction whose guard is false for it.
  LaunchRecord& record = sheet.record;
  record.lanes_per_instruction =
      std::min<double>(record.lanes_per_instruction + static_cast<double>(sheet.scaled(guarded_lanes)) /
                                                          static_cast<double>(record.warp_instructions),
                       warp_size);

  for (const auto& [key, branch] : lines)
    if (std::optional<Finding> finding = finding_of(sheet, branch)) sheet.add(std::move(*finding));
}

}  // namespace bankshot::analysis
