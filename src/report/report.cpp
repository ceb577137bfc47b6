#include "report/report.hpp"

#include <utility>

#include "model/facts/tiles.hpp"

namespace bankshot::report {

void Report::read(const JournalVisitor& visitor) const {
  if (journal.empty()) return;
  JournalVisitor own = visitor;
  if (visitor.on_launch && ending.exit_code == 0) {
    own.on_launch = [&](LaunchRecord&& launch) {
      std::erase_if(launch.findings,
                    [](const Finding& finding) { return finding.facts_as<facts::MixedMappings>() != nullptr; });
      visitor.on_launch(std::move(launch));
    };
  }
  read_journal(journal, own, host_frames, annotators);
}

std::vector<LaunchRecord> Report::launches() const {
  std::vector<LaunchRecord> all;
  read({.on_launch = [&](LaunchRecord&& launch) { all.push_back(std::move(launch)); }});
  return all;
}

}  // namespace bankshot::report
