#include "toolchain/process.hpp"

#include <fcntl.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <thread>

#include "model/error.hpp"
#include "model/text.hpp"
#include "toolchain/stopping.hpp"
#include "toolchain/tools.hpp"

namespace bankshot::toolchain {
namespace {

// In memory, so that a tool can still say that the disk is full.
class MemoryFile {
 public:
  explicit MemoryFile(std::string_view bytes = {}) : descriptor_(memfd_create("bankshot", MFD_CLOEXEC)) {
    if (descriptor_ < 0 || !(std::ofstream(path(), std::ios::binary) << bytes << std::flush))
      throw Error(format("cannot make a file in memory: {}", std::strerror(errno)));
  }
  MemoryFile(const MemoryFile&) = delete;
  MemoryFile& operator=(const MemoryFile&) = delete;
  ~MemoryFile() { close(descriptor_); }

  std::string path() const { return format("/proc/self/fd/{}", descriptor_); }
  std::string contents() const { return read_file(path()).value_or(""); }

 private:
  int descriptor_;
};

std::vector<std::string> environment_of(const Process& process) {
  std::vector<std::string> entries;
  for (char** entry = environ; process.inherits_environment && *entry != nullptr; ++entry) {
    if (!process.environment.contains(std::string(*entry, std::strcspn(*entry, "=")))) entries.emplace_back(*entry);
  }
  for (const auto& [name, value] : process.environment) entries.push_back(format("{}={}", name, value));
  return entries;
}

std::vector<char*> pointers_to(const std::vector<std::string>& words) {
  std::vector<char*> pointers(words.size() + 1);
  for (std::size_t i = 0; i < words.size(); ++i) pointers[i] = const_cast<char*>(words[i].c_str());
  return pointers;
}

// The child shares our memory until it executes the program, so all that it needs is made beforehand.
struct Birth {
  const Process& process;
  fs::path program;
  std::vector<char*> arguments;
  std::vector<char*> environment;
  int failure = 0;
};

bool redirect(int descriptor, const std::string& path, int flags) {
  if (path.empty()) return true;
  if (path == own_errors) return dup2(STDERR_FILENO, descriptor) >= 0;
  const int file = open(path.c_str(), flags, 0600);
  return file == descriptor || (file >= 0 && dup2(file, descriptor) >= 0 && close(file) == 0);
}

int become(void* argument) {
  Birth& birth = *static_cast<Birth*>(argument);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  for (int signal = 1; signal < NSIG; ++signal)  // none of the parent's handlers may run here
    if (std::signal(signal, SIG_DFL) == SIG_IGN) std::signal(signal, SIG_IGN);
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);

  constexpr int appending = O_WRONLY | O_CREAT | O_APPEND;
  const auto& [input, output, errors] = birth.process.streams;
  const fs::path& folder = birth.process.working_folder;
  // Not through the C library, whose execve runner/follower replaces.
  if (redirect(STDIN_FILENO, input, O_RDONLY) && redirect(STDOUT_FILENO, output, appending) &&
      redirect(STDERR_FILENO, errors, appending) && (folder.empty() || chdir(folder.c_str()) == 0))
    syscall(SYS_execve, birth.program.c_str(), birth.arguments.data(), birth.environment.data());
  birth.failure = errno;
  return EXIT_FAILURE;
}

// As posix_spawn would, which has no way to make a child die with its parent.
Exit start_and_wait(const Process& process) {
  const std::vector<std::string> environment = environment_of(process);
  const std::string& name = process.command.front();
  Birth birth{process, name.find('/') == std::string::npos ? find_on_path(name) : fs::path(name),
              pointers_to(process.command), pointers_to(environment)};
  std::vector<char> stack(std::size_t{64} << 10);
  sigset_t all, before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  const pid_t child = clone(become, stack.data() + stack.size(), CLONE_VM | CLONE_VFORK | SIGCHLD, &birth);
  if (child < 0) birth.failure = errno;
  pthread_sigmask(SIG_SETMASK, &before, nullptr);

  // A program that reaps its own children leaves no status to see, but the wait still lasts until this one has ended.
  int status = 0;
  if (child > 0) TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
  if (birth.failure != 0) throw Error(format("cannot start {}: {}", name, std::strerror(birth.failure)));
  constexpr int signal_base = 128;
  return WIFSIGNALED(status) ? Exit{signal_base + WTERMSIG(status), WTERMSIG(status)} : Exit{WEXITSTATUS(status)};
}

bool has_running_children() {
  pid_t ended = 0;
  do ended = waitpid(-1, nullptr, WNOHANG);
  while (ended > 0);
  return ended == 0;
}

// They may still launch kernels. Once Bankshot is asked to stop, they have a moment to tidy up.
void wait_for_orphans(const Waiting& waiting) {
  using namespace std::chrono_literals;
  constexpr auto step = 10ms;
  for (auto waited = 0ms; waiting.stop_request() == 0 && has_running_children(); waited += step) {
    if (waited == 100ms)
      std::fputs("bankshot: waiting for processes that the program left running; Ctrl-C reports now\n", stderr);
    std::this_thread::sleep_for(step);
  }
  for (auto waited = 0ms; has_running_children(); waited += step) {
    if (waited >= 500ms) signal_descendants(SIGKILL);
    std::this_thread::sleep_for(step);
  }
}

}  // namespace

std::optional<std::string> environment_variable(const char* name) {
  const char* value = std::getenv(name);
  if (value == nullptr || *value == '\0') return std::nullopt;
  return value;
}

Exit run_to_end(const Process& process, Orphans orphans) {
  const Waiting waiting(Waiting::For::program);
  std::fflush(nullptr);
  const Exit exit = start_and_wait(process);
  if (orphans == Orphans::awaited || waiting.stop_request() != 0) wait_for_orphans(waiting);
  return exit;
}

ToolResult run_tool(Process process) {
  const MemoryFile log;
  process.streams = {"/dev/null", log.path(), log.path()};
  process.environment.emplace("LC_ALL", "C");

  const Waiting waiting(Waiting::For::tool);
  const bool succeeded = start_and_wait(process).code == 0;
  if (const int signal = waiting.stop_request()) throw Interrupted(signal);
  return {succeeded, log.contents()};
}

std::string output_of(const std::vector<std::string>& command, std::string_view input) {
  const MemoryFile in(input), out, errors;
  const Exit exit = start_and_wait(
      {.command = command, .streams = {in.path(), out.path(), errors.path()}, .inherits_environment = false});
  if (exit.code == 0) return out.contents();
  std::string complaint = errors.contents();
  complaint.erase(complaint.find_last_not_of(" \n") + 1);
  if (complaint.empty()) complaint = exit.signal != 0 ? strsignal(exit.signal) : format("status {}", exit.code);
  throw Error(format("{} failed: {}", fs::path(command.front()).filename().string(), complaint));
}

}  // namespace bankshot::toolchain
