#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <tuple>

#include "cli/workspace.hpp"
#include "fix/plan.hpp"

namespace bankshot::cli {

// What became of one array's conflicts.
struct RepairStep {
  std::size_t launch = 0;  // the first of its kernel
  std::string array{};     // "`tile`"
  Finding finding{};       // its costliest, in the user's own files, with advice
  bool patched = false;
  std::string instruction{};       // what the patch does
  std::string remark{};            // why there is no patch, or what it costs
  SharedCounts before{}, after{};  // of the whole run
};

// Takes the arrays with conflicts one by one, the costliest first. It tries the patches planned for each, and keeps one
// that a rerun proves better; the next array is then planned for on top of that.
class Repair {
 public:
  // Runs the program as it is.
  explicit Repair(Workspace& workspace);

  // Nothing when no array is left.
  std::optional<RepairStep> step();

  const fix::Evidence& original() const { return original_; }
  const Version& current() const { return current_; }
  bool pinned_seeds() const { return pinned_seeds_; }

 private:
  struct Target {
    std::size_t launch;
    const LaunchRecord* record;
    const SharedUse* use;
    fix::Tile tile;
  };

  std::optional<Target> next_target();
  Finding finding_for(const Target& target);
  bool settle_results();
  fix::Verdict verify(const fix::Texts& texts, Version& patched);
  void try_attempts(const Target& target, const fix::Plan& plan, RepairStep& step);

  Workspace& workspace_;
  Version current_;
  fix::Evidence original_;
  std::optional<binary::Declarations> original_declarations_;
  std::optional<binary::Declarations> declarations_;
  std::unique_ptr<fix::Code> code_;
  std::set<std::tuple<std::size_t, std::string, int>> settled_;  // by launch, name and part
  bool on_one_thread_ = false;
  bool pinned_seeds_ = false;
  bool repeatable_ = true;
};

}  // namespace bankshot::cli
