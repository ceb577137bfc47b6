#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <mutex>
#include <unordered_map>
#include <vector>

#include "checks/races/happens_before.hpp"

// Any word that a thread writes strongly after a fence, or with release semantics, is a flag: a thread that then reads
// it strongly learns what the fence covered. The write is told before it happens and the read after, so a reader never
// learns less than it saw, whatever the CPU threads do.
namespace bankshot::checks {

// What the clusters of a launch have released to the whole device. Thread-safe.
class DeviceFlags {
 public:
  // A block's part in a counter that may be a barrier of the grid.
  struct Turn {
    std::uint32_t arrivals = 0;  // releases that followed a fence of their own
    std::uint32_t polls = 0;     // since the latest
    bool arrives = false;        // with this release
    bool is_out_of_step = false;
  };

  void release(std::uint64_t address, const ClusterClocks& earlier, const ClusterClocks& own, const Turn& turn);
  ClusterClocks read(std::uint64_t address, const Turn& turn);

 private:
  // At a barrier every block arrives, polls, and only then arrives again. One that is slow to poll may see a count that
  // holds another's next arrival, but it would have gone on without that, and so must not learn from it.
  struct Flag {
    ClusterClocks released{};
    std::uint64_t version = 0;
    ClusterClocks last_round{};
    std::uint32_t round = 1;
    std::uint32_t arrived = 0;
    std::uint32_t members = 0;
    bool is_barrier = true;
    bool is_waited_at = false;

    void count(const Turn& turn);
  };

  static constexpr std::size_t hints = 4096;
  static std::size_t hint_of(std::uint64_t address) { return (address / 4 * 0x9e3779b97f4a7c15 >> 32) % hints; }

  mutable std::mutex mutex_;
  std::unordered_map<std::uint64_t, Flag> flags_;
  std::array<std::atomic<bool>, hints> may_be_flag_{};  // spares most atomics the lock
};

// The flags as one cluster uses them.
class Flags {
 public:
  Flags(HappensBefore& order, DeviceFlags& device, const ClusterShape& shape, std::uint64_t clusters)
      : order_(order), device_(device), has_peers_(shape.blocks > 1), clusters_(clusters), fences_(shape.blocks) {}

  void start() {
    local_.clear();
    turns_.clear();
    polled_ = 0;
  }
  void note_fence(int warp) { ++fences_[order_.block_of(warp)]; }

  // Whether a strong write can tell other clusters anything.
  bool publishes(const MemoryAccess& write) const;
  void release(const MemoryAccess& write);
  void acquire(const MemoryAccess& read, bool for_warp);

 private:
  static constexpr int whole_cluster = 31;
  static std::uint64_t key_of(std::uint64_t address, int block) { return address << 5 | block; }

  bool releases_to(const MemoryAccess& write, Scope scope) const;
  void release(const MemoryAccess& write, std::uint64_t address, LaneMask lanes);
  const DeviceFlags::Turn& take_turn(const MemoryAccess& write, std::uint64_t address);
  void acquire(const MemoryAccess& read, std::uint64_t address, LaneMask lanes);

  HappensBefore& order_;
  DeviceFlags& device_;
  bool has_peers_;
  std::uint64_t clusters_;
  std::unordered_map<std::uint64_t, Knowledge> local_;  // by address, and the block or the whole cluster
  Knowledge writers_;

  struct OwnTurn : DeviceFlags::Turn {
    std::uint64_t fences = 0;  // at the latest arrival
  };
  std::unordered_map<std::uint64_t, OwnTurn> turns_;  // by address and block
  std::vector<std::uint64_t> fences_;                 // by block
  std::uint64_t polled_ = 0;                          // a bit for a hash of each address
};

// Of what some lanes know, the part that their write releases to a scope: all of it, or what a fence has followed.
void add_released(const Knowledge& known, bool everything, Scope scope, Knowledge& into);

}  // namespace bankshot::checks
