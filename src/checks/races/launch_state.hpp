#pragma once

#include <atomic>
#include <cstdint>
#include <optional>
#include <vector>

#include "checks/races/allocations.hpp"
#include "checks/races/flags.hpp"
#include "checks/races/roles.hpp"
#include "checks/races/stamp.hpp"

namespace bankshot::checks {

// What the checkers of all the clusters of a launch have in common.
struct LaunchState {
  static constexpr std::int64_t list_bytes = 96 << 20;

  LaunchState(const KernelInfo& kernel, const ClusterShape& cluster_shape, std::uint64_t cluster_count,
              std::span<const machine::SiteFlow> flows = {})
      : shape(cluster_shape),
        clusters(cluster_count),
        roles(kernel, shape, flows),
        format(kernel.sites.size(), warps(), clusters),
        agreed_lines(roles.routes),
        barriers_met(kernel.sites.size()) {}

  int warps() const { return shape.blocks * shape.warps_per_block; }
  const Role& role_of(Stamp stamp) const { return roles.by_site[format.site(stamp)]; }

  // As if all the lanes of its warp had done it.
  Deed deed_of(Stamp stamp) const {
    const AgentKind kind = role_of(stamp).agent;
    return {.cluster = format.cluster(stamp),
            .kind = kind,
            .doer = kind == AgentKind::mbarrier ? mbarrier_of(stamp) : format.warp(stamp),
            .time = format.time(stamp)};
  }

  const ClusterShape shape;
  const std::uint64_t clusters;
  const Roles roles;
  const StampFormat format;
  DeviceFlags flags;
  WatchedAllocations allocations;
  std::optional<std::vector<Region>> written;   // the only allocations that stores are meant for
  std::vector<std::atomic<bool>> agreed_lines;  // by route: threads have stored one value from there
  std::vector<std::atomic<bool>> barriers_met;  // by site, of those for a whole block

  std::atomic<std::int64_t> room_for_runs = list_bytes;
  std::atomic<std::int64_t> room_for_crowds = list_bytes;
  ShadowRoom room_for_shadows;
  std::atomic<bool> lost_history = false;
};

}  // namespace bankshot::checks
