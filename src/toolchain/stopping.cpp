#include "toolchain/stopping.hpp"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <fstream>
#include <map>
#include <mutex>
#include <set>
#include <sstream>
#include <thread>
#include <utility>
#include <vector>

#include "toolchain/files.hpp"

namespace bankshot::toolchain {
namespace {

struct State {
  std::mutex mutex;
  std::multiset<fs::path> scratch;
  std::multiset<Waiting::For> waiting;
  int requests = 0;
  int last_signal = 0;
};

// Never destroyed, since a signal may come while the process exits.
State& state() {
  static State& only = *new State;
  return only;
}

void remove_quietly(const fs::path& path) {
  std::error_code ignored;
  fs::remove_all(path, ignored);
}

std::multimap<pid_t, pid_t> children_by_parent() {
  std::multimap<pid_t, pid_t> children;
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator("/proc", ignored)) {
    const pid_t process = std::atoi(entry.path().filename().c_str());
    // "pid (name) state parent ...", where the name may hold anything.
    const std::string status = process == 0 ? "" : read_file(entry.path() / "stat").value_or("");
    std::istringstream fields(status.substr(status.rfind(')') + 1));
    char condition = 0;
    if (pid_t parent = 0; fields >> condition >> parent) children.emplace(parent, process);
  }
  return children;
}

void serve(sigset_t signals) {
  for (siginfo_t request{};;) {
    if (sigwaitinfo(&signals, &request) < 0) continue;
    std::unique_lock lock(state().mutex);
    if (state().waiting.empty()) {
      lock.unlock();
      die_of(request.si_signo);
    }
    const bool is_repeated = state().requests++ > 0;
    state().last_signal = request.si_signo;
    const bool from_keyboard = request.si_code == SI_KERNEL && request.si_signo != SIGHUP;  // which reaches them too
    if (is_repeated || state().waiting.contains(Waiting::For::tool)) {
      signal_descendants(SIGKILL);
    } else if (!from_keyboard) {
      signal_descendants(request.si_signo);
    }
  }
}

bool is_ignored(int signal) {
  struct sigaction current{};
  return sigaction(signal, nullptr, &current) == 0 && current.sa_handler == SIG_IGN;
}

}  // namespace

void handle_stop_requests() {
  prctl(PR_SET_CHILD_SUBREAPER, 1);  // an orphan stays a descendant
  std::signal(SIGCHLD, SIG_DFL);     // or there would be no exit status to read
  // A handler, unlike SIG_IGN, is not passed on to children.
  for (const int signal : {SIGPIPE, SIGXFSZ})
    if (!is_ignored(signal)) std::signal(signal, [](int) {});

  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2, SIGALRM, SIGXCPU})
    if (!is_ignored(signal)) sigaddset(&signals, signal);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  std::thread(serve, signals).detach();
}

void die_of(int signal) {
  state().mutex.lock();  // for good: no other thread starts a child or a scratch file now
  do signal_descendants(SIGKILL);
  while (wait(nullptr) > 0);
  for (const fs::path& path : state().scratch) remove_quietly(path);

  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, signal);
  std::signal(signal, SIG_DFL);
  pthread_sigmask(SIG_UNBLOCK, &only, nullptr);
  std::raise(signal);
  constexpr int signal_base = 128;
  _exit(signal_base + signal);  // the first process of a container cannot die of its own signal
}

void signal_descendants(int signal) {
  const std::multimap<pid_t, pid_t> children = children_by_parent();
  std::vector family{getpid()};
  for (std::size_t next = 0; next < family.size(); ++next) {
    for (auto [child, end] = children.equal_range(family[next]); child != end; ++child) {
      kill(child->second, signal);
      family.push_back(child->second);
    }
  }
}

Waiting::Waiting(For child) : child_(child) {
  const std::scoped_lock lock(state().mutex);
  state().waiting.insert(child);
  earlier_requests_ = state().requests;
}

Waiting::~Waiting() {
  const std::scoped_lock lock(state().mutex);
  state().waiting.erase(state().waiting.find(child_));
}

int Waiting::stop_request() const {
  const std::scoped_lock lock(state().mutex);
  return state().requests == earlier_requests_ ? 0 : state().last_signal;
}

Scratch::Scratch(fs::path path) : path_(std::move(path)) {
  const std::scoped_lock lock(state().mutex);
  state().scratch.insert(path_);
}

Scratch::~Scratch() {
  const std::scoped_lock lock(state().mutex);
  remove_quietly(path_);
  state().scratch.erase(state().scratch.find(path_));
}

}  // namespace bankshot::toolchain
