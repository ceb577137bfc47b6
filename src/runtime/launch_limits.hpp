#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "runtime/launch.hpp"

// What the device lets a kernel ask for.
namespace bankshot::runtime {

constexpr int max_block_threads = 1024;

// Given its registers and __launch_bounds__.
int max_threads_of(const DeviceProfile& device, const Function& function);
int max_dynamic_shared_of(const Function& function);
int max_cluster_blocks_of(const Function& function);
std::optional<Dim3> required_cluster_of(const Function& function);
Dim3 cluster_of(const Function& function, const LaunchRequest& request);
// On one multiprocessor.
int resident_blocks(const DeviceProfile& device, const Function& function, int threads, std::size_t dynamic_shared);

// On the whole device, given the blocks that one multiprocessor holds.
int resident_clusters(const DeviceProfile& device, int resident_blocks, int cluster_blocks);

struct LaunchProblem {
  cudaError_t error;
  std::string message;  // follows "`kernel` did not run: "
  std::string advice;
};

std::optional<LaunchProblem> find_problem(const DeviceProfile& device, const Function& function,
                                          const LaunchRequest& request);

inline Dim3 extent_of(dim3 extent) { return {extent.x, extent.y, extent.z}; }

}  // namespace bankshot::runtime
