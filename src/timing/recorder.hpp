#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "lowering/anchors.hpp"
#include "model/sync_events.hpp"
#include "timing/requests.hpp"
#include "timing/trace.hpp"

namespace bankshot::timing {

// Writes down what the first block of one cluster does. The other blocks are taken to keep pace with it.
//
// How often a warp goes round a loop that only waits is an accident of the interpreter, so only the last turn is kept.
// What it waited for is kept instead, as a phase: the arrivals that had to come before it could go on.
class Recorder {
 public:
  // `room` limits the instructions and lines that are kept. Of a block that needs more, only the start is.
  Recorder(const lowering::Anchors& anchors, std::size_t sites, int warps, std::uint64_t position, std::size_t room);

  void on_run(int warp, LaneMask lanes, int ptx_line);
  void on_access(const WarpAccess& access);
  void on_transfer(const BulkTransfer& transfer);
  void on_barrier(const Actor& actor, std::uint32_t number, bool waits);
  void on_block_sync() { on_complete(latest_barrier_); }
  void on_arrive(const Actor& actor, SyncObject object, Action::Kind kind);
  void on_complete(SyncObject object);
  void on_test(const Actor& actor, SyncObject mbarrier);
  void on_pass(const Actor& actor, SyncObject object);

  BlockTrace finish(std::uint64_t work);

 private:
  struct Phases {
    std::uint32_t open = Action::no_phase;
    std::uint32_t ended = Action::no_phase;
  };

  // A warp's latest look at a flag or an mbarrier.
  struct Poll {
    const Site* site = nullptr;
    std::uint64_t address = 0;
    std::size_t steps = 0, actions = 0;  // the warp's, just afterwards
  };

  bool keeps(int warp) const { return warp < std::ssize(rooms_) && rooms_[warp] > 0; }
  bool keeps_ordered(int warp);
  void use_room(int warp, std::int64_t amount);
  void add(int warp, Action action);
  std::uint32_t open_phase(SyncObject object);
  bool polls_again(int warp, const Site* site, std::uint64_t address, std::size_t actions_of_poll);

  const lowering::Anchors& anchors_;
  BlockTrace block_;
  Requests requests_;
  std::vector<Poll> polls_;  // by warp
  std::map<SyncObject, Phases> phases_;
  SyncObject latest_barrier_{};
  std::vector<std::int64_t> rooms_;  // what each warp has left
  double room_of_a_line_;
  bool cut_short_ = false;
  std::uint64_t statements_kept_ = 0, statements_lost_ = 0;
};

}  // namespace bankshot::timing
