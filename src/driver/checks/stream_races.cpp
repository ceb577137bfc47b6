#include "driver/checks/stream_races.hpp"

#include <algorithm>
#include <map>
#include <tuple>

#include "driver/describe.hpp"

namespace bankshot::driver {
namespace {

facts::Deed deed_with(facts::Deed deed, const Touch& touch) {
  deed.writes = is_write(touch.use, touch.site);
  if (touch.site != nullptr) deed.access = touch.site->stack;
  return deed;
}

bool conflict(const Touch& touch, const PastUse& past) { return is_write(touch.use, touch.site) || past.writes(); }

bool is_conversation(const Touch& touch, const PastUse& past) {
  const bool both_atomic = touch.use == Use::update && past.use == Use::update;
  return conflict(touch, past) && (both_atomic || touch.use == Use::signal || past.use == Use::signal);
}

}  // namespace

void StreamRaces::follow_signals(Task& task, const Effects& effects) const {
  // What it waited for is not known, nor how far the others had come by then.
  if (effects.waited) return task.clock.join(history_.everything());
  Clock heard;
  for (const Touch& touch : effects.touches)
    history_.visit_unordered(touch.region, task.clock, [&](Region, const PastUse& past) {
      if (is_conversation(touch, past)) heard.join(past.actor->clock);
    });
  task.clock.join(heard);
}

void StreamRaces::check_early_accesses(const Task& task, const facts::Deed& deed, const Effects& effects) {
  const std::uint64_t previous = task.after.empty() ? 0 : task.after.front()->launch_tick;
  bool converse = false;
  const auto for_each_use_by_previous = [&](const Touch& touch, const History::Visit& visit) {
    history_.visit_unordered(touch.region, history_.host(), [&](Region part, const PastUse& past) {
      if (past.actor->tick == previous) visit(part, past);
    });
  };
  for (const Touch& touch : effects.touches)
    if (touch.early)
      for_each_use_by_previous(touch, [&](Region, const PastUse& past) { converse |= is_conversation(touch, past); });

  // Its reads may all come before it lets this launch start, but none of its writes is sure to be seen.
  for (const Touch& touch : effects.touches) {
    if (!touch.site->read_only && (!touch.early || converse)) continue;
    for_each_use_by_previous(touch, [&](Region part, const PastUse& past) {
      if (!past.writes() || !reporter_.is_new({touch.site, past.site})) return;
      reporter_.add(
          finding_at(*touch.site, FindingKind::race,
                     facts::EarlyAccess{past.deed(), deed_with(deed, touch), span_of(memory_, part), !touch.early}));
    });
  }
}

void StreamRaces::check(Task& task, const facts::Deed& deed, const Effects& effects) {
  if (const auto* launch = std::get_if<KernelLaunch>(&task.work); launch != nullptr && launch->config.programmatic)
    check_early_accesses(task, deed, effects);
  if (history_.is_all_before(task.clock)) return;

  follow_signals(task, effects);
  std::map<std::uint64_t, std::tuple<const Touch*, Region, PastUse>> rivals;  // by tick, each with its first conflict
  for (const Touch& touch : effects.touches)
    history_.visit_unordered(touch.region, task.clock, [&](Region part, const PastUse& past) {
      if (conflict(touch, past)) rivals.try_emplace(past.actor->tick, &touch, part, past);
    });

  const bool any_use = std::ranges::any_of(rivals, [](const auto& rival) {
    return std::get<PastUse>(rival.second).actor->deed.kind != facts::Deed::Kind::allocation;
  });
  for (const auto& [tick, rival] : rivals) {
    const auto& [touch, part, past] = rival;
    const facts::Deed& other = past.actor->deed;
    // What is early for a use of the memory is early for its allocation too.
    if (other.kind == facts::Deed::Kind::allocation && any_use) continue;
    // Either may come first, on different turns of a loop.
    if (reporter_.is_new(std::min(places_of(deed.call, other.call), places_of(other.call, deed.call))))
      reporter_.add({.kind = FindingKind::race,
                     .call = deed.call,
                     .facts = facts::UnorderedWork{past.deed(), deed_with(deed, *touch), span_of(memory_, part)}});
  }
}

}  // namespace bankshot::driver
