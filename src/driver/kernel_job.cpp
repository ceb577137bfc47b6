#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <optional>
#include <utility>

#include "driver/context.hpp"
#include "driver/job.hpp"
#include "driver/machine_memory.hpp"
#include "driver/repeats.hpp"
#include "model/library_paths.hpp"
#include "report/backlog.hpp"
#include "report/progress.hpp"

namespace bankshot::driver {
namespace {

// While it lives, Ctrl-C ends the launch instead of the process, so that the report can say where the kernel was; the
// process dies of the signal afterwards. A program's own handler is left alone.
class DeferredSignals {
 public:
  explicit DeferredSignals(Context& context) {
    running = &context;
    replace(SIG_DFL, on_signal);
  }
  DeferredSignals(const DeferredSignals&) = delete;
  DeferredSignals& operator=(const DeferredSignals&) = delete;
  ~DeferredSignals() {
    replace(on_signal, SIG_DFL);
    if (received == 0) return;
    running->flush_output();
    std::fflush(nullptr);
    std::raise(received);
  }

  static bool any_received() { return received != 0; }

 private:
  static void on_signal(int number) {
    received = number;
    running->device.interrupt();
  }

  static void replace(void (*from)(int), void (*to)(int)) {
    for (const int number : {SIGINT, SIGTERM}) {
      struct sigaction current{};
      sigaction(number, nullptr, &current);
      if (current.sa_handler == from) std::signal(number, to);
    }
  }

  static inline Context* running = nullptr;
  static inline volatile std::sig_atomic_t received = 0;
};

CUresult fault_of(Outcome outcome) {
  switch (outcome) {
    case Outcome::illegal_address: return CUDA_ERROR_ILLEGAL_ADDRESS;
    case Outcome::misaligned_address: return CUDA_ERROR_MISALIGNED_ADDRESS;
    case Outcome::illegal_instruction: return CUDA_ERROR_ILLEGAL_INSTRUCTION;
    case Outcome::assertion: return CUDA_ERROR_ASSERT;
    case Outcome::trap: return CUDA_ERROR_LAUNCH_FAILED;
    default: return CUDA_SUCCESS;
  }
}

Use use_of(const Site& site) {
  if (site.kind == AccessKind::atomic) return Use::update;
  if (site.strong) return Use::signal;
  return writes(site.kind) ? Use::write : Use::read;
}

bool may_signal_host(const KernelInfo& kernel) {
  return std::ranges::any_of(kernel.sites, [](const Site& site) {
    return site.scope == Scope::system && (site.fence == Fence::memory || site.kind == AccessKind::atomic);
  });
}

// The id of the first site with an opcode, or one past them all.
std::size_t first_site_of(const KernelInfo& kernel, std::string_view opcode) {
  return std::ranges::find(kernel.sites, opcode, &Site::opcode) - kernel.sites.begin();
}

void describe(Effects& effects, const KernelInfo& kernel, const Footprint& footprint) {
  const std::size_t trigger = first_site_of(kernel, "griddepcontrol.launch_dependents");
  effects.passes_on = trigger <= first_site_of(kernel, "griddepcontrol.wait");
  effects.signals_host = may_signal_host(kernel);
  effects.releases =
      std::ranges::any_of(kernel.sites, [](const Site& site) { return site.releases && site.scope >= Scope::device; });
  effects.touches.reserve(footprint.size());
  for (const auto& [region, site, early] : footprint)
    effects.touches.push_back({region, use_of(*site), site, early, site->id > trigger});
}

class KernelJob : public Job {
 public:
  KernelJob(Context& context, const KernelLaunch& request)
      : context_(context), request_(request), repeat_(context.device, request) {}

  Standing advance() override {
    if (outwaited_) return Standing::ended;
    if (context_.faulted()) return Standing::ended;  // a fault in any kernel ends them all
    const DeferredSignals signals(context_);
    const PageGuard::OpenView view(context_.guard);
    if (!launch_) {
      if (skip_as_repeat()) return Standing::ended;
      launch_.emplace(context_.device, *request_.kernel, request_.config, request_.parameters);
    }
    Standing standing = run();
    while (standing != Standing::ended && DeferredSignals::any_received()) standing = run();
    if (standing == Standing::ended) finish();
    return standing;
  }

  void give_up() override {
    const PageGuard::OpenView view(context_.guard);
    finish();
    outwaited_ = true;
  }

 private:
  bool skip_as_repeat() {
    // Under --launches, a repeat may be one that is not to be analysed. An inquiry counts the launches that run.
    const RunOptions& options = context_.journal.options();
    const auto* known = options.launch_limit == 0 && options.inquiry.empty() ? repeat_.known_result() : nullptr;
    if (known == nullptr) return false;
    context_.journal.add_note(
        "A launch that was known to leave memory unchanged was not run again; its record is a copy");
    record(*known);
    return true;
  }

  Standing run() {
    report::ProgressLine line;
    context_.device.on_progress([&](const engine::Progress& at) {
      line.show(at.kernel, at.blocks_done, at.blocks);
      watch_machine_memory();
    });
    return launch_->advance();
  }

  void finish() {
    engine::LaunchResult result = launch_->finish();
    if (!effects.waited) repeat_.remember(result);
    record(std::move(result));
  }

  void record(engine::LaunchResult result) {
    if (is_library(result.record.source.file, context_.journal.options().library_roots))
      result.record.call = request_.call;
    if (result.outcome == Outcome::assertion) result.record.gaps.push_back({GapKind::device_assert});
    context_.journal.add_launch(result.record);
    context_.add_output(result.printed, result.complaints);
    seconds = result.record.time.known() ? 1e-6 * result.record.time.microseconds : result.record.seconds;

    describe(effects, engine::Device::info(*request_.kernel), result.footprint);

    const Outcome outcome = result.outcome;
    if (fault_of(outcome) != CUDA_SUCCESS) context_.set_fault(fault_of(outcome));
    if (outcome == Outcome::assertion || outcome == Outcome::trap)
      context_.checks.on_abort(request_, fault_of(outcome));
    // A GPU would never return from the first two, and after the third the program's results would be wrong.
    if (outcome == Outcome::deadlock || outcome == Outcome::timed_out) end_process(report::status_finding);
    if (outcome == Outcome::unsupported) end_process(report::status_failure);
    if (result.record.analysed && ++analysed == context_.journal.options().stop_after) {
      context_.journal.add_gap({GapKind::stopped, "", analysed});
      end_process(0);
    }
    watch_machine_memory();
  }

  [[noreturn]] void end_process(int status) {
    context_.flush_output();
    context_.checks.report_unread_errors();
    report::declare_backlog(false);  // the record that ends the process says why
    std::fflush(nullptr);
    _exit(status);
  }

  static inline std::uint64_t analysed = 0;  // launches of this process
  Context& context_;
  const KernelLaunch& request_;
  Repeat repeat_;
  std::optional<engine::Launch> launch_;
  bool outwaited_ = false;  // its waits had deadlines, and it went on to its end
};

}  // namespace

std::unique_ptr<Job> start_kernel(Context& context, const KernelLaunch& launch) {
  return std::make_unique<KernelJob>(context, launch);
}

}  // namespace bankshot::driver
