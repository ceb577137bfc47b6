#pragma once

#include <cstdint>

#include "machine/warp.hpp"

namespace bankshot::machine {

// An mbarrier as one thread sees it. Its whole state is in its 8 bytes of shared memory, as on a GPU.
class MBarrier {
 public:
  // `address` is in `space`, shared or generic, and may be in another block of the cluster. Throws a Fault.
  MBarrier(Warp& warp, const Site& site, int lane, Space space, std::uint64_t address);

  SyncObject sync_object() const { return object_; }

  void initialise(std::uint32_t count);
  // Returns the state before the arrival, which names the phase.
  std::uint64_t arrive(std::uint32_t count, bool drop = false);
  void add_pending(std::uint32_t count);
  void expect_bytes(std::uint32_t bytes);
  void complete_bytes(std::uint32_t bytes);
  // Whether the phase of this parity is over. If so, `lanes` have synchronised with it.
  bool try_pass(LaneMask lanes, std::uint32_t parity);

  static std::uint32_t parity_of(std::uint64_t state);
  static std::uint32_t pending_of(std::uint64_t state);

  struct State {
    std::uint64_t expected : 20;
    std::uint64_t pending : 21;
    std::int64_t bytes : 22;
    std::uint64_t parity : 1;
  };

 private:
  Actor actor() const { return warp_.actor(&site_, lane_bit(lane_)); }
  void complete_if_due();

  Warp& warp_;
  const Site& site_;
  int lane_;
  State* state_;
  SyncObject object_;
};

}  // namespace bankshot::machine
