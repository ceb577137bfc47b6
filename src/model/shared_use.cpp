#include "model/shared_use.hpp"

#include <algorithm>

namespace bankshot {

CopyCost cost_of(const AccessForm& form, LaneMask lanes, const PerLane<std::uint64_t>& address,
                 const PerLane<std::uint64_t>* source) {
  if (form.kind == AccessKind::atomic)
    return {atomic_cost(form.atomic, form.width, lanes, address), form.atomic != AtomicForm::retry_loop};
  if (form.kind != AccessKind::async_store) return {shared_cost(form.kind, form.width, lanes, address), true};
  if (source == nullptr) return {shared_cost(form.kind, form.width, lanes, address), false};
  return form.cache == CacheHint::cg ? streamed_copy_cost(lanes, address, *source)
                                     : cached_copy_cost(form.width, lanes, address, *source);
}

PerLane<std::uint64_t> AccessPattern::addresses_at(std::uint32_t base) const {
  PerLane<std::uint64_t> address;
  for (int lane = 0; lane < warp_size; ++lane) address[lane] = base + offsets[lane];
  return address;
}

SharedCost AccessPattern::cost_at(const PerLane<std::uint64_t>& address, std::uint32_t width) const {
  const AccessForm narrowed{form.kind, width, form.atomic, form.cache};
  if (copied_from.size() != warp_size) return cost_of(narrowed, lanes, address).shared;
  PerLane<std::uint64_t> global;
  std::ranges::copy(copied_from, global.begin());
  return cost_of(narrowed, lanes, address, &global).shared;
}

}  // namespace bankshot
