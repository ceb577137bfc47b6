#include "cli/command.hpp"
#include "repair/fix.hpp"

namespace bankshot::cli {
namespace {

class FixCommand : public Command {
 public:
  Usage usage() override {
    return {"fix",
            "Mend bank conflicts, missing barriers and more, with a checked patch",
            "bankshot fix transpose.cu -- 1024 > transpose.patch\n"
            "bankshot fix --write -Iinclude main.cu kernels.cu",
            {
                {"FILE", "", "The source files of a program", &options_.program.inputs},
                {"--write", "", "Also apply the patch to the files", &options_.write},
                {"--force", "", "Patch even a program that exits with a failure", &options_.force},
                {"--change-rounding", "", "Also turn stray double literals into floats", &options_.change_rounding},
            },
            &options_.program};
  }

  int run() override { return repair::fix(options_); }

 private:
  repair::FixOptions options_;
};

}  // namespace

std::unique_ptr<Command> make_fix_command() { return std::make_unique<FixCommand>(); }

}  // namespace bankshot::cli
