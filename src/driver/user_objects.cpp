#include "driver/user_objects.hpp"

#include <thread>

namespace bankshot::driver {

// The destructor runs on a thread of its own, as with a GPU, so it may take a lock that the caller holds.
CUuserObject UserObjects::create(void* data, CUhostFn destroy, unsigned references) {
  require(destroy != nullptr && references != 0);
  const std::shared_ptr<void> resource(data, [destroy](void* own) { std::thread(destroy, own).detach(); });
  CUuserObject object = objects_.add(resource);
  retain(nullptr, object, references);
  return object;
}

std::shared_ptr<void> UserObjects::find(CUuserObject object) {
  require(!objects_[object].expired());
  return objects_[object].lock();
}

void UserObjects::retain(Owner owner, CUuserObject object, unsigned references) {
  require(references != 0);
  const std::shared_ptr<void> resource = find(object);
  Reference& held = references_[owner].try_emplace(object, Reference{resource}).first->second;
  held.count += references;
}

void UserObjects::release(Owner owner, CUuserObject object, unsigned references) {
  References& all = references_[owner];
  const auto held = all.find(object);
  require(references != 0 && held != all.end() && references <= held->second.count);
  held->second.count -= references;
  if (held->second.count == 0) all.erase(held);
}

void UserObjects::share(Owner from, Owner to) {
  if (const auto given = references_.find(from); given != references_.end())
    for (const auto& [object, held] : given->second) retain(to, object, held.count);
}

void UserObjects::drop(Owner owner, const TaskRef& last_launch) {
  if (auto ended = references_.extract(owner); ended && last_launch != nullptr)
    in_use_.emplace_back(last_launch, std::move(ended.mapped()));
  std::erase_if(in_use_, [](const auto& use) { return use.first->done; });
}

}  // namespace bankshot::driver
