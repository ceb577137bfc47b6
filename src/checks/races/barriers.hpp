#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "checks/races/judge.hpp"

namespace bankshot::checks {

// The named barriers, the cluster's barrier and the mbarriers of one cluster: what each passes on, and whether an
// mbarrier is used as it must be.
class Barriers {
 public:
  Barriers(LaunchState& launch, HappensBefore& order, Judge& judge) : launch_(launch), order_(order), judge_(judge) {}

  void start();

  // To a barrier with a count of threads, for more than one warp.
  void come(const Actor& actor, std::uint32_t number);
  // After all its warps have met.
  void end_phases(int block) {
    if (!named_.empty())
      named_.erase(named_.lower_bound(named_id(block, 0)), named_.lower_bound(named_id(block + 1, 0)));
  }

  void arrive(const Actor& actor, SyncObject object);
  void complete(SyncObject object);
  void pass(const Actor& actor, SyncObject object);

  void initialise(const Actor& actor, SyncObject mbarrier);
  void test(const Actor& actor, SyncObject mbarrier, std::uint32_t parity);
  void add_copies(const Actor& actor, SyncObject mbarrier);
  // A bulk copy will complete on it. Returns the number of its agent.
  int expect_copy(const Actor& issuer, SyncObject mbarrier);
  // Warps that pass on an old phase can use up their whole loop before the next copy starts. That makes no two accesses
  // race, but leaves the producer waiting. Waiting twice for one phase is common, so this is for a launch that is
  // stuck.
  void blame_waits_that_ran_ahead();

 private:
  struct Pass {
    std::uint32_t phases = 0;  // that the warp has seen end
    Time time = 0;
  };

  struct Barrier {
    Knowledge arrived{};
    Knowledge completed{};

    // The rest is for an mbarrier.
    std::optional<Party> initialiser{};
    std::optional<int> agent{};
    std::uint32_t phases = 0;
    std::vector<Pass> passed{};   // by warp
    std::optional<Party> copy{};  // the latest, and the phases that had ended before it
    std::uint32_t copy_phase = 0;
    std::optional<Party> stale{};  // a wait that passed the latest phase again, by a warp that has passed none since
  };

  // Lanes of one warp mostly arrive one by one, with nothing in between.
  struct Arrival {
    const Barrier* barrier = nullptr;
    int warp = 0;
    std::uint64_t version = 0;

    bool operator==(const Arrival&) const = default;
  };

  // Who came to a named barrier.
  struct Phases {
    std::vector<Party> present{};
    std::vector<Party> previous{};
  };

  static std::uint32_t named_id(int block, std::uint32_t number);
  Party party_of(const Actor& actor) const;
  Deed initialisation_of(const Barrier& barrier) const;
  void check_initialised(const Actor& actor, SyncObject mbarrier, const Barrier& barrier);
  void arrive_relaxed(const Actor& actor, SyncObject object, bool remote);
  static SyncObject within_block(int block);

  LaunchState& launch_;
  HappensBefore& order_;
  Judge& judge_;
  std::map<SyncObject, Barrier> barriers_;
  std::map<std::uint32_t, Phases> named_;
  int agents_ = 0;
  Arrival last_arrival_{};
  std::vector<Time> arrivals_;  // the latest of each warp at an mbarrier
  Knowledge scratch_;
};

}  // namespace bankshot::checks
