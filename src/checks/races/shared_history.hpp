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

  // For each read that is inspected.
  void note_inspected(const MemoryAccess& access) { busy_zones_ |= zones_.of(access.begin(), access.end()); }
  // For each write. True if nothing has touched its bytes since the last barrier, so that it needs no check.
  bool claim(const MemoryAccess& access);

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
  bool claim(std::uint64_t begin, std::uint64_t bytes);
  void note_copy(const MemoryAccess& access, std::uint64_t zones);

  Bench& bench_;
  bool logs_;    // not if a barrier leaves out other blocks, or a bulk copy may ask whether a read was fenced
  bool claims_;  // not if an access can outlast a barrier
  Zones zones_;
  Shadow shadow_;
  std::uint64_t written_zones_ = 0;
  std::uint64_t logged_zones_ = 0;
  std::uint64_t busy_zones_ = 0;        // the shadow has accesses there since the barrier that `claimed_` does not show
  std::vector<std::uint64_t> claimed_;  // a bit for each word that was written since
  std::vector<std::size_t> in_use_;     // its elements that are not 0
  std::vector<LoggedRead> log_;
  LoggedRead* log_end_ = nullptr;
  LoggedRead* log_limit_ = nullptr;
  std::vector<Copy> copies_;
};

}  // namespace bankshot::checks
