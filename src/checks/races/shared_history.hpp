#pragma once

#include <cstdint>
#include <vector>

#include "checks/races/inspection.hpp"

namespace bankshot::checks {

// The history of a cluster's shared memory. Most reads fall between two barriers with no write near them. Those are
// only logged, and the log is dropped unread.
class SharedHistory {
 public:
  explicit SharedHistory(Bench& bench);

  Shadow& shadow() { return shadow_; }
  void start();
  // After a barrier of the whole cluster.
  void settle();

  // False if the read must be inspected.
  bool log_read(const MemoryAccess& access, Stamp stamp) {
    const std::uint64_t touched = zones_.of(access.begin(), access.end());
    if ((touched & written_zones_) != 0 || !access.pattern.lasting || (log_end_ == log_limit_ && !grow_log()))
      return false;
    logged_zones_ |= touched;
    *log_end_++ = {&access.pattern, access.base, stamp};
    return true;
  }

  void prepare_write(const Role& role, const MemoryAccess& access) {
    const std::uint64_t touched = zones_.of(access.begin(), access.end());
    if ((touched & logged_zones_) != 0) replay_log();
    written_zones_ |= touched;
    if (role.lingers && logs_) note_copy(access, touched);
  }

 private:
  struct LoggedRead {
    const LanePattern* pattern;
    std::uint64_t base;
    Stamp stamp;
  };

  // Its zones count as written until its block knows that it is over.
  struct Copy {
    Deed deed;
    std::uint64_t zones;
  };

  bool grow_log();
  void replay_log();
  void note_copy(const MemoryAccess& access, std::uint64_t zones);

  Bench& bench_;
  bool logs_;  // not if a barrier leaves out other blocks, or a bulk copy may ask whether a read was fenced
  Zones zones_;
  Shadow shadow_;
  std::uint64_t written_zones_ = 0;
  std::uint64_t logged_zones_ = 0;
  std::vector<LoggedRead> log_;
  LoggedRead* log_end_ = nullptr;
  LoggedRead* log_limit_ = nullptr;
  std::vector<Copy> copies_;
};

}  // namespace bankshot::checks
