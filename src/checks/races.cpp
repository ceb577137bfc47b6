#include "checks/races.hpp"

#include <algorithm>
#include <filesystem>
#include <set>
#include <tuple>

#include "analysis/sheet.hpp"
#include "checks/race_checker.hpp"
#include "model/text.hpp"

namespace bankshot::checks {
namespace {

std::string who(const Race::Side& side, const LaunchConfig& config) {
  const std::string block = to_string(config.grid.index_of(side.block));
  if (side.thread < 0) return format("a bulk copy into block {}", block);
  return format("thread {} of block {}", to_string(config.block.index_of(side.thread)), block);
}

std::string_view verb(const Race::Side& side) { return side.writes ? "writes" : "reads"; }

std::string place(const SourceLocation& source, const SourceLocation& from) {
  return source.file == from.file
             ? format("line {}", source.line)
             : format("{}:{}", std::filesystem::path(source.file).filename().string(), source.line);
}

struct Explanation {
  std::string_view missing;
  std::string_view advice;
};

Explanation explain(const Race& race) {
  const auto& [first, second, address] = race;
  if (first.thread < 0)
    return {"nothing waits for the copy's mbarrier between them",
            "wait for the phase of the mbarrier that the copy completes"};
  if (first.in_flight)
    return {"the first is asynchronous, and may not be over",
            "wait for its group in the thread that started it, and then synchronise with the other threads"};
  if (first.writes && second.writes && first.site == second.site)
    return {"the values differ, so which one stays is undefined",
            "give each thread an element of its own, or use an atomic"};
  if (second.thread < 0)
    return {"nothing keeps the copy from starting first",
            "let the thread that starts the copy wait until all are done with the buffer"};
  if (first.block != second.block)
    return {"the cluster does not synchronise between them", "add `cluster.sync()` between the two accesses"};
  if (first.thread / warp_size == second.thread / warp_size)
    return {"they are in one warp, but its lanes need not run in step",
            "add `__syncwarp()` between the two accesses, or `__syncthreads()` if other warps take part"};
  return {"there is no barrier between them", "add `__syncthreads()` between the two accesses, or make both atomic"};
}

Finding describe(const Race& race, const KernelInfo& kernel, const LaunchConfig& config) {
  const auto array = std::ranges::upper_bound(kernel.shared_arrays, race.address, {}, &SharedArray::address) - 1;
  const SourceLocation& here = race.second.site->source;
  const SourceLocation& there = race.first.site->source;
  const auto [missing, advice] = explain(race);
  return {.kind = FindingKind::race,
          .source = here,
          .message = format("{} {} `{}` here, and {} {} it at {}", who(race.second, config), verb(race.second),
                            array->name, who(race.first, config), verb(race.first), place(there, here)),
          .cause = format("both touch byte {} of `{}`; {}", with_commas(race.address - array->address), array->name,
                          missing),
          .advice = std::string(advice),
          .related = {
              {there, format("the other access: {} {} `{}`", who(race.first, config), verb(race.first), array->name)}}};
}

class RaceAnalysis final : public analysis::Analysis {
 public:
  explicit RaceAnalysis(const analysis::Launch& launch) : launch_(launch) {}

  SyncObserver* add_sync_observer(std::size_t /*cpu_thread*/) override {
    return checkers_.emplace_back(std::make_unique<RaceChecker>(launch_.kernel, launch_.shape)).get();
  }
  void report(analysis::Sheet& sheet) override;

 private:
  const analysis::Launch& launch_;
  std::vector<std::unique_ptr<RaceChecker>> checkers_;
};

void RaceAnalysis::report(analysis::Sheet& sheet) {
  std::vector<const Race*> races;
  for (const auto& checker : checkers_)
    for (const auto& [sites, race] : checker->races()) races.push_back(&race);
  // The earliest block, and a race between warps before one within a warp, since its remedy covers both.
  std::ranges::sort(races, {}, [](const Race* race) {
    return std::tuple(race->second.block, race->first.thread / warp_size == race->second.thread / warp_size,
                      race->second.site->id, race->first.site->id);
  });

  std::set<std::set<std::pair<std::string_view, int>>> seen;
  for (const Race* race : races) {
    const SourceLocation &one = race->first.site->source, &other = race->second.site->source;
    if (seen.insert({{one.file, one.line}, {other.file, other.line}}).second)
      sheet.add(describe(*race, launch_.kernel, launch_.config));
  }
}

}  // namespace

std::unique_ptr<analysis::Analysis> find_races(const analysis::Launch& launch,
                                               const machine::GlobalMemory& /*memory*/) {
  return launch.kernel.shared_arrays.empty() ? nullptr : std::make_unique<RaceAnalysis>(launch);
}

}  // namespace bankshot::checks
