#pragma once

#include <exception>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "report/report.hpp"

namespace bankshot::cli {

// Nothing if it is unset or empty.
std::optional<std::string> environment_variable(const char* name);

// Files for a process to use in place of Bankshot's own streams; an empty name keeps ours. Output is appended.
struct Streams {
  std::string input{};
  std::string output{};
  std::string errors{};
};

// A program and its arguments, which no shell ever sees.
struct Process {
  std::vector<std::string> command{};
  std::map<std::string, std::string> environment{};  // on top of ours
  Streams streams{};
};

// Waits for the process and for those that it leaves behind. Ctrl-C and other requests to stop go to it, and Bankshot
// lives on to report. Throws Error if it cannot be started.
report::Ending run_to_end(const Process& process);

// The user stopped Bankshot while it had nothing to report. main() dies of the signal once everything is tidied away.
struct Interrupted : std::exception {
  explicit Interrupted(int number) : signal(number) {}
  int signal;
};

struct ToolResult {
  bool succeeded = false;
  std::string output{};  // stdout and stderr together
};

// Runs a tool such as nvcc, with no input and untranslated messages. Throws Interrupted.
ToolResult run_tool(Process process);

}  // namespace bankshot::cli
