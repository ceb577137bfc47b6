#include "checks/races/roles.hpp"

#include <algorithm>
#include <ranges>

#include "model/vendor_code.hpp"

namespace bankshot::checks {
namespace {

constexpr std::uint8_t bit_of(AccessClass access) { return 1 << static_cast<int>(access); }

// A volatile load that decides nothing is no flag. It reads data, and must be ordered like any other.
AccessClass class_of(const Site& site) {
  if (writes(site.kind)) return site.strong ? AccessClass::strong_write : AccessClass::write;
  return site.strong && (!site.is_volatile || site.use.polled) ? AccessClass::strong_read : AccessClass::read;
}

AgentKind agent_of(const Site& site) {
  switch (site.completion) {
    case Completion::copy_group: return AgentKind::copy;
    case Completion::bulk_group: return writes(site.kind) ? AgentKind::bulk_write : AgentKind::bulk_read;
    case Completion::wgmma_group: return AgentKind::wgmma;
    case Completion::mbarrier: return AgentKind::mbarrier;
    case Completion::at_once: break;
  }
  return writes(site.kind) ? AgentKind::write : AgentKind::read;
}

// Strong accesses race with each other only where a scope leaves one out.
std::uint8_t conflicts_of(AccessClass access, bool narrow_scopes) {
  using enum AccessClass;
  const std::uint8_t if_narrow = narrow_scopes ? 0xff : 0;
  switch (access) {
    case write: return bit_of(write) | bit_of(strong_write) | bit_of(read) | bit_of(strong_read);
    case strong_write: return bit_of(write) | bit_of(read) | ((bit_of(strong_write) | bit_of(strong_read)) & if_narrow);
    case read: return bit_of(write) | bit_of(strong_write);
    case strong_read: return bit_of(write) | (bit_of(strong_write) & if_narrow);
  }
  return 0;
}

bool is_narrow(const Site& site, const ClusterShape& shape) {
  if (!site.strong || site.kind == AccessKind::mbarrier) return false;
  return site.space == Space::shared ? shape.blocks > 1 && site.scope == Scope::block : site.scope < Scope::device;
}

bool is_shuffle(const Site& site) { return site.opcode.starts_with("shfl"); }
bool syncs_part_of_warp(const Site& site) { return site.counts_threads && site.opcode.starts_with("bar.warp"); }

}  // namespace

Roles::Roles(const KernelInfo& kernel, const ClusterShape& shape, std::span<const machine::SiteFlow> flows)
    : by_site(kernel.sites.size()) {
  const bool narrow_scopes =
      std::ranges::any_of(kernel.sites, [&](const Site& site) { return is_narrow(site, shape); });
  const bool syncs_parts = std::ranges::any_of(kernel.sites, syncs_part_of_warp);
  only_block_barriers = shape.blocks == 1;
  for (const Site& site : kernel.sites) {
    Role& role = by_site[site.id];
    role.site = &site;
    if (site.releases && site.kind != AccessKind::mbarrier) {
      releases = true;
      publishes |= site.scope >= Scope::device && site.fence != Fence::mbarrier_init;
    }
    fences_global_proxy |= site.fence == Fence::async_proxy && site.space != Space::shared;
    fences_shared_proxy |= site.fence == Fence::async_proxy && site.space != Space::global;
    only_block_barriers &= !site.releases && (!site.counts_threads || syncs_part_of_warp(site)) &&
                           site.kind != AccessKind::mbarrier && site.completion != Completion::wgmma_group;
    has_partial_barriers |= (site.counts_threads && !syncs_part_of_warp(site)) || site.kind == AccessKind::mbarrier;
    if (site.kind == AccessKind::none) continue;

    if (site.strong && site.space != Space::shared) {
      if (site.kind == AccessKind::store) last_signal = site.id;
      if (site.kind == AccessKind::load && site.use.polled) first_poll = std::min(first_poll, site.id);
    }

    role.access = class_of(site);
    role.agent = agent_of(site);
    role.writes = writes(site.kind);
    role.lingers = is_asynchronous(role.agent) || site.read_only;
    role.needs_notes = site.strong || site.use.read_ahead;
    role.tells_lanes_apart = syncs_parts && !role.writes;
    role.conflicts = conflicts_of(role.access, narrow_scopes);
    routes = std::max(routes, site.route + 1);
    role.slot = slots++;
    if (!flows.empty()) {
      role.restricted = flows[site.id].restricted;
      if (site.kind != AccessKind::atomic) role.guarded_uses = flows[site.id].guarded_uses;
      role.only_indexes = site.kind == AccessKind::atomic && !flows[site.id].guarded_uses.empty();
    }
    copies_in_bulk |= role.agent == AgentKind::mbarrier;
  }

  const bool shuffles = releases && std::ranges::any_of(kernel.sites, is_shuffle);
  bool shuffle_is_next = false;  // before any plain access
  for (Role& role : by_site | std::views::reverse) {
    const Site& site = *role.site;
    if (is_shuffle(site) || (site.kind != AccessKind::none && !site.strong && site.space != Space::local))
      shuffle_is_next = is_shuffle(site);
    role.is_shuffled = shuffles && site.strong &&
                       (shuffle_is_next || is_in_cub_kernel(site.stack) || is_in_group_collective(site.stack));
  }
}

}  // namespace bankshot::checks
