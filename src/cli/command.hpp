#pragma once

#include <cstdint>
#include <memory>
#include <set>
#include <string>
#include <variant>
#include <vector>

#include "model/finding.hpp"
#include "runner/program.hpp"

namespace bankshot::cli {

// A flag ("--json"), or a positional argument ("FILE"), which is required. A bool takes no value; a vector may repeat.
struct Option {
  std::string name;
  std::string value_name;
  std::string help;
  std::variant<bool*, int*, std::uint64_t*, double*, std::string*, std::vector<std::string>*> target;
};

// A command's interface as data, which keeps the argument parser in main.cpp.
struct Usage {
  std::string name;
  std::string summary;
  std::string examples;  // one to a line
  std::vector<Option> options{};
  // For a command that runs the user's program: it also takes program_options(), nvcc's flags, and `-- ARGS`.
  runner::ProgramOptions* program = nullptr;
  bool runs_commands = false;  // FILE may be a command on PATH, with arguments of its own
  bool has_subject = false;    // one word comes before FILE: a line, or an element
};

class Command {
 public:
  virtual ~Command() = default;

  // The options point into this object, and are filled in before run().
  virtual Usage usage() = 0;
  // Returns the exit status. Throws Error when it cannot do its job.
  virtual int run() = 0;
};

std::vector<std::unique_ptr<Command>> all_commands();

// The flags of every command that runs a program, without the positional FILE.
std::vector<Option> program_options(runner::ProgramOptions& program);
// Takes sources and flags from the project's own build, where it has them, and says so.
void adopt_project(runner::ProgramOptions& program);
// "--device", for commands that run nothing.
Option device_option(std::string& device);
// From words such as "uncoalesced,bank-conflict" or "all".
std::set<FindingKind> parse_kinds(const std::vector<std::string>& words);

std::unique_ptr<Command> make_run_command();
std::unique_ptr<Command> make_build_command();
std::unique_ptr<Command> make_fix_command();
std::unique_ptr<Command> make_explain_command();
std::unique_ptr<Command> make_trace_command();
std::unique_ptr<Command> make_show_command();
std::unique_ptr<Command> make_layout_command();
std::unique_ptr<Command> make_occupancy_command();
std::unique_ptr<Command> make_kernels_command();
std::unique_ptr<Command> make_diff_command();
std::unique_ptr<Command> make_doctor_command();

}  // namespace bankshot::cli
