#include "binary/disassembler.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <memory>
#include <sstream>

#include "model/text.hpp"

namespace bankshot::binary {
namespace {

namespace fs = std::filesystem;

using File = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

File file_in_memory() { return {fdopen(memfd_create("bankshot", MFD_CLOEXEC), "w+"), std::fclose}; }

std::string contents_of(const fs::path& path) {
  std::ostringstream text;
  text << std::ifstream(path, std::ios::binary).rdbuf();
  return std::move(text).str();
}

std::string run(const std::string& nvdisasm, std::string_view cubin) {
  const File input = file_in_memory(), output = file_in_memory();
  if (!input || !output || std::fwrite(cubin.data(), cubin.size(), 1, input.get()) != 1 ||
      std::fflush(input.get()) != 0)
    return {};

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, fileno(input.get()), STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, fileno(output.get()), STDOUT_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
  const std::array<const char*, 6> arguments{nvdisasm.c_str(), "--print-code", "--print-line-info-ptx", "--no-dataflow",
                                             "/dev/stdin"};
  // An empty environment, so that the child does not inherit the preloaded runtime.
  std::array<char*, 1> environment{};
  pid_t child = 0;
  const int error = posix_spawn(&child, nvdisasm.c_str(), &actions, nullptr, const_cast<char* const*>(arguments.data()),
                                environment.data());
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) return {};

  // A program that reaps its own children leaves no status to see, but the wait still lasts until this one has ended.
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) continue;
  return status == 0 ? contents_of(format("/proc/self/fd/{}", fileno(output.get()))) : std::string();
}

// The cache is only a saving, so a failure to write to it is no error.
void keep(const fs::path& path, const std::string& listing) {
  std::error_code ignored;
  fs::create_directories(path.parent_path(), ignored);
  const fs::path draft = format("{}.{}", path.string(), getpid());
  if (std::ofstream(draft, std::ios::binary) << listing << std::flush) fs::rename(draft, path, ignored);
  fs::remove(draft, ignored);
}

}  // namespace

std::string disassemble(std::string_view cubin, const std::string& nvdisasm, const std::string& cache_directory) {
  if (cache_directory.empty()) return run(nvdisasm, cubin);
  const fs::path path =
      fs::path(cache_directory) / format("{:016x}-{}.sass", std::hash<std::string_view>{}(cubin), cubin.size());
  std::string listing = contents_of(path);
  if (listing.empty()) {
    listing = run(nvdisasm, cubin);
    if (!listing.empty()) keep(path, listing);
  }
  return listing;
}

}  // namespace bankshot::binary
