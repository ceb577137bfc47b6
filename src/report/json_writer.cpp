#include <unordered_set>
#include <utility>

#include "model/device.hpp"
#include "model/text.hpp"
#include "report/json.hpp"
#include "report/serial.hpp"

namespace bankshot::report {
namespace {

// A member of the top-level object that is an array, with an element on each line.
class ArrayWriter {
 public:
  ArrayWriter(std::ostream& out, std::string_view key) : out_(out) { out_ << ",\n \"" << key << "\": ["; }
  ArrayWriter(const ArrayWriter&) = delete;
  ArrayWriter& operator=(const ArrayWriter&) = delete;
  ~ArrayWriter() { out_ << ']'; }

  std::ostream& next() { return out_ << std::exchange(separator_, ",\n  "); }

 private:
  std::ostream& out_;
  std::string_view separator_ = "\n  ";
};

std::string index_of(std::optional<std::uint64_t> launch) { return launch ? std::to_string(*launch) : "null"; }

void write_heading(std::ostream& out, const Report& report, const Summary& summary) {
  const DeviceProfile& device = device_named(report.device);
  std::string kinds;
  for (const FindingKind kind : summary.origin.kinds)
    kinds += format("{}\"{}\"", kinds.empty() ? "" : ",", name_of(kind));
  out << format(R"({{"schema": {}, "version": "{}", "exit_code": {},
 "device": {{"name": {}, "validated": {}}},
 "program": {{"name": {}, "architecture": {}, "exit_code": {}, "signal": {}}},
 "kinds": [{}],
 "complete": {})",
                schema_version, BANKSHOT_VERSION, report.exit_code, to_json(device.name), device.validated,
                to_json(report.program), to_json(report.architecture), report.ending.exit_code, report.ending.signal,
                kinds, report.error.empty() && summary.is_complete());
  if (!report.error.empty()) out << ",\n \"error\": " << to_json(report.error);
}

void write_gaps(std::ostream& out, const Summary& summary) {
  ArrayWriter gaps(out, "unchecked");
  for (const GapGroup& group : summary.gaps) {
    gaps.next() << format(R"({{"kind":"{}","launch":{},"count":{},"file":{},"line":{},"message":{}}})",
                          name_of(group.gap.kind), index_of(group.launch), group.count, to_json(group.gap.source.file),
                          group.gap.source.line, to_json(clause_for(group)));
  }
}

// One reading of the journal serves both arrays. The findings wait in memory, where those that repeat take little room.
void write_launches_and_findings(std::ostream& out, const Report& report) {
  std::unordered_set<std::string> distinct;
  std::vector<std::pair<std::optional<std::uint64_t>, const std::string*>> waiting;
  const auto hold = [&](const Finding& finding, std::optional<std::uint64_t> launch) {
    waiting.emplace_back(launch, &*distinct.insert(to_json(finding)).first);
  };
  {
    ArrayWriter launches(out, "launches");
    std::uint64_t index = 0;
    const auto on_launch = [&](const LaunchRecord& launch) {
      launches.next() << to_json(launch);
      for (const Finding& finding : launch.findings) hold(finding, index);
      ++index;
    };
    report.read({.on_launch = on_launch, .on_finding = [&](const Finding& finding) { hold(finding, std::nullopt); }});
  }
  ArrayWriter findings(out, "findings");
  for (const auto& [launch, json] : waiting)
    findings.next() << R"({"launch":)" << index_of(launch) << ',' << std::string_view(*json).substr(1);
}

void write_notes(std::ostream& out, const Summary& summary) {
  ArrayWriter notes(out, "notes");
  for (const auto& [note, count] : summary.notes) notes.next() << to_json(note);
}

}  // namespace

void write_json(std::ostream& out, const Report& report, const Summary& summary) {
  write_heading(out, report, summary);
  write_gaps(out, summary);
  write_launches_and_findings(out, report);
  write_notes(out, summary);
  out << "}\n";
}

}  // namespace bankshot::report
