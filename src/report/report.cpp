#include "report/report.hpp"

#include <utility>

namespace bankshot::report {

void Report::read(const JournalVisitor& visitor) const {
  if (!journal.empty()) read_journal(journal, visitor, host_frames, annotators);
}

std::vector<LaunchRecord> Report::launches() const {
  std::vector<LaunchRecord> all;
  read({.on_launch = [&](LaunchRecord&& launch) { all.push_back(std::move(launch)); }});
  return all;
}

}  // namespace bankshot::report
