#pragma once

#include <cstdint>
#include <map>
#include <utility>

#include "driver/status.hpp"

namespace bankshot::driver {

// Handles grow with age. None is used twice, for any kind of object, and none is the address of anything.
inline std::uintptr_t fresh_handle() {
  static std::uintptr_t last = std::uintptr_t{1} << 48;
  return last += 16;
}

// The objects that the program holds by an opaque pointer. A stale handle fails the call.
template <typename Handle, typename Object, CUresult unknown = CUDA_ERROR_INVALID_HANDLE>
class Handles {
 public:
  Handle add(Object object) {
    const auto handle = reinterpret_cast<Handle>(fresh_handle());
    objects_.emplace(handle, std::move(object));
    return handle;
  }

  bool contains(Handle handle) const { return objects_.contains(handle); }

  Object& operator[](Handle handle) {
    const auto found = objects_.find(handle);
    require(found != objects_.end(), unknown);
    return found->second;
  }

  void remove(Handle handle) { require(objects_.erase(handle) == 1, unknown); }
  void clear() { objects_.clear(); }

  auto begin() { return objects_.begin(); }
  auto end() { return objects_.end(); }

 private:
  std::map<Handle, Object> objects_;
};

}  // namespace bankshot::driver
