#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "machine/warp.hpp"

namespace bankshot::machine {

inline constexpr int warps_per_warpgroup = 4;

// What a warp says when it comes to a barrier.
struct BarrierArrival {
  static constexpr std::uint32_t whole_block = 0;

  std::uint32_t barrier = 0;
  std::uint32_t threads = whole_block;
  bool waits = true;
  LaneMask votes = 0;
};

class Block {
 public:
  static constexpr std::uint32_t barrier_count = 16;
  // After the barriers that a program can name comes one for each warpgroup.
  static constexpr std::uint32_t all_barriers = barrier_count + 8;

  struct Barrier {
    std::uint32_t threads = BarrierArrival::whole_block;
    std::uint32_t arrived = 0;  // a count of warps
    std::uint32_t waiting = 0;  // a mask of warps
    std::uint32_t passing = 0;  // a mask of warps that arrive without waiting, while their lanes gather
    std::uint32_t votes = 0;
    std::uint32_t voters = 0;
  };

  Block(Cluster& cluster, int rank);
  Block(const Block&) = delete;
  Block& operator=(const Block&) = delete;
  ~Block() = default;

  void start(Dim3 index);

  Cluster& cluster() const { return cluster_; }
  int rank() const { return rank_; }
  Dim3 index() const { return index_; }
  bool traced() const { return traced_; }
  bool finished() const { return live_warps_ == 0; }
  std::span<Warp> warps() { return warps_; }
  std::span<const Warp> warps() const { return warps_; }
  BlockWork& work() { return work_; }
  const BlockWork& work() const { return work_; }
  const Barrier& barrier(std::uint32_t number) const { return barriers_[number]; }

  // A warp arrives once all its live lanes have come, and counts as 32 threads however many they are.
  void arrive(Warp& warp, LaneMask lanes, const BarrierArrival& arrival);
  void meet_warpgroup(Warp& warp, LaneMask lanes) {
    arrive(warp, lanes, {barrier_count + warp.index() / warps_per_warpgroup, warps_per_warpgroup * warp_size});
  }
  void note_exit(Warp& warp, LaneMask lanes);

 private:
  SyncObject sync_object(std::uint32_t number) const {
    return {SyncObject::Kind::barrier, rank_ * all_barriers + number};
  }
  void arrive_if_gathered(Warp& warp, std::uint32_t number);
  void release_if_complete(std::uint32_t number);
  void announce_release(std::uint32_t number) const;

  Cluster& cluster_;
  int rank_;
  Dim3 index_{};
  bool traced_ = false;
  std::uint32_t live_warps_ = 0;
  std::uint32_t busy_barriers_ = 0;
  std::vector<Warp> warps_;
  std::array<Barrier, all_barriers> barriers_{};
  BlockWork work_{};
};

}  // namespace bankshot::machine
