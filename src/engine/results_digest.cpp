#include "engine/results_digest.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <fstream>
#include <limits>
#include <string>
#include <vector>

namespace bankshot::engine {
namespace {

std::uint64_t mix(std::uint64_t hash, std::uint64_t value) {
  return std::rotl((hash ^ value) * 0x9e3779b97f4a7c15, 29);
}

// Pointers differ from run to run. One into an allocation stands for its offset there, and any other for nothing.
class Pointers {
 public:
  explicit Pointers(const std::vector<machine::Allocation>& allocations) : allocations_(allocations) {}

  std::uint64_t normalise(std::uint64_t word) {
    constexpr std::uint64_t lowest = std::uint64_t{1} << 44, end = std::uint64_t{1} << 48;
    if (word - lowest >= end - lowest) return word;
    const auto after =
        std::ranges::upper_bound(allocations_, word, {}, [](const auto& any) { return any.region.begin; });
    if (after != allocations_.begin() && std::prev(after)->region.holds(word, 0))
      return word - std::prev(after)->region.begin;
    return is_mapped(word) ? 0 : word;
  }

 private:
  bool is_mapped(std::uint64_t address) {
    if (edges_.empty()) {
      std::ifstream maps("/proc/self/maps");
      char dash = 0;
      for (std::uint64_t begin = 0, end = 0; maps >> std::hex >> begin >> dash >> end;) {
        edges_.insert(edges_.end(), {begin, end});
        maps.ignore(std::numeric_limits<std::streamsize>::max(), '\n');
      }
    }
    return (std::ranges::upper_bound(edges_, address) - edges_.begin()) % 2 == 1;
  }

  const std::vector<machine::Allocation>& allocations_;
  std::vector<std::uint64_t> edges_;  // where each mapping of the process begins and ends
};

std::uint64_t hash_of(Region region, Pointers& pointers) {
  const auto* bytes = reinterpret_cast<const char*>(region.begin);
  std::uint64_t hash = region.bytes, done = 0;
  for (std::uint64_t word = 0; done + sizeof word <= region.bytes; done += sizeof word) {
    std::memcpy(&word, bytes + done, sizeof word);
    hash = mix(hash, pointers.normalise(word));
  }
  for (; done < region.bytes; ++done) hash = mix(hash, static_cast<unsigned char>(bytes[done]));
  return hash;
}

}  // namespace

std::uint64_t results_digest(const machine::GlobalMemory& memory, std::string_view printed) {
  std::vector<machine::Allocation> allocations;
  memory.for_each([&](const machine::Allocation& allocation) { allocations.push_back(allocation); });
  Pointers pointers(allocations);

  const std::hash<std::string_view> hash_text;
  std::uint64_t digest = 0;
  for (const auto& [region, kind, name, freed] : allocations)
    if (kind != machine::MemoryKind::internal) digest += mix(hash_text(name), hash_of(region, pointers));
  while (!printed.empty()) {
    const std::size_t size = std::min(printed.find('\n'), printed.size() - 1) + 1;
    digest += hash_text(printed.substr(0, size));
    printed.remove_prefix(size);
  }
  return digest;
}

}  // namespace bankshot::engine
