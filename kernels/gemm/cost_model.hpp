// How long a plan takes on an H100. Only the order that it puts plans in matters, so what all plans share, such as
// packing, is left out.
#pragma once

#include "gemm/plan.hpp"

namespace bankshot::kernels {

// bankshot-fit writes these values, from bench/timings.txt. A line is 128 bytes: 64 of K, of one row of an operand.
struct CostTerms {
  // An SM of the Hopper kernel, in nanoseconds.
  double per_kilomac = 0.3051;          // on the tensor cores
  double per_line_read = 0.7452;        // from shared memory, by wgmma
  double per_line_loaded = 0.3675;      // by TMA
  double per_straddling_line = 1.256;   // the same, if it lies in two of L2's
  double per_skewed_line = 2.753;       // the same, if it starts in the middle of a sector
  double least_step = 77.14;            // what its instructions take
  double per_box = 6.559;               // more, for each box that arrives in a stage
  double load_latency = 1076;           // which the stages of the ring have to cover
  double per_tile = 1988;               // to drain the tensor cores and fill them again
  double per_kilosum = 25.96;           // to round a tile and send it off
  double per_kilosum_unhidden = 62.87;  // more, where no next tile hides its stores
  double per_kilosum_finished = 8.254;  // more again, if the epilogue has arithmetic to do
  double split_sectors = 140.9;         // more, if its rows end in the middle of a sector

  // The way from L2 to the SMs.
  double per_gpc_line = 0.1402;       // in nanoseconds, for one GPC
  double per_first_line = 0.2843;     // more, while all blocks fill their rings at once
  double straddling = 0.1937;         // more lines, where they lie in two of L2's
  double neighbours = 1.376;          // blocks that arrive in a GPC together, without a cluster
  double bands_of_a_gpc = 1.759;      // of the order of tiles, if a launch fills the GPCs one by one
  double unmerged_loads = 0.1043;     // the share of repeated requests that pass nonetheless, after 32 steps
  double unmerged_in_step = 0.05726;  // the same where all blocks start together
  double unmerged_pairs = 0.6462;     // the same for multicasts to two blocks

  // DRAM. The losses are shares of its time.
  double per_dram_kilobyte = 0.2695;   // in nanoseconds
  double short_ring_loss = 0.2958;     // over the number of stages: a short ring reads short runs of a page
  double loss_behind_writes = 0.4202;  // loads outlast a ring of four stages; each further stage halves it
  double idle_sm_loss = 0.2241;        // if all SMs idled
  double shared_sm_loss = 0.1024;      // blocks that share an SM fall behind those that do not

  // The time that the power limit allows, in nanoseconds.
  double power_per_megamac = 1.581;

  // Once in a launch, in microseconds.
  double launch = 1.906;
  double set_up = 0.2134;                  // of blocks that find no room beside the launch before
  double held_launch = 0.1975;             // more, if that holds them back
  double held_to_exit = 0.1967;            // more again, if to its very end
  double cluster_start = 0.01447;          // for each doubling of its size
  double layers_meet = 0.1409;             // before they send their sums
  double per_received_kilobyte = 0.04796;  // of those sums, by one block
  double second_kernel = 2.238;            // that adds the slices
  double owner = 0.5724;                   // lowering flags, and waiting at them
  double owner_per_slice = 0.842;
  double per_partial_megabyte = 0.5118;

  // An SM of the other kernels, in nanoseconds.
  double mma_per_kilomac = 0.6844;
  double ffma_per_kilomac = 3.228;
  double small_ffma_per_kilomac = 3.517;
  double per_staged_kilobyte = 5.974;  // which their threads move themselves
  double ffma_latency_per_k = 74.68;   // its loads are only eight of K ahead
  double small_ffma_latency = 1009;    // of a step, with no second block to fill the gaps
  double late_second_kernel = 90.01;   // more, as they let it start only at their end
  double tiny_per_step = 70.46;
};

// The terms are fitted to short bursts. Real work keeps the card at its power limit, which slows the SMs but not
// memory.
constexpr CostTerms under_load(CostTerms terms) {
  for (double* term : {&terms.per_kilomac, &terms.per_line_read, &terms.least_step, &terms.per_tile, &terms.per_kilosum,
                       &terms.power_per_megamac}) {
    *term *= 1.1;
  }
  return terms;
}

// In microseconds.
double estimated_time(const Problem& problem, const Plan& plan, const Device& device, const CostTerms& terms = {});

}  // namespace bankshot::kernels
