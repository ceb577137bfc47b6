#include "machine/global_memory.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>

#include "machine/aligned_buffer.hpp"

namespace bankshot::machine {
namespace {

constexpr std::uint64_t reservation_bytes = std::uint64_t{16} << 30;
constexpr std::uint64_t huge_page_bytes = 2 << 20;
constexpr std::size_t remembered_frees = 4096;

std::uint64_t page_bytes() { return static_cast<std::uint64_t>(sysconf(_SC_PAGESIZE)); }

// Unused addresses on each side. They cost no memory, and a wild index is often a multiple of the size away.
std::uint64_t margin(std::uint64_t bytes) {
  return round_up(std::clamp<std::uint64_t>(4 * bytes, 16 << 10, 1 << 30), page_bytes());
}

bool counts_as_used(MemoryKind kind) { return kind == MemoryKind::device; }

}  // namespace

GlobalMemory::~GlobalMemory() {
  for (const Region& reservation : reservations_) munmap(reinterpret_cast<void*>(reservation.begin), reservation.bytes);
}

std::uint64_t GlobalMemory::take_addresses(std::uint64_t bytes) {
  const std::uint64_t boundary = bytes >= huge_page_bytes ? huge_page_bytes : page_bytes();
  const std::uint64_t needed = round_up(bytes, boundary) + boundary + 2 * margin(bytes);
  if (reservations_.empty() || !reservations_.back().holds(next_, needed)) {
    const std::uint64_t size = std::max(needed, reservation_bytes);
    void* start = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (start == MAP_FAILED) return 0;
    madvise(start, size, MADV_NOHUGEPAGE);  // a huge page under every small allocation would multiply their size
    next_ = reinterpret_cast<std::uint64_t>(start);
    reservations_.push_back({next_, size});
  }
  const std::uint64_t address = round_up(next_ + margin(bytes), boundary);
  next_ += needed;
  if (bytes >= huge_page_bytes) madvise(reinterpret_cast<void*>(address), bytes / boundary * boundary, MADV_HUGEPAGE);
  return address;
}

void* GlobalMemory::allocate(std::uint64_t bytes, MemoryKind kind, std::string name) {
  const std::scoped_lock lock(mutex_);
  if (bytes > capacity_ - (counts_as_used(kind) ? used_ : 0)) return nullptr;
  const std::uint64_t address = take_addresses(bytes);
  if (address == 0) return nullptr;
  entries_[address] = {{{address, bytes}, kind, std::move(name)}};
  if (counts_as_used(kind)) used_ += bytes;
  return reinterpret_cast<void*>(address);
}

bool GlobalMemory::adopt(void* address, std::uint64_t bytes, MemoryKind kind, std::string name) {
  const std::scoped_lock lock(mutex_);
  const auto begin = reinterpret_cast<std::uint64_t>(address);
  const auto following = entries_.lower_bound(begin);
  if (live_entry_at(begin) != nullptr || (following != entries_.end() && following->first - begin < bytes))
    return false;
  entries_[begin] = {{{begin, bytes}, kind, std::move(name)}, false};
  return true;
}

bool GlobalMemory::release(void* address) {
  const std::scoped_lock lock(mutex_);
  const auto found = entries_.find(reinterpret_cast<std::uint64_t>(address));
  if (found == entries_.end() || found->second.freed) return false;
  Entry& entry = found->second;
  if (!entry.owned) {
    entries_.erase(found);
    return true;
  }
  entry.freed = true;
  if (counts_as_used(entry.kind)) used_ -= entry.region.bytes;
  madvise(address, entry.region.bytes, MADV_DONTNEED);
  // The kernel merges mappings with the same advice again, and a process may have only so many.
  if (entry.region.bytes >= huge_page_bytes) madvise(address, entry.region.bytes, MADV_NOHUGEPAGE);
  freed_.push_back(found->first);
  if (freed_.size() > remembered_frees) {
    entries_.erase(freed_.front());
    freed_.pop_front();
  }
  return true;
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
    const std::uint64_t slack = margin(entry.region.bytes);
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
