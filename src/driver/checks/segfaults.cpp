#include "driver/checks/segfaults.hpp"

#include <ucontext.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <utility>

#include "driver/status.hpp"

namespace bankshot::driver {
namespace {

bool (*explain_segfault)(const Segfault&) = nullptr;
struct sigaction programs_action{};

thread_local void (*after_step)() = nullptr;

#if defined(__x86_64__)
constexpr greg_t trap_flag = 0x100;
struct sigaction programs_trap_action{};

void on_trap(int number, siginfo_t* /*signal*/, void* context) {
  const int saved_errno = errno;
  if (after_step != nullptr) {
    static_cast<ucontext_t*>(context)->uc_mcontext.gregs[REG_EFL] &= ~trap_flag;
    std::exchange(after_step, nullptr)();
  } else {
    sigaction(number, &programs_trap_action, nullptr);
    std::raise(number);
  }
  errno = saved_errno;
}

bool stop_after_instruction(ucontext_t& context) {
  if (sigismember(&context.uc_sigmask, SIGTRAP) != 0) return false;
  struct sigaction own{}, previous{};
  own.sa_sigaction = on_trap;
  own.sa_flags = SA_SIGINFO | SA_RESTART;
  sigaction(SIGTRAP, &own, &previous);
  if (previous.sa_sigaction != on_trap) programs_trap_action = previous;
  context.uc_mcontext.gregs[REG_EFL] |= trap_flag;
  return true;
}
#else
bool stop_after_instruction(ucontext_t& /*context*/) { return false; }
#endif

Segfault describe(const siginfo_t& signal, const mcontext_t& registers) {
#if defined(__x86_64__)
  const std::uint64_t instruction = registers.gregs[REG_RIP];
  const bool writes = (registers.gregs[REG_ERR] & 2) != 0;
#else
  const std::uint64_t instruction = registers.pc;
  const bool writes = false;
#endif
  // The handler's frames go, and the instruction takes the form of a return address, which lies past its call.
  HostStack stack = HostStack::here();
  auto& addresses = stack.return_addresses;
  const auto own = std::ranges::find(addresses, pointer_to(instruction));
  addresses.erase(addresses.begin(), own == addresses.end() ? own : own + 1);
  addresses.insert(addresses.begin(), pointer_to(instruction + 1));
  return {address_of(signal.si_addr), writes, std::move(stack)};
}

void on_segfault(int number, siginfo_t* signal, void* context) {
  const int saved_errno = errno;
  const bool sent = signal->si_code <= 0;  // by kill() or raise(), so returning would not bring it back
  const bool may_be_ours = signal->si_code == SEGV_ACCERR || signal->si_code == SEGV_PKUERR;
  const Segfault fault = may_be_ours ? describe(*signal, static_cast<ucontext_t*>(context)->uc_mcontext) : Segfault{};
  if (!explain_segfault(fault)) {
    // Only once, since that handler may well put this one back and raise the signal again.
    const struct sigaction action = std::exchange(programs_action, {});
    sigaction(number, &action, nullptr);
    if (sent) std::raise(number);
  } else if (after_step != nullptr && !stop_after_instruction(*static_cast<ucontext_t*>(context))) {
    after_step = nullptr;
  }
  errno = saved_errno;
}

}  // namespace

void after_faulting_instruction(void (*then)()) { after_step = then; }

void catch_segfaults(bool (*explain)(const Segfault&)) {
  explain_segfault = explain;
  struct sigaction own{}, previous{};
  own.sa_sigaction = on_segfault;
  own.sa_flags = SA_SIGINFO | SA_RESTART;
  sigaction(SIGSEGV, &own, &previous);
  if (previous.sa_sigaction != on_segfault) programs_action = previous;
}

}  // namespace bankshot::driver
