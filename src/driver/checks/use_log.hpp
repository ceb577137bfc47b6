#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "driver/clock.hpp"
#include "driver/effects.hpp"
#include "driver/range_map.hpp"
#include "model/facts/streams.hpp"

namespace bankshot::driver {

// A task that has run.
struct Actor {
  facts::Deed deed{};
  std::uint64_t tick = 0;
  Clock clock{};
  bool releases = false;  // as in its Effects
};

struct PastUse {
  std::shared_ptr<const Actor> actor{};
  Use use = Use::read;
  const Site* site = nullptr;
  bool late = false;  // as in its Touch

  bool writes() const { return is_write(use, site); }
  facts::Deed deed() const;
};

// The latest use of each kind of every byte, by tasks that ran one after another. The host mostly waits for them
// before anything asks, so their touches are only listed, and are sorted by address on demand.
class UseLog {
 public:
  static constexpr std::size_t kinds = 4;
  using Maps = std::array<RangeMap<PastUse>, kinds>;  // by Use

  void add(std::shared_ptr<const Actor> actor, std::vector<Touch> touches);
  const Maps& by_address() const;
  void forget(Region region);

 private:
  struct Entry {
    std::shared_ptr<const Actor> actor;
    std::vector<Touch> touches;
  };

  void drop_superseded() const;

  mutable Maps sorted_{};
  mutable std::vector<Entry> listed_;  // oldest first, and all later than `sorted_`
  mutable std::size_t weight_ = 0;     // of `listed_`, in touches
  mutable std::size_t weight_kept_ = 0;
};

}  // namespace bankshot::driver
