#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "driver/checks/use_log.hpp"

namespace bankshot::driver {

// Who last used which bytes, on each timeline. What the host has waited for comes before all that follows, and is
// forgotten; so the history holds just the work that a GPU might still be doing.
class History {
 public:
  using Visit = std::function<void(Region, const PastUse&)>;

  // More chains of work than this with no order between them share timelines, which hides races among them.
  static constexpr std::size_t max_timelines = 256;

  // Puts a task on a timeline whose work all comes before it, and raises its clock there.
  std::shared_ptr<const Actor> add(facts::Deed deed, Clock& clock, const Effects& effects);
  // The uses of those bytes that `clock` does not come after.
  void visit_unordered(Region region, const Clock& clock, const Visit& visit) const;
  bool is_all_before(const Clock& clock) const;

  void on_host_after(const Clock& clock);
  void forget(Region region);

  const Clock& host() const { return host_; }
  Clock everything() const;
  bool has_overflowed() const { return overflowed_; }

 private:
  struct Timeline {
    std::uint64_t last_tick = 0;
    UseLog uses{};
  };

  std::size_t timeline_after(const Clock& clock);

  std::vector<Timeline> timelines_;
  Clock host_;
  std::uint64_t ticks_ = 0;
  bool overflowed_ = false;
};

}  // namespace bankshot::driver
