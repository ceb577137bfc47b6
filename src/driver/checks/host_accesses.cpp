#include "driver/checks/host_accesses.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "driver/context.hpp"
#include "driver/describe.hpp"
#include "machine/aligned_buffer.hpp"
#include "model/facts/api.hpp"

namespace bankshot::driver {
namespace {

// Each range of closed pages is a mapping, and a process may have only so many.
constexpr std::size_t max_closed_ranges = 4096;

std::uint64_t page_below(std::uint64_t address) { return address / machine::page_bytes() * machine::page_bytes(); }
std::uint64_t page_above(std::uint64_t address) { return machine::round_up(address, machine::page_bytes()); }
std::uint64_t end_of(Region region) { return region.begin + region.bytes; }

Region pages_around(Region region) {
  return {page_below(region.begin), page_above(end_of(region)) - page_below(region.begin)};
}

// A system call that is given a closed page fails, and files are read straight into one half of a pinned buffer while
// the other is being copied. So a page that holds other pinned bytes, or the program's own, stays open.
Region pages_to_close(Region used, const machine::Allocation& allocation) {
  const bool owned = allocation.kind != MemoryKind::registered;
  if (owned && (allocation.kind != MemoryKind::pinned || allocation.region.bytes <= machine::page_bytes()))
    return pages_around(used);
  const bool to_the_end = owned && end_of(used) == end_of(allocation.region);
  const std::uint64_t begin = page_above(used.begin),
                      end = to_the_end ? page_above(end_of(used)) : page_below(end_of(used));
  return {begin, end > begin ? end - begin : 0};
}

}  // namespace

bool HostAccesses::could_signal_host(const Effects& effects) const {
  return std::ranges::any_of(effects.touches, [&](const Touch& touch) {
    if (touch.use != Use::signal && !effects.signals_host) return false;
    const auto allocation = context_.device.memory().find(touch.region.begin);
    return allocation && context_.allocations.is_shared_with_host(*allocation);
  });
}

void HostAccesses::close(Region used, bool written, const machine::Allocation& allocation) {
  if (allocation.kind == MemoryKind::registered &&
      (context_.allocations.host_flags(pointer_to(used.begin)) & CU_MEMHOSTREGISTER_READ_ONLY) != 0)
    return;  // opening its pages again would make them writable
  const Region pages = pages_to_close(used, allocation);
  const Permit permit = written ? Permit::nothing : Permit::reading;
  // Only what is not that strict already.
  std::vector<Region> gaps;
  std::uint64_t next = pages.begin;
  context_.guard.restricted().visit(pages, [&](Region part, Permit present) {
    if (present > permit) return;
    gaps.push_back({next, part.begin - next});
    next = end_of(part);
  });
  gaps.push_back({next, end_of(pages) - next});
  for (const Region gap : gaps)
    if (gap.bytes != 0 && context_.guard.restricted().size() < max_closed_ranges) context_.guard.restrict(gap, permit);
}

void HostAccesses::guard(const Effects& effects) {
  std::optional<machine::Allocation> allocation;
  for (const Touch& touch : effects.touches) {
    if (!allocation || !allocation->region.holds(touch.region.begin, 1))
      allocation = context_.device.memory().find(touch.region.begin);
    if (allocation && context_.allocations.is_shared_with_host(*allocation))
      close(touch.region, is_write(touch.use, touch.site), *allocation);
  }
}

void HostAccesses::open_what_is_done() {
  std::vector<Region> closed;
  context_.guard.restricted().visit_all([&](Region pages, Permit) { closed.push_back(pages); });
  Effects pending;
  for (const Region pages : closed) {
    context_.guard.restrict(pages, Permit::anything);
    history_.visit_unordered(pages, history_.host(), [&](Region part, const PastUse& past) {
      pending.touches.push_back({part, past.use, past.site});
    });
  }
  guard(pending);
}

void HostAccesses::open(Region region) {
  std::vector<Region> closed;
  context_.guard.restricted().visit(pages_around(region), [&](Region pages, Permit) { closed.push_back(pages); });
  for (const Region pages : closed) context_.guard.restrict(pages, Permit::anything);
}

// A GPU's host would have crashed. Here the program goes on, so that the rest of it is checked too.
void HostAccesses::explain_device_access(const Segfault& fault) {
  const machine::GlobalMemory& memory = context_.device.memory();
  const Region allocation = memory.region_at(fault.address);
  context_.guard.open_device_memory(pages_around(allocation.bytes != 0 ? allocation : Region{fault.address, 1}));
  if (reporter_.is_new(places_of(fault.stack)))
    reporter_.add({.kind = FindingKind::api_misuse,
                   .call = fault.stack,
                   .facts = facts::HostUsesDeviceMemory{fault.writes, span_of(memory, {fault.address, 1})}});
}

void HostAccesses::explain_shared_access(const Segfault& fault) {
  const machine::GlobalMemory& memory = context_.device.memory();
  const Region byte{fault.address, 1};
  std::optional<PastUse> rival;
  history_.visit_unordered(byte, history_.host(), [&](Region, const PastUse& past) {
    if (fault.writes || past.writes()) rival = past;
  });
  // The access cannot go ahead on a closed page, so later ones to that page are not seen.
  open(rival ? memory.region_at(fault.address) : byte);
  if (rival && reporter_.is_new(places_of(fault.stack, rival->actor->deed.call)))
    reporter_.add({.kind = FindingKind::race,
                   .call = fault.stack,
                   .facts = facts::HostRace{rival->deed(), fault.writes, span_of(memory, byte)}});
}

bool HostAccesses::explain(const Segfault& fault) {
  const bool on_device = context_.device.memory().device_mapping_at(fault.address).bytes != 0;
  if (on_device && context_.guard.open_to_all_threads()) return true;
  bool closed = false;
  context_.guard.restricted().visit({fault.address, 1}, [&](Region, Permit) { closed = true; });
  if (closed && context_.guard.open_to_all_threads()) return true;
  if (on_device) explain_device_access(fault);
  if (closed) explain_shared_access(fault);

  // Another thread may have opened the page while this one waited for its turn.
  static thread_local std::uint64_t unexplained = 0;
  const std::uint64_t previous = std::exchange(unexplained, on_device || closed ? 0 : fault.address);
  return on_device || closed || (fault.address != 0 && fault.address != previous);
}

}  // namespace bankshot::driver
