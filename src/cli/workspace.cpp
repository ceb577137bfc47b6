#include "cli/workspace.hpp"

#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <iostream>

#include "cli/advice.hpp"
#include "model/text.hpp"

namespace bankshot::cli {
namespace {

constexpr std::size_t most_files = 1000;

// Linked into the program, these come before the libraries' own.
constexpr std::string_view pinned_seeds = R"(
static unsigned calls;
extern "C" void srandom(unsigned) noexcept;
extern "C" void srand(unsigned) noexcept { srandom(++calls); }
extern "C" void srand48(long) noexcept {}
extern "C" long time(long* now) noexcept { long own; return *(now ? now : &own) = 1700000000 + ++calls; }
unsigned from_random_device(void*) asm("_ZNSt13random_device9_M_getvalEv");
unsigned from_random_device(void*) { return ++calls * 2654435761U; }
)";

bool is_library_header(std::string_view name) {
  return std::ranges::any_of(std::array{"cute/", "cutlass/", "cub/", "thrust/", "cuda/"},
                             [&](std::string_view folder) { return name.starts_with(folder); });
}

// The command line's macros, as source.
std::string definitions_in(const toolchain::NvccFlags& flags) {
  std::string text;
  for (std::string flag : flags.others) {
    if (!flag.starts_with("-D")) continue;
    if (flag.find('=') == std::string::npos) flag += "=1";
    text += format("#define {}\n", flag.replace(flag.find('='), 1, " ").substr(2));
  }
  return text;
}

}  // namespace

Workspace::Workspace(runner::ProgramOptions options)
    : options_(std::move(options)), flags_(toolchain::NvccFlags::parse(options_.nvcc_flags)) {
  options_.run.all_patterns = options_.run.digest_results = true;
}

Version Workspace::run(fix::Texts texts) {
  lay_out(texts);
  Version version{std::move(texts)};
  version.program = std::make_unique<runner::Program>(version.texts.empty() ? options_ : mirrored_options());
  if (version.program->is_prebuilt())
    throw Error(format("{} is already built: `bankshot fix` needs its source files", options_.inputs.front()));
  version.program->executable();
  if (input_.empty()) input_ = recorded_input();

  const report::Report report = version.program->run({input_, "/dev/null", "/dev/null"});
  if (const int signal = report.ending.signal; signal == SIGINT || signal == SIGTERM || signal == SIGHUP)
    throw toolchain::Interrupted(signal);
  double longest = 0;
  const auto on_launch = [&](LaunchRecord&& launch) {
    longest = std::max(longest, launch.seconds);
    version.evidence.add(std::move(launch));
  };
  report.read({.on_launch = on_launch, .on_finding = [&](const Finding& finding) { version.evidence.add(finding); }});
  version.evidence.exit_code = report.ending.exit_code;

  // A wrong patch may never end.
  constexpr double patience = 20;
  if (options_.run.timeout_seconds == 0)
    options_.run.timeout_seconds = patience * (longest + 1) * sysconf(_SC_NPROCESSORS_ONLN);
  return version;
}

void Workspace::pin_seeds() {
  toolchain::write_file(folder_ / "pinned_seeds.cpp", pinned_seeds);
  options_.inputs.push_back(folder_ / "pinned_seeds.cpp");
}

// Every run gets the same. A terminal, or a pipe that nobody has written to by now, stands for no input.
std::string Workspace::recorded_input() {
  pollfd input{STDIN_FILENO, POLLIN, 0};
  constexpr int milliseconds = 200;
  std::error_code closed;
  const bool has_input = fs::is_regular_file("/dev/stdin", closed) || fs::is_fifo("/dev/stdin", closed);
  if (!has_input || poll(&input, 1, milliseconds) != 1) return "/dev/null";
  toolchain::write_file(folder_ / "input", [](std::ostream& out) {
    if (std::cin.peek() != EOF) out << std::cin.rdbuf();
  });
  return folder_ / "input";
}

binary::Declarations Workspace::declarations_of(Version& version) {
  lay_out(version.texts);
  return cli::declarations_of(*version.program);
}

std::unique_ptr<fix::Code> Workspace::code_of(const Version& version) {
  auto code = std::make_unique<fix::Code>();
  code->add("", definitions_in(flags_));
  std::vector<fs::path> files;
  for (const std::string& input : options_.inputs)
    if (toolchain::is_source(input)) files.push_back(toolchain::full_path(input));

  for (std::size_t next = 0; next < std::min(files.size(), most_files); ++next) {
    const fs::path path = files[next];
    const auto changed = version.texts.find(path);
    const fix::SourceFile& file = code->add(version.texts.empty() ? path : mirrored(path),
                                            changed != version.texts.end() ? changed->second : users_text(path));
    std::vector<fs::path> folders{path.parent_path()};
    folders.insert(folders.end(), flags_.include_folders.begin(), flags_.include_folders.end());
    for (const fix::Node& node : file.nodes()) {
      if (node.field != "path" || node.text().size() < 2) continue;
      const std::string_view name = node.text().substr(1, node.text().size() - 2);
      std::error_code unreadable;
      const auto folder = std::ranges::find_if(
          folders, [&](const fs::path& candidate) { return fs::is_regular_file(candidate / name, unreadable); });
      if (folder == folders.end() || is_library_header(name)) continue;
      if (const fs::path header = (*folder / name).lexically_normal(); std::ranges::count(files, header) == 0)
        files.push_back(header);
    }
  }
  return code;
}

std::string Workspace::users_path(const std::string& path) const {
  return path.starts_with(mirror_.string()) ? path.substr(mirror_.string().size()) : path;
}

const std::string& Workspace::users_text(const std::string& path) {
  const auto [entry, is_new] = users_texts_.try_emplace(path);
  if (is_new) entry->second = toolchain::read_file(path).value_or("");
  return entry->second;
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

void Workspace::lay_out(const fix::Texts& texts) {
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

runner::ProgramOptions Workspace::mirrored_options() {
  runner::ProgramOptions options = options_;
  for (std::string& input : options.inputs) {
    if (!toolchain::is_source(input)) continue;
    open_folder(toolchain::full_path(input).parent_path());
    input = mirrored(toolchain::full_path(input));
  }
  std::vector<std::string> first;
  for (const fs::path& folder : flags_.include_folders) {
    open_folder(folder);
    first.push_back("-I" + mirrored(folder).string());
  }
  options.nvcc_flags.insert(options.nvcc_flags.begin(), first.begin(), first.end());
  return options;
}

}  // namespace bankshot::cli
