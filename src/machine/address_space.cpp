#include "machine/address_space.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>

#include "machine/aligned_buffer.hpp"

namespace bankshot::machine {
namespace {

constexpr std::uint64_t shared_mapping_bytes = 64 << 20;
constexpr std::uint64_t huge_page_bytes = 2 << 20;

}  // namespace

std::uint64_t page_bytes() { return static_cast<std::uint64_t>(getpagesize()); }

std::uint64_t margin_for(std::uint64_t bytes) {
  return round_up(std::clamp<std::uint64_t>(4 * bytes, 16 << 10, 1 << 30), page_bytes());
}

AddressSpace::~AddressSpace() {
  for (const auto& [begin, mapping] : mappings_) munmap(reinterpret_cast<void*>(begin), mapping.bytes);
}

std::uint64_t AddressSpace::map(std::uint64_t bytes) {
  void* start = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (start == MAP_FAILED) return 0;
  madvise(start, bytes, MADV_NOHUGEPAGE);  // a huge page under every small allocation would multiply their size
  mappings_[reinterpret_cast<std::uint64_t>(start)] = {bytes};
  return reinterpret_cast<std::uint64_t>(start);
}

std::uint64_t AddressSpace::take(std::uint64_t bytes, bool tight) {
  const std::uint64_t margin = margin_for(tight ? 0 : bytes);
  if (bytes >= huge_page_bytes) {
    const std::uint64_t start = map(round_up(bytes, page_bytes()) + huge_page_bytes + 2 * margin);
    if (start == 0) return 0;
    mappings_.at(start).allocations = 1;
    const std::uint64_t address = round_up(start + margin, huge_page_bytes);
    madvise(reinterpret_cast<void*>(address), bytes / huge_page_bytes * huge_page_bytes, MADV_HUGEPAGE);
    return address;
  }

  const std::uint64_t needed = round_up(bytes, page_bytes()) + 2 * margin;
  if (spare_.bytes < needed) {
    const std::uint64_t start = map(shared_mapping_bytes);
    if (start == 0) return 0;
    spare_ = {start, shared_mapping_bytes};
  }
  const std::uint64_t address = spare_.begin + margin;
  spare_ = {spare_.begin + needed, spare_.bytes - needed};
  ++mappings_.at(mapping_at(address).begin).allocations;
  return address;
}

void AddressSpace::give_back(std::uint64_t address) {
  const Region mapping = mapping_at(address);
  if (--mappings_.at(mapping.begin).allocations > 0) return;
  if (mapping.holds(spare_.begin, spare_.bytes)) spare_ = {};
  mappings_.erase(mapping.begin);
  munmap(reinterpret_cast<void*>(mapping.begin), mapping.bytes);
}

Region AddressSpace::mapping_at(std::uint64_t address) const {
  const auto following = mappings_.upper_bound(address);
  if (following == mappings_.begin()) return {};
  const Region mapping{std::prev(following)->first, std::prev(following)->second.bytes};
  return mapping.holds(address, 1) ? mapping : Region{};
}

std::vector<Region> AddressSpace::mappings() const {
  std::vector<Region> all;
  all.reserve(mappings_.size());
  for (const auto& [begin, mapping] : mappings_) all.push_back({begin, mapping.bytes});
  return all;
}

}  // namespace bankshot::machine
