#pragma once

#include <cstdint>
#include <vector>

#include "model/events.hpp"
#include "model/site.hpp"

namespace bankshot::driver {

enum class Use : std::uint8_t {
  read,
  write,
  update,  // an atomic
  signal,  // a load or store that is volatile or atomic: a way to talk to what runs at the same time
};

inline bool is_write(Use use, const Site* site) { return site != nullptr ? writes(site->kind) : use != Use::read; }

// Bytes of an allocation that a task used.
struct Touch {
  Region region{};
  Use use = Use::read;
  const Site* site = nullptr;  // in a kernel
  bool early = false;          // before the thread waited for the launch in front of it
  bool late = false;           // after it may have let the launch behind it start
};

struct Effects {
  std::vector<Touch> touches{};
  bool signals_host = false;  // the kernel has a fence or an atomic whose scope is the system
  bool releases = false;      // it has a fence or a release for other blocks, without which its flags say nothing
  bool passes_on = false;     // it can let the launch behind it start before it has waited for the one in front
  bool waited = false;        // the kernel had to wait for something outside itself
};

}  // namespace bankshot::driver
