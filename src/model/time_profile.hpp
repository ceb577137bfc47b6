#pragma once

#include "model/device.hpp"

namespace bankshot {

// How fast a device is, in cycles of a multiprocessor. The defaults are the H100's, and each group names the program in
// bench/micro that measures it. A latency runs until a dependent instruction can issue. An interval is the time for
// which one warp's instruction occupies a unit. Arithmetic of fixed latency needs none here: the machine code says how
// long to wait for it.
struct TimeProfile {
  bool measured = true;  // otherwise the rates are the published ones, and the latencies the H100's
  double cycles_per_microsecond = 1980;

  // launches.cu
  double tensor_clock = 1755.0 / 1980;  // the share of that at which a kernel that uses the tensor cores runs
  double launch_cycles = 4100;          // of a grid that does nothing
  double first_constant = 450;          // the miss on the kernel's parameters
  double cold_instruction = 2.7;        // fetching code that has not run yet
  double block_interval = 1.19;         // between two blocks' starts, on the whole device
  double block_turnaround = 295;        // from a block's end to the start of the next in its place
  double warp_start = 1.8;              // more, for each of its warps
  double dram_bytes_per_cycle = 1620;
  double dram_turnaround = 0.08;     // the extra cost of a byte that is written among reads
  double lone_read_bytes = 96;       // what DRAM could have moved while it reads one sector at a random place
  double lone_write_bytes = 144;     // likewise, to write part of a line
  double l2_reuse_bytes = 25 << 20;  // each half of L2 keeps its own copy of what all multiprocessors read
  double l2_dirty_bytes = 10 << 20;  // written, and still not in DRAM when the launch ends

  // pipes.cu: intervals are those of one scheduler's pipe.
  double fp32_interval = 1;
  double integer_interval = 2;  // also comparisons and quick conversions
  double multiply_interval = 2;
  double half_interval = 1;
  double fp64_interval = 2;
  double special_interval = 8;  // MUFU, POPC and slow conversions
  double special_latency = 17;
  double mma_flops_per_cycle = 1024;  // of one scheduler's tensor core, with 16-bit operands
  double mma_overhead = 2.2;          // for each mma.sync
  double taken_branch = 5;            // beyond the wait that the code states
  double barrier_latency = 12;
  double barrier_per_warp = 2;
  double shared_latency = 23;
  double wavefront_latency = 2;  // for each after the first
  double constant_latency = 28;
  double constant_interval = 2;  // for each address, on the whole multiprocessor
  double reduction_latency = 40;

  // memory.cu: rates are of sectors.
  double l1_latency = 33;
  double l1_lines_per_cycle = 4;
  double l2_latency = 280;
  double dram_latency = 620;    // the least
  double dram_spread = 100;     // the mean of the rest, which is spread exponentially, when DRAM is idle
  double dram_crowding = 0.92;  // that mean is divided by 1 - this * the share of the time that DRAM is busy
  double atomic_latency = 385;
  double fence_latency = 400;  // after the stores before it have reached L2
  double l2_reads_per_cycle = 124;
  double l2_least_sectors = 1.8;  // that a read of one line costs
  double l2_writes_per_cycle = 64.7;
  double atomic_least_sectors = 1.4;
  double atomic_slice_interval = 1.3;   // for a sector, in one slice of L2
  double atomic_stripe_bytes = 256;     // that lie in one slice
  double atomic_slice_bytes = 630;      // of a longer array, for each slice that it keeps busy
  double atomic_float_interval = 3.47;  // on one sector
  double atomic_integer_interval = 1.45;

  // asynchronous.cu
  double bulk_latency = 110;  // more than a load's
  double bulk_bytes_per_cycle = 108;
  double mbarrier_latency = 23;
  double wgmma_latency = 40;  // beyond its interval
};

TimeProfile time_profile_of(const DeviceProfile& device);

// The multiprocessors slow down for such a kernel, and L2 and DRAM do not.
TimeProfile with_tensor_cores(TimeProfile profile);

}  // namespace bankshot
