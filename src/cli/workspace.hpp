#pragma once

#include <memory>
#include <set>
#include <string>

#include "binary/declarations.hpp"
#include "fix/code.hpp"
#include "fix/evidence.hpp"
#include "fix/patch.hpp"
#include "runner/program.hpp"

namespace bankshot::cli {

// The user's program with some of its files changed.
struct Version {
  fix::Texts texts{};  // by the paths of the user's files
  std::unique_ptr<runner::Program> program{};
  fix::Evidence evidence{};
};

// Builds and runs versions of a program without touching the user's files. The changed ones lie in a mirror of the file
// system, where everything else is a link, so that includes are found as they always are.
class Workspace {
 public:
  explicit Workspace(runner::ProgramOptions options);

  // Throws CompileError if it does not build.
  Version run(fix::Texts texts);
  // For programs whose results depend on the order of their blocks.
  void use_one_thread() { options_.run.threads = 1; }
  // For programs that seed their inputs from the clock or from std::random_device.
  void pin_seeds();

  binary::Declarations declarations_of(Version& version);
  // Its sources and the user's headers, with the paths that its evidence has.
  std::unique_ptr<fix::Code> code_of(const Version& version);

  std::string users_path(const std::string& path) const;
  // As it was first read.
  const std::string& users_text(const std::string& path);

 private:
  fs::path mirrored(const fs::path& path) const { return mirror_ / path.relative_path(); }
  void open_folder(const fs::path& folder);
  void lay_out(const fix::Texts& texts);
  runner::ProgramOptions mirrored_options();
  std::string recorded_input();

  runner::ProgramOptions options_;
  toolchain::NvccFlags flags_;
  toolchain::TemporaryFolder folder_;
  fs::path mirror_ = fs::canonical(folder_.path()) / "mirror";
  std::set<fs::path> open_folders_;
  fix::Texts laid_out_;
  fix::Texts users_texts_;
  std::string input_;
};

}  // namespace bankshot::cli
