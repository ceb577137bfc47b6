#include "machine/global_memory.hpp"

#include <sys/mman.h>
#include <sys/resource.h>

#include <cstring>

#include "machine/aligned_buffer.hpp"
#include "model/error.hpp"
#include "model/text.hpp"

namespace bankshot::machine {
namespace {

// Freed addresses stay out of use until there are more of them than this.
constexpr std::size_t remembered_frees = 4096;
constexpr std::uint64_t remembered_bytes = std::uint64_t{256} << 30;

bool counts_as_used(MemoryKind kind) { return kind == MemoryKind::device; }

std::string describe_refusal(std::uint64_t bytes) {
  rlimit limit{};
  getrlimit(RLIMIT_AS, &limit);
  const std::string cause = limit.rlim_cur != RLIM_INFINITY ? format("the limit on address space (ulimit -v) is {} KiB",
                                                                     with_commas(limit.rlim_cur >> 10))
                                                            : "see vm.overcommit_memory and vm.max_map_count";
  return format("this machine refuses to map {} that the GPU would have: {}", counted(bytes, "byte"), cause);
}

}  // namespace

void GlobalMemory::forget_oldest_free() {
  const Entry entry = entries_.extract(freed_.front()).mapped();
  freed_.pop_front();
  freed_bytes_ -= entry.region.bytes;
  space_for(entry.kind).give_back(entry.region.begin);
}

std::uint64_t GlobalMemory::take_addresses(std::uint64_t bytes, MemoryKind kind) {
  // Under a limit on address space, margins and freed addresses would take the room of later allocations.
  rlimit limit{};
  getrlimit(RLIMIT_AS, &limit);
  const bool tight = limit.rlim_cur != RLIM_INFINITY;
  if (const std::uint64_t address = space_for(kind).take(bytes, tight)) return address;
  while (!freed_.empty()) forget_oldest_free();
  if (const std::uint64_t address = space_for(kind).take(bytes, true)) return address;
  throw Error(describe_refusal(bytes));
}

void* GlobalMemory::allocate(std::uint64_t bytes, MemoryKind kind, std::string name, HostStack made_by) {
  std::unique_lock lock(mutex_);
  if (bytes > capacity_ - (counts_as_used(kind) ? used_ : 0)) return nullptr;
  const Region region{take_addresses(bytes, kind), bytes};
  entries_[region.begin] = {{region, kind, std::move(name), false, std::move(made_by)}};
  if (counts_as_used(kind)) used_ += bytes;
  lock.unlock();
  for (MemoryObserver* observer : observers_) observer->on_allocate(region, kind);
  return reinterpret_cast<void*>(region.begin);
}

bool GlobalMemory::adopt(void* address, std::uint64_t bytes, MemoryKind kind, std::string name, HostStack made_by) {
  std::unique_lock lock(mutex_);
  const auto begin = reinterpret_cast<std::uint64_t>(address);
  const auto following = entries_.lower_bound(begin);
  if (live_entry_at(begin) != nullptr || (following != entries_.end() && following->first - begin < bytes))
    return false;
  entries_[begin] = {{{begin, bytes}, kind, std::move(name), false, std::move(made_by)}, false};
  lock.unlock();
  for (MemoryObserver* observer : observers_) observer->on_allocate({begin, bytes}, kind);
  return true;
}

bool GlobalMemory::release(void* address) {
  std::unique_lock lock(mutex_);
  const auto found = entries_.find(reinterpret_cast<std::uint64_t>(address));
  if (found == entries_.end() || found->second.freed) return false;
  Entry& entry = found->second;
  const Region region = entry.region;
  if (entry.owned) {
    entry.freed = true;
    if (counts_as_used(entry.kind)) used_ -= region.bytes;
    madvise(address, region.bytes, MADV_DONTNEED);
    freed_.push_back(region.begin);
    freed_bytes_ += region.bytes;
    while (freed_.size() > remembered_frees || freed_bytes_ > remembered_bytes) forget_oldest_free();
  } else {
    entries_.erase(found);
  }
  lock.unlock();
  for (MemoryObserver* observer : observers_) observer->on_release(region);
  return true;
}

void GlobalMemory::clear(Region region) {
  constexpr std::uint64_t large = 32 << 20;  // faulting the pages in again costs more than writing them
  const auto zero = [](std::uint64_t begin, std::uint64_t end) {
    std::memset(reinterpret_cast<void*>(begin), 0, end - begin);
  };
  const std::uint64_t end = region.begin + region.bytes;
  if (region.bytes < large || find(region.begin)->kind == MemoryKind::registered) return zero(region.begin, end);
  const std::uint64_t first_page = round_up(region.begin, page_bytes()), last_page = end / page_bytes() * page_bytes();
  zero(region.begin, first_page);
  madvise(reinterpret_cast<void*>(first_page), last_page - first_page, MADV_DONTNEED);
  zero(last_page, end);
}

void GlobalMemory::note_write(Region region) const {
  for (MemoryObserver* observer : observers_) observer->on_write(region);
}

void GlobalMemory::note_copy(Region to, std::uint64_t from) const {
  for (MemoryObserver* observer : observers_) observer->on_copy(to, from);
}

Region GlobalMemory::device_mapping_at(std::uint64_t address) const {
  const std::scoped_lock lock(mutex_);
  return device_space_.mapping_at(address);
}

std::vector<Region> GlobalMemory::device_mappings() const {
  const std::scoped_lock lock(mutex_);
  return device_space_.mappings();
}

const GlobalMemory::Entry* GlobalMemory::live_entry_at(std::uint64_t address) const {
  const auto following = entries_.upper_bound(address);
  if (following == entries_.begin()) return nullptr;
  const Entry& entry = std::prev(following)->second;
  const bool inside = entry.region.holds(address, 1) || address == entry.region.begin;
  return inside && !entry.freed ? &entry : nullptr;
}

std::optional<Allocation> GlobalMemory::find(std::uint64_t address) const {
  const std::scoped_lock lock(mutex_);
  const Entry* entry = live_entry_at(address);
  return entry == nullptr ? std::nullopt : std::optional<Allocation>(*entry);
}

Region GlobalMemory::region_at(std::uint64_t address) const {
  const std::scoped_lock lock(mutex_);
  const Entry* entry = live_entry_at(address);
  return entry == nullptr ? Region{} : entry->region;
}

std::optional<Allocation> GlobalMemory::nearest(std::uint64_t address) const {
  const std::scoped_lock lock(mutex_);
  const auto within_margin = [address](const Entry& entry) {
    const std::uint64_t slack = margin_for(entry.region.bytes);
    return Region{entry.region.begin - slack, entry.region.bytes + 2 * slack}.holds(address, 1);
  };
  const auto following = entries_.upper_bound(address);
  if (following != entries_.begin() && within_margin(std::prev(following)->second)) return std::prev(following)->second;
  if (following != entries_.end() && within_margin(following->second)) return following->second;
  return std::nullopt;
}

std::uint64_t GlobalMemory::used() const {
  const std::scoped_lock lock(mutex_);
  return used_;
}

}  // namespace bankshot::machine
