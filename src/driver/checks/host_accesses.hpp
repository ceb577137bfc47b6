#pragma once

#include "driver/checks/history.hpp"
#include "driver/checks/reporter.hpp"
#include "driver/checks/segfaults.hpp"
#include "machine/global_memory.hpp"

namespace bankshot::driver {

class Context;

// Catches host code at device memory, and at pinned or managed memory that pending work uses. Work is pending until the
// host has waited for it, though here it has long been done. Its pages are closed meanwhile.
class HostAccesses {
 public:
  HostAccesses(Context& context, const History& history, Reporter& reporter)
      : context_(context), history_(history), reporter_(reporter) {}

  // Whether the host may have learnt of the task's progress from memory that they share.
  bool could_signal_host(const Effects& effects) const;
  void guard(const Effects& effects);
  // After the host has waited.
  void open_what_is_done();
  void open(Region region);

  // False if the access was to no page that is closed here.
  bool explain(const Segfault& fault);

 private:
  void close(Region used, bool written, const machine::Allocation& allocation);
  void explain_device_access(const Segfault& fault);
  void explain_shared_access(const Segfault& fault);

  Context& context_;
  const History& history_;
  Reporter& reporter_;
};

}  // namespace bankshot::driver
