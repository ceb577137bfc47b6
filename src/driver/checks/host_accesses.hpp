#pragma once

#include <vector>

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
  // Once the instruction of a harmless access has run.
  void close_again();

  // The system refuses a closed page, and raises no signal. The first can be asked on any thread, without the mutex.
  static bool may_be_closed(Region bytes);
  void before_system_call(Region bytes, bool writes);

 private:
  void guard_pending(Region pages);
  void close(Region used, bool written, const machine::Allocation& allocation);
  void explain_device_access(const Segfault& fault);
  bool explain_shared_access(const Segfault& fault);

  Context& context_;
  const History& history_;
  Reporter& reporter_;
  std::vector<Region> stepped_pages_;
  int steps_ = 0;
  bool calls_system_ = false;  // with memory that it shares with the device
};

}  // namespace bankshot::driver
