#include "driver/current.hpp"

#include <utility>

namespace bankshot::driver {

CurrentContexts& CurrentContexts::get() {
  static CurrentContexts contexts;
  return contexts;
}

CUcontext CurrentContexts::retain_primary() {
  ++retained_;
  return primary_;
}

void CurrentContexts::release_primary() {
  require(retained_ > 0, CUDA_ERROR_INVALID_CONTEXT);
  --retained_;
}

CUcontext CurrentContexts::create() { return stack.emplace_back(contexts_.add({})); }

void CurrentContexts::destroy(CUcontext context) {
  require(context != primary_ && contexts_.contains(context), CUDA_ERROR_INVALID_CONTEXT);
  contexts_.remove(context);
  if (current() == context) pop();
}

void CurrentContexts::bind_primary() {
  if (current() != nullptr) return;
  if (!std::exchange(retained_by_runtime_, true)) retain_primary();
  stack.push_back(primary_);
}

void CurrentContexts::set(CUcontext context) {
  if (context != nullptr) require_valid(context);
  if (!stack.empty()) stack.pop_back();
  if (context != nullptr) stack.push_back(context);
}

void CurrentContexts::push(CUcontext context) {
  require(context != nullptr);
  require_valid(context);
  stack.push_back(context);
}

CUcontext CurrentContexts::pop() {
  require(!stack.empty(), CUDA_ERROR_INVALID_CONTEXT);
  CUcontext top = stack.back();
  stack.pop_back();
  return top;
}

}  // namespace bankshot::driver
