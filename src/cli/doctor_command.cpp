#include <unistd.h>

#include <algorithm>
#include <iostream>

#include "cli/command.hpp"
#include "model/text.hpp"
#include "report/layout.hpp"
#include "report/serial.hpp"

namespace bankshot::cli {
namespace {

struct Part {
  std::string_view name;
  bool required;
  std::string path;  // empty if it is missing
  std::string remedy;
  std::string version{};
};

Part nvcc_part(const toolchain::Cache& cache) try {
  const toolchain::Nvcc nvcc = toolchain::find_nvcc(cache);
  return {"nvcc", true, nvcc.program, "", nvcc.version};
} catch (const Error& error) {
  return {"nvcc", true, "", error.what()};
}

std::vector<Part> all_parts() {
  const toolchain::Cache cache = toolchain::Cache::of_user();
  return {
      {"stand-in", true, toolchain::find_stand_in(),
       "lib/libbankshot_cudart.so belongs beside bin/: reinstall Bankshot"},
      {"g++", true, toolchain::environment_variable("NVCC_CCBIN").value_or(toolchain::find_on_path("g++")),
       "nvcc needs it: apt install g++"},
      nvcc_part(cache),
      {"nvdisasm", false, toolchain::find_nvdisasm(),
       "counts are estimates without it: run scripts/setup, or pip install nvidia-cuda-nvdisasm and set "
       "BANKSHOT_NVDISASM"},
      {"CuTe", false, toolchain::find_cute_headers(), "run scripts/setup, or give your own CUTLASS with -I"},
      {"headers", false, toolchain::find_bankshot_headers(),
       "include/bankshot belongs beside bin/: reinstall Bankshot"},
      {"cache", false, cache.is_writable() ? cache.folder() : "",
       format("{} cannot be written, so every run compiles: set BANKSHOT_CACHE", cache.folder().string())},
      {"ncu", false, toolchain::find_on_path("ncu"), "only --hardware needs Nsight Compute, and a GPU"},
  };
}

void print_text(const std::vector<Part>& parts) {
  using Ink = report::Terminal::Ink;
  const auto terminal = report::Terminal::at(STDOUT_FILENO);
  std::cout << "Bankshot " BANKSHOT_VERSION "\n";
  for (const auto& [name, required, path, remedy, version] : parts) {
    if (path.empty()) {
      std::cout << terminal.paragraph(format("  missing  {:10}", name), remedy, required ? Ink::red : Ink::yellow);
    } else {
      std::cout << format("{}{}{}\n", terminal.paint(Ink::green, format("  ok       {:10}", name)), path,
                          version.empty() ? "" : format(" ({})", version));
    }
  }
}

void print_json(const std::vector<Part>& parts) {
  for (const Part& part : parts) {
    std::cout << format(R"({}"{}": {{"path": {}, "version": "{}", "remedy": {}}})",
                        &part == &parts.front() ? "{" : ",\n ", part.name, report::to_json(part.path), part.version,
                        report::to_json(part.path.empty() ? part.remedy : ""));
  }
  std::cout << "}\n";
}

class DoctorCommand : public Command {
 public:
  Usage usage() override {
    return {"doctor",
            "Show which tools were found, and how to get those that are missing",
            "bankshot doctor",
            {{"--json", "", "Print the same as JSON", &json_}}};
  }

  int run() override {
    const std::vector<Part> parts = all_parts();
    json_ ? print_json(parts) : print_text(parts);
    const bool ready = std::ranges::none_of(parts, [](const Part& part) { return part.required && part.path.empty(); });
    return ready ? 0 : report::status_failure;
  }

 private:
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> make_doctor_command() { return std::make_unique<DoctorCommand>(); }

}  // namespace bankshot::cli
