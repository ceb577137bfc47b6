#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "machine/flows.hpp"
#include "model/kernel_info.hpp"
#include "model/sync_events.hpp"

namespace bankshot::checks {

// Accesses of one class conflict with the same others, and one can stand in for another.
enum class AccessClass : std::uint8_t { write, strong_write, read, strong_read };
inline constexpr int access_classes = 4;

// A warp acts through several agents, whose accesses end at different times. After those of all the warps comes an
// agent for each mbarrier, which makes the copies that complete on it.
enum class AgentKind : std::uint8_t { read, write, copy, bulk_read, bulk_write, wgmma, mbarrier };

constexpr bool is_asynchronous(AgentKind kind) { return kind > AgentKind::write; }

// What the race check needs to know of a site.
struct Role {
  const Site* site = nullptr;
  AccessClass access = AccessClass::read;
  AgentKind agent = AgentKind::read;
  bool writes = false;
  bool lingers = false;      // a barrier does not end it: it is asynchronous, or promises that nobody writes
  bool needs_notes = false;  // it is a flag's access, or its value may be dropped
  // It reads, in a kernel where a part of a warp can synchronise. Elsewhere two lanes can stand for any number.
  bool tells_lanes_apart = false;
  bool is_shuffled = false;      // one lane may pass on the flag that it read, as in the barriers of cooperative groups
  bool only_indexes = false;     // an atomic whose result decides nothing
  std::uint8_t conflicts = 0;    // a bit for each class that it may race with
  std::uint32_t slot = 0;        // its number among the sites that touch memory
  std::uint64_t restricted = 0;  // these two are its SiteFlow's
  std::span<const std::uint32_t> guarded_uses{};
};

// The roles of a kernel's sites, and the ways in which its threads can synchronise at all.
struct Roles {
  Roles(const KernelInfo& kernel, const ClusterShape& shape, std::span<const machine::SiteFlow> flows);

  const Role& operator[](const Site& site) const { return by_site[site.id]; }

  std::vector<Role> by_site;
  std::uint32_t slots = 0;
  std::uint32_t routes = 0;
  // The last site that stores a flag in global memory, and the first that polls one there.
  std::uint32_t last_signal = 0;
  std::uint32_t first_poll = ~0U;
  bool releases = false;              // through flags, at any scope
  bool publishes = false;             // to other clusters
  bool only_block_barriers = true;    // nothing else orders one warp after another
  bool has_partial_barriers = false;  // named ones, or mbarriers
  bool copies_in_bulk = false;        // into shared memory
  bool fences_global_proxy = false;
  bool fences_shared_proxy = false;
};

}  // namespace bankshot::checks
