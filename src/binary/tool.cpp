#include "binary/tool.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <memory>

namespace bankshot::binary {
namespace {

using File = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

File file_in_memory() { return {fdopen(memfd_create("bankshot", MFD_CLOEXEC), "w+"), std::fclose}; }

std::string contents_of(std::FILE* file) {
  std::fseek(file, 0, SEEK_END);
  std::string text(std::ftell(file), '\0');
  std::fseek(file, 0, SEEK_SET);
  text.resize(std::fread(text.data(), 1, text.size(), file));
  return text;
}

}  // namespace

std::string output_of(const std::vector<std::string>& command, std::string_view input) {
  const File in = file_in_memory(), out = file_in_memory();
  if (!in || !out) return {};
  if (!input.empty() && std::fwrite(input.data(), input.size(), 1, in.get()) != 1) return {};
  if (std::fseek(in.get(), 0, SEEK_SET) != 0) return {};

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, fileno(in.get()), STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, fileno(out.get()), STDOUT_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
  std::vector<char*> arguments(command.size() + 1);
  for (std::size_t i = 0; i < command.size(); ++i) arguments[i] = const_cast<char*>(command[i].c_str());
  char* no_environment = nullptr;
  pid_t child = 0;
  const int error = posix_spawnp(&child, arguments[0], &actions, nullptr, arguments.data(), &no_environment);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) return {};

  // A program that reaps its own children leaves no status to see, but the wait still lasts until this one has ended.
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) continue;
  return status == 0 ? contents_of(out.get()) : std::string();
}

}  // namespace bankshot::binary
