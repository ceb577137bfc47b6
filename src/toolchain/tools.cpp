#include "toolchain/tools.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <sstream>

#include "model/error.hpp"
#include "model/text.hpp"
#include "toolchain/process.hpp"

namespace bankshot::toolchain {
namespace {

constexpr int oldest_cuda = 12;

// The folder above bin/bankshot: a build folder, an installation, or site-packages/bankshot.
fs::path prefix() { return find_bankshot().parent_path().parent_path(); }
fs::path own_data() { return prefix() / "share/bankshot"; }
fs::path site_packages() { return prefix().parent_path(); }

fs::path own_library(const std::string& name) {
  const fs::path library = prefix() / "lib" / name;
  return fs::exists(library) ? library : fs::path();
}

bool is_program(const fs::path& path) { return access(path.c_str(), X_OK) == 0 && !fs::is_directory(path); }

std::vector<fs::path> on_path(const std::string& name) {
  std::vector<fs::path> places;
  std::istringstream folders(environment_variable("PATH").value_or(""));
  for (std::string folder; std::getline(folders, folder, ':');) places.push_back(fs::absolute(fs::path(folder) / name));
  return places;
}

std::vector<fs::path> in_wheels(const std::string& name) {
  return {own_data() / "nvidia/cu13/bin" / name, site_packages() / "nvidia/cu13/bin" / name};
}

std::vector<fs::path> below_variable(const char* variable, const fs::path& rest) {
  const auto folder = environment_variable(variable);
  return folder ? std::vector{fs::absolute(*folder / rest)} : std::vector<fs::path>{};
}

// The programs among `groups`, or only the one that `variable` names.
std::vector<fs::path> candidates(const char* variable, std::initializer_list<std::vector<fs::path>> groups) {
  if (const auto chosen = environment_variable(variable)) {
    if (!is_program(*chosen)) throw Error(format("{} is {}, which is not a program", variable, *chosen));
    return {fs::absolute(*chosen)};
  }
  std::vector<fs::path> programs;
  for (const auto& group : groups) std::ranges::copy_if(group, std::back_inserter(programs), is_program);
  return programs;
}

fs::path find_binary_tool(const char* variable, const std::string& name) {
  const auto programs = candidates(
      variable,
      {in_wheels(name), on_path(name), below_variable("CUDA_HOME", "bin/" + name), {"/usr/local/cuda/bin/" + name}});
  return programs.empty() ? fs::path() : fs::canonical(programs.front());
}

fs::path first_that_holds(const fs::path& file, std::initializer_list<fs::path> folders) {
  for (const fs::path& folder : folders)
    if (access((folder / file).c_str(), R_OK) == 0) return fs::canonical(folder);
  return {};
}

std::string text_after(const std::string& text, std::string_view marker, const char* end) {
  const std::size_t found = text.find(marker);
  if (found == std::string::npos) return "";
  const std::size_t start = found + marker.size();
  return text.substr(start, text.find_first_of(end, start) - start);
}

// Preprocessing an empty file tells the version, the toolkit behind a wrapper script, and whether the host compiler
// suits.
Nvcc examine(const fs::path& program, const Cache& cache) {
  const std::string recipe = "probe of " + identity_of(program);
  auto plan = cache.find(recipe);
  if (!plan) {
    const TemporaryFolder scratch;
    const ToolResult probe =
        run_tool({{program, "-v", "-E", "-x", "cu", "/dev/null", "-o", "/dev/null"}, {{"TMPDIR", scratch.path()}}});
    if (!probe.succeeded && find_on_path("gcc").empty())
      throw Error("nvcc needs a host C++ compiler, and there is no gcc on PATH: install g++");
    if (!probe.succeeded) {
      const std::size_t last_step = probe.output.rfind("#$ ");
      const std::size_t complaint = last_step == std::string::npos ? 0 : probe.output.find('\n', last_step) + 1;
      throw Error(format("{} does not work:\n{}", program.string(), probe.output.substr(complaint)));
    }
    plan = probe.output;
    cache.keep(recipe, {}, *plan);
  }
  const std::string major = text_after(*plan, "__CUDACC_VER_MAJOR__=", " ");
  const std::string version = format("{}.{}.{}", major, text_after(*plan, "__CUDACC_VER_MINOR__=", " "),
                                     text_after(*plan, "__CUDACC_VER_BUILD__=", " "));
  if (std::strtol(major.c_str(), nullptr, 10) < oldest_cuda)
    throw Error(format("{} is not the nvcc of CUDA {} or later", program.string(), oldest_cuda));
  const std::string top = text_after(*plan, "#$ TOP=", "\n");
  return {program, top.empty() ? program.parent_path().parent_path() : fs::path(top).lexically_normal(), version};
}

}  // namespace

std::string identity_of(const fs::path& tool) {
  std::error_code absent;
  return format("{} {} {}", fs::canonical(tool, absent).string(), fs::file_size(tool, absent),
                fs::last_write_time(tool, absent).time_since_epoch().count());
}

Nvcc find_nvcc(const Cache& cache) {
  std::string obstacle;
  for (const fs::path& program : candidates("BANKSHOT_NVCC", {on_path("nvcc"),
                                                              below_variable("CUDA_HOME", "bin/nvcc"),
                                                              {"/usr/local/cuda/bin/nvcc"},
                                                              in_wheels("nvcc")})) {
    try {
      return examine(program, cache);
    } catch (const Error& error) {
      if (obstacle.empty()) obstacle = error.what();
    }
  }
  throw Error(!obstacle.empty()
                  ? obstacle
                  : "cannot find nvcc: put a CUDA toolkit on PATH, set BANKSHOT_NVCC, or let scripts/setup "
                    "install NVIDIA's wheels");
}

fs::path find_nvdisasm() { return find_binary_tool("BANKSHOT_NVDISASM", "nvdisasm"); }

fs::path find_ptxas() { return find_binary_tool("BANKSHOT_PTXAS", "ptxas"); }

fs::path find_on_path(const std::string& name) {
  const std::vector<fs::path> places = on_path(name);
  const auto found = std::ranges::find_if(places, is_program);
  return found == places.end() ? fs::path() : *found;
}

fs::path find_bankshot() { return fs::read_symlink("/proc/self/exe"); }

fs::path find_stand_in() { return own_library("libbankshot_cudart.so"); }

fs::path find_follower() { return own_library("libbankshot_follower.so"); }

fs::path find_bankshot_headers() { return first_that_holds("bankshot", {prefix() / "include"}); }

fs::path find_cute_headers() { return first_that_holds("cute/layout.hpp", {own_data() / "cutlass"}); }

}  // namespace bankshot::toolchain
