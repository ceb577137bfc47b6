#include "report/excerpt.hpp"

#include <fstream>
#include <memory>

#include "model/error.hpp"
#include "model/text.hpp"
#include "report/json.hpp"
#include "report/sources.hpp"
#include "toolchain/process.hpp"

namespace bankshot::report {

void write_excerpt(std::uint64_t start, const std::string& path) {
  const std::string whole = toolchain::environment_variable(journal_variable).value_or("");
  const RunOptions options = JournalWriter(whole).options();
  Report report{.journal = path + ".journal", .device = options.device};
  start_journal(report.journal, options);
  std::ifstream entries(whole, std::ios::binary);
  std::ofstream(report.journal, std::ios::binary | std::ios::app) << entries.seekg(start).rdbuf();

  report.annotators.emplace_back([sources = std::make_shared<Sources>()](Finding& finding, const LaunchRecord*) {
    finding.accepted = sources->reason_to_accept(finding);
  });
  std::ofstream out(path);
  write_json(out, report, summarise(report));
  if (!out.flush()) throw Error(format("cannot write {}", path));
}

}  // namespace bankshot::report
