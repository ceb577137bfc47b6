#include <unistd.h>

#include <iostream>

#include "cli/command.hpp"
#include "model/text.hpp"
#include "report/layout.hpp"

namespace bankshot::cli {
namespace {

using Ink = report::Terminal::Ink;

class DoctorCommand : public Command {
 public:
  Usage usage() override {
    return {"doctor", "Show which tools were found, and how to get those that are missing", "bankshot doctor"};
  }

  int run() override {
    const Cache cache = Cache::of_user();
    std::cout << "Bankshot " BANKSHOT_VERSION "\n";
    require("stand-in", find_stand_in(), "lib/libbankshot_cudart.so belongs beside bin/: reinstall Bankshot");
    require("host C++", environment_variable("NVCC_CCBIN").value_or(find_on_path("g++")),
            "nvcc needs one: apt install g++");
    try {
      const Nvcc nvcc = find_nvcc(cache);
      require("nvcc", format("{} (CUDA {})", nvcc.program.string(), nvcc.version), "");
    } catch (const Error& error) {
      require("nvcc", "", error.what());
    }
    want("nvdisasm", find_nvdisasm(),
         "counts are estimates without it: run scripts/setup, or pip install nvidia-cuda-nvdisasm and set "
         "BANKSHOT_NVDISASM");
    want("CuTe", find_cute_headers(), "run scripts/setup, or give your own CUTLASS with -I");
    want("headers", find_bankshot_headers(), "include/bankshot belongs beside bin/: reinstall Bankshot");
    want("cache", cache.derived_folder().empty() ? "" : cache.folder(),
         format("{} cannot be written, so every run compiles: set BANKSHOT_CACHE", cache.folder().string()));
    want("ncu", find_on_path("ncu"), "only --hardware needs Nsight Compute, and a GPU");
    return ready_ ? 0 : report::status_failure;
  }

 private:
  void require(std::string_view name, const std::string& found, std::string_view remedy) {
    ready_ &= !found.empty();
    show(name, found, remedy, Ink::red);
  }
  void want(std::string_view name, const std::string& found, std::string_view remedy) const {
    show(name, found, remedy, Ink::yellow);
  }

  void show(std::string_view name, const std::string& found, std::string_view remedy, Ink missing) const {
    std::cout << terminal_.paragraph(format("  {:9}{:10}", found.empty() ? "missing" : "ok", name),
                                     found.empty() ? remedy : found, found.empty() ? missing : Ink::green);
  }

  report::Terminal terminal_ = report::Terminal::at(STDOUT_FILENO);
  bool ready_ = true;
};

}  // namespace

std::unique_ptr<Command> make_doctor_command() { return std::make_unique<DoctorCommand>(); }

}  // namespace bankshot::cli
