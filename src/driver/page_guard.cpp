#include "driver/page_guard.hpp"

#include <sys/mman.h>

#include <utility>

#include "driver/status.hpp"

namespace bankshot::driver {
namespace {

// By Permit. A thread that was running before the keys were taken may do nothing with the pages of either; reading one
// of the second kind then costs it a signal, and the page its guard.
constexpr std::array<unsigned, 2> key_rights{PKEY_DISABLE_ACCESS, PKEY_DISABLE_WRITE};
constexpr std::array page_rights{PROT_NONE, PROT_READ, PROT_READ | PROT_WRITE};

}  // namespace

void PageGuard::take_keys() {
  if (std::exchange(asked_for_keys_, true)) return;
  for (std::size_t permit = 0; permit < key_rights.size(); ++permit) keys_[permit] = pkey_alloc(0, key_rights[permit]);
  has_keys_ = keys_[0] > 0 && keys_[1] > 0;
}

// A failure, as at the limit on mappings, only leaves an access uncaught.
void PageGuard::protect(Region pages, Permit permit) const {
  const auto index = static_cast<std::size_t>(lifted_ ? Permit::anything : permit);
  if (has_keys_)
    pkey_mprotect(pointer_to(pages.begin), pages.bytes, PROT_READ | PROT_WRITE, keys_[index]);
  else
    mprotect(pointer_to(pages.begin), pages.bytes, page_rights[index]);
}

void PageGuard::protect_all(bool lifted) {
  if (std::exchange(lifted_, lifted) == lifted) return;
  if (closes_device_memory_)
    for (const Region mapping : memory_.device_mappings()) protect(mapping, Permit::nothing);
  restricted_.visit_all([&](Region pages, Permit permit) { protect(pages, permit); });
}

void PageGuard::close_device_memory(std::uint64_t address) {
  take_keys();
  closes_device_memory_ = true;
  protect(memory_.device_mapping_at(address), Permit::nothing);
}

void PageGuard::restrict(Region pages, Permit permit) {
  take_keys();
  if (permit == Permit::anything)
    restricted_.erase(pages);
  else
    restricted_.assign(pages, permit);
  protect(pages, permit);
}

void PageGuard::open() {
  take_keys();
  ++views_;
  if (!has_keys_) return protect_all(true);
  if (own_views++ == 0)
    for (std::size_t permit = 0; permit < key_rights.size(); ++permit) pkey_set(keys_[permit], 0);
}

void PageGuard::close() {
  if (--views_ == 0) protect_all(false);
  if (has_keys_ && --own_views == 0)
    for (std::size_t permit = 0; permit < key_rights.size(); ++permit) pkey_set(keys_[permit], key_rights[permit]);
}

bool PageGuard::open_to_all_threads() {
  if (views_ > 0) protect_all(true);
  return views_ > 0;
}

}  // namespace bankshot::driver
