#pragma once

#include <memory>
#include <set>
#include <utility>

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
  // How much of a program to run.
  struct Extent {
    std::size_t launches = 0;
    std::uint64_t blocks = 0;  // of each; 0 for as many as the user asked for
  };

  explicit Workspace(runner::ProgramOptions options);

  runner::Program& original() { return *original_; }
  // With some files changed. Throws CompileError if it does not build.
  Evidence run(const source::Texts& texts);
  // For the data flow alone.
  Evidence run_unoptimised(const source::Texts& texts, Extent extent);
  // For programs whose results depend on the order of their blocks. False if it already does.
  bool use_one_thread() { return std::exchange(options_.run.threads, 1) != 1; }

 private:
  fs::path mirrored(const fs::path& path) const { return mirror_ / path.relative_path(); }
  void open_folder(const fs::path& folder);
  void lay_out(const source::Texts& texts);
  runner::ProgramOptions options_for(const source::Texts& texts);
  Evidence run_with(runner::ProgramOptions options);

  runner::ProgramOptions options_;
  std::unique_ptr<runner::Program> original_;
  InputReplay input_;
  toolchain::TemporaryFolder folder_;
  fs::path mirror_ = fs::canonical(folder_.path()) / "mirror";
  std::set<fs::path> open_folders_;
  source::Texts laid_out_;
};

}  // namespace bankshot::repair
