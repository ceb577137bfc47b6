#include "driver/queue.hpp"

#include <algorithm>
#include <filesystem>
#include <iterator>
#include <thread>
#include <utility>

#include "driver/call.hpp"
#include "report/backlog.hpp"

namespace bankshot::driver {
namespace {

using namespace std::chrono_literals;

// A kernel that is stuck is deadlocked at once only if every thread of the program waits for the device. Otherwise one
// of them may be about to release it.
constexpr auto patience_with_other_threads = 10s;
constexpr auto patience_with_the_host = 60s;

bool all_done(const Tasks& tasks) {
  return std::ranges::all_of(tasks, [](const TaskRef& task) { return task->done; });
}

std::ptrdiff_t threads_of_process() {
  std::error_code ignored;
  return std::distance(std::filesystem::directory_iterator("/proc/self/task", ignored), {});
}

}  // namespace

TaskRef Queue::add(Task issued) {
  auto task = std::make_shared<Task>(std::move(issued));
  task->number = ++issued_;
  task->end_seconds = host_seconds_;
  std::erase(task->after, nullptr);
  for (const TaskRef& earlier : task->after)
    if (!earlier->done) {
      earlier->dependents.push_back(task);
      ++task->unmet;
    }
  unfinished_[task->number] = task;
  if (task->unmet == 0) ready_[task->number] = task;
  return task;
}

void Queue::advance() {
  do {
    while (!ready_.empty()) start(ready_.extract(ready_.begin()).mapped());
    resume_suspended();
  } while (!ready_.empty());
  report::declare_backlog(std::ranges::any_of(
      unfinished_, [](const auto& entry) { return std::holds_alternative<KernelLaunch>(entry.second->work); }));
  if (!suspended_.empty()) keep_going_in_background();
}

void Queue::start(const TaskRef& task) {
  for (const TaskRef& earlier : task->after) {
    task->clock.join(earlier->clock);
    task->end_seconds = std::max(task->end_seconds, earlier->end_seconds);
  }
  std::unique_ptr<Job> job = start_job(context_, *task);
  if (job == nullptr || job->advance() == Standing::ended) return complete(*task, job.get());
  last_work_ = Time::now();
  // It may have told the host how far the stream has come.
  context_.checks.on_host_after(task->clock);
  suspended_[task->number] = {task, std::move(job)};
}

void Queue::resume_suspended() {
  for (auto next = suspended_.begin(); next != suspended_.end();) {
    const auto current = next++;
    const auto& [task, job] = current->second;
    job->effects.waited = true;
    const Standing standing = job->advance();
    if (standing == Standing::waiting) last_work_ = Time::now();
    if (standing != Standing::ended) continue;
    complete(*task, job.get());
    suspended_.erase(current);
  }
}

void Queue::complete(Task& task, const Job* job) {
  if (job != nullptr) {
    context_.checks.on_done(task, job->effects);
    task.end_seconds += job->seconds;
    last_work_ = Time::now();
  }
  device_seconds_ = std::max(device_seconds_, task.end_seconds);
  task.done = true;
  task.work = {};
  task.after.clear();
  for (const TaskRef& later : std::exchange(task.dependents, {}))
    if (--later->unmet == 0) ready_[later->number] = later;
  unfinished_.erase(task.number);
}

void Queue::end_deadlock(Time::duration patience) {
  if (suspended_.empty() || Time::now() - last_work_ < patience) return;
  // Nothing can be said of a host function that has not returned, and it may yet release a kernel.
  const auto is_launch = [](const auto& entry) {
    return std::holds_alternative<KernelLaunch>(entry.second.task->work);
  };
  if (std::ranges::all_of(suspended_, is_launch)) suspended_.begin()->second.job->give_up();
}

void Queue::wait_until(const std::function<bool()>& finished) {
  ++waiting_threads_;
  last_work_ = Time::now();
  for (advance(); !finished(); advance()) {
    const bool all_wait = threads_of_process() <= waiting_threads_ + (has_thread_ ? 1 : 0);
    end_deadlock(all_wait ? engine::patience : patience_with_other_threads);
    Context::mutex().unlock();
    std::this_thread::sleep_for(50us);
    Context::mutex().lock();
  }
  --waiting_threads_;
}

void Queue::wait_for(const Tasks& tasks) {
  wait_until([&] { return all_done(tasks); });
  poll(tasks);
}

void Queue::wait_for_all() {
  wait_until([this, last = issued_] { return unfinished_.empty() || unfinished_.begin()->first > last; });
  host_seconds_ = device_seconds_;
  context_.checks.on_host_after_all();
}

bool Queue::poll(const Tasks& tasks) {
  if (!all_done(tasks)) advance();
  if (!all_done(tasks)) return false;
  Clock seen;
  for (const TaskRef& task : tasks) {
    seen.join(task->clock);
    host_seconds_ = std::max(host_seconds_, task->end_seconds);
  }
  context_.checks.on_host_after(seen);
  return true;
}

void Queue::drain() {
  wait_until([this] {
    end_deadlock(engine::patience);
    return unfinished_.empty() || Time::now() - last_work_ > 2 * engine::patience;
  });
}

void Queue::keep_going_in_background() {
  if (std::exchange(has_thread_, true)) return;
  std::thread([this] {
    for (bool needed = true; needed;) {
      std::this_thread::sleep_for(500us);
      attempt([&](Context&) {
        if (waiting_threads_ == 0) {
          advance();
          end_deadlock(patience_with_the_host);
        }
        needed = has_thread_ = !suspended_.empty();
      });
    }
  }).detach();
}

}  // namespace bankshot::driver
