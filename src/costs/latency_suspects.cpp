#include <algorithm>
#include <string_view>
#include <utility>

#include "costs/suspects.hpp"
#include "model/facts/costs.hpp"
#include "model/occupancy.hpp"

namespace bankshot::costs {
namespace {

using timing::Operation;
using timing::Workload;

constexpr double least_gain_of_latency = 0.25;
constexpr std::uint32_t word_bytes = 4;

// Each product is followed at once by a wait for all of them.
bool waits_after_every_wgmma(const std::vector<binary::SassInstruction>& code) {
  bool in_flight = false, any = false;
  for (const binary::SassInstruction& instruction : code) {
    if (instruction.mnemonic.ends_with("GMMA")) {
      if (in_flight) return false;
      in_flight = any = true;
    } else if (instruction.opcode.starts_with("WARPGROUP.DEPBAR")) {
      if (instruction.operands.find(", 0x0") == std::string_view::npos) return false;
      in_flight = false;
    }
  }
  return any;
}

double percent_of(const TimeRecord& time, std::string_view unit) {
  const auto load = std::ranges::find(time.units, unit, &UnitLoad::unit);
  return load == time.units.end() ? 0 : load->percent;
}

}  // namespace

void find_serialised_wgmma(const Profile& profile, std::vector<Suspect>& suspects) {
  if (!waits_after_every_wgmma(profile.code.instructions)) return;
  // Does the PTX let two overlap?
  Group products;
  bool in_flight = false, overlaps = false, has_calls = false;
  for (const ptx::Statement& statement : profile.code.functions.front().body.statements) {
    has_calls |= statement.mnemonic() == "call";
    if (statement.opcode.starts_with("wgmma.mma_async")) {
      overlaps |= std::exchange(in_flight, true);
      // ptxas often gives a product the line of a neighbour, and then the first stands for them all.
      const auto ran = profile.lines().find(statement.line);
      products.add(statement.line, ran != profile.lines().end() ? ran->second.instructions : 1);
    }
    if (!statement.opcode.starts_with("wgmma.wait_group")) continue;
    overlaps |= statement.operands.front().literal.bits != 0;
    in_flight = false;
  }
  if (!overlaps || products.lines.empty()) return;

  const auto without_waits = [](Workload workload, std::vector<Operation>& operations) {
    operations.assign(workload.operations.begin(), workload.operations.end());
    workload.operations = operations;
    for (Operation& operation : operations)
      if (operation.kind == Operation::Kind::await_groups && operation.awaited == Operation::wgmma_scoreboard)
        operation.pending = 2;
    return workload;
  };
  suspects.push_back(
      {finding_in(profile.stack_at(products.heaviest), FindingKind::latency, facts::SerialisedWgmma{has_calls}),
       without_waits});
}

void find_exposed_latency(const Profile& profile, WhatIf& what_if, std::vector<Suspect>& suspects) {
  const KernelInfo& kernel = profile.launch.kernel;
  const auto hides_latency_itself = [](const Site& site) {
    return site.kind == AccessKind::async_load || site.kind == AccessKind::bulk_load || site.strong;
  };
  if (std::ranges::any_of(kernel.sites, hides_latency_itself)) return;

  // Loads that bring new bytes, since a table in L1 keeps nobody waiting.
  Group loads;
  for (const auto& [number, line] : profile.lines()) {
    double fresh = 0;
    for (const auto& [block, action] : line.actions)
      if (action->kind == timing::Action::Kind::load && !action->irregular)
        fresh += std::ranges::any_of(block->lines_of(*action), &timing::Line::fresh) ? 1 : 0;
    if (2 * fresh > static_cast<double>(line.actions.size())) loads.add(number, fresh);
  }
  const auto site = std::ranges::find(kernel.sites, loads.heaviest, &Site::ptx_line);
  if (site == kernel.sites.end()) return;

  const int warps = occupancy_of(profile.launch.device, demand_of(kernel, profile.launch.config)).warps;
  const bool narrow = site->width < word_bytes;
  const bool few_warps = 2 * warps * warp_size <= profile.launch.device.max_threads_per_multiprocessor;
  if ((!narrow && !few_warps) || what_if.time_at_scale().bound != "latency") return;

  using enum facts::ExposedLatency::Cause;
  const facts::ExposedLatency facts{narrow ? narrow_loads : few_loads_in_flight, site->width, warps,
                                    percent_of(what_if.time_at_scale(), "dram")};
  // To the memory system, twice the bytes in flight from each warp are as good as twice the warps.
  const auto twice_in_flight = [](Workload workload, std::vector<Operation>&) {
    workload.resident_blocks *= 2;
    return workload;
  };
  suspects.push_back({finding_at(*site, FindingKind::latency, facts), twice_in_flight, least_gain_of_latency});
}

}  // namespace bankshot::costs
