#pragma once

#include <memory>

#include "driver/checks/history.hpp"
#include "driver/checks/reporter.hpp"
#include "driver/task.hpp"
#include "machine/global_memory.hpp"

namespace bankshot::driver {

// Work that names no stream while a non-blocking one is captured runs once, with no error, and is not in the graph.
// That is a mistake if the graph then reads what it wrote.
class Escapes {
 public:
  Escapes(const machine::GlobalMemory& memory, Reporter& reporter) : memory_(memory), reporter_(reporter) {}

  void check(const Task& task, const facts::Deed& deed, const Effects& effects);
  void forget(Region region) { written_.erase(region); }

 private:
  struct Escape {
    facts::Deed deed;
    HostStack capture;
  };

  const machine::GlobalMemory& memory_;
  Reporter& reporter_;
  RangeMap<std::shared_ptr<const Escape>> written_;  // and not since
};

}  // namespace bankshot::driver
