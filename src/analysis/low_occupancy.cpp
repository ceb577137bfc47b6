#include "analysis/low_occupancy.hpp"

#include <algorithm>

#include "model/facts/utilisation.hpp"

namespace bankshot::analysis {
namespace {

constexpr double most_low_percent = 25;
constexpr double enough_percent = 50;

// Tensor cores, asynchronous copies and register tiles keep a multiprocessor busy with few warps, and need the room.
bool trades_occupancy_on_purpose(const Sheet& sheet) {
  const LaunchRecord& record = sheet.record;
  const bool copies = std::ranges::any_of(sheet.launch.kernel.sites, [](const Site& site) {
    return site.kind == AccessKind::async_store || site.kind == AccessKind::bulk_load;
  });
  const bool mostly_fma = 2 * record.memory.flops >= record.warp_instructions * warp_size;
  return record.memory.tensor_flops != 0 || copies ||
         (mostly_fma && record.shared.wavefronts != 0 && sheet.occupancy.limiter == Limiter::registers);
}

}  // namespace

void report_occupancy(Sheet& sheet) {
  const Occupancy& occupancy = sheet.occupancy;
  const BlockDemand demand = demand_of(sheet.launch.kernel, sheet.launch.config);
  LaunchRecord& record = sheet.record;
  record.occupancy = {.registers = demand.registers,
                      .percent = occupancy.percent,
                      .limiter = std::string(name_of(occupancy.limiter)),
                      .resident_blocks = occupancy.blocks,
                      .next_step = describe_next_step(sheet.launch.device, demand)};

  // Blocks of less than a warp are a matter of the launch's shape.
  const bool starved_by_small_blocks =
      occupancy.limiter == Limiter::blocks && demand.threads >= warp_size && record.balance.waves > 1;
  const bool low =
      occupancy.limiter == Limiter::blocks ? starved_by_small_blocks : occupancy.percent <= most_low_percent;
  if (!record.completed || sheet.launch.config.grid.volume() == 1 || !low || trades_occupancy_on_purpose(sheet)) return;

  const DeviceProfile& device = sheet.launch.device;
  sheet.add(FindingKind::low_occupancy,
            facts::LowOccupancy{demand, occupancy, device.max_threads_per_multiprocessor / warp_size,
                                record.occupancy.next_step, describe_next_step(device, demand, enough_percent)},
            (1 - occupancy.percent / 100) * static_cast<double>(record.warp_instructions) / issues_per_cycle);
}

}  // namespace bankshot::analysis
