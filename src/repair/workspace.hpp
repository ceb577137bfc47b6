#pragma once

#include <memory>
#include <set>

#include "repair/evidence.hpp"
#include "repair/input_replay.hpp"
#include "runner/program.hpp"
#include "source/patch.hpp"

namespace bankshot::repair {

// Builds and runs versions of a program without touching the user's files. The changed ones lie in a mirror of the file
// system, where everything else is a link, so that includes are found as they always are. What a run writes goes into a
// shelter, and is gone before the next.
class Workspace {
 public:
  explicit Workspace(runner::ProgramOptions options);

  runner::Program& original() { return *original_; }
  // With some files changed. Throws CompileError if it does not build.
  Evidence run(const source::Texts& texts);
  // For programs whose results depend on the order of their blocks.
  void use_one_thread() { options_.run.threads = 1; }

 private:
  fs::path mirrored(const fs::path& path) const { return mirror_ / path.relative_path(); }
  void open_folder(const fs::path& folder);
  void lay_out(const source::Texts& texts);
  runner::ProgramOptions mirrored_options();

  runner::ProgramOptions options_;
  toolchain::NvccFlags flags_;
  std::unique_ptr<runner::Program> original_;
  InputReplay input_;
  toolchain::TemporaryFolder folder_;
  fs::path mirror_ = fs::canonical(folder_.path()) / "mirror";
  std::set<fs::path> open_folders_;
  source::Texts laid_out_;
};

}  // namespace bankshot::repair
