#pragma once

#include <cstdint>
#include <map>
#include <tuple>
#include <vector>

#include "model/events.hpp"
#include "model/kernel_info.hpp"

namespace bankshot::analysis {

// Turns the accesses of the PTX into those that ptxas emitted.
//
// In a loop that ptxas unrolled, a turn's copy of the body depends on how many more turns its lane will make. So the
// turns are held back until they fill the first version, and those of lanes that leave before then are issued, side by
// side with those of the other lanes, as the later versions when the whole warp has left.
class Issuer {
 public:
  Issuer(const KernelInfo& kernel, Observer& observer) : kernel_(kernel), observer_(observer) {}

  void on_access(const WarpAccess& access, std::uint64_t times);
  void on_branch(const WarpBranch& branch);
  // Issues what is still held back, which is nothing unless the launch was cut short.
  void flush();

 private:
  struct Held {
    int copy = 0;
    WarpAccess access{};
  };

  struct LoopRun {
    int turn = 0;                                                          // within the first version
    std::vector<Held> recent;                                              // since that version last began
    std::map<std::tuple<int, int, std::uint32_t, Space>, Held> leftovers;  // by copy, round, site and space
  };
  using RunKey = std::tuple<std::uint64_t, int, int>;  // block, warp, loop

  LoopRun& run_of(const RunKey& key);
  static void set_aside(LoopRun& run, const UnrolledLoop& loop, LaneMask leaving);
  void issue(const WarpAccess& access, int copy, std::uint64_t times);
  void issue_all(LoopRun& run);

  const KernelInfo& kernel_;
  Observer& observer_;
  std::map<RunKey, LoopRun> runs_;
  std::map<RunKey, LoopRun>::node_type spare_;  // the last run to end, with the room that it had grown
};

}  // namespace bankshot::analysis
