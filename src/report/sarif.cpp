#include "report/sarif.hpp"

#include <cctype>

#include "model/text.hpp"
#include "report/layout.hpp"
#include "report/serial.hpp"

namespace bankshot::report {
namespace {

std::string uri_of(const std::string& file) {
  const std::string path = short_path(file);
  std::string uri = path.starts_with('/') ? "file://" : "";
  for (const unsigned char c : path) {
    const bool plain =
        std::isalnum(c) != 0 || std::string_view("/-._~").find(static_cast<char>(c)) != std::string_view::npos;
    uri += plain ? std::string(1, static_cast<char>(c)) : format("%{:02X}", c);
  }
  return uri;
}

std::string physical_location(const SourceLocation& place) {
  return format(R"("physicalLocation": {{"artifactLocation": {{"uri": "{}"}}, "region": {{"startLine": {}}}}})",
                uri_of(place.file), std::max(place.line, 1));
}

std::string message(const std::string& text) { return format(R"("message": {{"text": {}}})", to_json(text)); }

void append(std::string& list, const std::string& element) { list += (list.empty() ? "" : ",\n  ") + element; }

std::string result_of(const FindingGroup& group, const Report& report) {
  const Finding& finding = group.finding;
  std::string text = finding.message;
  if (!group.label.empty()) text += format(", in `{}`", group.label);
  if (!finding.cause.empty()) text += "\nCause: " + finding.cause;
  if (!finding.advice.empty()) text += "\nFix: " + finding.advice;

  std::string related;
  std::vector<RelatedPlace> places = finding.related;
  const SourceLocation lead = lead_of(finding);
  if (lead.line != finding.source.line || lead.file != finding.source.file)
    places.push_back({finding.source, "inside the function that it calls"});
  for (int id = 0; const RelatedPlace& place : places) {
    if (!place.source.file.empty())
      append(related, format(R"({{"id": {}, {}, {}}})", id++, physical_location(place.source), message(place.message)));
  }
  // Code scanning refuses a result with no place.
  const SourceLocation place = lead.file.empty() ? SourceLocation{report.program} : lead;
  return format(R"({{"ruleId": "{}", "level": "{}", {}, "locations": [{{{}}}], "relatedLocations": [{}]}})",
                name_of(finding.kind), name_of(finding.severity), message(text), physical_location(place), related);
}

}  // namespace

void write_sarif(std::ostream& out, const Report& report, const Summary& summary) {
  std::string rules;
  for (std::size_t kind = 0; kind <= static_cast<std::size_t>(FindingKind::unsupported); ++kind) {
    append(rules, format(R"({{"id": "{}", "shortDescription": {{"text": "{}"}}}})",
                         name_of(static_cast<FindingKind>(kind)), description_of(static_cast<FindingKind>(kind))));
  }
  std::string results;
  // GitHub would show an accepted finding in spite of its suppression, so there is none here.
  for (const FindingGroup& group : summary.findings) append(results, result_of(group, report));
  std::string notifications;
  if (!report.error.empty()) append(notifications, format(R"({{"level": "error", {}}})", message(report.error)));
  for (const GapGroup& gap : summary.gaps)
    append(notifications, format(R"({{"level": "warning", {}}})", message(clause_for(gap))));

  out << format(R"({{"version": "2.1.0", "$schema": "https://json.schemastore.org/sarif-2.1.0.json", "runs": [{{
 "tool": {{"driver": {{"name": "Bankshot", "version": "{}", "rules": [
  {}]}}}},
 "invocations": [{{"executionSuccessful": {}, "exitCode": {}, "toolExecutionNotifications": [{}]}}],
 "results": [
  {}]}}]}}
)",
                BANKSHOT_VERSION, rules, report.exit_code != status_failure, report.exit_code, notifications, results);
}

}  // namespace bankshot::report
