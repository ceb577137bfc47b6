#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>

#include "driver/job.hpp"
#include "driver/task.hpp"

namespace bankshot::driver {

class Context;

// Runs the work of all streams. A task runs as soon as those before it are done, which is nearly always inside the call
// that issues it, so runs repeat. One that has to wait is set aside, and taken up again after other work, whenever the
// program waits, and by a thread of the queue's own while the program does something else.
class Queue {
 public:
  explicit Queue(Context& context) : context_(context) {}

  // Nothing runs until advance().
  TaskRef add(Task task);
  void advance();

  // These let other threads call the API meanwhile. The host is then ordered after the tasks.
  void wait_for(const Tasks& tasks);
  void wait_for_all();
  // Whether they are done. If so, it is as if the host had waited for them.
  bool poll(const Tasks& tasks);
  // At exit, where a host function that never returns is left behind.
  void drain();

 private:
  using Time = std::chrono::steady_clock;

  struct Suspended {
    TaskRef task;
    std::unique_ptr<Job> job;
  };

  void start(const TaskRef& task);
  void complete(Task& task, const Job* job);
  void resume_suspended();
  void wait_until(const std::function<bool()>& finished);
  void end_deadlock(Time::duration patience);
  void keep_going_in_background();

  Context& context_;
  std::map<std::uint64_t, TaskRef> unfinished_;  // these three by Task::number
  std::map<std::uint64_t, TaskRef> ready_;
  std::map<std::uint64_t, Suspended> suspended_;
  std::uint64_t issued_ = 0;
  Time::time_point last_work_{};
  double host_seconds_ = 0;    // the simulated time that the host has waited until
  double device_seconds_ = 0;  // when the last task ended
  int waiting_threads_ = 0;
  bool has_thread_ = false;
};

}  // namespace bankshot::driver
