#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "checks/races/launch_state.hpp"

namespace bankshot::checks {

// What each warp of a cluster has done at the sites that may excuse a conflict: stores, flags and loads ahead.
class Notes {
 public:
  Notes(const LaunchState& launch, const HappensBefore& order)
      : order_(order), slots_(launch.roles.slots), notes_(std::size_t{slots_} * launch.warps()) {}

  void start() {
    for (const std::uint32_t index : used_) notes_[index].role = nullptr;
    used_.clear();
  }

  void add(const Role& role, const MemoryAccess& access) {
    const std::uint32_t index = access.warp * slots_ + role.slot;
    Note& note = notes_[index];
    if (note.role == nullptr) {
      note = {.role = &role, .begin = access.begin(), .first = order_.now()};
      used_.push_back(index);
    }
    note.begin = std::min(note.begin, access.begin());
    note.end = std::max(note.end, access.end());
    note.lanes |= access.pattern.lanes;
    note.repeated = std::exchange(note.last, order_.now()) == order_.now();
  }

  // Whether an access at a site that `fits` is ordered before a lane, and may have been to `address` if there is one.
  bool precedes(std::optional<std::uint64_t> address, int warp, int lane, auto fits) const {
    return std::ranges::any_of(used_, [&](std::uint32_t index) {
      const Note& note = notes_[index];
      if ((address && (*address < note.begin || *address >= note.end)) || !fits(*note.role)) return false;
      const int doer = static_cast<int>(index / slots_);
      if (doer == warp && has_lane(note.lanes, lane) && !is_asynchronous(note.role->agent)) return true;
      const int chosen = doer == warp && has_lane(note.lanes, lane) ? lane : first_lane(note.lanes);
      return order_.precedes({order_.cluster(), note.role->agent, doer, lane_bit(chosen), note.first}, warp,
                             lane_bit(lane));
    });
  }

  bool has_come(const Role& role, int warp, LaneMask lanes = all_lanes) const {
    const Note& note = notes_[warp * slots_ + role.slot];
    return note.role != nullptr && (note.lanes & lanes) != 0;
  }

  // Whether a warp came to a site once at `time`, and never again.
  bool was_last(const Role& role, int warp, Time time) const {
    const Note& note = notes_[warp * slots_ + role.slot];
    return note.role != nullptr && note.last == time && !note.repeated;
  }

 private:
  struct Note {
    const Role* role = nullptr;
    std::uint64_t begin = 0;
    std::uint64_t end = 0;
    Time first = 0;
    Time last = 0;
    LaneMask lanes = 0;
    bool repeated = false;  // at its last time
  };

  const HappensBefore& order_;
  std::uint32_t slots_;
  std::vector<Note> notes_;  // by warp and slot
  std::vector<std::uint32_t> used_;
};

}  // namespace bankshot::checks
