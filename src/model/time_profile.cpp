#include "model/time_profile.hpp"

#include "model/lanes.hpp"

namespace bankshot {

TimeProfile time_profile_of(const DeviceProfile& device) {
  const DeviceProfile& h100 = device_named("H100");
  TimeProfile profile;
  if (&device == &h100) return profile;

  // A card reaches the same share of its published rates as the H100 does.
  constexpr double schedulers = 4;
  const double clock = 1.0 * device.clock_khz / h100.clock_khz;
  const double size = 1.0 * device.multiprocessors / h100.multiprocessors;
  const double l2 = 1.0 * device.l2_bytes / h100.l2_bytes;
  profile.measured = false;
  if (device.compute_capability != h100.compute_capability) profile.tensor_clock = 1;
  profile.cycles_per_microsecond *= clock;
  profile.launch_cycles *= clock;
  profile.dram_bytes_per_cycle *= device.dram_bytes_per_second / h100.dram_bytes_per_second / clock;
  profile.l2_reuse_bytes *= l2;
  profile.l2_dirty_bytes *= l2;
  profile.l2_reads_per_cycle *= size;
  profile.l2_writes_per_cycle *= size;
  profile.fp32_interval = 2 * warp_size * schedulers / device.fp32_flops_per_clock;
  profile.fp64_interval = profile.fp32_interval * device.fp32_per_fp64;
  profile.mma_flops_per_cycle = device.tensor_flops_per_clock / schedulers;
  // Before wgmma, mma.sync was what the published rate was reached with.
  if (device.compute_capability != h100.compute_capability) profile.mma_overhead = 0;
  return profile;
}

TimeProfile with_tensor_cores(TimeProfile profile) {
  for (double* cycles :
       {&profile.cycles_per_microsecond, &profile.launch_cycles, &profile.dram_latency, &profile.dram_spread})
    *cycles *= profile.tensor_clock;
  for (double* rate : {&profile.dram_bytes_per_cycle, &profile.l2_reads_per_cycle, &profile.l2_writes_per_cycle})
    *rate /= profile.tensor_clock;
  return profile;
}

}  // namespace bankshot
