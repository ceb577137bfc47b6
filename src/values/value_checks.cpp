#include "values/value_checks.hpp"

#include <algorithm>
#include <array>
#include <mutex>

#include "analysis/sheet.hpp"
#include "model/facts/misuse.hpp"
#include "model/facts/races.hpp"
#include "values/source_hints.hpp"
#include "values/tracker.hpp"

namespace bankshot::values {
namespace {

// A read that only came before its write is a race, and has been reported as one.
bool is_outrun(const Finding& finding, std::span<const Finding> earlier) {
  const auto* read = finding.facts_as<facts::UnwrittenRead>();
  return read != nullptr && std::ranges::any_of(earlier, [&](const Finding& other) {
           const auto* race = other.facts_as<facts::Race>();
           if (race == nullptr || other.severity != Severity::error || race->buffer.name != read->buffer.name)
             return false;
           const auto is_the_read = [&](const facts::Race::Access& one, const facts::Race::Access& rival) {
             return one.stack == finding.stack && one.kind == read->kind && writes(rival.kind) &&
                    rival.stack != one.stack;
           };
           return is_the_read(race->earlier, race->later) || is_the_read(race->later, race->earlier);
         });
}

class ValueChecks final : public analysis::Analysis {
 public:
  ValueChecks(const analysis::Launch& launch, machine::Grid& grid, std::size_t parameter_bytes,
              std::vector<Intent> intents, WrittenMemory& written, Footprint& footprint)
      : grid_(grid),
        parameter_bytes_(parameter_bytes),
        footprint_(footprint),
        sites_(launch.kernel.sites),
        options_(launch.options),
        flows_(*grid.program.flows),
        intents_(std::move(intents)) {
    using enum FindingKind;
    if (!launch.sample.is_whole()) written.assume_all_written();
    if (std::ranges::none_of(std::array{uninitialised, out_of_bounds, sync_misuse, numeric},
                             [this](FindingKind kind) { return options_.looks_for(kind); }))
      return;
    WrittenMemory* memory = options_.looks_for(uninitialised) ? &written : nullptr;
    grid.add_follower = [this, memory](machine::Cluster& cluster) -> machine::Follower* {
      auto tracker = std::make_unique<Tracker>(cluster, memory, intents_);
      const std::scoped_lock lock(mutex_);
      return trackers_.emplace_back(std::move(tracker)).get();
    };
  }

  void report(analysis::Sheet& sheet) override {
    if (options_.looks_for(FindingKind::race)) {
      add_named_constants(footprint_, grid_, parameter_bytes_);
      for (const auto& tracker : trackers_) tracker->constant_reads().add_to(footprint_, grid_.device.memory);
    }
    std::vector<Sightings::Sighting> sightings;
    for (const auto& tracker : trackers_)
      for (Sightings::Sighting& sighting : tracker->sightings().all())
        if (options_.looks_for(sighting.finding.kind) && !is_doubtful(sighting) && !is_misplaced(sighting) &&
            !is_meant_nan(sighting))
          sightings.push_back(std::move(sighting));
    for (Finding& finding : earliest_findings(std::move(sightings)))
      if (!is_outrun(finding, sheet.record.findings)) sheet.add(std::move(finding));
  }

 private:
  // A pointer that the kernel never used within the allocation that it points to may not have come from there.
  bool is_doubtful(const Sightings::Sighting& sighting) const {
    if (sighting.finding.facts_as<facts::NeighbourAccess>() == nullptr || !intents_[sighting.site->id].doubtful)
      return false;
    for (std::size_t site = 0; site < intents_.size(); ++site)
      if (flows_.by_site[site].provenance == flows_.by_site[sighting.site->id].provenance &&
          std::ranges::any_of(trackers_, [site](const auto& tracker) { return tracker->bounds().stayed_inside(site); }))
        return false;
    return true;
  }

  // The compiler may have moved an access here from another line, if the one that this line names is elsewhere on it.
  bool is_misplaced(const Sightings::Sighting& sighting) const {
    const auto met_named = [this](const Site& site) {
      return std::ranges::any_of(trackers_, [&](const auto& one) { return one->member_bounds().met_named(site); });
    };
    const Site& own = *sighting.site;
    if (sighting.finding.facts_as<facts::MemberOverrun>() == nullptr || met_named(own)) return false;
    // It is the last turn of an unrolled loop.
    if (std::ranges::any_of(trackers_, [&](const auto& one) { return one->member_bounds().is_off_by_one(own); }))
      return false;
    return std::ranges::any_of(sites_, [&](const Site& site) { return site.route == own.route && met_named(site); });
  }

  bool is_meant_nan(const Sightings::Sighting& sighting) {
    const auto* read = sighting.finding.facts_as<facts::UnwrittenRead>();
    return read != nullptr && read->kind == AccessKind::none && !sighting.site->opcode.empty() &&
           !stands_for_unset_variable(grid_.program.info, sighting.site->stack, read->use.stack, sources_);
  }

  const machine::Grid& grid_;
  std::size_t parameter_bytes_;
  Footprint& footprint_;
  const std::deque<Site>& sites_;
  const RunOptions& options_;
  const machine::Flows& flows_;
  const std::vector<Intent> intents_;
  SourceTexts sources_{options_.macros};
  std::mutex mutex_;
  std::vector<std::unique_ptr<Tracker>> trackers_;
};

}  // namespace

std::unique_ptr<analysis::Analysis> check_values(const analysis::Launch& launch, machine::Grid& grid,
                                                 std::size_t parameter_bytes, std::vector<Intent> intents,
                                                 WrittenMemory& written, Footprint& footprint) {
  return std::make_unique<ValueChecks>(launch, grid, parameter_bytes, std::move(intents), written, footprint);
}

}  // namespace bankshot::values
