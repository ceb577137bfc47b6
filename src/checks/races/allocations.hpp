#pragma once

#include <atomic>
#include <bit>
#include <cstdint>
#include <deque>
#include <map>
#include <mutex>
#include <optional>
#include <utility>

#include "checks/races/pieces.hpp"

namespace bankshot::checks {

// Divides some memory into 64 zones, so that a set of them is one word.
class Zones {
 public:
  explicit Zones(Region region) : origin_(region.begin), shift_(static_cast<int>(std::bit_width(region.bytes / 64))) {}

  std::uint64_t of(std::uint64_t begin, std::uint64_t end) const {
    return (std::uint64_t{2} << ((end - 1 - origin_) >> shift_)) - (std::uint64_t{1} << ((begin - origin_) >> shift_));
  }

 private:
  std::uint64_t origin_;
  int shift_;
};

// Reads of one site whose addresses and stamps go up in equal steps.
struct ReadRun {
  const LanePattern* pattern = nullptr;  // null for the rows of a bulk copy
  std::uint64_t base = 0;
  Stamp stamp = 0;
  std::uint64_t base_step = 0;
  Stamp stamp_step = 0;
  std::uint32_t count = 1;
  std::uint32_t row_bytes = 0;

  bool extend(std::uint64_t next_base, Stamp next_stamp) {
    if (count == 1) {
      base_step = next_base - base;
      stamp_step = next_stamp - stamp;
    } else if (next_base != base + count * base_step || next_stamp != stamp + count * stamp_step || count == ~0U) {
      return false;
    }
    ++count;
    return true;
  }

  std::uint64_t zones(const Zones& zones) const {
    const std::uint64_t last = base + (count - 1) * base_step;
    const std::int64_t low = pattern != nullptr ? pattern->low : 0;
    return zones.of(std::min(base, last) + low,
                    std::max(base, last) + low + (pattern != nullptr ? pattern->span : row_bytes));
  }

  // Calls `visit(piece, stamp)`.
  void replay(auto visit) const {
    for (std::uint64_t index = 0; index < (base_step == 0 && stamp_step == 0 ? 1 : count); ++index) {
      const auto each = [&, own = stamp + index * stamp_step](const Piece& piece) { visit(piece, own); };
      if (pattern != nullptr)
        for_each_piece(*pattern, base + index * base_step, each);
      else
        for_each_piece(Extent{base + index * base_step, row_bytes}, 0, each);
    }
  }
};

// One allocation, as all the CPU threads of a launch see it. Most of what a kernel reads it never writes, so reads are
// only listed, as runs, until something in their zone is written. From then on the zone is watched, in the shadow.
struct WatchedAllocation {
  explicit WatchedAllocation(Region bytes) : region(bytes), zones(bytes) {}

  const Region region;
  const Zones zones;
  std::atomic<std::uint64_t> watched = 0;

  std::mutex mutex;              // held while zones become watched, and for the rest
  std::optional<Shadow> shadow;  // there once a zone is watched
  std::deque<ReadRun> listed;
  std::uint64_t listed_zones = 0;
  std::atomic<std::uint64_t> forgotten_zones =
      0;  // with reads that found no room: a loss only if they are then written
};

// Thread-safe.
class WatchedAllocations {
 public:
  WatchedAllocation& operator[](Region region) {
    const std::scoped_lock lock(mutex_);
    return all_.try_emplace({region.begin, region.bytes}, region).first->second;
  }

 private:
  std::mutex mutex_;
  std::map<std::pair<std::uint64_t, std::uint64_t>, WatchedAllocation> all_;
};

}  // namespace bankshot::checks
