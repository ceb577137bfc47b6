#include "driver/machine_memory.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <chrono>
#include <fstream>
#include <limits>
#include <string>
#include <vector>

#include "driver/status.hpp"
#include "machine/address_space.hpp"
#include "model/error.hpp"
#include "model/text.hpp"

namespace bankshot::driver {
namespace {

constexpr std::uint64_t reserve_bytes = 256 << 20;

// The number after `label` in a file of the kernel's, or the first one; 0 if there is none.
std::uint64_t number_in(const char* path, std::string_view label = {}) {
  std::ifstream file(path);
  for (std::string word; word != label && file >> word;) continue;
  std::uint64_t number = 0;
  file >> number;
  return number;
}

std::uint64_t available_bytes() {
  std::uint64_t bytes = (number_in("/proc/meminfo", "MemAvailable:") + number_in("/proc/meminfo", "SwapFree:")) << 10;
  if (bytes == 0) bytes = std::numeric_limits<std::int64_t>::max();
  if (const std::uint64_t limit = number_in("/sys/fs/cgroup/memory.max"))  // a container's
    bytes = std::min(bytes, limit - std::min(limit, number_in("/sys/fs/cgroup/memory.stat", "anon")));
  return bytes;
}

std::uint64_t untouched_bytes(Region region) {
  const std::uint64_t page = machine::page_bytes();
  std::vector<unsigned char> resident(region.bytes / page);
  if (mincore(pointer_to(region.begin / page * page), resident.size() * page, resident.data()) != 0) return 0;
  return page * std::ranges::count_if(resident, [](unsigned char flags) { return (flags & 1) == 0; });
}

}  // namespace

void require_room_for(Region region) {
  if (region.bytes < reserve_bytes / 4) return watch_machine_memory();
  const std::uint64_t available = available_bytes();
  if (region.bytes + reserve_bytes <= available) return;
  if (const std::uint64_t needed = untouched_bytes(region); needed > 0 && needed + reserve_bytes > available)
    throw Error(format("this machine has too little memory: the program writes another {} MiB, and {} MiB are left",
                       with_commas(needed >> 20), with_commas(available >> 20)));
}

void watch_machine_memory() {
  using Time = std::chrono::steady_clock;
  static Time::time_point last_look = Time::now();
  if (Time::now() - last_look < std::chrono::milliseconds(100)) return;
  last_look = Time::now();
  if (available_bytes() >= reserve_bytes) return;
  if (const std::uint64_t own = number_in("/proc/self/status", "VmRSS:") << 10; own > reserve_bytes)
    throw Error(format("this machine has too little memory: the program has filled {} MiB, and needs more",
                       with_commas(own >> 20)));
}

}  // namespace bankshot::driver
