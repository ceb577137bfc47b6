#include "repair/workspace.hpp"

#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <map>

#include "model/text.hpp"
#include "toolchain/tools.hpp"

namespace bankshot::repair {
namespace {

// Has the programs that start while it lives write their files into `folder`.
class Shelter {
 public:
  explicit Shelter(const fs::path& folder) {
    const fs::path library = toolchain::find_stand_in().replace_filename("libbankshot_shelter.so");
    if (!fs::exists(library))
      throw Error("lib/libbankshot_shelter.so is missing from the folder above bin/bankshot: reinstall Bankshot");
    fs::remove_all(folder);
    fs::create_directories(folder / "temporary");
    set("BANKSHOT_SHELTER", folder);
    const fs::path cache = toolchain::Cache::of_user().folder();
    set("BANKSHOT_SHELTER_EXEMPTS", cache.empty() ? cache : fs::weakly_canonical(cache));
    set("TMPDIR", folder / "temporary");
    // LD_PRELOAD is split at spaces.
    const bool has_space = library.string().find(' ') != std::string::npos;
    prepend("LD_PRELOAD", has_space ? library.filename() : library);
    if (has_space) prepend("LD_LIBRARY_PATH", library.parent_path());
  }
  Shelter(const Shelter&) = delete;
  Shelter& operator=(const Shelter&) = delete;
  ~Shelter() {
    for (const auto& [name, value] : earlier_) value ? setenv(name, value->c_str(), 1) : unsetenv(name);
  }

 private:
  void set(const char* name, const std::string& value) {
    earlier_.emplace_back(name, toolchain::environment_variable(name));
    setenv(name, value.c_str(), 1);
  }
  void prepend(const char* name, const std::string& entry) {
    const auto rest = toolchain::environment_variable(name);
    set(name, rest ? format("{}:{}", entry, *rest) : entry);
  }

  std::vector<std::pair<const char*, std::optional<std::string>>> earlier_;
};

}  // namespace

Workspace::Workspace(runner::ProgramOptions options) : options_(std::move(options)) {
  options_.run.all_patterns = options_.run.digest_results = true;
  original_ = std::make_unique<runner::Program>(options_);
  if (original_->is_prebuilt())
    throw Error(format("{} is already built: `bankshot fix` needs its source files", options_.inputs.front()));
}

Evidence Workspace::run(const source::Texts& texts) { return run_with(options_for(texts)); }

Evidence Workspace::run_unoptimised(const source::Texts& texts, Extent extent) {
  constexpr double slowdown = 30;
  runner::ProgramOptions options = options_for(texts);
  options.nvcc_flags.emplace_back("-Xcicc=-O0");
  options.checks.clear();
  options.run.checks.emplace();
  options.run.all_patterns = false;
  options.run.stop_after = extent.launches;
  options.run.timeout_seconds *= slowdown;
  if (extent.blocks != 0) options.run.sample_blocks = extent.blocks;
  return run_with(std::move(options));
}

Evidence Workspace::run_with(runner::ProgramOptions options) {
  runner::Program program(std::move(options));
  program.executable();

  const fs::path shelter_folder = mirror_.parent_path() / "shelter", output = shelter_folder / "output",
                 errors = shelter_folder / "errors";
  const report::Report report = [&] {
    const Shelter shelter(shelter_folder);
    const InputReplay::Feed feed(input_);
    return program.run({feed.path(), output, errors});
  }();
  if (const int signal = report.ending.signal; signal == SIGINT || signal == SIGTERM || signal == SIGHUP)
    throw toolchain::Interrupted(signal);

  Evidence evidence;
  double longest = 0;
  const auto on_launch = [&](LaunchRecord&& launch) {
    longest = std::max(longest, launch.seconds);
    evidence.add(std::move(launch));
  };
  report.read({.on_launch = on_launch, .on_finding = [&](const Finding& finding) { evidence.add(finding); }});
  evidence.exit_code = report.ending.exit_code;
  evidence.outputs["standard output"] = Printout::of(output, program.executable());
  evidence.outputs["standard error"] = Printout::of(errors, program.executable());
  std::error_code none;
  for (const fs::directory_entry& file : fs::recursive_directory_iterator(shelter_folder / "files", none))
    if (file.is_regular_file())
      evidence.outputs[format("`/{}`", file.path().lexically_relative(shelter_folder / "files").string())] =
          Printout::of(file, program.executable());

  // A wrong patch may never end.
  constexpr double patience = 20;
  if (options_.run.timeout_seconds == 0)
    options_.run.timeout_seconds = patience * (longest + 1) * static_cast<double>(sysconf(_SC_NPROCESSORS_ONLN));
  return evidence;
}

// Makes the mirror's folder a real one that holds a link to each entry of the user's.
void Workspace::open_folder(const fs::path& folder) {
  if (!open_folders_.insert(folder).second) return;
  if (folder.has_relative_path()) open_folder(folder.parent_path());
  const fs::path own = folder.has_relative_path() ? mirrored(folder) : mirror_;
  fs::remove(own);
  fs::create_directory(own);
  std::error_code unreadable;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, unreadable))
    fs::create_symlink(entry.path(), mirrored(entry.path()));
}

void Workspace::lay_out(const source::Texts& texts) {
  if (texts == laid_out_) return;
  for (const auto& [path, text] : laid_out_) {
    fs::remove(mirrored(path));
    fs::create_symlink(path, mirrored(path));
  }
  for (const auto& [path, text] : texts) {
    open_folder(fs::path(path).parent_path());
    fs::remove(mirrored(path));  // the link, through which the user's file would be written
    toolchain::write_file(mirrored(path), text);
  }
  laid_out_ = texts;
}

runner::ProgramOptions Workspace::options_for(const source::Texts& texts) {
  lay_out(texts);
  runner::ProgramOptions options = options_;
  if (texts.empty()) return options;
  for (std::string& input : options.inputs) {
    if (!toolchain::is_source(input)) continue;
    open_folder(toolchain::full_path(input).parent_path());
    input = mirrored(toolchain::full_path(input));
  }
  std::vector<std::string> first;
  for (const fs::path& folder : original_->flags().include_folders) {
    open_folder(folder);
    first.push_back("-I" + mirrored(folder).string());
  }
  options.nvcc_flags.insert(options.nvcc_flags.begin(), first.begin(), first.end());
  return options;
}

}  // namespace bankshot::repair
