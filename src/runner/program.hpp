#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/run_options.hpp"
#include "report/report.hpp"
#include "toolchain/compiler.hpp"
#include "toolchain/files.hpp"
#include "toolchain/process.hpp"

namespace bankshot::runner {

// What to build and how to run it.
struct ProgramOptions {
  std::vector<std::string> inputs{};  // sources, objects and libraries; or one prebuilt program
  std::vector<std::string> nvcc_flags{};
  std::string architecture{};  // empty for the device's
  std::vector<std::string> arguments{};
  RunOptions run{};  // the folders and tools in it are filled in for each run
};

// The user's program, built on demand and run behind the stand-in. Failures throw Error.
class Program {
 public:
  explicit Program(ProgramOptions options);

  const ProgramOptions& options() const { return options_; }
  bool is_prebuilt() const { return prebuilt_; }
  // Those of the inputs that are compiled.
  std::vector<fs::path> sources() const;
  // Has the user's flags, for a side compile.
  toolchain::Compiler& compiler();
  const fs::path& executable();
  // Linked with NVIDIA's own runtime, to run on a GPU.
  fs::path native_executable();

  // The report reads a journal that lasts as long as this object. An empty `working_folder` is ours.
  report::Report run(const toolchain::Streams& streams = {}, const fs::path& working_folder = {});

 private:
  std::vector<fs::path> objects();
  std::vector<std::string> library_roots() const;

  ProgramOptions options_;
  toolchain::NvccFlags flags_;
  bool prebuilt_;
  toolchain::Cache cache_ = toolchain::Cache::of_user();
  toolchain::TemporaryFolder folder_;
  std::optional<toolchain::Compiler> compiler_;
  fs::path executable_;
  int runs_ = 0;
};

}  // namespace bankshot::runner
