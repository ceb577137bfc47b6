#include "runner/program.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <memory>

#include "binary/elf.hpp"
#include "model/device.hpp"
#include "model/launch_filter.hpp"
#include "model/text.hpp"
#include "report/layout.hpp"
#include "report/progress.hpp"
#include "report/sources.hpp"

namespace bankshot::runner {
namespace {

// A prebuilt program that needs one of these gets the stand-in, so it starts with no driver or toolkit.
constexpr std::array replaced_libraries{"libcuda.so.1", "libcudart.so.12", "libcudart.so.13", "libcublas.so.12",
                                        "libcublas.so.13"};

void check_inputs(const std::vector<std::string>& inputs) {
  for (const std::string& input : inputs) {
    const bool buildable = toolchain::is_source(input) || toolchain::is_object(input);
    const std::string_view hint = buildable || &input == &inputs.front() ? "" : "; the program's arguments go after --";
    if (access(input.c_str(), R_OK) != 0)
      throw Error(format("cannot read {}: {}{}", input, std::strerror(errno), hint));
    if (fs::is_directory(input)) throw Error(format("{} is a folder: name the .cu files in it", input));
    if (buildable) continue;
    if (!hint.empty() || access(input.c_str(), X_OK) != 0)
      throw Error(format("{} is not a source file (.cu, .cpp, .c){}", input, hint.empty() ? " or a program" : hint));
    if (inputs.size() > 1) throw Error(format("{} is already built; its arguments go after --", input));
  }
}

// "sm_90a", from that or from "compute_90a" or "90a".
std::string checked_architecture(const std::string& asked, const DeviceProfile& device) {
  if (asked.empty() || asked == "native") return std::string(device.architecture);
  const std::string number =
      asked.starts_with("sm_") || asked.starts_with("compute_") ? asked.substr(asked.find('_') + 1) : asked;
  char* suffix = nullptr;
  const long capability = std::strtol(number.c_str(), &suffix, 10);
  if (capability <= 0 || (*suffix != '\0' && std::string_view(suffix) != "a"))
    throw Error(format("`{}` is not an architecture such as sm_80 or sm_90a", asked));
  if (capability > device.compute_capability) {
    throw Error(format("the {} is {} and cannot run code for sm_{}; --device chooses another GPU", device.name,
                       device.architecture, number));
  }
  return "sm_" + number;
}

// Anything else, such as a script, may still start CUDA programs.
void check_interceptable(const fs::path& program) {
  const std::string image = toolchain::read_file(program).value_or("");
  if (!binary::Elf::has_magic(image)) return;
  const binary::Elf elf(image);
  const auto is_cudart = [](std::string_view library) { return library.starts_with("libcudart.so"); };
  if (elf.section(".nv_fatbin") != nullptr && std::ranges::none_of(elf.needed_libraries(), is_cudart)) {
    throw Error(
        format("{} has the CUDA runtime linked statically, so its kernels cannot be reached: build it with "
               "`-cudart shared -lineinfo` (in CMake, CUDA_RUNTIME_LIBRARY Shared)",
               program.filename().string()));
  }
}

fs::path required_stand_in() {
  fs::path library = toolchain::find_stand_in();
  if (library.empty())
    throw Error("lib/libbankshot_cudart.so is missing from the folder above bin/bankshot: reinstall Bankshot");
  return library;
}

std::string prepend(const std::string& entry, const char* variable) {
  const auto rest = toolchain::environment_variable(variable);
  return rest ? format("{}:{}", entry, *rest) : entry;
}

// Makes `folder`, and returns the variables that put the stand-in in CUDA's place.
std::map<std::string, std::string> intercepting_environment(const fs::path& folder) {
  const fs::path stand_in = required_stand_in();
  const fs::path link = folder / stand_in.filename();
  if (fs::create_directory(folder)) {
    fs::create_symlink(stand_in, link);
    for (const char* name : replaced_libraries) fs::create_symlink(stand_in, folder / name);
  }
  // LD_PRELOAD is split at spaces.
  const fs::path preload = link.string().find(' ') == std::string::npos ? link : link.filename();
  return {{"LD_PRELOAD", prepend(preload, "LD_PRELOAD")}, {"LD_LIBRARY_PATH", prepend(folder, "LD_LIBRARY_PATH")}};
}

}  // namespace

Program::Program(ProgramOptions options)
    : options_(std::move(options)),
      flags_(toolchain::NvccFlags::parse(options_.nvcc_flags)),
      prebuilt_(!toolchain::is_source(options_.inputs.at(0)) && !toolchain::is_object(options_.inputs.at(0))) {
  check_inputs(options_.inputs);
  const LaunchFilter refuses_a_bad_pattern(options_.run);
  const DeviceProfile& device = device_named(options_.run.device);
  options_.run.device = device.name;
  options_.architecture =
      checked_architecture(options_.architecture.empty() ? flags_.architecture : options_.architecture, device);
  if (prebuilt_ && !flags_.others.empty()) {
    throw Error(format("{} is not an option of Bankshot, and {} is already compiled; its arguments go after --",
                       flags_.others.front(), options_.inputs.front()));
  }
}

std::vector<fs::path> Program::sources() const {
  std::vector<fs::path> paths;
  for (const std::string& input : options_.inputs)
    if (toolchain::is_source(input)) paths.push_back(toolchain::full_path(input));
  return paths;
}

toolchain::Compiler& Program::compiler() {
  if (!compiler_) compiler_.emplace(flags_, options_.architecture, cache_);
  return *compiler_;
}

const fs::path& Program::executable() {
  if (!executable_.empty()) return executable_;
  const fs::path first = options_.inputs.front();
  if (prebuilt_) {
    check_interceptable(first);
    return executable_ = fs::absolute(first);
  }
  return executable_ = compiler().link(objects(), required_stand_in(), first.stem());
}

fs::path Program::native_executable() { return prebuilt_ ? executable() : compiler().link_natively(objects()); }

std::vector<fs::path> Program::objects() {
  report::ProgressLine progress;
  std::vector<fs::path> paths;
  paths.reserve(options_.inputs.size());
  for (const std::string& input : options_.inputs) {
    progress.show(format("compiling {}", report::printable(report::short_path(input))));
    paths.push_back(toolchain::is_source(input) ? compiler().compile(input) : fs::path(input));
  }
  return paths;
}

report::Report Program::run(const toolchain::Streams& streams, const fs::path& working_folder) {
  toolchain::Process process{{executable()}, intercepting_environment(folder_ / "lib"), streams, working_folder};
  process.command.insert(process.command.end(), options_.arguments.begin(), options_.arguments.end());

  report::Report report{.journal = folder_ / format("journal-{}", runs_++),
                        .program = options_.inputs.front(),
                        .device = options_.run.device,
                        .architecture = prebuilt_ || flags_.sets_code ? "" : options_.architecture};
  report.annotators.emplace_back(
      [sources = std::make_shared<report::Sources>()](Finding& finding, const LaunchRecord*) {
        finding.accepted = sources->reason_to_accept(finding);
      });

  RunOptions run = options_.run;
  run.library_roots = library_roots();
  run.nvdisasm = toolchain::find_nvdisasm();
  run.cache_directory = cache_.folder();
  report::start_journal(report.journal, run);
  if (run.nvdisasm.empty())
    report::JournalWriter(report.journal)
        .add_note("There is no nvdisasm to make the counts exact: see `bankshot doctor`.");

  process.environment[report::journal_variable] = report.journal;
  const auto [exit_code, signal] = toolchain::run_to_end(process);
  report.ending = {exit_code, signal};
  report.exit_code = report.ending.exit_code;
  return report;
}

std::vector<std::string> Program::library_roots() const {
  std::vector<std::string> roots = options_.run.library_roots;
  const auto add = [&](const fs::path& folder) {
    if (!folder.is_absolute() || !fs::is_directory(folder)) return;
    roots.push_back(folder);
    if (const fs::path real = fs::canonical(folder); real != folder) roots.push_back(real);
  };
  const fs::path toolkit = compiler_ ? compiler_->nvcc().toolkit : "/usr/local/cuda";
  for (const fs::path& folder :
       {toolkit / "include", toolkit / "targets", fs::path("/usr/include"), fs::path("/usr/lib"),
        toolchain::find_cute_headers(), toolchain::find_bankshot_headers() / "bankshot",
        toolchain::find_bankshot_headers() / "simt_api"})
    add(folder);
  // The user's own copies of those libraries.
  for (const fs::path& folder : flags_.include_folders)
    for (const char* library : {"cute", "cutlass", "cub", "thrust", "cuda/std"}) add(folder / library);
  return roots;
}

}  // namespace bankshot::runner
