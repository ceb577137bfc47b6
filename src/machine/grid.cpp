#include "machine/grid.hpp"

namespace bankshot::machine {

Grid::Grid(DeviceState& device_state, const Program& kernel, const LaunchConfig& launch)
    : device(device_state), program(kernel), config(launch), shared_arrays(kernel.info.shared_arrays) {
  std::uint32_t shared_end = 0;
  for (SharedArray& array : shared_arrays) {
    if (array.dynamic) array.bytes = config.dynamic_shared_bytes;
    shared_end = array.address + array.bytes;
  }
  const auto threads = static_cast<int>(config.block.volume());
  shape = {.blocks = static_cast<int>(config.cluster.volume()),
           .warps_per_block = (threads + warp_size - 1) / warp_size,
           .block_bytes = round_up(shared_end, 1024)};

  thread_index.resize(shape.warps_per_block);
  for (int thread = 0; thread < threads; ++thread) {
    const Dim3 index = config.block.index_of(thread);
    for (int axis = 0; axis < 3; ++axis) thread_index[thread / warp_size][axis][thread % warp_size] = index[axis];
  }
}

Region Grid::shared_array_at(std::uint64_t offset) const {
  for (const SharedArray& array : shared_arrays)
    if (offset - array.address < array.bytes) return {array.address, array.bytes};
  return {};
}

}  // namespace bankshot::machine
