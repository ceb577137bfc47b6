#pragma once

#include <vector>

#include "driver/handles.hpp"

namespace bankshot::driver {

// Which context each thread has. The driver API wants one; the runtime API gives the thread the primary one.
class CurrentContexts {
 public:
  static CurrentContexts& get();

  CUcontext retain_primary();
  void release_primary();
  bool primary_is_active() const { return retained_ > 0; }
  CUcontext create();
  void destroy(CUcontext context);
  void require_valid(CUcontext context) const { require(contexts_.contains(context), CUDA_ERROR_INVALID_CONTEXT); }

  // Of the calling thread; null if it has none.
  static CUcontext current() { return stack.empty() ? nullptr : stack.back(); }
  void require_current() const { require_valid(current()); }
  void bind_primary();
  void set(CUcontext context);
  void push(CUcontext context);
  static CUcontext pop();

  CUcontext primary() const { return primary_; }

 private:
  struct Name {};

  static inline thread_local std::vector<CUcontext> stack;
  Handles<CUcontext, Name> contexts_;
  CUcontext primary_ = contexts_.add({});
  int retained_ = 0;
  bool retained_by_runtime_ = false;
};

}  // namespace bankshot::driver
