#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <tuple>
#include <vector>

#include "checks/races/notes.hpp"
#include "model/facts/races.hpp"

namespace bankshot::checks {

using Cause = facts::Race::Cause;
using Reach = facts::Race::Reach;

// One side of a conflict.
struct Party {
  const Role* role = nullptr;  // null for a block that is not running
  std::uint64_t cluster = 0;
  int warp = 0;
  int lane = 0;
  Time time = 0;
};

struct Race {
  Party earlier{};
  Party later{};
  Space space = Space::shared;
  std::uint64_t address = 0;
  Cause cause = Cause::no_barrier;
  const Site* via = nullptr;
  bool in_next_turn = false;
};

// Decides whether a conflict is a race, and what step is missing. It keeps the first race of each pair of lines.
class Judge {
 public:
  static constexpr std::size_t most_races = 1 << 12;

  Judge(const LaunchState& launch, const HappensBefore& order, const Notes& notes);

  void start();
  void end();

  Reach reach_of(const Race& race) const;
  // Whether the scopes of two strong accesses make them atomic to each other.
  bool are_morally_strong(const Race& race) const;
  // An atomic, and then a volatile read of its outcome. They do not race, but a flag between them may lack its fence.
  static bool collects_atomic(const Race& race);

  // For two accesses that nothing orders. `deed` is the earlier, and `agreed` the mark on its stamp.
  void weigh_unordered(Race race, const Deed& deed, bool agreed);
  // For a read that was only listed, and a later write of another cluster.
  void weigh_overwritten(Race race);
  void add(const Race& race);

  // Stores to shared memory that race only with each other do no harm until something reads the outcome.
  bool has_unread_stores() const { return !unread_.empty(); }
  void note_read(const Extent& bytes);

  // A warp's latest wait was for a phase of an mbarrier that it had passed before; null when it was for a new one.
  // `initial` is the phase before the first, which a producer passes on purpose.
  void note_wait(int warp, const Site* stale, bool initial) { waits_[warp] = {stale, initial}; }

  // It is relaxed, or at an mbarrier of another block with the scope of its own. That releases none of its writes.
  void note_narrow_arrival(const Actor& actor, bool is_local) {
    narrow_arrivals_[order_.block_of(actor.warp)] = {actor.site, order_.now(), is_local};
  }

  using Key = std::tuple<std::uint32_t, std::uint32_t, Reach, Cause>;
  const std::map<Key, Race>& races() const { return races_; }
  bool is_full() const { return races_.size() == most_races; }

 private:
  struct StaleWait {
    const Site* site = nullptr;
    bool initial = false;
  };

  struct Arrival {
    const Site* site = nullptr;
    Time time = 0;
    bool is_local = false;  // at an mbarrier of its own block
  };

  const Site* narrow_arrival_after(const Race& race) const;
  static bool seeds_swap(const Race& race);
  bool is_looked_back_on(const Race& race) const;
  void keep(const Race& race);
  bool is_excused(const Race& race, bool agreed) const;
  void find_cause(Race& race, const Deed& deed) const;
  bool is_left_out(const Race& race, Deed deed) const;
  void blame_flag(Race& race) const;
  void blame_reader(Race& race) const;
  bool is_stored(const Race& race) const;
  Key key_of(const Race& race) const;

  const LaunchState& launch_;
  const HappensBefore& order_;
  const Notes& notes_;
  std::vector<StaleWait> waits_;          // by warp
  std::vector<Arrival> narrow_arrivals_;  // the latest of each block
  std::map<Key, Race> races_;
  // Races of a load ahead, by its warp. They are harmless if that turns out to be its last turn.
  std::map<std::pair<Key, int>, Race> undecided_;
  // Races of a load that only guarded stores use, by its warp and lane. Triton has every thread load a scalar, and one
  // store the result.
  std::map<std::tuple<Key, int, int>, Race> guarded_;
  std::multimap<std::uint64_t, Race> unread_;     // by address
  std::array<std::uint64_t, 256> known_pairs_{};  // of sites with a race, by hash: a racy kernel repeats itself
};

}  // namespace bankshot::checks
