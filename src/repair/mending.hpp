#pragma once

#include <optional>
#include <string>
#include <vector>

#include "repair/mends/remedies.hpp"
#include "repair/workspace.hpp"

namespace bankshot::repair {

// What became of a finding that is no bank conflict.
struct Mend {
  std::size_t launch = 0;
  Finding finding{};
  std::string instruction{};  // what the patch does; empty if there is none
  std::string remark{};       // why there is none
};

// Tries remedies one at a time, each on top of those that it has kept.
class Mender {
 public:
  Mender(Workspace& workspace, const source::Code& code, const Evidence& original)
      : workspace_(workspace), code_(code), state_{.evidence = original} {}

  // A remedy is kept if its finding is then gone, and there is no new one.
  void mend_bugs();
  // A remedy is kept if the program computes the same, and is not predicted slower.
  void mend_slowness(bool may_change_rounding);

  const source::Patch& patch() const { return state_.patch; }
  const Evidence& evidence() const { return state_.evidence; }  // of that patch
  const std::vector<Mend>& mends() const { return state_.mends; }

 private:
  struct State {
    source::Patch patch{};
    Evidence evidence{};
    std::vector<Mend> mends{};
  };

  std::vector<Remedy> remedies_for(const Evidence::Bug& bug) const;
  bool mend(const Evidence::BugKey& key, const Evidence::Bug& bug);
  void mend(std::size_t launch, const Finding& finding);
  std::optional<std::string> objection_to(Evidence patched, std::size_t launch, FindingKind kind);
  const source::Node& kernel_of(std::size_t launch) const;
  // Throws Refusal if it does not compile.
  State with(const Remedy& remedy);

  Workspace& workspace_;
  const source::Code& code_;
  State state_;
  int trials_left_ = 32;  // each is a compilation and a run
};

}  // namespace bankshot::repair
