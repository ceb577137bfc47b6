#include "checks/races/judge.hpp"

#include <algorithm>
#include <ranges>
#include <span>

namespace bankshot::checks {
namespace {

constexpr std::size_t most_unread_stores = 256;  // more are no dummy slots
constexpr std::uint64_t widest_store = 32;

bool is_between_plain_stores(const Race& race) {
  return race.space == Space::shared && (race.cause == Cause::no_barrier || race.cause == Cause::one_store) &&
         race.earlier.role->site->kind == AccessKind::store && race.later.role->site->kind == AccessKind::store;
}

const Party& reader_of(const Race& race) { return race.earlier.role->writes ? race.later : race.earlier; }
const Party& writer_of(const Race& race) { return race.earlier.role->writes ? race.earlier : race.later; }

Scope scope_for(Reach reach) {
  return reach == Reach::grid ? Scope::device : reach == Reach::cluster ? Scope::cluster : Scope::block;
}

bool reads_volatile_data(const Role& role) { return role.site->is_volatile && role.access == AccessClass::read; }
bool is_flag_read(const Role& role) { return role.site->strong && role.site->use.polled; }

// Only such a load can find an old value in its multiprocessor's cache.
bool reads_through_l1(const Site& site) {
  return site.kind == AccessKind::load && !site.strong && site.cache != CacheHint::cg;
}

}  // namespace

Judge::Judge(const LaunchState& launch, const HappensBefore& order, const Notes& notes)
    : launch_(launch), order_(order), notes_(notes), waits_(launch.warps()), narrow_arrivals_(launch.shape.blocks) {}

void Judge::start() {
  std::ranges::fill(waits_, StaleWait{});
  std::ranges::fill(narrow_arrivals_, Arrival{});
}

void Judge::end() {
  for (auto& [key, race] : undecided_) {
    const Party& reader = reader_of(race);
    if (notes_.was_last(*reader.role, reader.warp, reader.time)) race.cause = Cause::value_dropped;
    add(race);
  }
  undecided_.clear();
  for (const Race& race : guarded_ | std::views::values)
    if (is_stored(race)) add(race);
  guarded_.clear();
  for (auto& [address, race] : unread_) {
    race.cause = Cause::never_read;
    keep(race);
  }
  unread_.clear();
}

Reach Judge::reach_of(const Race& race) const {
  if (race.earlier.cluster != race.later.cluster) return Reach::grid;
  if (order_.block_of(race.earlier.warp) != order_.block_of(race.later.warp)) return Reach::cluster;
  return race.earlier.warp == race.later.warp ? Reach::warp : Reach::block;
}

bool Judge::are_morally_strong(const Race& race) const {
  const Role &one = *race.earlier.role, &other = *race.later.role;
  if (!one.site->strong || !other.site->strong) return false;
  if (one.site->is_volatile && other.site->is_volatile) return !reads_volatile_data(one) && !reads_volatile_data(other);
  return std::min(one.site->scope, other.site->scope) >= scope_for(reach_of(race));
}

bool Judge::collects_atomic(const Race& race) {
  return race.earlier.role->site->kind == AccessKind::atomic && reads_volatile_data(*race.later.role) &&
         !seeds_swap(race);
}

const Site* Judge::narrow_arrival_after(const Race& race) const {
  if (reach_of(race) == Reach::grid || race.earlier.role->agent != AgentKind::write) return nullptr;
  const Arrival& arrival = narrow_arrivals_[order_.block_of(race.earlier.warp)];
  const bool concerns = race.earlier.time <= arrival.time && (reach_of(race) == Reach::cluster || arrival.is_local);
  return concerns ? arrival.site : nullptr;
}

bool Judge::is_excused(const Race& race, bool agreed) const {
  const Party &earlier = race.earlier, &later = race.later;
  // CUTLASS hands a buffer back to another block with such an arrival.
  if (const Site* arrival = narrow_arrival_after(race); arrival != nullptr && arrival->releases && later.role->writes)
    return true;
  // The reader is ordered after another store of the same value.
  const auto agrees = [this](const Role& role) { return role.writes && launch_.agreed_lines[role.site->route]; };
  if (agreed && !later.role->writes && notes_.precedes(race.address, later.warp, later.lane, agrees)) return true;
  // A word that is polled is a flag, also where it is read again for its value.
  if (race.space == Space::global && earlier.role->site->is_volatile && later.role->site->is_volatile &&
      notes_.precedes(race.address, later.warp, later.lane, is_flag_read))
    return true;
  // It has seen the strong write, as has the last block to take a ticket before it resets the counter.
  return earlier.role->access == AccessClass::strong_write && reach_of(race) != Reach::warp &&
         later.role->access != AccessClass::strong_write && later.role->access != AccessClass::strong_read &&
         notes_.precedes(race.address, later.warp, later.lane,
                         [](const Role& role) { return is_flag_read(role) && !role.only_indexes; });
}

void Judge::weigh_unordered(Race race, const Deed& deed, bool agreed) {
  const Site &earlier = *race.earlier.role->site, &later = *race.later.role->site;
  const std::uint64_t pair =
      (std::uint64_t{earlier.id} << 32 | later.id) << 3 | static_cast<int>(reach_of(race)) << 1 | 1;
  std::uint64_t& known = known_pairs_[pair * 0x9e3779b97f4a7c15 >> 56];
  if (known == pair || is_excused(race, agreed)) return;

  const Party& reader = reader_of(race);
  if (order_.is_glimpsed(deed, race.later.warp, lane_bit(race.later.lane))) {
    // This lesser fault has a mark of its own, so that it does not hide a thread that never saw the flag.
    if (!reads_through_l1(later) || known == ~pair) return;
    if (later.read_only)
      race.cause = Cause::read_only_path;
    else
      blame_reader(race);
    known = ~pair;
    return add(race);
  }
  if (seeds_swap(race))
    race.cause = Cause::seeds_swap;
  else if (is_looked_back_on(race))
    race.cause = Cause::no_fence_after_read;
  else
    find_cause(race, deed);
  if (are_morally_strong(race) && race.cause != Cause::no_fence && race.cause != Cause::narrow_fence) {
    known = pair;
    return;
  }

  if (!reader.role->guarded_uses.empty() && !reader.role->site->use.read_ahead && reader.cluster == order_.cluster()) {
    guarded_.try_emplace({key_of(race), reader.warp, reader.lane}, race);
    return;
  }
  if (reader.role->site->use.read_ahead && race.cause != Cause::seeds_swap && reader.cluster == order_.cluster()) {
    Race& kept = undecided_.try_emplace({key_of(race), reader.warp}, race).first->second;
    if (reader.time < reader_of(kept).time) kept = race;
    return;
  }
  if (!is_between_plain_stores(race) || races_.contains(key_of(race))) known = pair;
  add(race);
}

void Judge::weigh_overwritten(Race race) {
  if (are_morally_strong(race)) return;
  if (seeds_swap(race))
    race.cause = Cause::seeds_swap;
  else if (is_looked_back_on(race))
    race.cause = Cause::no_fence_after_read;
  else if (race.later.role->site->strong && race.earlier.role->access == AccessClass::strong_read)
    race.cause = Cause::narrow_atomic;
  add(race);
}

// A block reads its input and sets a flag; another polls flags and then writes there, as a compaction in place does.
bool Judge::is_looked_back_on(const Race& race) const {
  if (race.earlier.role->access != AccessClass::read || reach_of(race) != Reach::grid) return false;
  const Roles& roles = launch_.roles;
  return race.earlier.role->site->id < roles.last_signal && roles.first_poll < race.later.role->site->id &&
         race.later.role->access == AccessClass::write;
}

bool Judge::seeds_swap(const Race& race) {
  return reader_of(race).role->site->use.seeds_swap && writer_of(race).role->site->kind == AccessKind::atomic;
}

void Judge::find_cause(Race& race, const Deed& deed) const {
  const StaleWait& wait = waits_[race.later.warp];
  const bool by_mbarrier = deed.kind == AgentKind::mbarrier;
  if (wait.site != nullptr && race.space == Space::shared && race.earlier.role->writes &&
      (by_mbarrier || !wait.initial)) {
    race.cause = Cause::old_phase;
    race.via = wait.site;
  } else if (is_asynchronous(deed.kind) && !order_.was_waited_for(deed) &&
             (deed.cluster == order_.cluster() || deed.kind == AgentKind::bulk_write)) {
    race.cause = Cause::not_waited_for;
  } else if (race.earlier.role->site->strong && race.later.role->site->strong &&
             !reads_volatile_data(*reader_of(race).role)) {
    race.cause = Cause::narrow_atomic;
  } else if (const Site* arrival = narrow_arrival_after(race)) {
    race.cause = arrival->releases ? Cause::narrow_fence : Cause::relaxed_arrival;
    race.via = arrival;
  } else if (is_left_out(race, deed)) {
    race.cause = Cause::not_gathered;
  } else {
    blame_flag(race);
  }
  race.in_next_turn = race.later.role->writes && notes_.has_come(*race.later.role, race.later.warp);
}

// The later thread has heard from another lane of the earlier one's warp since, or from the first thread of its block.
bool Judge::is_left_out(const Race& race, Deed deed) const {
  if (reach_of(race) == Reach::warp || is_asynchronous(deed.kind)) return false;
  const auto has_heard_from = [&](int warp, int lane) {
    deed.doer = warp;
    deed.lanes = lane_bit(lane);
    const LaneMask later = lane_bit(race.later.lane);
    return order_.precedes(deed, race.later.warp, later) || order_.is_glimpsed(deed, race.later.warp, later);
  };
  for (int lane = 0; lane < warp_size; ++lane)
    if (has_heard_from(race.earlier.warp, lane)) return true;
  deed.time = 1;
  return reach_of(race) == Reach::grid &&
         has_heard_from(order_.block_of(race.earlier.warp) * launch_.shape.warps_per_block, 0) &&
         !has_heard_from(race.earlier.warp, race.earlier.lane);
}

// If the later thread has read a flag, the first strong write after the earlier access was meant to order the two.
void Judge::blame_flag(Race& race) const {
  if (!notes_.precedes(std::nullopt, race.later.warp, race.later.lane, is_flag_read)) return;
  const Scope needed = scope_for(reach_of(race));
  const Site* fence = nullptr;
  for (const Role& role : std::span(launch_.roles.by_site).subspan(race.earlier.role->site->id + 1)) {
    const Site& site = *role.site;
    if (site.fence == Fence::memory && (fence == nullptr || site.scope > fence->scope)) fence = &site;
    if (role.access != AccessClass::strong_write || site.kind == AccessKind::mbarrier) continue;
    if (needed == Scope::device && site.space == Space::shared) continue;
    if (site.route == race.later.role->site->route && site.kind == race.later.role->site->kind)
      return;  // it is no flag
    if (race.space == Space::shared && site.is_volatile && race.earlier.role->site->is_volatile &&
        race.later.role->site->is_volatile)
      return;
    if (site.scope < needed || (fence != nullptr && fence->scope < needed && !site.releases)) {
      race.cause = Cause::narrow_fence;
      race.via = site.scope < needed ? &site : fence;
    } else if (fence == nullptr && !site.releases) {
      race.cause = Cause::no_fence;
      race.via = &site;
    }
    return;
  }
}

// A reader with no fence is an idiom from before the memory model. One that asks for too little order is a mistake.
void Judge::blame_reader(Race& race) const {
  race.cause = Cause::no_acquire;
  for (const Role& role : std::span(launch_.roles.by_site).first(race.later.role->site->id) | std::views::reverse) {
    const Site& site = *role.site;
    const bool is_narrow_fence = site.fence == Fence::memory && site.scope < Scope::device;
    if (is_narrow_fence && race.via == nullptr) race.via = &site;
    const auto is_this = [&](const Role& other) { return &other == &role; };
    if (!is_flag_read(role) || site.space == Space::shared ||
        !notes_.precedes(std::nullopt, race.later.warp, race.later.lane, is_this))
      continue;
    if (race.via != nullptr) {
      race.cause = Cause::narrow_fence;
    } else if (site.opcode.find(".relaxed") != std::string::npos) {
      race.cause = Cause::relaxed_flag;
      race.via = &site;
    }
    return;
  }
  race.via = nullptr;
}

// Whether the reader came to a store of what it loaded. Its warp may have, by a shuffle.
bool Judge::is_stored(const Race& race) const {
  const Party& reader = reader_of(race);
  const LaneMask lanes = reach_of(race) == Reach::warp ? lane_bit(reader.lane) : all_lanes;
  return std::ranges::any_of(reader.role->guarded_uses, [&](std::uint32_t site) {
    return notes_.has_come(launch_.roles.by_site[site], reader.warp, lanes);
  });
}

Judge::Key Judge::key_of(const Race& race) const {
  const auto line_of = [](const Party& party) { return party.role == nullptr ? ~0U : party.role->site->route; };
  return {line_of(race.earlier), line_of(race.later), reach_of(race), race.cause};
}

void Judge::add(const Race& race) {
  if (!is_between_plain_stores(race) || unread_.size() == most_unread_stores) return keep(race);
  if (races_.contains(key_of(race))) return;
  for (auto [entry, end] = unread_.equal_range(race.address); entry != end; ++entry)
    if (key_of(entry->second) == key_of(race)) return;
  unread_.emplace(race.address, race);
}

void Judge::note_read(const Extent& bytes) {
  auto entry = unread_.lower_bound(bytes.begin - std::min<std::uint64_t>(bytes.begin, widest_store - 1));
  while (entry != unread_.end() && entry->first < bytes.begin + bytes.bytes) {
    const bool overlaps = entry->first + entry->second.later.role->site->width > bytes.begin;
    if (overlaps) keep(entry->second);
    entry = overlaps ? unread_.erase(entry) : std::next(entry);
  }
}

void Judge::keep(const Race& race) {
  if (!is_full()) races_.try_emplace(key_of(race), race);
}

}  // namespace bankshot::checks
