#pragma once

#include <array>
#include <cstdint>

#include "driver/range_map.hpp"
#include "machine/global_memory.hpp"

namespace bankshot::driver {

// What host code may do with a page.
enum class Permit : std::uint8_t { nothing, reading, anything };

// Two views of the same memory at the same addresses. In the program's, device memory is closed, and so are the pages
// that restrict() names: touching them raises SIGSEGV. The open view is for the engine and for what stands in for the
// device on the host.
//
// With the CPU's protection keys a view belongs to a thread and to those that it starts, and costs one instruction.
// Without them, opening it opens the pages to the whole process.
class PageGuard {
 public:
  class OpenView {
   public:
    explicit OpenView(PageGuard& guard) : guard_(guard) { guard_.open(); }
    OpenView(const OpenView&) = delete;
    OpenView& operator=(const OpenView&) = delete;
    ~OpenView() { guard_.close(); }

   private:
    PageGuard& guard_;
  };

  explicit PageGuard(const machine::GlobalMemory& memory) : memory_(memory) {}

  // For each new allocation of device memory.
  void close_device_memory(std::uint64_t address);
  // After host code has been caught at it, so that the program can go on.
  void open_device_memory(Region pages) const { protect(pages, Permit::anything); }

  void restrict(Region pages, Permit permit);
  const RangeMap<Permit>& restricted() const { return restricted_; }

  // These nest. They are for views that outlast an API call.
  void open();
  void close();
  // For an operator with a pool of threads of its own: opens every page to every thread, until the view is closed.
  bool open_to_all_threads();

 private:
  void take_keys();
  void protect(Region pages, Permit permit) const;
  void protect_all(bool lifted);

  const machine::GlobalMemory& memory_;
  RangeMap<Permit> restricted_;
  std::array<int, 3> keys_{-1, -1, 0};  // by Permit
  bool asked_for_keys_ = false;
  bool has_keys_ = false;
  bool closes_device_memory_ = false;
  bool lifted_ = false;
  int views_ = 0;
  static inline thread_local int own_views = 0;
};

}  // namespace bankshot::driver
