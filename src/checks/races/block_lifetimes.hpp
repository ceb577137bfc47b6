#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "checks/races/judge.hpp"

namespace bankshot::checks {

// A block's shared memory is there only while the block runs. Others must use it after they know that it has started,
// and before it can exit.
class BlockLifetimes {
 public:
  BlockLifetimes(const LaunchState& launch, const HappensBefore& order, Judge& judge)
      : launch_(launch), order_(order), judge_(judge), blocks_(launch.shape.blocks) {}

  void start();
  // `doer` is the warp, or for a copy the number of its mbarrier, which may be in another block than `address`.
  void note_use(const Actor& actor, std::uint64_t address, AgentKind kind, int doer, bool remote_mbarrier = false);
  // A bulk copy to global memory reads the block's own.
  void note_source(const Actor& issuer, std::uint64_t address);
  void end_block(int block);

 private:
  struct Use {
    Race race;
    Deed deed;
  };

  struct Block {
    bool ended = false;
    std::map<int, Use> uses{};  // the latest of each agent
  };

  const LaunchState& launch_;
  const HappensBefore& order_;
  Judge& judge_;
  std::vector<Block> blocks_;
};

}  // namespace bankshot::checks
