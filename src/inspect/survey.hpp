#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <mutex>
#include <set>
#include <vector>

#include "analysis/analysis.hpp"
#include "inspect/arrays.hpp"

namespace bankshot::inspect {

// What one cluster touched of an array, from which its shape can be guessed.
struct Evidence {
  ByteSet all;
  ByteSet at_first;    // the first time that each warp came to each site
  ByteSet first_warp;  // the same, of one warp
  ByteSet first_access;
  int warp = 0;
  const Site* site = nullptr;                    // of the first access
  std::map<int, std::uint64_t> first_of_thread;  // at that site
  ElementType type = ElementType::unknown;       // as the opcodes have it
};

// Watches the global accesses of a whole launch, cheaply: who writes what, and what the first and the last cluster
// touch.
class Survey {
 public:
  // The writes are kept only if they are in `watched`.
  Survey(const analysis::Launch& launch, const Arrays& arrays, Region watched)
      : launch_(launch), arrays_(arrays), watched_(watched) {}

  SyncObserver* add_observer() { return &observers_.emplace_back(*this); }

  // These are for after the launch.
  std::map<std::uint64_t, ByteSet> writes;  // by cluster
  std::set<std::uint64_t> written_allocations;
  std::map<std::uint64_t, std::map<int, Evidence>> evidence;  // by cluster and array

 private:
  class ClusterSurvey final : public SyncObserver {
   public:
    explicit ClusterSurvey(Survey& survey) : survey_(survey) {}

    Events on_start(const std::byte* shared_memory, std::span<const std::uint64_t> blocks) override;
    void on_end() override;
    void on_read(const MemoryAccess& access) override { gather(access); }
    void on_write(const MemoryAccess& access) override;
    void on_transfer(const BulkTransfer& transfer) override;

   private:
    void gather(const MemoryAccess& access);
    Evidence* gather(const Site& site, int warp, std::span<const Extent> ranges);

    Survey& survey_;
    std::uint64_t cluster_ = 0;
    bool gathers_ = false;
    ByteSet writes_;
    std::set<std::uint64_t> written_allocations_;
    std::map<int, Evidence> evidence_;
    std::vector<std::uint8_t> visits_;  // by site and warp
  };

  const analysis::Launch& launch_;
  const Arrays& arrays_;
  const Region watched_;
  std::mutex mutex_;
  std::deque<ClusterSurvey> observers_;
};

// Gives a type and a shape to the arrays that have none, where the evidence allows.
void guess_shapes(Arrays& arrays, Survey& survey, const LaunchConfig& config);

}  // namespace bankshot::inspect
