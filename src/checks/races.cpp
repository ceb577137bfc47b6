#include "checks/races.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <deque>
#include <map>
#include <ranges>
#include <set>
#include <tuple>

#include "analysis/sheet.hpp"
#include "checks/races/race_checker.hpp"
#include "model/vendor_code.hpp"

namespace bankshot::checks {
namespace {

struct Judged {
  Race race;
  Reach reach;
};

std::uint32_t line_of(const Party& party) { return party.role == nullptr ? ~0U : party.role->site->route; }

// Which of two clusters came first depends on the CPU threads, and the finding must not.
Judged in_fixed_order(Judged judged) {
  Race& race = judged.race;
  if (judged.reach != Reach::grid || race.cause == Cause::read_only_then_written || race.via != nullptr) return judged;
  const auto rank = [](const Party& party) {
    return std::tuple(!party.role->writes, !party.role->site->strong, party.role->site->id, party.cluster);
  };
  if (race.cause != Cause::not_waited_for && rank(race.later) < rank(race.earlier)) std::swap(race.earlier, race.later);
  return judged;
}

// Of the races of two lines, the one to show: an error, with a known cause, whose remedy covers the others.
auto precedence(const Judged& judged) {
  const Race& race = judged.race;
  const bool only_reads = !race.later.role->writes && race.later.role->site->kind != AccessKind::mbarrier;
  return std::tuple(facts::is_tolerated(race.cause), race.cause != Cause::old_phase, race.cause == Cause::no_barrier,
                    -static_cast<int>(judged.reach), race.cause == Cause::old_phase && !only_reads,
                    std::max(race.earlier.cluster, race.later.cluster), race.later.role->site->id, race.address);
}

// Scratch memory that no argument of the user's has a say in.
bool is_vendors(const facts::Race& race) {
  const auto both = [&](auto is_inside) { return is_inside(race.earlier.stack) && is_inside(race.later.stack); };
  return race.buffer.space == Space::shared &&
         (both(is_in_cub_kernel) || (race.reach == Reach::warp && both(is_in_group_collective)));
}

// In the function where the ways to two places part.
bool lies_between(const Stack& middle, const Stack& one, const Stack& other) {
  std::array lines{user_lines(middle), user_lines(one), user_lines(other)};
  for (auto& own : lines) std::ranges::reverse(own);
  const auto [first, second] = std::ranges::mismatch(lines[1], lines[2]);
  const auto depth = first - lines[1].begin();
  if (first == lines[1].end() || second == lines[2].end() || std::ssize(lines[0]) <= depth) return false;
  return std::equal(lines[1].begin(), first, lines[0].begin()) && std::min(*first, *second) < lines[0][depth] &&
         lines[0][depth] < std::max(*first, *second);
}

class RaceAnalysis final : public analysis::Analysis {
 public:
  RaceAnalysis(const analysis::Launch& launch, const machine::Flows& flows, const machine::GlobalMemory& memory,
               std::optional<std::vector<Region>> written)
      : launch_(launch),
        flows_(flows),
        memory_(memory),
        state_(launch.kernel, launch.shape, launch.sample.total, flows.by_site) {
    state_.written = std::move(written);
  }

  SyncObserver* add_sync_observer(std::size_t /*cpu_thread*/) override {
    return &checkers_.emplace_back(state_, launch_.config.grid, launch_.config.cluster);
  }

  void report(analysis::Sheet& sheet) override {
    std::vector<Judged> races;
    bool capped = false;
    for (RaceChecker& checker : checkers_) {
      const Judge& judge = checker.finish(sheet.record.completed);
      for (const Race& race : judge.races() | std::views::values)
        races.push_back(in_fixed_order({race, judge.reach_of(race)}));
      capped |= judge.is_full();
    }
    std::ranges::sort(races, {}, precedence);

    std::set<std::pair<std::uint32_t, std::uint32_t>> lines;
    std::set<std::uint32_t> stale_waits, outrun_copies, unfenced;  // by route
    std::set<int> pointers;
    for (const Judged& judged : races) {
      const Race& race = judged.race;
      if (!lines.insert(std::minmax({line_of(race.earlier), line_of(race.later)})).second) continue;
      if (race.cause == Cause::restricted) {
        report_exchange(sheet, judged, pointers);
        continue;
      }
      if (race.cause == Cause::initialised_without_fence && !unfenced.insert(line_of(race.earlier)).second) continue;
      // One wrong parity makes every later use of its buffer a race.
      if (race.cause == Cause::not_waited_for && outrun_copies.contains(line_of(race.earlier))) continue;
      if (race.cause == Cause::old_phase) {
        outrun_copies.insert(line_of(race.earlier));
        if (!stale_waits.insert(race.via->route).second) continue;
      }
      sheet.add(finding_of(*race.later.role->site, facts_of(judged)));
    }

    if (capped) sheet.record.gaps.push_back({GapKind::cap_reached, "pairs of lines that race", Judge::most_races});
    if (state_.lost_history || state_.room_for_shadows.ran_out)
      sheet.record.gaps.push_back(
          {GapKind::not_checked, "races with some accesses, for want of room for their history"});
  }

 private:
  static Finding finding_of(const Site& site, facts::Race facts) {
    const bool tolerated = facts::is_tolerated(facts.cause) || is_vendors(facts);
    Finding finding = finding_at(site, FindingKind::race, std::move(facts));
    if (tolerated) finding.severity = Severity::warning;
    return finding;
  }

  facts::Race::Access access_of(const Party& party) const {
    const LaunchConfig& config = launch_.config;
    const Dim3 extent = config.cluster;
    const Dim3 cluster =
        Dim3{config.grid.x / extent.x, config.grid.y / extent.y, config.grid.z / extent.z}.index_of(party.cluster);
    const Dim3 within = extent.index_of(party.warp / launch_.shape.warps_per_block);
    facts::Race::Access access{
        .thread = {
            config.block.index_of(party.warp % launch_.shape.warps_per_block * warp_size + party.lane),
            {cluster.x * extent.x + within.x, cluster.y * extent.y + within.y, cluster.z * extent.z + within.z}}};
    if (party.role == nullptr) return access;
    const Site& site = *party.role->site;
    access.stack = site.stack;
    access.kind = site.kind;
    access.completion = site.completion;
    access.strong = site.strong;
    access.is_volatile = site.is_volatile;
    access.read_only = site.read_only;
    return access;
  }

  facts::Race facts_of(const Judged& judged) const {
    const Race& race = judged.race;
    facts::Race facts{race.cause, judged.reach, access_of(race.earlier), access_of(race.later)};
    if (race.cause == Cause::no_proxy_fence && is_in_memcpy_async(facts.later.stack))
      facts.cause = Cause::no_proxy_fence_tolerated;
    facts.in_next_turn = race.in_next_turn;
    facts.has_signals = judged.reach == Reach::grid ? state_.roles.publishes : state_.roles.has_partial_barriers;
    facts.across_barrier = std::ranges::any_of(launch_.kernel.sites, [&](const Site& site) {
      return state_.barriers_met[site.id] && lies_between(site.stack, facts.earlier.stack, facts.later.stack);
    });
    if (race.via != nullptr) facts.via = race.via->stack;
    if (race.cause == Cause::barrier_shared) {
      facts.offset = race.address;
    } else if (race.space == Space::shared) {
      const std::uint64_t address = race.address % launch_.shape.block_bytes;
      const SharedArray& array =
          *(std::ranges::upper_bound(launch_.kernel.shared_arrays, address, {}, &SharedArray::address) - 1);
      facts.buffer = {.space = Space::shared, .name = array.name, .bytes = array.bytes, .dynamic = array.dynamic};
      facts.offset = address - array.address;
    } else if (const auto allocation = memory_.nearest(race.address)) {
      facts.buffer = {.name = allocation->name, .bytes = allocation->region.bytes, .made_by = allocation->made_by};
      facts.offset = race.address - allocation->region.begin;
    } else {
      facts.buffer.name = "memory that has been freed since";
    }
    return facts;
  }

  // It is shown at the declaration, once for each pointer.
  void report_exchange(analysis::Sheet& sheet, const Judged& judged, std::set<int>& pointers) const {
    const int index = std::countr_zero(judged.race.earlier.role->restricted & judged.race.later.role->restricted);
    if (!pointers.insert(index).second) return;
    const auto& [name, declaration] = flows_.restricted_pointers[index];
    facts::Race facts = facts_of(judged);
    facts.pointer = name;
    sheet.add(finding_of({.source = declaration.source, .stack = {declaration}}, std::move(facts)));
  }

  const analysis::Launch& launch_;
  const machine::Flows& flows_;
  const machine::GlobalMemory& memory_;
  LaunchState state_;
  std::deque<RaceChecker> checkers_;
};

}  // namespace

std::unique_ptr<analysis::Analysis> find_races(const analysis::Launch& launch, const machine::Flows& flows,
                                               const machine::GlobalMemory& memory,
                                               std::optional<std::vector<Region>> written) {
  if (!launch.options.looks_for(FindingKind::race)) return nullptr;
  return std::make_unique<RaceAnalysis>(launch, flows, memory, std::move(written));
}

}  // namespace bankshot::checks
