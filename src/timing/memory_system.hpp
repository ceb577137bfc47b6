#pragma once

#include <algorithm>
#include <cstdint>
#include <random>
#include <vector>

#include "timing/workload.hpp"

namespace bankshot::timing {

// Serves one request after another.
class Server {
 public:
  // Gives the time at which this one's turn begins.
  double take(double now, double cycles) {
    const double start = std::max(now, free_);
    free_ = start + cycles;
    busy_ += cycles;
    return start;
  }
  void hold_until(double time) { free_ = std::max(free_, time); }
  double free() const { return free_; }
  double busy() const { return busy_; }

 private:
  double free_ = 0;
  double busy_ = 0;
};

// Shared memory, L1, L2 and DRAM, as one multiprocessor finds them while all the others do the same as it does.
class MemorySystem {
 public:
  // A block that is being replayed.
  struct Client {
    const BlockTrace* trace = nullptr;
    std::uint64_t number = 0;         // in the order of their starts
    std::uint8_t* fetched = nullptr;  // by Line::stay: the sectors that it has read
    int place = 0;                    // among those that are resident
  };

  struct Timing {
    double accepted = 0;  // its operands have been read
    double done = 0;
  };

  // `sharers` is how many multiprocessors like this one would make the launch's traffic.
  MemorySystem(const Workload& workload, double sharers);

  Timing serve(const Action& action, const Client& client, double now);
  Timing serve_wavefronts(int wavefronts, double now);
  // For what reads and writes shared memory in the gaps that warps leave.
  void add_wavefronts(double wavefronts) { background_wavefronts_ += wavefronts; }

  double drained() const;
  void add_loads(Loads& loads) const;

 private:
  struct CachedLine {
    std::uint64_t tag = 0;
    double used = -1, filled = 0;
    std::uint8_t sectors = 0;
  };

  CachedLine& cached(const Action& action, const Line& line, const Client& client, double now);
  double read_line(const Action& action, const Line& line, std::uint8_t sectors, const Client& client, double now,
                   double from_dram);
  double fetch_fresh(const Action& action, const Line& line, double now);
  double dram_delay(std::uint64_t place, double now);
  double write_line(const Action& action, const Line& line, double now);
  double load(const Action& action, const Client& client, double now);
  double store(const Action& action, const Client& client, double now);

  const Workload& workload_;
  const TimeProfile& profile_;
  const double sharers_;
  std::vector<CachedLine> l1_;
  std::vector<double> misses_due_;  // by array: chances of a miss add up to whole ones
  Server data_path_, constants_, port_, bulk_unit_, l2_reads_, l2_writes_, atomics_, dram_;
  double shared_wavefronts_ = 0, background_wavefronts_ = 0, atomic_writes_ = 0;
  double latest_write_ = 0;

  std::minstd_rand random_;  // the same in every run
  double dram_share_ = 0;    // of the recent past in which it was busy
  double dram_busy_before_ = 0, measured_at_ = 0;
  std::uint64_t latest_place_ = UINT64_MAX;
  double latest_delay_ = 0;
};

}  // namespace bankshot::timing
