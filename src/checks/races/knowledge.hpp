#pragma once

#include <array>
#include <cstdint>

#include "checks/races/clock.hpp"

namespace bankshot::checks {

// What can follow an access: a fence for a scope, or one between the proxies of threads and of asynchronous units.
enum class Fenced : std::uint8_t { block, cluster, device, proxy };
inline constexpr int fence_kinds = 4;

// The accesses that happen before what a thread does next.
struct Knowledge {
  Clock seen{};                             // of its own cluster
  std::array<Clock, fence_kinds> fenced{};  // those of them that a fence of each kind has followed
  ClusterClocks acquired{};                 // of other clusters
  ClusterClocks glimpsed{};                 // also those behind a flag that was read, with no fence after it yet

  Clock& after(Fenced kind) { return fenced[static_cast<int>(kind)]; }
  const Clock& after(Fenced kind) const { return fenced[static_cast<int>(kind)]; }

  void join(const Knowledge& other) {
    seen.join(other.seen);
    for (int kind = 0; kind < fence_kinds; ++kind) fenced[kind].join(other.fenced[kind]);
    acquired.join(other.acquired);
    glimpsed.join(other.glimpsed);
  }

  // Keeps its memory.
  void clear() {
    seen.clear();
    for (Clock& clock : fenced) clock.clear();
    acquired = glimpsed = {};
  }
};

}  // namespace bankshot::checks
