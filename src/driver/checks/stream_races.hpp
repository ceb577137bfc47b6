#pragma once

#include "driver/checks/history.hpp"
#include "driver/checks/reporter.hpp"
#include "driver/task.hpp"
#include "machine/global_memory.hpp"

namespace bankshot::driver {

// Holds a task that has just run against the history, before it becomes part of it.
class StreamRaces {
 public:
  StreamRaces(const History& history, const machine::GlobalMemory& memory, Reporter& reporter)
      : history_(history), memory_(memory), reporter_(reporter) {}

  // Tasks that talk to one another through flags are taken to be in order, so this may raise its clock.
  void check(Task& task, const facts::Deed& deed, const Effects& effects);

 private:
  void follow_signals(Task& task, const Effects& effects) const;
  void check_early_accesses(const Task& task, const facts::Deed& deed, const Effects& effects);

  const History& history_;
  const machine::GlobalMemory& memory_;
  Reporter& reporter_;
};

}  // namespace bankshot::driver
