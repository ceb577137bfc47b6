#include "cli/command.hpp"

#include <iostream>
#include <sstream>

#include "model/device.hpp"
#include "model/text.hpp"
#include "project/sources.hpp"
#include "report/layout.hpp"

namespace bankshot::cli {

std::vector<std::unique_ptr<Command>> all_commands() {
  std::vector<std::unique_ptr<Command>> commands;
  commands.push_back(make_run_command());
  commands.push_back(make_build_command());
  commands.push_back(make_fix_command());
  commands.push_back(make_explain_command());
  commands.push_back(make_trace_command());
  commands.push_back(make_show_command());
  commands.push_back(make_layout_command());
  commands.push_back(make_occupancy_command());
  commands.push_back(make_kernels_command());
  commands.push_back(make_diff_command());
  commands.push_back(make_doctor_command());
  return commands;
}

std::vector<Option> program_options(runner::ProgramOptions& program) {
  RunOptions& run = program.run;
  return {
      device_option(run.device),
      {"--arch", "SM", "Compile for this architecture (default: the device's, sm_90a for the H100)",
       &program.architecture},
      {"--kernel", "REGEX", "Count only kernels whose name matches; the others still run and are checked for bugs",
       &run.kernel_pattern},
      {"--launches", "N", "Count only the first N of those launches", &run.launch_limit},
      {"--stop-after", "N", "End the program once N launches were counted", &run.stop_after},
      {"--sample", "N", "Run only N blocks of a larger grid and scale the counts; the program's results are incomplete",
       &run.sample_blocks},
      {"--checks", "KIND,..",
       "Look only for these of race, uninitialised, sync-misuse, api-misuse and numeric, or `none` (default: all)",
       &program.checks},
      {"--timeout", "SECONDS", "End a launch that takes longer, and show where it was", &run.timeout_seconds},
      {"--threads", "N", "Run blocks on N CPU threads (default: every core)", &run.threads},
  };
}

void adopt_project(runner::ProgramOptions& program) {
  if (const std::string source = project::adopt_sources_and_flags(program); !source.empty())
    std::cerr << "note: " << report::printable(source) << '\n';
}

Option device_option(std::string& device) {
  std::string names;
  for (const DeviceProfile& profile : device_profiles())
    names += format("{}{}", names.empty() ? "" : ", ", profile.name);
  return {"--device", "GPU",
          format("{}, or a profile in a .json file (default: {})", names,
                 device.empty() ? "the architecture's, else H100" : device),
          &device};
}

std::set<FindingKind> parse_kinds(const std::vector<std::string>& words) {
  std::set<FindingKind> kinds;
  for (const std::string& word : words) {
    std::istringstream names(word);
    for (std::string name; std::getline(names, name, ',');) {
      std::string known;
      bool matched = false;
      for (int index = 0; index <= static_cast<int>(FindingKind::unsupported); ++index) {
        const auto kind = static_cast<FindingKind>(index);
        known += format("{}, ", name_of(kind));
        if (name != name_of(kind) && name != "all") continue;
        kinds.insert(kind);
        matched = true;
      }
      if (!matched) throw Error(format("`{}` is not a kind of finding; they are {}or all", name, known));
    }
  }
  return kinds;
}

}  // namespace bankshot::cli
