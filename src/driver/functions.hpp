#pragma once

#include <cstddef>
#include <optional>

#include "driver/launch.hpp"
#include "driver/modules.hpp"

// What the device lets a kernel ask for, and how many of its blocks it then holds.
namespace bankshot::driver {

constexpr int max_block_threads = 1024;

// Given its registers and __launch_bounds__.
int max_threads_of(const DeviceProfile& device, const Function& function);
int max_dynamic_shared_of(const Function& function);
int max_cluster_blocks_of(const Function& function);
std::optional<Dim3> required_cluster_of(const Function& function);
Dim3 cluster_of(const Function& function, const LaunchRequest& request);
// The share of L1 that it asks for as shared memory, in per cent; -1 for no preference.
int carveout_of(const Context& context, const Function& function);

int attribute_of(const DeviceProfile& device, const Function& function, CUfunction_attribute attribute);
void set_attribute(const DeviceProfile& device, Function& function, CUfunction_attribute attribute, int value);

// On one multiprocessor.
int resident_blocks(const Context& context, const Function& function, int threads, std::size_t dynamic_shared);
std::size_t available_dynamic_shared(const Context& context, const Function& function, int blocks, int threads);
// On the whole device.
int resident_clusters(const Context& context, const Function& function, const LaunchRequest& request);
int largest_cluster(const Context& context, const Function& function, const LaunchRequest& request);

}  // namespace bankshot::driver
