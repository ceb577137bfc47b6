#include "driver/checks/host_accesses.hpp"

#include <algorithm>
#include <atomic>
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
// A harmless access to a closed page costs two signals. After so many, one leaves its page open.
constexpr int max_steps = 8192;

// Around all the pages that were ever closed.
std::atomic<std::uint64_t> lowest = ~std::uint64_t{0}, highest = 0;

std::uint64_t page_below(std::uint64_t address) { return address / machine::page_bytes() * machine::page_bytes(); }
std::uint64_t page_above(std::uint64_t address) { return machine::round_up(address, machine::page_bytes()); }
std::uint64_t end_of(Region region) { return region.begin + region.bytes; }

Region pages_around(Region region) {
  return {page_below(region.begin), page_above(end_of(region)) - page_below(region.begin)};
}

// A system call that is given a closed page fails, and files are read straight into one half of a pinned buffer while
// the other is being copied. So a page that holds other pinned bytes, or the program's own, stays open, unless
// that would leave nothing closed and the program has made no such call.
Region pages_to_close(Region used, const machine::Allocation& allocation, bool calls_system) {
  const bool owned = allocation.kind != MemoryKind::registered;
  if (owned && (allocation.kind != MemoryKind::pinned || allocation.region.bytes <= machine::page_bytes()))
    return pages_around(used);
  const bool to_the_end = owned && end_of(used) == end_of(allocation.region);
  const std::uint64_t begin = page_above(used.begin),
                      end = to_the_end ? page_above(end_of(used)) : page_below(end_of(used));
  if (end > begin) return {begin, end - begin};
  return owned && !calls_system ? pages_around(used) : Region{begin, 0};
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
  const Region pages = pages_to_close(used, allocation, calls_system_);
  lowest = std::min(lowest.load(), allocation.region.begin);
  highest = std::max(highest.load(), end_of(allocation.region));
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
  for (const Region pages : closed) context_.guard.restrict(pages, Permit::anything);
  for (const Region pages : closed) guard_pending(pages);
}

void HostAccesses::guard_pending(Region pages) {
  Effects pending;
  history_.visit_unordered(pages, history_.host(), [&](Region part, const PastUse& past) {
    pending.touches.push_back({part, past.use, past.site});
  });
  guard(pending);
}

void HostAccesses::close_again() {
  for (const Region pages : std::exchange(stepped_pages_, {})) guard_pending(pages);
}

bool HostAccesses::may_be_closed(Region bytes) { return bytes.begin < highest && end_of(bytes) > lowest; }

void HostAccesses::before_system_call(Region bytes, bool writes) {
  calls_system_ = true;
  explain_shared_access({bytes.begin, writes, HostStack::here(), bytes.bytes});
  open(bytes);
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

// False if the access is harmless.
bool HostAccesses::explain_shared_access(const Segfault& fault) {
  const machine::GlobalMemory& memory = context_.device.memory();
  std::optional<PastUse> rival;
  Region byte{};
  history_.visit_unordered({fault.address, fault.bytes}, history_.host(), [&](Region part, const PastUse& past) {
    if (!fault.writes && !past.writes()) return;
    rival = past;
    byte = {part.begin, 1};
  });
  if (!rival) return false;
  open(memory.region_at(fault.address));
  if (reporter_.is_new(places_of(fault.stack, rival->actor->deed.call)))
    reporter_.add({.kind = FindingKind::race,
                   .call = fault.stack,
                   .facts = facts::HostRace{rival->deed(), fault.writes, span_of(memory, byte)}});
  return true;
}

bool HostAccesses::explain(const Segfault& fault) {
  const bool on_device = context_.device.memory().device_mapping_at(fault.address).bytes != 0;
  if (on_device && context_.guard.open_to_all_threads()) return true;
  bool closed = false;
  context_.guard.restricted().visit({fault.address, 1}, [&](Region, Permit) { closed = true; });
  if (closed && context_.guard.open_to_all_threads()) return true;
  if (on_device) explain_device_access(fault);
  if (closed && !explain_shared_access(fault)) {
    open({fault.address, 1});
    if (steps_ < max_steps) {
      ++steps_;
      stepped_pages_.push_back(pages_around({fault.address, 1}));
      after_faulting_instruction(Checks::after_host_step);
    }
  }

  // Another thread may have opened the page while this one waited for its turn.
  static thread_local std::uint64_t unexplained = 0;
  const std::uint64_t previous = std::exchange(unexplained, on_device || closed ? 0 : fault.address);
  return on_device || closed || (fault.address != 0 && fault.address != previous);
}

}  // namespace bankshot::driver
