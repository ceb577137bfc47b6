#pragma once

#include <any>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/bank_picture.hpp"
#include "model/host_stack.hpp"
#include "model/site.hpp"
#include "model/source_location.hpp"
#include "model/stack.hpp"

namespace bankshot {

enum class FindingKind : std::uint8_t {
  bank_conflict,
  uncoalesced,
  divergence,
  low_occupancy,
  imbalance,
  launch_shape,
  redundant_work,
  latency,
  local_memory,
  atomic_contention,
  serialised_constant,
  fp64,
  slow_arithmetic,

  invalid_launch,
  out_of_bounds,
  misaligned,
  race,
  deadlock,
  uninitialised,
  sync_misuse,
  api_misuse,
  numeric,

  unsupported,
};

// The name in JSON and on the command line: "bank-conflict".
std::string_view name_of(FindingKind kind);
std::optional<FindingKind> finding_kind_named(std::string_view name);
// One sentence on what the kind covers.
std::string_view description_of(FindingKind kind);

constexpr bool is_performance(FindingKind kind) { return kind < FindingKind::invalid_launch; }
constexpr bool is_correctness(FindingKind kind) { return !is_performance(kind) && kind != FindingKind::unsupported; }

// Only an error fails a run unasked.
enum class Severity : std::uint8_t { error, warning, note };

std::string_view name_of(Severity severity);

constexpr Severity usual_severity(FindingKind kind) {
  return is_performance(kind) || kind == FindingKind::numeric ? Severity::warning : Severity::error;
}

// Another place that a finding involves, such as the second access of a race.
struct RelatedPlace {
  SourceLocation source{};
  std::string message{};
  Stack stack{};
};

// What an analysis or a check found. It gives the place and the facts; `report/wording` makes the words from those.
struct Finding {
  FindingKind kind = FindingKind::unsupported;
  Severity severity = usual_severity(kind);
  SourceLocation source{};  // the innermost frame in the user's own files
  Stack stack{};
  HostStack call{};  // for what host code did: `source` and `stack` then come from it
  std::any facts{};  // a struct of model/facts; none for what is unsupported, whose message is an Error's

  // Shown as a compiler's diagnostic: place, kind and message; the source line; the cause; what to do.
  std::string message{};  // "32-way reading `tile` (65,536 wavefronts, 2,048 needed)"
  std::string cause{};    // "lanes 0-31 read tile[0][0], tile[1][0], ... 128 bytes apart, so all land in bank 0"
  std::string advice{};
  std::vector<RelatedPlace> related{};

  double cost = 0;                             // an estimate of the SM cycles lost, for ranking performance findings
  std::optional<double> saves_microseconds{};  // for its launch, if this alone were mended
  std::string accepted{};                      // the reason, when a comment in the source accepts the finding
  std::vector<BankPicture> pictures{};         // of a bank conflict: as it is, then under the advised layout

  // Null if they are of another type.
  template <typename Facts>
  const Facts* facts_as() const {
    return std::any_cast<Facts>(&facts);
  }
};

Finding finding_at(const Site& site, FindingKind kind, std::any facts, double cost = 0);
// The line that the user should look at: the call, when the finding is inside a mere wrapper.
SourceLocation lead_of(const Finding& finding);

}  // namespace bankshot
