#include <iostream>

#include "cli/command.hpp"
#include "project/build.hpp"

namespace bankshot::cli {
namespace {

class BuildCommand : public Command {
 public:
  Usage usage() override {
    return {.name = "build",
            .summary = "Run a project's own build, so that what it makes can be analysed",
            .examples =
                "bankshot build -- make -j8\n"
                "bankshot build -- cmake --build build --clean-first\n"
                "bankshot build -- pip install --no-build-isolation .",
            .options = {{"COMMAND", "", "The build command and its arguments", &command_}}};
  }

  int run() override {
    const project::Built built = project::run_build(command_);
    if (built.exit_code == 0 && !built.did_anything)
      std::cerr << "bankshot: nothing was compiled or linked; clean the build first, so that it is made again\n";
    return built.exit_code;
  }

 private:
  std::vector<std::string> command_;
};

}  // namespace

std::unique_ptr<Command> make_build_command() { return std::make_unique<BuildCommand>(); }

}  // namespace bankshot::cli
