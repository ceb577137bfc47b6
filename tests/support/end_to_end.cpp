#include "support/end_to_end.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <sstream>

#include "report/json.hpp"
#include "toolchain/process.hpp"

namespace bankshot::end_to_end {

std::vector<Finding> Outcome::findings_of(FindingKind kind) const {
  std::vector<Finding> matching = findings;
  std::erase_if(matching, [&](const Finding& finding) { return finding.kind != kind; });
  return matching;
}

nlohmann::json Outcome::json() const { return nlohmann::json::parse(json_text); }

Outcome execute(const Words& command, const Setting& setting) {
  const Scratch scratch;
  toolchain::Process process{
      command, setting.environment, {scratch.write("in", setting.input), scratch / "out", scratch / "err"}};
  process.environment.emplace("BANKSHOT_CACHE", BANKSHOT_BUILD_DIR "/test-cache");
  const int status = toolchain::run_to_end(process).code;
  return {status, scratch.read("out"), scratch.read("err")};
}

Outcome invoke(const Words& words, const Setting& setting) {
  Words command{bankshot_program()};
  command.insert(command.end(), words.begin(), words.end());
  return execute(command, setting);
}

Outcome run(const Words& words, const Setting& setting) {
  const Scratch scratch;
  Words command{"run", "--json", scratch / "report.json"};
  command.insert(command.end(), words.begin(), words.end());
  Outcome outcome = invoke(command, setting);
  outcome.json_text = scratch.read("report.json");
  if (outcome.json_text.empty() || outcome.json_text.find("\n \"error\":") != std::string::npos) return outcome;

  std::istringstream json(outcome.json_text);
  const auto on_launch = [&](const LaunchRecord& launch) { outcome.launches.push_back(launch); };
  report::parse_report(json, on_launch, [&](const Finding& finding, std::optional<std::uint64_t> launch) {
    outcome.findings.push_back(finding);
    if (launch) outcome.launches.at(*launch).findings.push_back(finding);
  });
  return outcome;
}

std::string bankshot_program() { return BANKSHOT_BUILD_DIR "/bin/bankshot"; }

std::string source_path(const std::string& relative) { return BANKSHOT_SOURCE_DIR "/" + relative; }

std::string Scratch::write(const std::string& name, std::string_view text) const {
  fs::create_directories((*this / name).parent_path());
  toolchain::write_file(*this / name, text);
  return *this / name;
}

std::string Scratch::read(const std::string& name) const { return toolchain::read_file(*this / name).value_or(""); }

}  // namespace bankshot::end_to_end
