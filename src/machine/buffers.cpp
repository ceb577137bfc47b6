#include "machine/buffers.hpp"

#include <algorithm>

#include "machine/warp.hpp"

namespace bankshot::machine {
namespace {

std::uint64_t distance(const Region& region, std::int64_t address) {
  const std::int64_t from_begin = address - static_cast<std::int64_t>(region.begin);
  return from_begin < 0 ? -from_begin : std::max<std::int64_t>(0, from_begin - static_cast<std::int64_t>(region.bytes));
}

}  // namespace

std::optional<PlacedBuffer> nearest_buffer(const Warp& warp, Space space, std::uint64_t address) {
  const Grid& grid = warp.grid();
  if (space == Space::local) return PlacedBuffer{{.space = space, .bytes = warp.stack().bytes}, warp.stack().begin};
  if (space == Space::shared) {
    const auto array = std::ranges::min_element(grid.shared_arrays, {}, [&](const SharedArray& candidate) {
      return distance({candidate.address, candidate.bytes}, static_cast<std::int64_t>(address));
    });
    if (array == grid.shared_arrays.end()) return std::nullopt;
    return PlacedBuffer{{.space = space, .name = array->name, .bytes = array->bytes, .dynamic = array->dynamic},
                        array->address};
  }
  const auto allocation = grid.device.memory.nearest(address);
  if (!allocation) return std::nullopt;
  return PlacedBuffer{{.name = allocation->name,
                       .bytes = allocation->region.bytes,
                       .freed = allocation->freed,
                       .made_by = allocation->made_by},
                      allocation->region.begin};
}

}  // namespace bankshot::machine
