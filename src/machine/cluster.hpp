#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <vector>

#include "machine/block.hpp"

namespace bankshot::machine {

// What kernels print.
struct Output {
  std::string printed{};
  std::string complaints{};
};

// The blocks that share memory and run on one CPU thread; without clusters, one block. It is used again and again.
class Cluster {
 public:
  Cluster(const Grid& grid, Worker& worker, std::vector<SyncObserver*> observers);
  Cluster(const Cluster&) = delete;
  Cluster& operator=(const Cluster&) = delete;
  ~Cluster() = default;

  void start(std::uint64_t position);
  // Gives each warp a turn.
  Turn run();
  bool finished() const;

  const Grid& grid() const { return grid_; }
  const ClusterShape& shape() const { return grid_.shape; }
  Worker& worker() const { return worker_; }
  const Audience& audience() const { return audience_; }
  std::uint64_t position() const { return position_; }
  const std::deque<Block>& blocks() const { return blocks_; }
  Output& output() { return output_; }

  std::byte* shared_memory(int rank) { return shared_memory_.data() + std::size_t{shape().block_bytes} * rank; }
  // Where a byte of shared memory is in the terms of a SyncObserver.
  std::uint32_t shared_offset(const std::byte* pointer) const {
    return static_cast<std::uint32_t>(pointer - shared_memory_.data());
  }

  // barrier.cluster
  void arrive(Warp& warp, const Site& site, LaneMask lanes);
  static void wait(Warp& warp, LaneMask lanes);
  void note_exit(Warp& warp, LaneMask lanes);

 private:
  void count_arrivals(Warp& warp, const Site* site, LaneMask lanes);

  const Grid& grid_;
  Worker& worker_;
  Audience audience_;
  AlignedBuffer shared_memory_;
  std::deque<Block> blocks_;
  std::vector<std::uint64_t> block_positions_;
  std::uint64_t position_ = 0;
  int live_threads_ = 0;
  int awaited_threads_ = 0;
  Output output_;
};

}  // namespace bankshot::machine
