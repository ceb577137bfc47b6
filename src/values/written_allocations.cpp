#include "values/written_allocations.hpp"

namespace bankshot::values {

std::optional<std::vector<Region>> written_allocations(const KernelInfo& kernel, std::span<const Intent> intents) {
  std::vector<Region> allocations;
  for (const Site& site : kernel.sites) {
    if (!writes(site.kind) || (site.space != Space::global && site.space != Space::generic)) continue;
    const Intent& intent = intents[site.id];
    if (site.async_proxy || intent.space == Space::generic || intent.doubtful) return std::nullopt;
    if (intent.space == Space::global) allocations.push_back(intent.region);
  }
  return allocations;
}

}  // namespace bankshot::values
