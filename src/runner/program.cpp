#include "runner/program.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <set>
#include <utility>

#include "model/device.hpp"
#include "model/launch_filter.hpp"
#include "model/text.hpp"
#include "report/layout.hpp"
#include "report/progress.hpp"
#include "report/sources.hpp"
#include "toolchain/parallel.hpp"
#include "toolchain/process.hpp"
#include "toolchain/words.hpp"

namespace bankshot::runner {
namespace {

bool is_buildable(const fs::path& input) { return toolchain::is_source(input) || toolchain::is_object(input); }

void check_inputs(const std::vector<std::string>& inputs) {
  for (const std::string& input : inputs) {
    const bool buildable = is_buildable(input);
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

// A fault is found whatever is asked, since it ends its launch.
constexpr std::array optional_checks{FindingKind::race, FindingKind::uninitialised, FindingKind::sync_misuse,
                                     FindingKind::api_misuse, FindingKind::numeric};

std::vector<FindingKind> checks_named(const std::vector<std::string>& lists) {
  std::set<FindingKind> chosen;
  for (const std::string& list : lists) {
    for (const std::string& name : toolchain::split_at(list, ",")) {
      const std::optional<FindingKind> kind = finding_kind_named(name);
      if (name == "all") {
        chosen.insert(optional_checks.begin(), optional_checks.end());
      } else if (kind && is_correctness(*kind)) {
        chosen.insert(*kind);
      } else if (name != "none") {
        std::string known;
        for (const FindingKind check : optional_checks) known += format("{}, ", name_of(check));
        throw Error(format("`{}` is not a check; they are {}all or none", name, known));
      }
    }
  }
  chosen.insert(
      {FindingKind::invalid_launch, FindingKind::out_of_bounds, FindingKind::misaligned, FindingKind::deadlock});
  return {chosen.begin(), chosen.end()};
}

std::string names_of(const std::vector<Architecture>& architectures) {
  std::string names;
  for (const Architecture& architecture : std::set(architectures.begin(), architectures.end())) {
    const std::string name = format("sm_{}", architecture.capability);
    if (!names.ends_with(name)) names += (names.empty() ? "" : ", ") + name;
  }
  return names;
}

}  // namespace

bool is_command(const std::string& word) {
  const bool is_program_here = access(word.c_str(), X_OK) == 0 && !fs::is_directory(word);
  return word.find('/') == std::string::npos && !is_buildable(word) && !is_program_here &&
         !toolchain::find_on_path(word).empty();
}

namespace {

// They are read here, and hidden from nvcc, since they may choose the architecture.
toolchain::Words with_flags_of_environment(const toolchain::Words& own) {
  const auto take = [](const char* variable) {
    toolchain::Words words = toolchain::words_of(toolchain::environment_variable(variable).value_or(""), "\"'");
    unsetenv(variable);
    return words;
  };
  static const toolchain::Words first = take("NVCC_PREPEND_FLAGS"), last = take("NVCC_APPEND_FLAGS");
  toolchain::Words all = first;
  toolchain::extend(all, own);
  toolchain::extend(all, last);
  return all;
}

}  // namespace

Program::Program(ProgramOptions options)
    : options_(std::move(options)), flags_(toolchain::NvccFlags::parse(options_.nvcc_flags)) {
  const std::string& first = options_.inputs.at(0);
  if (options_.inputs.size() == 1 && is_command(first)) {
    prebuilt_.emplace(toolchain::find_on_path(first));
  } else {
    check_inputs(options_.inputs);
    if (!is_buildable(first)) prebuilt_.emplace(first);
  }
  if (prebuilt_ && !flags_.others.empty()) {
    throw Error(format("{} is not an option of Bankshot, and {} is already compiled; its arguments go after --",
                       flags_.others.front(), first));
  }
  const LaunchFilter refuses_a_bad_pattern(options_.run);
  if (!options_.checks.empty()) options_.run.checks = checks_named(options_.checks);

  if (!prebuilt_) flags_ = toolchain::NvccFlags::parse(with_flags_of_environment(options_.nvcc_flags));
  if (!options_.architecture.empty()) flags_.code = {options_.architecture};
  choose_device();
  target_ = toolchain::target_for(flags_.code, device_named(options_.run.device));
  if (flags_.optimises_at_link_time && options_.inputs.size() > 1) flags_.others.emplace_back("-rdc=true");
}

void Program::choose_device() {
  std::string& device = options_.run.device;
  if (!device.empty()) {
    device = names_a_profile_file(device) ? fs::absolute(device).string() : device_named(device).name;
    return;
  }
  device = RunOptions().device;
  std::vector<Architecture> architectures;
  for (const toolchain::Code& code : flags_.code.codes()) architectures.push_back(code.output);
  if (architectures.empty() && prebuilt_) architectures = prebuilt_->architectures();
  if (architectures.empty()) return;

  const DeviceProfile* meant = device_meant_by(architectures);
  if (meant == nullptr) {
    throw Error(format("no known device runs code for {}: describe the card in a file, and give that to --device",
                       names_of(architectures)));
  }
  if (std::exchange(device, meant->name) != meant->name)
    reason_for_device_ = format("the code is for {}", names_of(architectures));
}

std::vector<fs::path> Program::sources() const {
  std::vector<fs::path> paths;
  for (const std::string& input : options_.inputs)
    if (toolchain::is_source(input)) paths.push_back(toolchain::full_path(input));
  return paths;
}

toolchain::Compiler& Program::compiler() {
  if (!compiler_) compiler_.emplace(flags_, target_, cache_);
  return *compiler_;
}

const fs::path& Program::executable() {
  if (!executable_.empty()) return executable_;
  if (prebuilt_) {
    prebuilt_->check_interceptable();
    return executable_ = prebuilt_->path();
  }
  std::vector<fs::path> products = objects();
  executable_ = compiler().link(products, required_stand_in(), fs::path(options_.inputs.front()).stem());
  products.push_back(executable_);
  for (const fs::path& product : products) warnings_ += compiler().warnings_of(product);
  return executable_;
}

fs::path Program::native_executable() { return prebuilt_ ? executable() : compiler().link_natively(objects()); }

std::vector<fs::path> Program::objects() {
  const std::vector<fs::path> all = sources();
  const std::string what = all.size() == 1 ? report::short_path(all.front()) : counted(all.size(), "file");
  report::ProgressLine progress;
  progress.show("compiling " + report::printable(what));

  toolchain::Compiler& nvcc = compiler();
  std::vector<fs::path> paths(options_.inputs.begin(), options_.inputs.end());
  toolchain::for_each_in_parallel(paths.size(), [&](std::size_t index) {
    if (toolchain::is_source(paths[index])) paths[index] = nvcc.compile(paths[index]);
  });
  return paths;
}

const Preloads& Program::preloads() {
  if (preloads_) return *preloads_;
  add_stand_in(preloads_.emplace());
  if (prebuilt_) prebuilt_->add_refusing_stubs(*preloads_);
  return *preloads_;
}

void Program::start_journal(const std::string& journal) const {
  RunOptions run = options_.run;
  run.library_roots = library_roots();
  run.nvdisasm = toolchain::find_nvdisasm();
  run.cache_directory = cache_.folder();
  if (!prebuilt_) {
    run.macros.emplace();
    for (const std::string& flag : flags_.others)
      if (flag.starts_with("-D")) run.macros->push_back(flag.substr(2));
  }
  report::start_journal(journal, run);

  const report::JournalWriter writer(journal);
  if (run.nvdisasm.empty()) writer.add_note("There is no nvdisasm to make the counts exact: see `bankshot doctor`.");
  if (!reason_for_device_.empty())
    writer.add_note(
        format("The device is the {}, because {}; --device chooses another.", run.device, reason_for_device_));
  if (flags_.optimises_at_link_time && options_.inputs.size() > 1)
    writer.add_note(
        "-dlto leaves no PTX, so the files were linked as with -rdc=true: calls between them are not inlined.");
}

report::Report Program::run(const toolchain::Streams& streams, const fs::path& working_folder) {
  toolchain::Process process{.command = {executable()}, .streams = streams, .working_folder = working_folder};
  toolchain::extend(process.command, options_.arguments);

  report::Report report{.journal = folder_ / format("journal-{}", runs_++),
                        .program = options_.inputs.front(),
                        .device = device_named(options_.run.device).name,
                        .architecture = prebuilt_ ? "" : "sm_" + target_.ptx.number()};
  std::ranges::copy_if(optional_checks, std::back_inserter(report.unsought),
                       [&](FindingKind kind) { return !options_.run.looks_for(kind); });
  report.annotators.emplace_back(
      [sources = std::make_shared<report::Sources>()](Finding& finding, const LaunchRecord*) {
        finding.accepted = sources->reason_to_accept(finding);
      });

  start_journal(report.journal);
  process.environment = preloads().environment({{report::journal_variable, report.journal}});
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
