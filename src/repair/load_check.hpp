#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <set>
#include <string>

#include "repair/workspace.hpp"

namespace bankshot::repair {

// Shows that each load from shared memory reads what the same store of the same thread wrote, with a patch as without.
// The optimiser may move, merge and drop accesses differently in the two. So where their runs disagree, both are built
// without it, and each access of the source is then one of the run.
class LoadCheck {
 public:
  LoadCheck(Workspace& workspace, source::Texts unpatched) : workspace_(workspace), unpatched_(std::move(unpatched)) {}

  // For each of the `doubtful` launches of `original` that cannot be cleared, the reason.
  std::map<std::size_t, std::string> changes_in(const source::Texts& patched, const Evidence& original,
                                                const std::set<std::size_t>& doubtful);

 private:
  std::optional<Evidence> run(const source::Texts& texts);
  void run_unpatched(const Evidence& original, std::size_t launches);

  Workspace& workspace_;
  source::Texts unpatched_;
  Workspace::Extent extent_;
  std::optional<Evidence> baseline_;  // of that extent; nothing if it does not build
};

}  // namespace bankshot::repair
