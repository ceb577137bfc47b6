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
        // So vast a mapping is more often hit by numbers than by pointers.
        constexpr std::uint64_t reservation = 1 << 30;
        if (end - begin < reservation) edges_.insert(edges_.end(), {begin, end});
        maps.ignore(std::numeric_limits<std::streamsize>::max(), '\n');
      }
    }
    return (std::ranges::upper_bound(edges_, address) - edges_.begin()) % 2 == 1;
  }

  const std::vector<machine::Allocation>& allocations_;
  std::vector<std::uint64_t> edges_;  // where each mapping of the process begins and ends
};

// Those of an `assert` hold the file's path, which is another for a patched copy.
bool is_string_literal(const machine::Allocation& allocation) {
  return allocation.name.starts_with("`$str") || allocation.name.starts_with("`__unnamed_");
}

struct Hashes {
  std::uint64_t plain = 0;
  std::uint64_t normalised = 0;

  void add(std::uint64_t word, Pointers& pointers) {
    plain = mix(plain, word);
    normalised = mix(normalised, pointers.normalise(word));
  }
};

Hashes hashes_of(const machine::Allocation& allocation, Pointers& pointers) {
  const auto* bytes = reinterpret_cast<const char*>(allocation.region.begin);
  const std::uint64_t size = allocation.region.bytes, seed = std::hash<std::string>()(allocation.name);
  Hashes hashes{seed, seed};
  std::uint64_t done = 0;
  for (std::uint64_t word = 0; done + sizeof word <= size; done += sizeof word) {
    std::memcpy(&word, bytes + done, sizeof word);
    hashes.add(word, pointers);
  }
  for (; done < size; ++done) hashes.add(static_cast<unsigned char>(bytes[done]), pointers);
  hashes.add(size, pointers);
  return hashes;
}

}  // namespace

std::uint64_t results_digest(const machine::GlobalMemory& memory, std::string_view printed) {
  std::vector<machine::Allocation> allocations;
  memory.for_each([&](const machine::Allocation& allocation) { allocations.push_back(allocation); });
  Pointers pointers(allocations);

  std::uint64_t lines = 0;
  while (!printed.empty()) {
    const std::size_t size = std::min(printed.find('\n'), printed.size() - 1) + 1;
    lines += std::hash<std::string_view>()(printed.substr(0, size));
    printed.remove_prefix(size);
  }
  Hashes sums{lines, lines};
  for (const machine::Allocation& allocation : allocations) {
    if (allocation.kind == machine::MemoryKind::internal || is_string_literal(allocation)) continue;
    const Hashes own = hashes_of(allocation, pointers);
    sums = {sums.plain + own.plain, sums.normalised + own.normalised};
  }
  const auto half = [](std::uint64_t hash) { return (hash ^ hash >> 32) & 0xffffffff; };
  return half(sums.plain) << 32 | half(sums.normalised);
}

}  // namespace bankshot::engine
