#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <typeindex>
#include <utility>
#include <vector>

#include "machine/cluster.hpp"
#include "model/facts/values.hpp"
#include "model/finding.hpp"
#include "values/mark.hpp"

namespace bankshot::values {

// What one CPU thread has found: of each kind of finding at each site, the first.
class Sightings {
 public:
  struct Sighting {
    const Site* site = nullptr;
    std::uint64_t cluster = 0;
    std::uint64_t order = 0;
    std::uint64_t times = 0;
    Finding finding{};
  };

  explicit Sightings(const machine::Cluster& cluster) : cluster_(cluster) {}

  // `describe()` gives the facts, and is called only for the first.
  template <typename Describe>
  void add(const Site& site, FindingKind kind, Describe describe, std::optional<Severity> severity = {},
           const Stack* callers = nullptr) {
    Sighting& sighting = sightings_[{&site, typeid(decltype(describe()))}];
    if (sighting.times++ > 0) return;
    sighting = {&site, cluster_.position(), sightings_.size(), 1, finding_at(site, kind, describe())};
    Finding& finding = sighting.finding;
    finding.severity = severity.value_or(usual_severity(kind));
    if (callers == nullptr) return;
    finding.stack.insert(finding.stack.end(), callers->begin(), callers->end());
    finding.source = place_of(finding.stack);
  }

  // A marked value has come to matter at `site`.
  void add_use(const Mark& mark, facts::Use::Effect effect, const machine::Warp& warp, const Site& site, int lane);
  // Whether so many values from `origin` have mattered that following more would only cost time.
  bool is_exhausted(const Site& origin) const;

  // The calls that a warp is in, innermost first, for a mark to keep. Null in the kernel itself.
  const Stack* callers_of(const machine::Warp& warp);

  std::vector<Sighting> all() const;

 private:
  facts::Thread thread_at(std::uint16_t number) const;
  facts::UnwrittenRead describe_read(const Mark& mark, const machine::Warp& warp) const;
  facts::NonFinite describe_number(const Mark& mark) const;

  const machine::Cluster& cluster_;
  std::map<std::pair<const Site*, std::type_index>, Sighting> sightings_;
  std::map<std::vector<const Site*>, Stack> callers_;
};

// One finding for each kind and line, from the earliest cluster, so that it does not matter which thread ran what.
std::vector<Finding> earliest_findings(std::vector<Sightings::Sighting> sightings);

}  // namespace bankshot::values
