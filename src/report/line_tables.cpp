#include "report/line_tables.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <utility>
#include <vector>

#include "model/text.hpp"
#include "report/serial.hpp"

namespace bankshot::report {
namespace {

class KernelLines {
 public:
  void add(const LaunchRecord& launch) {
    for (const LineRecord& line : launch.lines) lines_[{{line.file, line.line}, false}].counts += line;
    for (const LineRecord& call : launch.calls) lines_[{{call.file, call.line}, true}].counts += call;

    const double microseconds = launch.time.microseconds;
    microseconds_ += microseconds;
    for (const LineShare& share : launch.time.lines)
      for (const auto& [in_calls, percent] : {std::pair(false, share.percent), {true, share.percent_in_calls}})
        if (percent != 0) lines_[{{share.file, share.line}, in_calls}].microseconds += microseconds * percent / 100;
    for (const UnitLoad& load : launch.time.units) busy_microseconds_[load.unit] += microseconds * load.percent / 100;
  }

  std::string text(const Terminal& terminal) const {
    std::vector<std::vector<std::string>> rows{{"line", "accuracy", "wavefronts", "conflicts", "sectors", "time"}};
    for (const auto& [key, line] : lines_) {
      const auto& [place, in_calls] = key;
      const LineRecord& sum = line.counts;
      rows.push_back({(place.file.empty() ? "?" : short_place(place)) + (in_calls ? " (in its calls)" : ""),
                      std::string(name_of(sum.accuracy)), with_commas(sum.shared_wavefronts),
                      with_commas(sum.shared_conflicts), with_commas(sum.global_sectors),
                      line.microseconds == 0 ? "-" : "~" + percent_of(line.microseconds)});
    }
    const std::string busy = busy_units();
    return terminal.table(rows, 2) + (busy.empty() ? "" : terminal.paragraph("busy: ", busy));
  }

  bool empty() const { return lines_.empty(); }

 private:
  struct Line {
    LineRecord counts{};
    double microseconds = 0;
  };

  std::string percent_of(double microseconds) const { return format("{:.0f}%", 100 * microseconds / microseconds_); }

  std::string busy_units() const {
    std::multimap<double, std::string, std::greater<>> busiest_first;
    for (const auto& [unit, microseconds] : busy_microseconds_) busiest_first.emplace(microseconds, unit);
    std::string list;
    for (const auto& [microseconds, unit] : busiest_first)
      list += format("{}{} {}", list.empty() ? "" : ", ", unit, percent_of(microseconds));
    return list;
  }

  // By place, and then by whether the figures are of the functions that the line calls.
  std::map<std::pair<SourceLocation, bool>, Line> lines_;
  std::map<std::string, double> busy_microseconds_;
  double microseconds_ = 0;
};

}  // namespace

std::string line_tables(const Report& report, const Terminal& terminal) {
  std::map<std::string, KernelLines> kernels;
  report.read({.on_launch = [&](const LaunchRecord& launch) { kernels[launch.kernel].add(launch); }});

  std::string text;
  for (const auto& [kernel, lines] : kernels)
    if (!lines.empty())
      text += format("{}\n{}\n", terminal.paint(Terminal::Ink::bold, printable(kernel)), lines.text(terminal));
  return text;
}

}  // namespace bankshot::report
