#pragma once

#include <cstdint>
#include <map>

#include "machine/flows.hpp"
#include "machine/program.hpp"
#include "values/sightings.hpp"

// An index that runs from one member of a shared struct into another compiles to the same code as a walk over the whole
// struct. So this goes by the source: the members that the line of an access names.
namespace bankshot::values {

// Sets SiteFlow::members of the sites that can be checked.
void find_named_members(machine::Program& program);

// Finds a site that is now in a member that its line names, and now outside that member.
class MemberBounds {
 public:
  explicit MemberBounds(Sightings& sightings) : sightings_(sightings) {}

  void check(const machine::Warp& warp, const MemoryAccess& access, const machine::SiteFlow& site);

 private:
  Sightings& sightings_;
  std::map<const Site*, const machine::Member*> first_members_;  // that the lanes of each site were in
};

}  // namespace bankshot::values
