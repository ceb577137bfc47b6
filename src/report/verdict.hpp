#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "report/layout.hpp"
#include "report/summary.hpp"

// What a run comes to, in the same words on a terminal and on the page.
namespace bankshot::report {

// One line of a template often has the same finding in several instantiations, which is said once.
struct Problem {
  const FindingGroup* group;
  std::uint64_t other_kernels = 0;
};

std::vector<Problem> problems_of(const Summary& summary);

struct Tally {
  Terminal::Ink ink;
  std::string text;
};

// "1 bug", "2 performance findings". It is "no findings" only if everything ran and was checked.
std::vector<Tally> tallies_of(const Summary& summary);

}  // namespace bankshot::report
