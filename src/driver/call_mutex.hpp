#pragma once

#include <mutex>

#include "model/python_interpreter.hpp"

namespace bankshot::driver {

// A recursive mutex whose holder may take Python's lock, since nobody waits for it while holding that.
class CallMutex {
 public:
  void lock() {
    if (!try_lock()) python::while_unlocked([this] { mutex_.lock(); });
  }
  bool try_lock() { return mutex_.try_lock(); }
  void unlock() { mutex_.unlock(); }

 private:
  std::recursive_mutex mutex_;
};

}  // namespace bankshot::driver
