// How long a plan takes on an H100. Only the order that it puts plans in matters, so what all plans share, such as
// packing, is left out.
#pragma once

#include "gemm/plan.hpp"

namespace bankshot::kernels {

// bankshot-fit writes these values, from bench/timings.txt. A line is 128 bytes: 64 of K, of one row of an operand.
struct CostTerms {
  // An SM of the Hopper kernel, in nanoseconds.
  double per_kilomac = 0.3116;          // on the tensor cores
  double per_line_read = 0.754;         // from shared memory, by wgmma
  double per_skewed_line = 2.527;       // that TMA loads from the middle of a sector
  double least_step = 90;               // what its instructions take
  double per_box = 5;                   // more, for each box that arrives in a stage
  double load_latency = 891.3;          // which the stages of the ring have to cover
  double cluster_step = 2.301;          // blocks wait for one another; for each doubling of a cluster
  double per_tile = 1312;               // to drain the tensor cores and fill them again
  double per_kilosum = 40.41;           // to round a tile and send it off
  double per_kilosum_unhidden = 29.37;  // more, where no next tile hides its stores
  double split_sectors = 100;           // more, if its rows end in the middle of a sector
  double per_first_line = 1.5;          // of the first stage, which nothing overlaps

  // The way from L2 to the SMs.
  double per_gpc_line = 0.144;          // in nanoseconds, for one GPC
  double neighbours = 1.708;            // blocks that arrive in a GPC together, without a cluster
  double unmerged_loads = 0.1283;       // the share of repeated requests that pass nonetheless
  double unmerged_multicasts = 0.5138;  // the same for multicasts

  // DRAM. The losses are shares of its time.
  double per_dram_kilobyte = 0.2932;  // in nanoseconds
  double short_ring_loss = 0.5962;    // over the number of stages: a short ring reads short runs of a page
  double loss_behind_writes = 0.15;   // loads outlast a ring of four stages; each further stage halves it
  double idle_sm_loss = 0.2063;       // if all SMs idled
  double shared_sm_loss = 0.04647;    // blocks that share an SM fall behind those that do not

  // The time that the power limit allows, in nanoseconds.
  double power_per_megamac = 2.04;

  // Once in a launch, in microseconds.
  double launch = 1.705;
  double set_up = 0.2738;          // of blocks that find no room beside the launch before
  double cluster_start = 0.08801;  // for each doubling of its size
  double second_kernel = 1.533;    // that adds the slices
  double owner = 0.5859;           // lowering flags, and waiting at them
  double owner_per_slice = 1.007;
  double per_partial_megabyte = 0.6229;

  // An SM of the other kernels, in nanoseconds.
  double mma_per_kilomac = 0.5956;
  double ffma_per_kilomac = 2.844;
  double small_ffma_per_kilomac = 1.823;
  double per_staged_kilobyte = 11.99;  // which their threads move themselves
  double ffma_latency_per_k = 97.6;    // its loads are only eight of K ahead
  double small_ffma_latency = 1148;    // of a step, with no second block to fill the gaps
  double late_second_kernel = 1725;    // more, as they let it start only at their end
  double tiny_per_step = 76.26;
};

// In microseconds.
double estimated_time(const Problem& problem, const Plan& plan, const Device& device, const CostTerms& terms = {});

}  // namespace bankshot::kernels
