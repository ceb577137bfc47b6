// The host entry of each GEMM kernel.
#pragma once

#include "gemm/plan.hpp"

namespace bankshot::kernels {

struct GemmLaunch {
  Problem problem;
  Plan plan;
  Schedule schedule;
  const Device& device;
  cudaStream_t stream;
};

// These want aligned operands, except launch_ffma.
void launch_hopper(const GemmLaunch& gemm);
void launch_mma(const GemmLaunch& gemm);
void launch_ffma(const GemmLaunch& gemm);

// Adds up the slices of the sliced tiles, and finishes them.
void launch_reduce(const GemmLaunch& gemm);

int resident_hopper_clusters(int cluster_blocks);

// Plans, packs, multiplies and reduces. `workspace` may be null, or else holds workspace_bytes().
size_t workspace_bytes(const Problem& problem, const Plan& plan, const Device& device);
void run_gemm(const Problem& problem, const Plan& plan, const Device& device, void* workspace, cudaStream_t stream);

}  // namespace bankshot::kernels
