#include "values/array_bounds.hpp"

#include <cstring>

#include "machine/buffers.hpp"
#include "machine/fault.hpp"
#include "model/facts/misuse.hpp"

namespace bankshot::values {
namespace {

using Kind = machine::Provenance::Kind;

Intent intent_of(const machine::Grid& grid, const machine::Provenance& provenance,
                 std::span<const std::byte> parameters) {
  if (provenance.kind == Kind::unknown) return {};
  if (provenance.kind == Kind::local) return {Space::local, {provenance.start, provenance.bytes}};
  if (provenance.kind == Kind::shared) {
    const Region array = grid.shared_array_at(provenance.start);
    return array.bytes == 0 ? Intent{} : Intent{Space::shared, array};
  }
  std::uint64_t pointer = provenance.start;
  if (provenance.kind == Kind::parameter) {
    if (!Region{0, parameters.size()}.holds(provenance.start, sizeof pointer)) return {};
    std::memcpy(&pointer, &parameters[provenance.start], sizeof pointer);
  }
  const Region allocation = grid.device.memory.region_at(pointer);
  return allocation.bytes == 0 ? Intent{} : Intent{Space::global, allocation, pointer != allocation.begin, pointer};
}

}  // namespace

std::vector<Intent> find_intents(const machine::Grid& grid, std::span<const std::byte> parameters) {
  const std::vector<machine::SiteFlow>& sites = grid.program.flows->by_site;
  std::vector<Intent> intents;
  intents.reserve(sites.size());
  for (const machine::SiteFlow& site : sites) intents.push_back(intent_of(grid, site.provenance, parameters));
  return intents;
}

void ArrayBounds::check_lanes(const machine::Warp& warp, const MemoryAccess& access, std::uint64_t origin) {
  const Site& site = access.site();
  const Intent& intent = intents_[site.id];
  for (const int lane : each_lane(access.pattern.lanes)) {
    std::uint64_t address = access.address(lane) - origin;
    if (intent.space == Space::shared) address = access.address(lane) % warp.cluster().shape().block_bytes;
    if (intent.region.holds(address, site.width)) {
      stayed_inside_[site.id] = 1;
      continue;
    }
    const auto meant = machine::nearest_buffer(warp, intent.space, intent.region.begin);
    const auto hit = machine::nearest_buffer(warp, intent.space, address);
    if (!meant || !hit) continue;
    return sightings_.add(site, FindingKind::out_of_bounds, [&] {
      return facts::NeighbourAccess{machine::thread_of(warp, lane), site.kind, meant->buffer,
                                    static_cast<std::int64_t>(address - intent.region.begin), hit->buffer};
    });
  }
}

void ArrayBounds::check_local(const machine::Warp& warp, const Site& site, LaneMask lanes,
                              const PerLane<std::uint64_t>& addresses) {
  const Intent& intent = intents_[site.id];
  if (intent.space != Space::local) return;
  const Region array{warp.frame().stack_begin + intent.region.begin, intent.region.bytes};
  for (const int lane : each_lane(lanes))
    if (const auto address = static_cast<std::uint32_t>(addresses[lane]); !array.holds(address, site.width))
      return sightings_.add(site, FindingKind::out_of_bounds, [&] {
        return facts::NeighbourAccess{machine::thread_of(warp, lane),
                                      site.kind,
                                      {.space = Space::local, .bytes = array.bytes},
                                      static_cast<std::int64_t>(address - array.begin),
                                      {.space = Space::local}};
      });
}

}  // namespace bankshot::values
