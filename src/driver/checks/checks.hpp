#pragma once

#include "driver/checks/escapes.hpp"
#include "driver/checks/history.hpp"
#include "driver/checks/host_accesses.hpp"
#include "driver/checks/stream_races.hpp"
#include "driver/checks/unread_errors.hpp"
#include "model/facts/api.hpp"

namespace bankshot::driver {

class Context;

// The events of the driver, and the checks that follow them: races between streams and with the host, and misuse of the
// API.
class Checks {
 public:
  explicit Checks(Context& context);

  void on_allocate(Region region, MemoryKind kind);
  void on_release(Region region);

  // Gives the task its place on a timeline.
  void on_done(Task& task, const Effects& effects);
  // The host has waited for what the clock comes after, or may have heard of it some other way. All its threads count
  // as one, since the order among them is not seen.
  void on_host_after(const Clock& clock);
  void on_host_after_all() { on_host_after(history_.everything()); }

  // When work goes into a graph, and each time that it is launched. False if it would touch memory that has gone.
  void on_keep(const Work& work);
  bool may_replay(const Work& work, const void* caller_frame);

  [[noreturn]] void fail_call(facts::FailedCall facts, CUresult error = CUDA_ERROR_INVALID_VALUE);
  void on_abort(const KernelLaunch& launch, CUresult error);
  void on_error_read(CUresult error) { unread_.on_read(error); }
  void report_unread_errors() { unread_.report(); }

  // Has `on_use` called, which must not return, if host code touches those closed pages.
  void add_trap(Region pages, void (*on_use)());

  // Before the program gives its memory to a call such as `read`, on any thread.
  static void on_system_call(const void* memory, std::size_t bytes, bool writes);
  static void after_host_step();

  void on_fork();
  void on_exit();

 private:
  static bool explain(const Segfault& fault);
  void report_leaks();

  Context& context_;
  const bool races_;
  const bool misuse_;
  RangeMap<void (*)()> traps_;
  Reporter reporter_;
  History history_;
  StreamRaces stream_races_;
  HostAccesses host_accesses_;
  Escapes escapes_;
  UnreadErrors unread_{reporter_};
};

}  // namespace bankshot::driver
