#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <mutex>
#include <unordered_map>

#include "checks/races/happens_before.hpp"

// Any word that a thread writes strongly after a fence, or with release semantics, is a flag: a thread that then reads
// it strongly learns what the fence covered. The write is told before it happens and the read after, so a reader never
// learns less than it saw, whatever the CPU threads do.
namespace bankshot::checks {

// What the clusters of a launch have released to the whole device. Thread-safe.
class DeviceFlags {
 public:
  void release(std::uint64_t address, const ClusterClocks& earlier, const ClusterClocks& own);
  ClusterClocks read(std::uint64_t address) const;

 private:
  struct Flag {
    ClusterClocks released{};
    std::uint64_t version = 0;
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
  Flags(HappensBefore& order, DeviceFlags& device, const ClusterShape& shape, std::uint64_t clusters, bool shuffles)
      : order_(order), device_(device), has_peers_(shape.blocks > 1), shuffles_(shuffles), clusters_(clusters) {}

  void start() { local_.clear(); }

  // Whether a strong write can tell other clusters anything.
  bool publishes(const MemoryAccess& write) const;
  void release(const MemoryAccess& write);
  void acquire(const MemoryAccess& read);

 private:
  static constexpr int whole_cluster = 31;
  static std::uint64_t key_of(std::uint64_t address, int block) { return address << 5 | block; }

  bool releases_to(const MemoryAccess& write, Scope scope) const;
  void release(const MemoryAccess& write, std::uint64_t address, LaneMask lanes);
  void acquire(const MemoryAccess& read, std::uint64_t address, LaneMask lanes);

  HappensBefore& order_;
  DeviceFlags& device_;
  bool has_peers_;
  bool shuffles_;  // one lane may pass on what it read, as in the barriers of cooperative groups
  std::uint64_t clusters_;
  std::unordered_map<std::uint64_t, Knowledge> local_;  // by address, and the block or the whole cluster
  Knowledge writers_;
};

// Of what some lanes know, the part that their write releases to a scope: all of it, or what a fence has followed.
void add_released(const Knowledge& known, bool everything, Scope scope, Knowledge& into);

}  // namespace bankshot::checks
