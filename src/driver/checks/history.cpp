#include "driver/checks/history.hpp"

#include <utility>

namespace bankshot::driver {

std::size_t History::timeline_after(const Clock& clock) {
  for (std::size_t index = 0; index < timelines_.size(); ++index)
    if (clock[index] >= timelines_[index].last_tick) return index;
  if (timelines_.size() == max_timelines) {
    overflowed_ = true;
    return ticks_ % max_timelines;
  }
  timelines_.emplace_back();
  return timelines_.size() - 1;
}

std::shared_ptr<const Actor> History::add(facts::Deed deed, Clock& clock, const Effects& effects) {
  const std::size_t index = timeline_after(clock);
  Timeline& timeline = timelines_[index];
  clock.raise(index, timeline.last_tick = ++ticks_);
  const auto actor = std::make_shared<const Actor>(Actor{std::move(deed), ticks_, clock, effects.releases});
  timeline.uses.add(actor, effects.touches);
  return actor;
}

void History::visit_unordered(Region region, const Clock& clock, const Visit& visit) const {
  for (std::size_t index = 0; index < timelines_.size(); ++index) {
    if (clock[index] >= timelines_[index].last_tick) continue;
    for (const RangeMap<PastUse>& uses : timelines_[index].uses.by_address())
      uses.visit(region, [&](Region part, const PastUse& past) {
        if (past.actor->tick > clock[index]) visit(part, past);
      });
  }
}

bool History::is_all_before(const Clock& clock) const {
  for (std::size_t index = 0; index < timelines_.size(); ++index)
    if (clock[index] < timelines_[index].last_tick) return false;
  return true;
}

void History::on_host_after(const Clock& clock) {
  host_.join(clock);
  for (std::size_t index = 0; index < timelines_.size(); ++index)
    if (host_[index] >= timelines_[index].last_tick) timelines_[index].uses = {};
}

Clock History::everything() const {
  Clock clock;
  for (std::size_t index = 0; index < timelines_.size(); ++index) clock.raise(index, timelines_[index].last_tick);
  return clock;
}

void History::forget(Region region) {
  for (Timeline& timeline : timelines_) timeline.uses.forget(region);
}

}  // namespace bankshot::driver
