#pragma once

#include <compare>
#include <map>
#include <set>
#include <string>

#include "model/launch_record.hpp"

namespace bankshot::report {

// What tells a kernel from all others, wherever its project lies.
struct KernelIdentity {
  std::string name{};
  std::string parameters{};  // of an overload
  std::string file{};        // without its folder: static kernels of two files may share the rest

  static KernelIdentity of(const LaunchRecord& launch);
  auto operator<=>(const KernelIdentity&) const = default;
};

// A short name for each, which no other has.
std::map<KernelIdentity, std::string> labels_for(const std::set<KernelIdentity>& kernels);

}  // namespace bankshot::report
