#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "model/gap.hpp"

namespace bankshot::report {

// One gap, however many launches had it.
struct GapGroup {
  Gap gap{};
  std::optional<std::uint64_t> launch{};  // the first
  std::uint64_t count = 0;
};

// The name in JSON: "cap-reached".
std::string_view name_of(GapKind kind);
// A clause that says what was not checked, and why.
std::string clause_for(const GapGroup& group);

}  // namespace bankshot::report
