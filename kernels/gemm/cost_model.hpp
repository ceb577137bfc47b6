// How long a plan takes on an H100. Only the order that it puts plans in matters, so what all plans share, such as
// packing, is left out.
#pragma once

#include "gemm/plan.hpp"

namespace bankshot::kernels {

// bankshot-fit writes these values, from bench/timings.txt. A line is 128 bytes: 64 of K, of one row of an operand.
struct CostTerms {
  // An SM of the Hopper kernel, in nanoseconds.
  double per_kilomac = 0.3036;          // on the tensor cores
  double per_line_read = 0.75;          // from shared memory, by wgmma
  double per_skewed_line = 2.387;       // that TMA loads from the middle of a sector
  double least_step = 76.62;            // what its instructions take
  double per_box = 8.361;               // more, for each box that arrives in a stage
  double load_latency = 794.6;          // which the stages of the ring have to cover
  double per_tile = 1327;               // to drain the tensor cores and fill them again
  double per_kilosum = 75.44;           // to round a tile and send it off
  double per_kilosum_unhidden = 23.74;  // more, where no next tile hides its stores
  double split_sectors = 176.4;         // more, if its rows end in the middle of a sector

  // The way from L2 to the SMs.
  double per_gpc_line = 0.1371;        // in nanoseconds, for one GPC
  double neighbours = 1.762;           // blocks that arrive in a GPC together, without a cluster
  double unmerged_loads = 0.1472;      // the share of repeated requests that pass nonetheless
  double unmerged_multicasts = 0.766;  // the same for multicasts

  // DRAM. The losses are shares of its time.
  double per_dram_kilobyte = 0.2813;  // in nanoseconds
  double short_ring_loss = 0.5245;    // over the number of stages: a short ring reads short runs of a page
  double loss_behind_writes = 1.328;  // loads outlast a ring of four stages; each further stage halves it
  double idle_sm_loss = 0.136;        // if all SMs idled
  double shared_sm_loss = 0.06891;    // blocks that share an SM fall behind those that do not

  // The time that the power limit allows, in nanoseconds.
  double power_per_megamac = 1.913;

  // Once in a launch, in microseconds.
  double launch = 1.692;
  double set_up = 0.2952;          // of blocks that find no room beside the launch before
  double cluster_start = 0.04598;  // for each doubling of its size
  double second_kernel = 1.451;    // that adds the slices
  double owner = 0.862;            // lowering flags, and waiting at them
  double owner_per_slice = 0.8032;
  double per_partial_megabyte = 0.581;

  // An SM of the other kernels, in nanoseconds.
  double mma_per_kilomac = 0.4724;
  double ffma_per_kilomac = 2.852;
  double small_ffma_per_kilomac = 2.581;
  double per_staged_kilobyte = 11.53;  // which their threads move themselves
  double ffma_latency_per_k = 102;     // its loads are only eight of K ahead
  double small_ffma_latency = 1127;    // of a step, with no second block to fill the gaps
  double late_second_kernel = 628.1;   // more, as they let it start only at their end
  double tiny_per_step = 78.63;
};

// In microseconds.
double estimated_time(const Problem& problem, const Plan& plan, const Device& device, const CostTerms& terms = {});

}  // namespace bankshot::kernels
