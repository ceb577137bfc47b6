#pragma once

#include <cstdint>
#include <map>

#include "machine/flows.hpp"
#include "machine/program.hpp"
#include "values/sightings.hpp"
#include "values/source_text.hpp"

// An index that runs from one member of a struct into another compiles to the same code as a walk over the whole
// struct. So this goes by the source: the members that the line of an access names.
namespace bankshot::values {

// Sets SiteFlow::structure of the sites that can be checked.
void find_named_members(machine::Program& program, SourceTexts& sources, const machine::GlobalMemory& memory);

// Finds a site that is now in a member that its line indexes and now outside it, or is in none that its line names.
class MemberBounds {
 public:
  explicit MemberBounds(Sightings& sightings) : sightings_(sightings) {}

  // `offset_of(lane)` counts from the start of the variable.
  void check(const machine::Warp& warp, const Site& site, LaneMask lanes, Space space,
             const machine::Structure& structure, auto offset_of) {
    Visit& visit = visits_[&site];
    for (const int lane : each_lane(lanes)) {
      const std::uint64_t offset = offset_of(lane) % structure.bytes;
      const bool as_before =
          visit.first != nullptr && !visit.off_by_one && offset - visit.first->offset < visit.first->bytes;
      if (!as_before)
        check_lane(warp, site, space, structure, visit, {lane, offset, offset_of(lane) >= structure.bytes});
    }
  }

  // Whether some bytes, from the start of the variable, are all in the member that the site was in before.
  bool is_as_before(const Site& site, const machine::Structure& structure, Region bytes) {
    const Visit& visit = visits_[&site];
    const machine::Member* first = visit.first;
    return first != nullptr && !visit.off_by_one &&
           Region{first->offset, first->bytes}.holds(bytes.begin % structure.bytes, bytes.bytes);
  }

  // Whether an access of the site was ever in a member that its line names.
  bool met_named(const Site& site) const;
  // Whether all were by an index, and at the element after such a member's last.
  bool is_off_by_one(const Site& site) const;

 private:
  struct Spot {
    int lane = 0;
    std::uint64_t offset = 0;
    bool follows_another = false;  // struct of an array
  };

  struct Visit {
    const machine::Member* first = nullptr;  // that the site was in, and with which thread
    facts::Thread thread{};
    std::uint64_t offset = 0;
    bool met_named = false;
    bool off_by_one = false;
  };

  void check_lane(const machine::Warp& warp, const Site& site, Space space, const machine::Structure& structure,
                  Visit& visit, Spot spot);

  Sightings& sightings_;
  std::map<const Site*, Visit> visits_;
};

}  // namespace bankshot::values
