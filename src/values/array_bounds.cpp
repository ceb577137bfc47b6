#include "values/array_bounds.hpp"

#include <cstring>
#include <utility>

#include "machine/buffers.hpp"
#include "machine/fault.hpp"
#include "model/facts/misuse.hpp"

namespace bankshot::values {
namespace {

using Kind = machine::Provenance::Kind;

Intent intent_of(const machine::Grid& grid, const machine::Provenance& provenance,
                 std::span<const std::byte> parameters) {
  if (provenance.kind == Kind::unknown || provenance.kind == Kind::argument) return {};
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

// Follows the pointer of a site back through the calls that passed it, to the frame that made it.
std::pair<const machine::Provenance*, const machine::Frame*> maker_of(const machine::Warp& warp, const Site& site) {
  constexpr int most_calls = 16;  // or a deep recursion would take the square of its depth
  const std::vector<machine::SiteFlow>& sites = warp.grid().program.flows->by_site;
  const machine::Provenance* provenance = &sites[site.id].provenance;
  const machine::Frame* frame = &warp.frame();
  for (int calls = 0; provenance->kind == Kind::argument && calls < most_calls; ++calls) {
    const auto& arguments = sites[frame->call->site->id].arguments;
    const auto passed = arguments.find(provenance->start);
    if (passed == arguments.end()) break;
    provenance = &passed->second;
    frame = frame->caller;
  }
  return {provenance, frame};
}

}  // namespace

std::vector<Intent> find_intents(const machine::Grid& grid, std::span<const std::byte> parameters) {
  const std::vector<machine::SiteFlow>& sites = grid.program.flows->by_site;
  std::vector<Intent> intents;
  intents.reserve(sites.size());
  for (const machine::SiteFlow& site : sites) intents.push_back(intent_of(grid, site.provenance, parameters));
  return intents;
}

void ArrayBounds::check_passed(const machine::Warp& warp, const MemoryAccess& access) {
  const auto [provenance, frame] = maker_of(warp, access.site());
  if (frame == &warp.frame() || provenance->kind != Kind::shared) return;
  const Intent intent = values::intent_of(warp.grid(), *provenance, {});
  if (intent.space == Space::shared && !intent.region.holds(access.begin() - warp.shared_origin(), access.pattern.span))
    check_lanes(warp, access, intent, warp.shared_origin());
}

void ArrayBounds::check_lanes(const machine::Warp& warp, const MemoryAccess& access, const Intent& intent,
                              std::uint64_t origin) {
  const Site& site = access.site();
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
  const auto [provenance, frame] = maker_of(warp, site);
  if (provenance->kind != Kind::local) return;
  const Region array{frame->stack_begin + provenance->start, provenance->bytes};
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
