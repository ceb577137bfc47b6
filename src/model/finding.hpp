#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/bank_picture.hpp"
#include "model/source_location.hpp"

namespace bankshot {

enum class FindingKind : std::uint8_t {
  bank_conflict,
  uncoalesced,
  divergence,
  low_occupancy,
  imbalance,
  launch_shape,
  redundant_work,
  invalid_launch,
  out_of_bounds,
  misaligned,
  race,
  deadlock,
  unsupported,
};

// The name in JSON and on the command line: "bank-conflict".
std::string_view name_of(FindingKind kind);
std::optional<FindingKind> finding_kind_named(std::string_view name);

constexpr bool is_performance(FindingKind kind) { return kind < FindingKind::invalid_launch; }
constexpr bool is_correctness(FindingKind kind) {
  return kind >= FindingKind::invalid_launch && kind <= FindingKind::deadlock;
}

// Another place that a finding involves, such as the second access of a race.
struct RelatedPlace {
  SourceLocation source{};
  std::string message{};
};

// Shown as a compiler's diagnostic: place, kind and message; the source line; the cause; what to do.
struct Finding {
  FindingKind kind = FindingKind::unsupported;
  SourceLocation source{};
  std::string message{};  // "32-way reading `tile` (65,536 wavefronts, 2,048 needed)"
  std::string cause{};    // "lanes 0-31 read tile[0][0], tile[1][0], ... 128 bytes apart, so all land in bank 0"
  std::string advice{};
  std::vector<RelatedPlace> related{};
  double cost = 0;                      // an estimate of the SM cycles lost, for ranking performance findings
  std::string accepted{};               // the reason, when a comment in the source accepts the finding
  std::vector<BankPicture> pictures{};  // of a bank conflict: as it is, then under the advised layout
};

}  // namespace bankshot
