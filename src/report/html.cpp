#include "report/html.hpp"

#include <set>
#include <unordered_map>
#include <utility>

#include "model/facts/memory_traffic.hpp"
#include "model/text.hpp"
#include "report/layout.hpp"
#include "report/packing.hpp"
#include "report/serial.hpp"
#include "report/shown_source.hpp"
#include "report/verdict.hpp"

namespace bankshot::report {
namespace {

constexpr std::string_view page =
#include "page.inc"
    ;
constexpr std::string_view data_marker = "{{report}}";

// Past this, only a kernel's first launch keeps its lines and findings, so that the page stays quick to open.
constexpr std::size_t detail_budget_bytes = 16 << 20;

// JSON inside a script element, where "</script" or "<!--" in a user's text would be markup.
class DataWriter {
 public:
  explicit DataWriter(std::ostream& out) : out_(out) {}

  void write(std::string_view json) {
    for (std::size_t at = json.find('<'); at != std::string_view::npos; at = json.find('<')) {
      out_ << json.substr(0, at) << "\\u003c";
      json.remove_prefix(at + 1);
    }
    out_ << json;
  }

  // A member of the top-level object; `fill` calls add() for each element.
  void array(std::string_view key, const std::function<void()>& fill) {
    write(format(",\n\"{}\":[", key));
    separator_ = "";
    fill();
    write("]");
  }
  void add(std::string_view element) {
    write(std::exchange(separator_, ",\n"));
    write(element);
  }

 private:
  std::ostream& out_;
  std::string_view separator_;
};

// Launches that differ only in their time share a record.
void write_launches(DataWriter& data, const Report& report, ShownSource& source) {
  std::unordered_map<std::size_t, std::size_t> record_by_hash;
  std::vector<std::pair<std::size_t, double>> launches;
  std::set<std::string> kernels;
  std::size_t bytes = 0;

  const auto on_launch = [&](LaunchRecord&& launch) {
    const double seconds = std::exchange(launch.seconds, 0);
    for (Finding& finding : launch.findings) finding.pictures.clear();
    const std::size_t hash = std::hash<std::string>()(pack(launch));
    const auto [entry, is_new] = record_by_hash.try_emplace(hash, record_by_hash.size());
    launches.emplace_back(entry->second, seconds);
    if (!is_new) return;

    const bool detailed = kernels.insert(launch.kernel).second || bytes < detail_budget_bytes;
    if (!detailed) {
      launch = {.kernel = launch.kernel,
                .grid = launch.grid,
                .block = launch.block,
                .analysed = launch.analysed,
                .completed = launch.completed,
                .blocks_run = launch.blocks_run,
                .warp_instructions = launch.warp_instructions,
                .lanes_per_instruction = launch.lanes_per_instruction,
                .shared = launch.shared,
                .global = launch.global,
                .occupancy = launch.occupancy};
    }
    source.add(launch);
    std::string json = to_json(launch, Fields::all);
    json.back() = ',';
    json += R"("findings":[)";
    for (const Finding& finding : launch.findings) json += (json.back() == '[' ? "" : ",") + to_json(finding);
    json += "]}";
    bytes += json.size();
    data.add(format(R"({{"detailed":{},{})", detailed, json.substr(1)));
  };
  data.array("records", [&] { report.read({.on_launch = on_launch}); });
  data.array("launches", [&] {
    for (const auto& [record, seconds] : launches) data.add(format("[{},{:.3g}]", record, seconds));
  });
}

// What the page draws of a finding, as members of its object.
std::string drawings_of(const Finding& finding) {
  std::string list;
  const auto add = [&](const std::string& item) { list += (list.empty() ? "" : ",") + item; };
  if (const auto* conflict = finding.facts_as<facts::BankConflict>()) {
    for (const auto [address, bytes, row_bytes] : conflict->tiles)
      add(format(R"({{"address":{},"bytes":{},"row_bytes":{}}})", address, bytes, row_bytes));
    return format(R"("tiles":[{}],)", list);
  }
  const auto* uncoalesced = finding.facts_as<facts::Uncoalesced>();
  if (uncoalesced == nullptr) return "";
  const facts::ShownAccess& access = uncoalesced->whole;
  for (const int lane : each_lane(access.lanes)) add(format("[{},{}]", lane, access.offsets[lane]));
  return format(R"("request":{{"width":{},"lanes":[{}]}},)", access.width, list);
}

void write_findings(DataWriter& data, const Summary& summary, ShownSource& source) {
  data.array("findings", [&] {
    for (const auto* groups : {&summary.findings, &summary.accepted}) {
      for (const FindingGroup& group : *groups) {
        data.add(format(R"({{"kernel":{},"launch":{},"count":{},{}{})", to_json(group.label),
                        group.launch ? std::to_string(*group.launch) : "null", group.count, drawings_of(group.finding),
                        to_json(group.finding, Fields::all).substr(1)));
        source.add(group.finding);
      }
    }
  });
}

}  // namespace

void write_html(std::ostream& out, const Report& report, const Summary& summary) {
  const std::size_t marker = page.find(data_marker);
  out << page.substr(0, marker);

  DataWriter data(out);
  data.write(format(R"({{"version":"{}","program":{},"device":{},"architecture":{},"seconds":{},"error":{})",
                    BANKSHOT_VERSION, to_json(report.program), to_json(report.device), to_json(report.architecture),
                    summary.seconds, to_json(report.error)));
  ShownSource source;
  write_launches(data, report, source);
  write_findings(data, summary, source);
  data.array("tallies", [&] {
    using Ink = Terminal::Ink;
    for (const auto& [ink, text] : tallies_of(summary)) {
      const char* style = ink == Ink::red ? "bad" : ink == Ink::yellow ? "slow" : ink == Ink::green ? "good" : "faint";
      data.add(format(R"({{"style":"{}","text":{}}})", style, to_json(text)));
    }
  });
  data.array("unchecked", [&] {
    for (const GapGroup& gap : summary.gaps) data.add(to_json(clause_for(gap)));
  });
  data.array("remarks", [&] {
    for (const std::string& remark : remarks(report, summary)) data.add(to_json(remark));
  });
  data.array("files", [&] {
    for (const auto& [file, lines] : source.lines()) {
      std::string members;
      for (const auto& [number, text] : lines)
        members += format(R"({}"{}":{})", members.empty() ? "" : ",", number, to_json(text));
      data.add(format(R"({{"path":{},"name":{},"lines":{{{}}}}})", to_json(file), to_json(short_path(file)), members));
    }
  });
  data.write("}");

  out << page.substr(marker + data_marker.size());
}

void write_trace_page(std::ostream& out, const std::string& program, std::string_view trace) {
  const std::size_t marker = page.find(data_marker);
  out << page.substr(0, marker);
  DataWriter(out).write(
      format(R"({{"version":"{}","program":{},"files":[],"trace":{}}})", BANKSHOT_VERSION, to_json(program), trace));
  out << page.substr(marker + data_marker.size());
}

}  // namespace bankshot::report
