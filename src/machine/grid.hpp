#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <set>
#include <vector>

#include "machine/clock.hpp"
#include "machine/device_heap.hpp"
#include "machine/global_memory.hpp"
#include "machine/program.hpp"
#include "model/device.hpp"
#include "model/execution.hpp"
#include "model/sync_events.hpp"
#include "model/texture.hpp"

namespace bankshot::machine {

class Cluster;
class Follower;

// What outlasts a launch.
struct DeviceState {
  explicit DeviceState(const DeviceProfile& device) : profile(device), memory(device.memory_bytes), heap(memory) {}

  const DeviceProfile& profile;
  GlobalMemory memory;
  DeviceHeap heap;
  Limits limits{};
  std::map<std::uint64_t, Texture> textures{};  // by handle
  std::set<std::uint64_t> constants{};          // where __constant__ variables start
  std::uint64_t launches = 0;
  DeviceClock clock{};
};

// What all the threads of a launch have in common.
struct Grid {
  Grid(DeviceState& device_state, const Program& kernel, const LaunchConfig& launch);

  Dim3 clusters() const {
    return {config.grid.x / config.cluster.x, config.grid.y / config.cluster.y, config.grid.z / config.cluster.z};
  }
  // The array that holds this offset into a block's shared memory; empty if there is none.
  Region shared_array_at(std::uint64_t offset) const;

  DeviceState& device;
  const Program& program;
  LaunchConfig config;
  ClusterShape shape;
  std::uint64_t cooperative_workspace = 0;  // the counter that grid.sync() uses
  std::vector<SharedArray> shared_arrays;
  std::vector<std::array<PerLane<std::uint32_t>, 3>> thread_index;  // by warp and axis
  std::function<Follower*(Cluster&)> add_follower{};                // may be empty
};

}  // namespace bankshot::machine
