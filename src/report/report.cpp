#include "report/report.hpp"

#include <utility>

namespace bankshot::report {

void Report::read(const JournalVisitor& visitor) const {
  if (journal.empty()) return;
  JournalVisitor annotating = visitor;
  if (visitor.on_launch) {
    annotating.on_launch = [&](LaunchRecord&& launch) {
      for (Finding& finding : launch.findings)
        for (const auto& annotate : annotators) annotate(finding, &launch);
      visitor.on_launch(std::move(launch));
    };
  }
  if (visitor.on_finding) {
    annotating.on_finding = [&](Finding&& finding) {
      for (const auto& annotate : annotators) annotate(finding, nullptr);
      visitor.on_finding(std::move(finding));
    };
  }
  read_journal(journal, annotating, host_frames);
}

std::vector<LaunchRecord> Report::launches() const {
  std::vector<LaunchRecord> all;
  read({.on_launch = [&](LaunchRecord&& launch) { all.push_back(std::move(launch)); }});
  return all;
}

}  // namespace bankshot::report
