#pragma once

#include <map>
#include <memory>
#include <utility>
#include <vector>

#include "driver/handles.hpp"
#include "driver/task.hpp"

namespace bankshot::driver {

// Resources of the program's that live for as long as it, a graph, or what was made from that graph refers to them.
class UserObjects {
 public:
  using Owner = const void*;  // a graph or an executable graph; null for the program

  CUuserObject create(void* data, CUhostFn destroy, unsigned references);
  void retain(Owner owner, CUuserObject object, unsigned references);
  void release(Owner owner, CUuserObject object, unsigned references);

  // `to` comes to refer to all that `from` does.
  void share(Owner from, Owner to);
  // The owner's references end, but not before its last launch has.
  void drop(Owner owner, const TaskRef& last_launch = nullptr);

 private:
  struct Reference {
    std::shared_ptr<void> resource;
    unsigned count = 0;
  };
  using References = std::map<CUuserObject, Reference>;

  std::shared_ptr<void> find(CUuserObject object);

  Handles<CUuserObject, std::weak_ptr<void>, CUDA_ERROR_INVALID_VALUE> objects_;
  std::map<Owner, References> references_;
  std::vector<std::pair<TaskRef, References>> in_use_;
};

}  // namespace bankshot::driver
