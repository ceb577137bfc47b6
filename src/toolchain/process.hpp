#pragma once

#include <cstdint>
#include <exception>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "toolchain/files.hpp"

// The one way in which Bankshot starts other programs.
namespace bankshot::toolchain {

// Nothing if it is unset or empty.
std::optional<std::string> environment_variable(const char* name);

// Files for a process to use in place of Bankshot's own streams; an empty name keeps ours. Output is appended.
struct Streams {
  std::string input{};
  std::string output{};
  std::string errors{};
};

inline constexpr const char* own_errors = "/dev/stderr";  // as a stream, shares our stderr

// A program and its arguments, which no shell ever sees.
struct Process {
  std::vector<std::string> command{};                // the first word is a path
  std::map<std::string, std::string> environment{};  // on top of ours
  Streams streams{};
  fs::path working_folder{};  // empty for ours
  bool inherits_environment = true;
};

struct Exit {
  int code = 0;  // 128 plus the signal, if there was one
  int signal = 0;
};

// What becomes of the processes that a process leaves behind.
enum class Orphans : std::uint8_t { awaited, left_alone };

// Ctrl-C and other requests to stop go to the process and its descendants, and Bankshot lives on to report. Throws
// Error if it cannot be started.
Exit run_to_end(const Process& process, Orphans orphans = Orphans::awaited);

// The user stopped Bankshot while it had nothing to report. main() dies of the signal once everything is tidied away.
struct Interrupted : std::exception {
  explicit Interrupted(int number) : signal(number) {}
  int signal;
};

struct ToolResult {
  bool succeeded = false;
  std::string output{};  // stdout and stderr together
};

// Runs a tool such as nvcc, with no input and untranslated messages. Several threads may. Throws Interrupted.
ToolResult run_tool(Process process);

// What a filter such as nvdisasm prints, given `input`. Throws Error with the tool's own complaint. Safe inside the
// user's program: it installs no handler, and the tool inherits none of the environment.
std::string output_of(const std::vector<std::string>& command, std::string_view input = {});

}  // namespace bankshot::toolchain
