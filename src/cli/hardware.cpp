#include "cli/hardware.hpp"

#include <algorithm>
#include <deque>
#include <iomanip>
#include <map>
#include <sstream>

#include "model/text.hpp"

namespace bankshot::cli {
namespace {

// The profiler takes a good part of a second for a launch.
constexpr int launches_per_kernel = 3;
constexpr std::size_t most_launches = 64;

constexpr std::string_view conflicts = "l1tex__data_bank_conflicts_pipe_lsu_mem_shared.sum";
constexpr std::string_view sectors = "l1tex__t_sectors_pipe_lsu_mem_global_op_";
constexpr std::string_view from_addresses = "memory_l1_wavefronts_shared";
constexpr std::string_view duration = "gpu__time_duration.sum";

using Counters = std::map<std::string, std::uint64_t, std::less<>>;
using Profile = std::map<std::string, std::deque<Counters>>;  // the launches of each kernel, by its symbol

struct Chosen {
  std::uint64_t index;
  LaunchRecord launch;
};

std::vector<Chosen> choose_launches(const report::Report& report) {
  std::vector<Chosen> chosen;
  std::map<std::string, int> seen;
  std::uint64_t index = 0;
  report.read({.on_launch = [&](const LaunchRecord& launch) {
    const bool early = ++seen[launch.symbol] <= launches_per_kernel;
    if (early && launch.analysed && launch.completed && chosen.size() < most_launches)
      chosen.push_back({index, launch});
    ++index;
  }});
  return chosen;
}

std::vector<std::string> cells_of(const std::string& line) {
  std::vector<std::string> cells;
  std::istringstream row(line);
  for (std::string cell; row >> std::quoted(cell, '"', '\0'); row.ignore()) cells.push_back(cell);
  return cells;
}

// The raw page has a row of names, a row of units, and then a row for each launch.
Profile read_profile(const std::string& log) {
  Profile profile;
  std::vector<std::string> names;
  std::istringstream lines(log);
  for (std::string line; std::getline(lines, line);) {
    std::vector<std::string> cells = line.starts_with('"') ? cells_of(line) : std::vector<std::string>();
    if (names.empty()) {
      names = std::move(cells);
    } else if (cells.size() == names.size() && !cells.front().empty()) {
      Counters counters;
      std::string symbol;
      for (std::size_t column = 0; column < names.size(); ++column) {
        if (names[column] == "Kernel Name") symbol = cells[column];
        std::erase(cells[column], ',');
        counters[names[column]] = std::strtoull(cells[column].c_str(), nullptr, 10);
      }
      profile[symbol].push_back(std::move(counters));
    }
  }
  return profile;
}

Profile run_profiler(runner::Program& program, const fs::path& profiler, const std::vector<Chosen>& chosen) {
  std::string symbols, invocations = "1";
  for (const auto& [index, launch] : chosen) symbols += format("{}{}", symbols.empty() ? "" : "|", launch.symbol);
  for (int invocation = 2; invocation <= launches_per_kernel; ++invocation) invocations += format("|{}", invocation);

  const toolchain::TemporaryFolder folder;
  toolchain::Process process{
      {profiler, "--csv", "--page=raw", "--print-units=base", "--clock-control=none", "--kernel-name-base=mangled",
       "--print-kernel-base=mangled", format("--kernel-id=::regex:^({})$:{}", symbols, invocations),
       format("--metrics={0}ld.sum,{0}st.sum,{1}", sectors, format("{},{},{}", conflicts, from_addresses, duration)),
       "--log-file", folder / "log", program.native_executable()},
      {{"LC_ALL", "C"}}};
  const std::vector<std::string>& arguments = program.options().arguments;
  process.command.insert(process.command.end(), arguments.begin(), arguments.end());
  const toolchain::ToolResult result = toolchain::run_tool(std::move(process));

  const std::string log = toolchain::read_file(folder / "log").value_or("");
  Profile profile = read_profile(log);
  if (profile.empty()) {
    std::istringstream words(log.empty() ? result.output
                                         : log.substr(std::min(log.find("==ERROR=="), log.rfind("=="))));
    std::string first_line;
    std::getline(words, first_line);
    throw Error(format("Nsight Compute profiled no kernel; --hardware needs a GPU and leave to read its counters: {}",
                       first_line));
  }
  return profile;
}

}  // namespace

fs::path find_profiler() {
  fs::path profiler = toolchain::find_on_path("ncu");
  if (profiler.empty()) throw Error("--hardware needs Nsight Compute, and a GPU: there is no `ncu` on PATH");
  return profiler;
}

std::string compare_with_hardware(runner::Program& program, const report::Report& report, const fs::path& profiler,
                                  const report::Terminal& terminal) {
  const std::vector<Chosen> chosen = choose_launches(report);
  if (chosen.empty()) return "";
  Profile profile = run_profiler(program, profiler, chosen);

  std::vector<std::vector<std::string>> rows{{"launch", "kernel", "counted by", "wavefronts", "conflicts", "layout",
                                              "arbitration", "load sectors", "store sectors", "time (us)"}};
  for (const auto& [index, launch] : chosen) {
    const std::uint64_t layout = launch.shared.conflicts;
    rows.push_back({std::to_string(index), report::short_name(launch.kernel), "Bankshot",
                    with_commas(launch.shared.wavefronts), with_commas(layout), "", "",
                    with_commas(launch.global.load_sectors), with_commas(launch.global.store_sectors),
                    launch.time.known() ? format("~{:.1f}", launch.time.microseconds) : ""});
    std::deque<Counters>& launches = profile[launch.symbol];
    if (launches.empty()) continue;
    const auto counter = [&](std::string_view name) { return launches.front()[std::string(name)]; };
    const std::uint64_t total = counter(conflicts), explained = std::min(total, layout);
    rows.push_back({"", "", "the GPU", with_commas(counter(from_addresses)), with_commas(total), with_commas(explained),
                    with_commas(total - explained), with_commas(counter(format("{}ld.sum", sectors))),
                    with_commas(counter(format("{}st.sum", sectors))), format("{:.1f}", counter(duration) / 1e3)});
    launches.pop_front();
  }
  return '\n' + terminal.table(rows, 3) +
         terminal.paragraph(
             "note: ",
             "Of the GPU's conflicts, `layout` are those that the addresses cause. The rest are arbitration "
             "with other traffic, which no padding or swizzle removes.");
}

}  // namespace bankshot::cli
