#include "costs/cures.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "model/facts/memory_traffic.hpp"
#include "model/facts/utilisation.hpp"

namespace bankshot::costs {
namespace {

using timing::Operation;
using timing::Workload;

constexpr double enough_occupancy = 50;

// All the accesses that make up the finding: those of its line, by way of the same calls, that go the same way.
Cure cure_of_accesses(const Finding& finding, const KernelInfo& kernel, timing::Cause cause, AccessKind kind) {
  timing::Relief relief{cause};
  const auto shown = std::ranges::find(kernel.sites, finding.stack, &Site::stack);
  for (const Site& site : kernel.sites)
    if (shown != kernel.sites.end() && site.route == shown->route && writes(site.kind) == writes(kind))
      relief.ptx_lines.push_back(site.ptx_line);
  return cure_by(std::move(relief));
}

template <typename Change>
Cure cure_of_shape(Change change) {
  return [change](Workload workload, std::vector<Operation>&) {
    change(workload);
    return workload;
  };
}

void scale_work(Workload& workload, double factor) {
  workload.mean_work *= factor;
  workload.most_work *= factor;
}

// The same work in another number of blocks.
Cure cure_by_dealing_into(std::uint64_t blocks) {
  return cure_of_shape([blocks](Workload& workload) {
    scale_work(workload, static_cast<double>(workload.blocks) / static_cast<double>(blocks));
    workload.blocks = blocks;
  });
}

Cure cure_by_keeping(double share_of_blocks) {
  return cure_of_shape([share_of_blocks](Workload& workload) {
    workload.blocks = std::max<std::uint64_t>(std::llround(static_cast<double>(workload.blocks) * share_of_blocks), 1);
  });
}

// Full warps would do the same arithmetic in fewer instructions, and move the same data.
Cure cure_of_idle_lanes(double idle_share) {
  return cure_of_shape([idle_share](Workload& workload) {
    for (timing::BlockTrace& block : workload.traced)
      for (timing::WarpTrace& warp : block.warps) {
        double owed = 0;
        std::erase_if(warp.steps, [&](const timing::Step& step) {
          const Operation& operation = workload.operations[step.operation];
          const bool can_go = operation.kind == Operation::Kind::plain && operation.control.waits == 0 &&
                              step.action == timing::Step::no_action;
          owed += idle_share;
          if (!can_go || owed < 1) return false;
          --owed;
          return true;
        });
      }
  });
}

}  // namespace

std::optional<Gain> gain_from_mending(const Finding& finding, const analysis::Launch& launch, WhatIf& what_if) {
  using timing::Cause;
  if (const auto* conflict = finding.facts_as<facts::BankConflict>())
    return what_if.gain_of(cure_of_accesses(finding, launch.kernel, Cause::bank_conflicts, conflict->rivals.kind));
  if (const auto* waste = finding.facts_as<facts::Uncoalesced>())
    return what_if.gain_of(cure_of_accesses(finding, launch.kernel, Cause::scattered_lanes, waste->access.kind));
  if (const auto* split = finding.facts_as<facts::Divergence>())
    return what_if.gain_of(cure_of_idle_lanes(split->idle_share));
  if (const auto* low = finding.facts_as<facts::LowOccupancy>()) {
    const int factor = std::max(2, static_cast<int>(enough_occupancy / low->occupancy.percent));
    return what_if.gain_of(cure_of_shape([factor](Workload& workload) { workload.resident_blocks *= factor; }));
  }
  if (const auto* small = finding.facts_as<facts::SmallBlocks>())
    return what_if.gain_of(cure_by_keeping(static_cast<double>(small->threads) / static_cast<double>(small->lanes)));
  if (const auto* idle = finding.facts_as<facts::IdleBlocks>())
    return what_if.gain_of(cure_by_keeping(static_cast<double>(idle->working) / static_cast<double>(idle->blocks)));
  if (const auto* unused = finding.facts_as<facts::UnusedAxis>())
    return what_if.gain_of(cure_by_keeping(1.0 / unused->extent));

  if (finding.facts_as<facts::LongBlock>() != nullptr)
    return what_if.gain_here(cure_of_shape([](Workload& workload) { workload.most_work = workload.mean_work; }));
  if (const auto* idle = finding.facts_as<facts::IdleMultiprocessors>())
    return what_if.gain_here(cure_by_dealing_into(idle->multiprocessors));
  if (const auto* last = finding.facts_as<facts::ThinLastWave>())
    return what_if.gain_here(cure_by_dealing_into(last->blocks / last->wave * last->wave));
  return std::nullopt;
}

}  // namespace bankshot::costs
