#pragma once

#include <set>
#include <string>
#include <vector>

#include "report/pairing.hpp"
#include "report/summary.hpp"

// Deciding whether a run passes.
namespace bankshot::report {

struct Regression {
  FindingKind kind{};
  std::string diagnostic{};  // a line, with its place
};

// What is worse in `now`. Kernels are matched by name and findings by kind, never by line or path: a kernel is worse
// if it has more findings of a kind, or still has one and the count that goes with it has grown. Kinds
// that the baseline did not look for are passed over.
std::vector<Regression> regressions(const Summary& baseline, const Summary& now, Renaming renaming = Renaming::ignored);

// A JSON report to compare with. Throws Error if it has no counts.
Summary read_baseline(const std::string& path);

struct Gate {
  std::set<FindingKind> fail_on{};
  const Summary* baseline =
      nullptr;  // with one, only regressions fail: of the kinds in fail_on, or of any if it is empty
};

struct Verdict {
  int status = 0;
  std::string reasons{};  // lines that say why the gate failed the run
};

Verdict judge(const Gate& gate, const Summary& summary, const Ending& ending);

}  // namespace bankshot::report
