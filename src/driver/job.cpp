#include "driver/job.hpp"

#include <chrono>
#include <functional>
#include <future>
#include <thread>
#include <utility>

#include "driver/context.hpp"
#include "driver/copies.hpp"
#include "driver/operands.hpp"
#include "model/text.hpp"

namespace bankshot::driver {
namespace {

// It runs on a thread of its own, since it may wait for the one that issued it.
class HostFunctionJob : public Job {
 public:
  explicit HostFunctionJob(std::function<void()> function) {
    std::packaged_task<void()> call([function = std::move(function)] {
      Context::in_host_function = true;
      function();
    });
    returned_ = call.get_future();
    std::thread(std::move(call)).detach();
    // Most return at once, and what follows them then runs in the order of issue.
    returned_.wait_for(std::chrono::milliseconds(25));
  }

  Standing advance() override {
    return returned_.wait_for(std::chrono::seconds(0)) == std::future_status::ready ? Standing::ended : Standing::stuck;
  }

 private:
  std::future<void> returned_;
};

struct Starter {
  Context& context;
  const Task& task;

  std::unique_ptr<Job> call_host(std::function<void()> function) const {
    context.flush_output();
    // It may tell any thread that the stream has come this far.
    context.checks.on_host_after(task.clock);
    return std::make_unique<HostFunctionJob>(std::move(function));
  }

  std::unique_ptr<Job> compute(const std::function<void(Operands&)>& run) const {
    auto job = std::make_unique<Job>();
    Operands operands(context, task.work, *job);
    try {
      const PageGuard::OpenView view(context.guard);
      run(operands);
    } catch (const Failure& failure) {
      context.set_fault(failure.error);
    }
    return job;
  }

  // Allocating and freeing count as writing every byte.
  std::unique_ptr<Job> claim(const void* address) const {
    auto job = std::make_unique<Job>();
    job->effects.touches.push_back({context.device.memory().region_at(address_of(address)), Use::write});
    return job;
  }

  std::unique_ptr<Job> operator()(const KernelLaunch& launch) const { return start_kernel(context, launch); }
  std::unique_ptr<Job> operator()(const Copy& copy) const {
    return compute([&](Operands& operands) { run_copy(operands, copy); });
  }
  std::unique_ptr<Job> operator()(const Fill& fill) const {
    return compute([&](Operands& operands) { run_fill(operands, fill); });
  }
  std::unique_ptr<Job> operator()(const HostOperator& host_operator) const {
    // A model has dozens of these, so they share a note.
    context.journal.add_note(
        host_operator.name.starts_with("aten::")
            ? "PyTorch's own operators were computed on the host and are not analysed; events and do_bench count a "
              "roofline estimate for them, and the predicted time for kernels"
            : format("`{}` was computed on the host and is not analysed", host_operator.name));
    return compute(host_operator.run);
  }
  std::unique_ptr<Job> operator()(const HostCall& call) const {
    return call_host([call] { call.function(call.data); });
  }
  std::unique_ptr<Job> operator()(const Callback& callback) const {
    return call_host(std::bind_front(callback.function, context.fault()));
  }
  std::unique_ptr<Job> operator()(const Allocate& allocate) const { return claim(allocate.memory.get()); }
  std::unique_ptr<Job> operator()(const Free& free) const { return claim(free.address); }
  // Events and child graphs are all in Task::after.
  std::unique_ptr<Job> operator()(const auto&) const { return nullptr; }
};

}  // namespace

std::unique_ptr<Job> start_job(Context& context, const Task& task) {
  if (!context.faulted() || std::holds_alternative<Callback>(task.work))
    return std::visit(Starter{context, task}, task.work);
  if (const auto* launch = std::get_if<KernelLaunch>(&task.work))
    context.journal.add_gap({GapKind::not_run, engine::Device::info(*launch->kernel).name});
  return nullptr;
}

}  // namespace bankshot::driver
