#include "driver/checks/stream_races.hpp"

#include <algorithm>
#include <map>
#include <optional>
#include <tuple>

#include "driver/describe.hpp"
#include "model/vendor_code.hpp"

namespace bankshot::driver {
namespace {

facts::Deed deed_with(facts::Deed deed, const Touch& touch) {
  deed.writes = is_write(touch.use, touch.site);
  if (touch.site != nullptr) deed.access = touch.site->stack;
  return deed;
}

bool conflict(const Touch& touch, const PastUse& past) { return is_write(touch.use, touch.site) || past.writes(); }

bool store_one_constant(const Site* one, const Site* other) {
  return one != nullptr && other != nullptr && one->use.constant && one->use.constant == other->use.constant &&
         one->width == other->width;
}

// A volatile load that decides nothing reads data, and must be ordered like any other.
bool is_strong(const Site* site) { return site != nullptr && site->strong && (writes(site->kind) || site->use.polled); }

// A small copy or fill may set or poll the flag of a kernel that is running.
bool is_flag_of_host(const Touch& touch, const PastUse& past, Region part) {
  constexpr std::uint64_t largest_flag = 16;
  const bool by_host = touch.site == nullptr
                           ? past.use == Use::signal && is_strong(past.site)
                           : past.site == nullptr && touch.use == Use::signal && is_strong(touch.site);
  return by_host && (touch.site == nullptr ? touch.region : part).bytes <= largest_flag;
}

// Flags and counters are there to be used at the same time.
bool is_race(const Touch& touch, const PastUse& past, Region part) {
  return conflict(touch, past) && !(is_strong(touch.site) && is_strong(past.site)) &&
         !is_flag_of_host(touch, past, part) && !store_one_constant(touch.site, past.site);
}

// Whether one of the two tells the other how far it has come.
bool is_conversation(const Touch& touch, const Effects& effects, const PastUse& past, Region part) {
  if (!conflict(touch, past) || is_race(touch, past, part)) return false;
  if (touch.site == nullptr || past.site == nullptr) return true;
  return (touch.site->use.polled && past.writes() && past.actor->releases) ||
         (past.site->use.polled && writes(touch.site->kind) && effects.releases);
}

// The id of a launch's first site that may wait for another launch.
std::optional<std::uint32_t> first_poll_of(const Effects& effects) {
  std::optional<std::uint32_t> first;
  for (const Touch& touch : effects.touches)
    if (touch.site != nullptr && touch.site->use.polled) first = std::min(first.value_or(UINT32_MAX), touch.site->id);
  return first;
}

}  // namespace

void StreamRaces::follow_signals(Task& task, const Effects& effects) const {
  // What it waited for is not known, nor how far the others had come by then.
  if (effects.waited) return task.clock.join(history_.everything());
  Clock heard;
  for (const Touch& touch : effects.touches)
    history_.visit_unordered(touch.region, task.clock, [&](Region part, const PastUse& past) {
      if (is_conversation(touch, effects, past, part)) heard.join(past.actor->clock);
    });
  task.clock.join(heard);
}

void StreamRaces::check_early_accesses(const Task& task, const facts::Deed& deed, const Effects& effects) {
  if (task.after.empty()) return;
  const std::vector<std::uint64_t>& overlapping = task.after.front()->overlapping;
  const auto for_each_rival = [&](const Touch& touch, const History::Visit& visit) {
    history_.visit_unordered(touch.region, history_.host(), [&](Region part, const PastUse& past) {
      if (std::ranges::count(overlapping, past.actor->tick) != 0) visit(part, past);
    });
  };
  bool converse = false;
  for (const Touch& touch : effects.touches)
    if (touch.early)
      for_each_rival(
          touch, [&](Region part, const PastUse& past) { converse |= is_conversation(touch, effects, past, part); });

  // What they read before letting this launch start is over, but none of their writes is sure to be seen.
  for (const Touch& touch : effects.touches) {
    if (!touch.site->read_only && (!touch.early || converse)) continue;
    for_each_rival(touch, [&](Region part, const PastUse& past) {
      if (!is_race(touch, past, part) || !(past.writes() || past.late) || !reporter_.is_new({touch.site, past.site}))
        return;
      Finding finding =
          finding_at(*touch.site, FindingKind::race,
                     facts::EarlyAccess{past.deed(), deed_with(deed, touch), span_of(memory_, part), !touch.early});
      // CUB's merge sort counts on a launch that never triggers having written everything by the time that it ends.
      if (!past.late && is_in_cub_kernel(touch.site->stack) && is_in_cub_kernel(past.site->stack))
        finding.severity = Severity::warning;
      reporter_.add(finding);
    });
  }
}

void StreamRaces::check(Task& task, const facts::Deed& deed, const Effects& effects) {
  if (const auto* launch = std::get_if<KernelLaunch>(&task.work); launch != nullptr && launch->config.programmatic)
    check_early_accesses(task, deed, effects);
  if (history_.is_all_before(task.clock)) return;

  std::map<std::uint64_t, std::tuple<const Touch*, Region, PastUse>> rivals;  // by tick, each with its first conflict
  const auto add_rivals = [&](const auto& counts) {
    for (const Touch& touch : effects.touches)
      history_.visit_unordered(touch.region, task.clock, [&](Region part, const PastUse& past) {
        if (counts(touch, past) && is_race(touch, past, part)) rivals.try_emplace(past.actor->tick, &touch, part, past);
      });
  };
  // Two launches of a kernel that share a workspace share its ticket too, which cannot order what comes before it.
  if (const std::optional<std::uint32_t> poll = first_poll_of(effects); poll && !effects.waited)
    add_rivals(
        [&](const Touch& touch, const PastUse& past) { return touch.site == past.site && touch.site->id < *poll; });
  follow_signals(task, effects);
  add_rivals([](const Touch&, const PastUse&) { return true; });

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
