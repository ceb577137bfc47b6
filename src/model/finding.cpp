#include "model/finding.hpp"

#include <algorithm>
#include <array>

namespace bankshot {
namespace {

constexpr auto names = std::to_array<std::string_view>(
    {"bank-conflict", "uncoalesced", "divergence", "low-occupancy", "imbalance", "launch-shape", "redundant-work",
     "invalid-launch", "out-of-bounds", "misaligned", "race", "deadlock", "unsupported"});
static_assert(names.size() == static_cast<std::size_t>(FindingKind::unsupported) + 1);

}  // namespace

std::string_view name_of(FindingKind kind) { return names[static_cast<std::size_t>(kind)]; }

std::optional<FindingKind> finding_kind_named(std::string_view name) {
  const auto* found = std::ranges::find(names, name);
  if (found == names.end()) return std::nullopt;
  return static_cast<FindingKind>(found - names.begin());
}

}  // namespace bankshot
