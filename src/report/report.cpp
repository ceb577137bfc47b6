#include "report/report.hpp"

#include <set>
#include <utility>

#include "model/device.hpp"
#include "model/text.hpp"
#include "report/serial.hpp"

namespace bankshot::report {
namespace {

// A member of the top-level object that is an array, with an element on each line.
class ArrayWriter {
 public:
  ArrayWriter(std::ostream& out, std::string_view key) : out_(out) { out_ << ",\n \"" << key << "\": ["; }
  void add(std::string_view element) { out_ << std::exchange(separator_, ",\n  ") << element; }
  void close() { out_ << ']'; }

 private:
  std::ostream& out_;
  std::string_view separator_ = "\n  ";
};

}  // namespace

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

void Report::read_findings(const std::function<void(const Finding&, std::optional<std::uint64_t>)>& visit) const {
  std::uint64_t index = 0;
  const auto on_launch = [&](const LaunchRecord& launch) {
    for (const Finding& finding : launch.findings) visit(finding, index);
    ++index;
  };
  read({.on_launch = on_launch, .on_finding = [&](const Finding& finding) { visit(finding, std::nullopt); }});
}

std::vector<LaunchRecord> Report::launches() const {
  std::vector<LaunchRecord> all;
  read({.on_launch = [&](LaunchRecord&& launch) { all.push_back(std::move(launch)); }});
  return all;
}

void write_json(std::ostream& out, const Report& report) {
  const DeviceProfile& device = device_named(report.device);
  out << format(R"({{"schema": {}, "version": "{}", "exit_code": {})", schema_version, BANKSHOT_VERSION,
                report.exit_code);
  out << format(
      ",\n"
      R"( "device": {{"name": "{}", "validated": {}}})",
      device.name, device.validated);
  out << format(
      ",\n"
      R"( "program": {{"name": {}, "architecture": {}, "exit_code": {}, "signal": {}}})",
      to_json(report.program), to_json(report.architecture), report.ending.exit_code, report.ending.signal);
  if (!report.error.empty()) out << ",\n \"error\": " << to_json(report.error);

  std::set<std::string> notes;
  ArrayWriter launches(out, "launches");
  report.read({.on_launch = [&](const LaunchRecord& launch) { launches.add(to_json(launch)); },
               .on_note = [&](std::string&& note) { notes.insert(std::move(note)); }});
  launches.close();

  ArrayWriter findings(out, "findings");
  report.read_findings([&](const Finding& finding, std::optional<std::uint64_t> launch) {
    findings.add(format(R"({{"launch":{},{})", launch ? std::to_string(*launch) : "null", to_json(finding).substr(1)));
  });
  findings.close();

  ArrayWriter note_array(out, "notes");
  for (const std::string& note : notes) note_array.add(to_json(note));
  note_array.close();
  out << "}\n";
}

}  // namespace bankshot::report
