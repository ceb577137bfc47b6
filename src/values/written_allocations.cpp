#include "values/written_allocations.hpp"

#include "values/array_bounds.hpp"

namespace bankshot::values {

std::optional<std::vector<Region>> written_allocations(const machine::Grid& grid,
                                                       std::span<const std::byte> parameters) {
  const std::vector<Intent> intents = find_intents(grid, parameters);
  std::vector<Region> allocations;
  for (const Site& site : grid.program.info.sites) {
    if (!writes(site.kind) || (site.space != Space::global && site.space != Space::generic)) continue;
    const Intent& intent = intents[site.id];
    if (site.async_proxy || intent.space == Space::generic || intent.doubtful) return std::nullopt;
    if (intent.space == Space::global) allocations.push_back(intent.region);
  }
  return allocations;
}

}  // namespace bankshot::values
