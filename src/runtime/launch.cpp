#include "runtime/launch.hpp"

#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <span>

#include "model/library_paths.hpp"
#include "model/text.hpp"
#include "report/progress.hpp"
#include "runtime/call_site.hpp"
#include "runtime/context.hpp"
#include "runtime/launch_limits.hpp"
#include "runtime/library_kernels.hpp"

namespace bankshot::runtime {
namespace {

// While it lives, Ctrl-C ends the launch instead of the process, so that the report can say where the kernel was; the
// process dies of the signal afterwards. A program's own handler is left alone.
class DeferredSignals {
 public:
  explicit DeferredSignals(engine::Device& device) {
    running = &device;
    replace(SIG_DFL, on_signal);
  }
  DeferredSignals(const DeferredSignals&) = delete;
  DeferredSignals& operator=(const DeferredSignals&) = delete;
  ~DeferredSignals() {
    replace(on_signal, SIG_DFL);
    if (received == 0) return;
    Context::flush_at_exit();
    std::fflush(nullptr);
    std::raise(received);
  }

 private:
  static void on_signal(int number) {
    received = number;
    running->interrupt();
  }

  static void replace(void (*from)(int), void (*to)(int)) {
    for (const int number : {SIGINT, SIGTERM}) {
      struct sigaction current{};
      sigaction(number, nullptr, &current);
      if (current.sa_handler == from) std::signal(number, to);
    }
  }

  static inline engine::Device* running = nullptr;
  static inline volatile std::sig_atomic_t received = 0;
};

cudaError_t fault_of(Outcome outcome) {
  switch (outcome) {
    case Outcome::illegal_address: return cudaErrorIllegalAddress;
    case Outcome::misaligned_address: return cudaErrorMisalignedAddress;
    case Outcome::illegal_instruction: return cudaErrorIllegalInstruction;
    case Outcome::assertion: return cudaErrorAssert;
    case Outcome::trap: return cudaErrorLaunchFailure;
    default: return cudaSuccess;
  }
}

engine::LaunchResult launch_with_progress(engine::Device& device, engine::Kernel& kernel, const KernelLaunch& launch) {
  report::ProgressLine line;
  device.on_progress([&](const engine::Progress& at) { line.show(at.kernel, at.blocks_done, at.blocks); });
  return device.launch(kernel, launch.config, launch.parameters);
}

// `kernel` is null when the launch names none.
[[noreturn]] void reject(Context& context, const LaunchRequest& request, const KernelInfo* kernel,
                         const LaunchProblem& problem) {
  const SourceLocation site = call_site(context.journal.options(), request.return_address);
  const std::string subject = kernel != nullptr ? format("`{}`", kernel->name) : "a launch";
  context.journal.add_finding({.kind = FindingKind::invalid_launch,
                               .source = site.file.empty() && kernel != nullptr ? kernel->source : site,
                               .message = format("{} did not run: {}", subject, problem.message),
                               .cause = format("the launch fails with {}", cudaGetErrorName(problem.error)),
                               .advice = problem.advice});
  throw Failure{problem.error};
}

const Function& function_of(Context& context, const LaunchRequest& request) {
  if (!context.modules.has_function(request.host_stub))
    reject(context, request, nullptr,
           {request.host_stub == nullptr ? cudaErrorInvalidDeviceFunction : cudaErrorInvalidResourceHandle,
            "what it names is not a kernel", "pass the address of a __global__ function"});
  return context.modules.function(context.device, request.host_stub);
}

std::vector<std::byte> pack_arguments(const KernelInfo& kernel, void** arguments) {
  std::vector<std::byte> bytes;
  for (const Parameter& parameter : kernel.parameters) {
    bytes.resize(parameter.offset + parameter.bytes);
    std::memcpy(bytes.data() + parameter.offset, *arguments++, parameter.bytes);
  }
  return bytes;
}

}  // namespace

LaunchRequest request_from(const cudaLaunchConfig_t& config, const void* host_stub, void** arguments) {
  LaunchRequest request{host_stub, config.gridDim, config.blockDim, arguments, config.dynamicSmemBytes};
  require(config.attrs != nullptr || config.numAttrs == 0);
  // The other attributes are hints, or let launches overlap.
  for (const auto& [id, padding, value] : std::span(config.attrs, config.numAttrs)) {
    if (id == cudaLaunchAttributeCooperative) request.cooperative = value.cooperative != 0;
    if (id == cudaLaunchAttributePreferredSharedMemoryCarveout) request.shared_carveout = value.sharedMemCarveout;
    if (id == cudaLaunchAttributeClusterDimension)
      request.cluster = Dim3{value.clusterDim.x, value.clusterDim.y, value.clusterDim.z};
  }
  if (request.cluster == Dim3{0, 0, 0}) request.cluster.reset();
  return request;
}

KernelLaunch make_launch(Context& context, const LaunchRequest& request) {
  const Function& function = function_of(context, request);
  const KernelInfo& kernel = function.info();
  if (const auto problem = find_problem(context.device.profile(), function, request))
    reject(context, request, &kernel, *problem);
  const RunOptions& options = context.journal.options();
  return {request.host_stub,
          {.grid = extent_of(request.grid),
           .block = extent_of(request.block),
           .cluster = cluster_of(function, request),
           .dynamic_shared_bytes = static_cast<std::uint32_t>(request.dynamic_shared_bytes),
           .cooperative = request.cooperative,
           .shared_carveout = request.shared_carveout.value_or(function.settings.shared_carveout)},
          pack_arguments(kernel, request.arguments),
          is_library(kernel.source.file, options.library_roots) ? call_site(options) : SourceLocation{}};
}

void submit_launch(Context& context, const LaunchRequest& request, cudaStream_t stream) {
  if (!context.streams.exists(stream))
    reject(context, request, &function_of(context, request).info(),
           {cudaErrorInvalidResourceHandle, "its stream was destroyed or never created",
            "the order is <<<grid, block, shared bytes, stream>>>; create the stream first"});
  Capture* capture = context.streams.capture_for(stream);
  try {
    context.submit(stream, make_launch(context, request));
  } catch (const Failure& failure) {
    if (capture != nullptr) capture->fail(failure.error);
    throw;
  }
}

void run_kernel(Context& context, const KernelLaunch& launch) {
  engine::Kernel& kernel = *context.modules.function(context.device, launch.host_stub).kernel;
  const DeferredSignals signals(context.device);
  engine::LaunchResult result = launch_with_progress(context.device, kernel, launch);
  if (!launch.caller.file.empty()) charge_to_caller(result.record, launch.caller, context.journal.options());
  context.finish_launch(result, fault_of(result.outcome));

  const Outcome outcome = result.outcome;
  if (outcome == Outcome::deadlock && (context.streams.any_created() || context.allocations.any_shared_with_host()))
    context.journal.add_note(
        "Bankshot runs each launch to its end before the program goes on, so a kernel that waits for the host or for "
        "another stream deadlocks here though it might not on a GPU.");
  // A GPU would never return from the first two, and after the third the program's results would be wrong.
  if (outcome == Outcome::deadlock || outcome == Outcome::timed_out || outcome == Outcome::unsupported) {
    context.flush_output();
    std::fflush(nullptr);
    _exit(outcome == Outcome::unsupported ? report::status_failure : report::status_finding);
  }
}

}  // namespace bankshot::runtime
