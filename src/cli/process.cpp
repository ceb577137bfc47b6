#include "cli/process.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "cli/files.hpp"
#include "model/error.hpp"
#include "model/text.hpp"

namespace bankshot::cli {
namespace {

constexpr std::array stop_signals{SIGINT, SIGTERM, SIGHUP, SIGQUIT};

std::atomic<pid_t> running_child = 0;
std::atomic<int> signal_received = 0;

// While this lives, a request to stop is noted and passed on to the child.
class SignalRelay {
 public:
  SignalRelay() {
    signal_received = 0;
    struct sigaction action{};
    action.sa_flags = SA_SIGINFO;
    action.sa_sigaction = [](int signal, siginfo_t* sender, void* /*context*/) {
      signal_received = signal;
      const bool from_keyboard = sender->si_code == SI_KERNEL && signal != SIGHUP;  // which reaches the child too
      if (running_child != 0 && !from_keyboard) kill(running_child, signal);
    };
    for (std::size_t i = 0; i < stop_signals.size(); ++i) {
      sigaction(stop_signals[i], nullptr, &previous_[i]);
      if (previous_[i].sa_handler != SIG_IGN) sigaction(stop_signals[i], &action, nullptr);
    }
  }
  SignalRelay(const SignalRelay&) = delete;
  SignalRelay& operator=(const SignalRelay&) = delete;
  ~SignalRelay() {
    for (std::size_t i = 0; i < stop_signals.size(); ++i) sigaction(stop_signals[i], &previous_[i], nullptr);
  }

 private:
  std::array<struct sigaction, stop_signals.size()> previous_{};
};

bool redirect(int descriptor, const std::string& path, int flags) {
  if (path.empty()) return true;
  const int file = open(path.c_str(), flags | O_CLOEXEC, 0600);
  return file >= 0 && dup2(file, descriptor) >= 0;
}

// In the child. Returns only if it fails.
void become(const Process& process) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  for (const auto& [name, value] : process.environment) setenv(name.c_str(), value.c_str(), 1);
  std::vector<char*> arguments;
  arguments.reserve(process.command.size() + 1);
  for (const std::string& argument : process.command) arguments.push_back(const_cast<char*>(argument.c_str()));
  arguments.push_back(nullptr);

  constexpr int appending = O_WRONLY | O_CREAT | O_APPEND;
  const auto& [input, output, errors] = process.streams;
  if (redirect(STDIN_FILENO, input, O_RDONLY) && redirect(STDOUT_FILENO, output, appending) &&
      redirect(STDERR_FILENO, errors, appending))
    execv(arguments[0], arguments.data());
}

report::Ending start_and_wait(const Process& process) {
  const auto cannot_start = [&](int reason) {
    return Error(format("cannot start {}: {}", process.command.front(), std::strerror(reason)));
  };
  std::array<int, 2> failure{};  // a pipe that exec closes, and that carries errno if it fails
  if (pipe2(failure.data(), O_CLOEXEC) != 0) throw cannot_start(errno);
  std::fflush(nullptr);
  const pid_t child = fork();
  if (child == 0) {
    become(process);
    _exit(static_cast<int>(write(failure[1], &errno, sizeof(int))));
  }
  int reason = child < 0 ? errno : 0;
  close(failure[1]);
  int status = 0;
  if (child > 0) {
    running_child = child;
    TEMP_FAILURE_RETRY(read(failure[0], &reason, sizeof reason));
    TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
    running_child = 0;
  }
  close(failure[0]);
  if (reason != 0) throw cannot_start(reason);
  constexpr int signal_base = 128;
  return WIFSIGNALED(status) ? report::Ending{signal_base + WTERMSIG(status), WTERMSIG(status)}
                             : report::Ending{WEXITSTATUS(status)};
}

// They may still launch kernels.
void wait_for_orphans() {
  pid_t ended = 0;
  do ended = waitpid(-1, nullptr, WNOHANG);
  while (ended > 0);
  if (ended < 0 || signal_received != 0) return;
  std::fputs("bankshot: waiting for processes that the program left running; Ctrl-C reports now\n", stderr);
  while (wait(nullptr) > 0) continue;
}

}  // namespace

std::optional<std::string> environment_variable(const char* name) {
  const char* value = std::getenv(name);
  if (value == nullptr || *value == '\0') return std::nullopt;
  return value;
}

report::Ending run_to_end(const Process& process) {
  const SignalRelay relay;
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  const report::Ending ending = start_and_wait(process);
  wait_for_orphans();
  prctl(PR_SET_CHILD_SUBREAPER, 0);
  return ending;
}

ToolResult run_tool(Process process) {
  // In memory, so that a tool can still say that the disk is full.
  const int log = memfd_create("log", MFD_CLOEXEC);
  const std::string log_path = format("/proc/self/fd/{}", log);
  process.streams = {"/dev/null", log_path, log_path};
  process.environment.emplace("LC_ALL", "C");

  const SignalRelay relay;
  ToolResult result{start_and_wait(process).exit_code == 0, read_file(log_path).value_or("")};
  close(log);
  if (signal_received != 0) throw Interrupted(signal_received);
  return result;
}

}  // namespace bankshot::cli
