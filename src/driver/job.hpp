#pragma once

#include <memory>

#include "driver/effects.hpp"
#include "driver/task.hpp"
#include "model/execution.hpp"

namespace bankshot::driver {

class Context;

// The doing of a task. Only a kernel or a host function can take more than one advance().
class Job {
 public:
  virtual ~Job() = default;

  virtual Standing advance() { return Standing::ended; }
  // Reports a kernel that is stuck as deadlocked, and ends the process.
  virtual void give_up() {}

  // Once it has ended.
  Effects effects;
  double seconds = 0;  // that the device would have taken
};

// Null if there is nothing to do: the task only marks a place, or a kernel has faulted.
std::unique_ptr<Job> start_job(Context& context, const Task& task);
std::unique_ptr<Job> start_kernel(Context& context, const KernelLaunch& launch);

}  // namespace bankshot::driver
