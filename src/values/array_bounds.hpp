#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "machine/flows.hpp"
#include "values/sightings.hpp"

namespace bankshot::values {

// The array or allocation that a site's addresses were made from, in one launch.
struct Intent {
  Space space = Space::generic;  // which no access is in: the array is not known
  Region region{};
  // A pointer into the middle of an allocation may belong to another, less an offset that the kernel adds back.
  bool doubtful = false;
  std::uint64_t start = region.begin;  // where the pointer points
};

std::vector<Intent> find_intents(const machine::Grid& grid, std::span<const std::byte> parameters);

// Finds accesses that a GPU lets pass, since the stray index lands in another array.
class ArrayBounds {
 public:
  ArrayBounds(std::span<const Intent> intents, Sightings& sightings)
      : intents_(intents), sightings_(sightings), stayed_inside_(intents.size()) {}

  void check(const machine::Warp& warp, const MemoryAccess& access) {
    const Intent& intent = intents_[access.site().id];
    if (intent.space != access.pattern.space) return;
    const std::uint64_t origin = intent.space == Space::shared ? warp.shared_origin() : 0;
    if (intent.region.holds(access.begin() - origin, access.pattern.span))
      stayed_inside_[access.site().id] = 1;
    else
      check_lanes(warp, access, intent, origin);
  }
  // For shared memory, in a function that is not inlined and was given the pointer.
  void check_passed(const machine::Warp& warp, const MemoryAccess& access);
  void check_local(const machine::Warp& warp, const Site& site, LaneMask lanes,
                   const PerLane<std::uint64_t>& addresses);

  const Intent& intent_of(const Site& site) const { return intents_[site.id]; }
  // Whether an access of the site was ever where its pointer points.
  bool stayed_inside(std::size_t site) const { return stayed_inside_[site] != 0; }

 private:
  void check_lanes(const machine::Warp& warp, const MemoryAccess& access, const Intent& intent, std::uint64_t origin);

  std::span<const Intent> intents_;
  Sightings& sightings_;
  std::vector<std::uint8_t> stayed_inside_;
};

}  // namespace bankshot::values
