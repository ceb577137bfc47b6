#pragma once

#include <atomic>
#include <cstddef>
#include <mutex>
#include <string>

#include "driver/allocations.hpp"
#include "driver/call_mutex.hpp"
#include "driver/checks/checks.hpp"
#include "driver/modules.hpp"
#include "driver/page_guard.hpp"
#include "driver/queue.hpp"
#include "driver/streams.hpp"
#include "engine/device.hpp"
#include "report/journal.hpp"

namespace bankshot::driver {

// What is set and read back, but changes little on a CPU.
struct Settings {
  unsigned flags = 0;
  CUfunc_cache cache = CU_FUNC_CACHE_PREFER_NONE;
  std::size_t sync_depth = 2;
  std::size_t pending_launches = 2048;
  std::size_t l2_fetch_bytes = 64;
  std::size_t persisting_l2_bytes = 9600 << 10;
};

// All that the one device holds for this process; every CUcontext is a name for it. It is made by the first call that
// needs it and never destroyed, since the program's static destructors still call the API.
class Context : private MemoryObserver {
 public:
  static Context& get();
  // Null before the first get(), and in a forked child.
  static Context* existing();
  // Held during every call. It exists from the start.
  static CallMutex& mutex();

  // Issues `work`, or adds it to the graph that `stream` is being captured into; it then returns null.
  TaskRef submit(CUstream stream, Work work);
  // Gives a task to the queue, and does what its work does on being issued.
  TaskRef enqueue(Task task);

  // Where the program waits for the device: kernels' output appears, and a fault fails this call and all later ones.
  void wait_for(const Tasks& tasks);
  void synchronize();
  // The same if they are done; if not, fails the call.
  void poll(const Tasks& tasks);

  std::size_t limit(CUlimit limit) { return limit_at(limit); }
  void set_limit(CUlimit limit, std::size_t value);

  void add_output(const std::string& printed, const std::string& complaints);
  void flush_output();

  void set_fault(CUresult fault) { fault_ = fault; }
  CUresult fault() const { return fault_; }
  bool faulted() const { return fault_ != CUDA_SUCCESS; }
  CUresult sticky_error() const { return fault_seen_ ? fault_ : CUDA_SUCCESS; }

  void reset();
  // When the process exits.
  void finish();

  static inline thread_local bool in_host_function = false;

  const report::JournalWriter journal = report::JournalWriter::from_environment();
  engine::Device device{journal.options()};
  PageGuard guard{device.memory()};
  Checks checks{*this};
  Queue queue{*this};
  Modules modules{*this};
  Allocations allocations{*this};
  Graphs graphs{*this};
  Streams streams{*this};
  Settings settings;

 private:
  Context();

  void on_allocate(Region region, MemoryKind kind) override;
  void after_waiting();
  std::size_t& limit_at(CUlimit limit);

  CUresult fault_ = CUDA_SUCCESS;
  bool fault_seen_ = false;
  std::atomic<bool> has_used_heap_ = false;  // either fixes the size of its buffer
  bool has_printed_ = false;
  std::string printed_;
  std::string complaints_;
};

}  // namespace bankshot::driver
