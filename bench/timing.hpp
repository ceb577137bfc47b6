#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>
#include <functional>
#include <vector>

namespace bankshot::bench {

// The stream of all the benchmark's work.
cudaStream_t stream();

// Enqueues one run, on that copy of the operands.
using Contender = std::function<void(int copy)>;

// How many copies of operands of this size it takes to keep them out of L2.
int copies_for(int64_t bytes);

// The median seconds of one run of each contender, from about `budget_seconds` of GPU time for each.
//
// A contender is captured in a graph that walks over the copies, so its time holds no launch latency and finds nothing
// in L2. The card throttles on power, so the contenders take turns, in a new order each round, and meet the same
// clocks.
std::vector<double> race(const std::vector<Contender>& contenders, int copies, double budget_seconds);

// The same in a few rounds, to compare many contenders with one another. The card's clock drops in steps as it warms,
// which would put some medians before a step and some after; so each time is corrected by those around it.
std::vector<double> rank(const std::vector<Contender>& contenders, int copies);

}  // namespace bankshot::bench
