#pragma once

#include <span>
#include <string_view>

namespace bankshot::runtime {

// A release of CUDA in which a function of the driver appeared, or got a new signature and the next of _v2, _v3...
struct EntryVersion {
  std::string_view name;
  int version;
};

// Written at build time, from the toolkit.
std::span<const EntryVersion> entry_versions();

}  // namespace bankshot::runtime
