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
  bool owned = false;                // the last slice adds the others, instead of a second kernel
  int band = 8;                      // tile rows in a band of the schedule

  int cluster_blocks() const { return cluster_m * cluster_n; }
};

// Whether the kernel's shared memory fits the device.
bool fits(const Config& config, const Device& device);

// How many blocks, or clusters, run at once.
int workers(const Plan& plan, const Device& device);

Schedule make_schedule(const Problem& problem, const Plan& plan, const Device& device);

// TMA is slow to fill rows with zeros, so it skips those past a short operand. They only reach sums outside D.
inline int loaded_rows(const Operand& x, int rows, int tile_rows, int sharers) {
  return x.k_major && sharers == 1 && rows < tile_rows ? rows : tile_rows;
}

// Every other line starts in the middle of a sector, which halves TMA's rate.
inline bool is_skewed(const Operand& x) { return x.aligned && x.ld % 16 == 8; }

// An operand that is read once, by a few blocks at about the same time, should not push anything else out of L2.
struct Streaming {
  bool a = false, b = false;
};
Streaming streamed_operands(const Problem& problem, const Plan& plan, const Device& device);

// Never empty; refuses a path that the device lacks.
std::vector<Plan> candidate_plans(const Problem& problem, const Device& device);

// The cost model, in microseconds on an H100. Only the order that it puts plans in matters.
double estimated_time(const Problem& problem, const Plan& plan, const Device& device);

Plan best_plan(const Problem& problem, const Device& device);

}  // namespace bankshot::kernels
