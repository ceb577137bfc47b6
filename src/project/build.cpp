#include "project/build.hpp"

#include <algorithm>
#include <fstream>
#include <set>

#include "model/error.hpp"
#include "model/text.hpp"
#include "project/step.hpp"
#include "runner/follower/variables.hpp"
#include "runner/preloads.hpp"
#include "toolchain/compiler.hpp"
#include "toolchain/nvcc_flags.hpp"
#include "toolchain/process.hpp"
#include "toolchain/tools.hpp"

namespace bankshot::project {
namespace {

// Names a file that the first tool makes.
constexpr const char* witness_variable = "BANKSHOT_BUILD_WITNESS";

fs::path program_named(const std::string& word) {
  fs::path program = word.find('/') == std::string::npos ? toolchain::find_on_path(word) : fs::path(word);
  if (program.empty()) throw Error(format("there is no `{}` on PATH", word));
  return program;
}

bool has_gpu() { return fs::exists("/dev/nvidiactl") || fs::exists("/dev/dxg"); }  // the second is WSL's

Words additions_to_nvcc(const Step& step) {
  if (step.inputs().empty()) return {};
  Words more;
  if (!step.has({"-lineinfo", "--generate-line-info", "-G", "--device-debug"})) more.emplace_back("-lineinfo");
  if (step.has({"-ptx", "--ptx", "-cubin", "--cubin", "-E", "--preprocess", "-M", "-MM"}))
    return more;  // one code only

  const toolchain::CodeFlags flags = toolchain::NvccFlags::parse(step.flags()).code;
  const std::vector<toolchain::Code> codes = flags.codes();
  if (codes.empty() && !flags.architecture.empty()) more.push_back(toolchain::Target{{90}, {90}}.nvcc_flag());
  std::set<Architecture> without_ptx;
  for (const toolchain::Code& code : codes) without_ptx.insert(code.source);
  for (const toolchain::Code& code : codes)
    if (!code.is_cubin) without_ptx.erase(code.source);
  for (const Architecture& source : without_ptx)
    more.push_back(format("-gencode=arch=compute_{0},code=compute_{0}", source.number()));
  return more;
}

// NVIDIA's wheel has only the name with a version.
fs::path shared_runtime_in(const std::vector<fs::path>& folders) {
  for (const fs::path& folder : folders)
    for (const char* name : {"libcudart.so", "libcudart.so.13", "libcudart.so.12"})
      if (fs::exists(folder / name)) return folder / name;
  return {};
}

Words with_shared_runtime(const Step& step) {
  std::vector<fs::path> searched = toolchain::NvccFlags::parse(step.flags()).library_folders;
  searched.emplace_back("/usr/lib/x86_64-linux-gnu");
  Words arguments;
  for (const std::string& word : step.arguments) {
    fs::path shared;
    if (word == "-lcudart_static" || word == "-l:libcudart_static.a") shared = shared_runtime_in(searched);
    if (fs::path(word).filename() == "libcudart_static.a")
      shared = shared_runtime_in({fs::absolute(word).parent_path()});
    toolchain::extend(arguments, shared.empty() ? Words{word}
                                                : Words{"--push-state", "-Bdynamic", shared, "--pop-state", "-rpath",
                                                        shared.parent_path()});
  }
  return arguments;
}

// The host compiler's objects are linked as they are, but those that it makes on the way to a program are gone by then.
bool is_worth_recording(const Step& step) {
  if (step.tool != Step::Tool::host_compiler) return !step.inputs().empty();
  return !step.has({"-c", "-E", "-S"}) && std::ranges::any_of(step.inputs(), toolchain::is_source);
}

// With the contents of any @FILE, which is quoted as by a shell.
Words linker_arguments(const Words& words) {
  Words all;
  for (const std::string& word : words) {
    const auto text = word.starts_with('@') ? toolchain::read_file(word.substr(1)) : std::nullopt;
    toolchain::extend(all, text ? toolchain::words_of(*text, "\"'") : Words{word});
  }
  return all;
}

}  // namespace

Built run_build(Words command) {
  command.front() = program_named(command.front());
  // The follower sees only what the command starts.
  if (Step::tool_named(command.front()) == Step::Tool::nvcc)
    command.insert(command.begin(), {toolchain::find_bankshot(), runner::wrapper_flag});
  runner::Preloads preloads;
  // Many builds ask the GPU what to compile for, and fail or leave their kernels out if there is none.
  if (!has_gpu()) runner::add_stand_in(preloads);
  const toolchain::TemporaryFolder folder;
  const toolchain::Exit exit = toolchain::run_to_end(
      {command, preloads.environment({{runner::wrapper_variable, toolchain::find_bankshot()},
                                      {witness_variable, folder / "witness"},
                                      {"BANKSHOT_CACHE", toolchain::Cache::of_user().folder()},
                                      {"CCACHE_DISABLE", "1"}})},  // it would not see what is added to nvcc's flags
      toolchain::Orphans::left_alone);
  return {exit.code, fs::exists(folder / "witness")};
}

int run_as_tool(Words command) {
  command.front() = program_named(command.front());
  Step step{Step::tool_named(command.front()), fs::current_path(), {command.begin() + 1, command.end()}};
  try {
    if (step.tool == Step::Tool::nvcc) {
      step.arguments = toolchain::with_options_files_read(step.arguments);
      toolchain::extend(command, additions_to_nvcc(step));
    } else if (step.tool == Step::Tool::linker) {
      step.arguments = linker_arguments(step.arguments);
      if (const Words changed = with_shared_runtime(step); changed != step.arguments) {
        command.resize(1);
        toolchain::extend(command, changed);
      }
    }
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the tool will say what is wrong with its arguments
  }

  const int status = toolchain::run_to_end({command}, toolchain::Orphans::left_alone).code;
  if (status != 0 || !is_worth_recording(step)) return status;
  record(step, toolchain::Cache::of_user());
  std::ofstream(toolchain::environment_variable(witness_variable).value_or("")).close();
  return status;
}

}  // namespace bankshot::project
