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

// These want aligned operands, except launch_ffma and launch_tiny.
void launch_hopper(const GemmLaunch& gemm);
void launch_mma(const GemmLaunch& gemm);
void launch_ffma(const GemmLaunch& gemm);
void launch_tiny(const GemmLaunch& gemm);
void launch_small_ffma(const GemmLaunch& gemm);

// Adds up the slices of the sliced tiles, and finishes them.
void launch_reduce(const GemmLaunch& gemm);

// Lowers the flags at which helpers and owners meet: a workspace may hold anything.
void launch_lower_flags(const GemmLaunch& gemm);

// D = activation(gates) * values, from a dense fp32 product whose rows hold `cols` gates and then as many values.
struct GatePass {
  const float* product;
  int64_t batch, rows, cols;
  int activation;
  bankshot_matrix d;
};
void launch_gate(const GatePass& pass, int dtype, const Device& device, cudaStream_t stream);

int resident_hopper_clusters(int cluster_blocks, int shared_bytes);

constexpr int workspace_alignment = 256;

// Plans, packs, multiplies and reduces. `workspace` may be null, or else holds workspace_bytes().
size_t workspace_bytes(const Problem& problem, const Plan& plan, const Device& device);
void run_gemm(const Problem& problem, const Plan& plan, const Device& device, void* workspace, cudaStream_t stream);

}  // namespace bankshot::kernels
