#include "report/verdict.hpp"

#include <algorithm>
#include <map>
#include <tuple>

#include "model/text.hpp"

namespace bankshot::report {

std::vector<Problem> problems_of(const Summary& summary) {
  std::vector<Problem> problems;
  std::map<std::tuple<FindingKind, SourceLocation, std::vector<SourceLocation>, std::string_view>, std::size_t> index;
  for (const FindingGroup& group : summary.findings) {
    const Finding& finding = group.finding;
    const auto [entry, is_new] =
        index.try_emplace({finding.kind, finding.source, user_lines(finding.stack), finding.message}, problems.size());
    if (is_new) {
      problems.push_back({&group});
    } else {
      ++problems[entry->second].other_kernels;
    }
  }
  return problems;
}

std::vector<Tally> tallies_of(const Summary& summary) {
  using Ink = Terminal::Ink;
  std::map<Weight, std::uint64_t> counts;
  for (const Problem& problem : problems_of(summary)) ++counts[weight_of(problem.group->finding)];

  std::vector<Tally> tallies;
  for (const auto& [weight, count] : counts) {
    switch (weight) {
      case Weight::refusal: tallies.push_back({Ink::red, "could not finish"}); break;
      case Weight::bug: tallies.push_back({Ink::red, counted(count, "bug")}); break;
      case Weight::warning: tallies.push_back({Ink::yellow, counted(count, "warning")}); break;
      case Weight::performance: tallies.push_back({Ink::yellow, counted(count, "performance finding")}); break;
      case Weight::note: tallies.push_back({Ink::faint, counted(count, "note")}); break;
    }
  }
  if (tallies.empty()) {
    tallies.push_back(summary.kernels.empty() ? Tally{Ink::yellow, "no kernel was analysed"}
                      : summary.gaps.empty()  ? Tally{Ink::green, "no findings"}
                                              : Tally{Ink::yellow, "nothing found in what was checked"});
  }
  if (!summary.accepted.empty()) tallies.push_back({Ink::faint, format("{} accepted", summary.accepted.size())});
  return tallies;
}

}  // namespace bankshot::report
