#pragma once

#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "repair/judge.hpp"
#include "repair/plan.hpp"
#include "repair/workspace.hpp"

namespace bankshot::repair {

// What became of the conflicts of one array in one instantiation of a kernel.
struct Outcome {
  std::size_t launch = 0;  // the first of its kernel
  std::string array{};     // "`tile`"
  Finding finding{};       // its costliest, with advice
  bool patched = false;
  std::string instruction{};  // what the patch does
  std::string remark{};       // why there is no patch, or what it costs
  double conflicts_before = 0, conflicts_after = 0;
  std::set<SourceLocation> unrun_lines{};
  std::vector<std::string> unrun_instances{};
};

struct Result {
  std::vector<Outcome> outcomes{};  // the costliest first
  source::Patch patch{};
  Evidence evidence{};  // of that patch
};

// Plans patches for all the arrays that have conflicts, tries as many as possible in one build, and keeps those that a
// run shows to compute the same, and to cost less. They go on top of `base`, of which `original` is the evidence.
Result repair(Workspace& workspace, const source::Code& code, const source::Patch& base, const Evidence& original);

}  // namespace bankshot::repair
