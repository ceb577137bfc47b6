#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/run_options.hpp"
#include "report/report.hpp"
#include "runner/prebuilt.hpp"
#include "runner/preloads.hpp"
#include "toolchain/compiler.hpp"
#include "toolchain/files.hpp"
#include "toolchain/process.hpp"

namespace bankshot::runner {

// What to build and how to run it.
struct ProgramOptions {
  std::vector<std::string> inputs{};  // sources, objects and libraries; or one prebuilt program or command on PATH
  std::vector<std::string> nvcc_flags{};
  std::string architecture{};  // in place of any that the flags name; empty for theirs, or else the device's
  std::vector<std::string> arguments{};
  std::vector<std::string> checks{};  // lists such as "race,numeric", which choose run.checks
  // With no device, that of the architecture is taken. The folders and tools are filled in for each run.
  RunOptions run{.device = ""};
};

// Whether a word names a program on PATH, and no file here that could be run or compiled.
bool is_command(const std::string& word);

// The user's program, built on demand and run behind the stand-in. Failures throw Error.
class Program {
 public:
  explicit Program(ProgramOptions options);

  // With the device filled in.
  const ProgramOptions& options() const { return options_; }
  // With those of NVCC_PREPEND_FLAGS and NVCC_APPEND_FLAGS.
  const toolchain::NvccFlags& flags() const { return flags_; }
  bool is_prebuilt() const { return prebuilt_.has_value(); }
  // Those of the inputs that are compiled.
  std::vector<fs::path> sources() const;
  // Has the user's flags, for a side compile.
  toolchain::Compiler& compiler();
  const fs::path& executable();
  // What nvcc printed while it built the executable.
  const std::string& warnings() const { return warnings_; }
  // The folders whose headers are not the user's own, once it is built.
  std::vector<std::string> library_roots() const;
  // Linked with NVIDIA's own runtime, to run on a GPU.
  fs::path native_executable();

  // The report reads a journal that lasts as long as this object. An empty `working_folder` is ours.
  report::Report run(const toolchain::Streams& streams = {}, const fs::path& working_folder = {});

 private:
  void choose_device();
  std::vector<fs::path> objects();
  const Preloads& preloads();
  void start_journal(const std::string& journal) const;

  ProgramOptions options_;
  toolchain::NvccFlags flags_;
  std::optional<Prebuilt> prebuilt_;
  toolchain::Target target_;
  std::string reason_for_device_;  // if it was neither asked for nor the default
  toolchain::Cache cache_ = toolchain::Cache::of_user();
  toolchain::TemporaryFolder folder_;
  std::optional<toolchain::Compiler> compiler_;
  std::optional<Preloads> preloads_;
  fs::path executable_;
  std::string warnings_;
  int runs_ = 0;
};

}  // namespace bankshot::runner
