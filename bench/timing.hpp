#pragma once

#include <functional>
#include <vector>

namespace bankshot::bench {

// Enqueues one run on the default stream.
using Contender = std::function<void()>;

// The median seconds of each contender, from about `budget_seconds` of GPU time for each.
//
// The card throttles on power, so the contenders take turns, in a new order each round, and all meet the same clocks.
// Before every run L2 is flushed by writing over it; that also keeps the GPU busy while the host enqueues the run.
std::vector<double> race(const std::vector<Contender>& contenders, double budget_seconds);

}  // namespace bankshot::bench
