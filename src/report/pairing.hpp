#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "report/summary.hpp"

namespace bankshot::report {

// One kernel in two runs.
struct KernelPair {
  struct Side {
    const KernelSummary* summary = nullptr;  // null if it was not analysed
    std::map<FindingKind, std::vector<const Finding*>> findings{};
  };

  std::string label{};         // empty for what belongs to no launch that ran
  std::string former_label{};  // if it had another
  Side before{};
  Side now{};

  bool is_timed() const;
  double speed_up() const;  // per launch, as predicted; 1 if a side has no time
};

// A gate must not let a new kernel pass for one that is gone, so only a diff follows new names.
enum class Renaming : std::uint8_t { ignored, followed };

// Kernels are paired by all that identifies them, then by name, then by their name without template arguments, and last
// by the order of their first launches.
std::vector<KernelPair> pair_kernels(const Summary& before, const Summary& now, Renaming renaming);

}  // namespace bankshot::report
