// The ways to run a GEMM, and the choice among them.
#pragma once

#include <vector>

#include "common/device.hpp"
#include "gemm/configs.hpp"
#include "gemm/problem.hpp"
#include "gemm/schedule.hpp"

namespace bankshot::kernels {

struct Plan {
  int config = 0;                    // an index into `configs`
  int cluster_m = 1, cluster_n = 1;  // blocks that share their loads by multicast
  int slices = 1;                    // of K, for the tiles of the last wave
  int band = 8;                      // tile rows in a band of the schedule
  int flags = 0;

  int cluster_blocks() const { return cluster_m * cluster_n; }
};

// How many blocks, or clusters, run at once.
int workers(const Plan& plan, const Device& device);

Schedule make_schedule(const Problem& problem, const Plan& plan, const Device& device);

// Never empty for a problem with K > 0; refuses a path that the device lacks.
std::vector<Plan> candidate_plans(const Problem& problem, const Device& device);

// The cost model, in microseconds on an H100. Only the order that it puts plans in matters.
double estimated_time(const Problem& problem, const Plan& plan, const Device& device);

Plan best_plan(const Problem& problem, const Device& device);

}  // namespace bankshot::kernels
