#pragma once

#include <cstdint>
#include <unordered_map>
#include <utility>

#include "runtime/abi.hpp"

namespace bankshot::runtime {

// The objects that the program holds by an opaque pointer. A handle is never reused, so a stale one fails the call.
template <typename Handle, typename Object, cudaError_t unknown = cudaErrorInvalidResourceHandle>
class Handles {
 public:
  Handle add(Object object) {
    const auto handle = reinterpret_cast<Handle>(last_ += spacing);
    objects_.emplace(handle, std::move(object));
    return handle;
  }

  bool contains(Handle handle) const { return objects_.contains(handle); }

  std::size_t size() const { return objects_.size(); }

  Object& operator[](Handle handle) {
    const auto found = objects_.find(handle);
    require(found != objects_.end(), unknown);
    return found->second;
  }

  void remove(Handle handle) { require(objects_.erase(handle) == 1, unknown); }
  void clear() { objects_.clear(); }

 private:
  static constexpr std::uintptr_t spacing = 16;  // the smallest values name the default streams

  std::unordered_map<Handle, Object> objects_;
  std::uintptr_t last_ = 0;
};

}  // namespace bankshot::runtime
