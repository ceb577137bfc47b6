#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "repair/evidence.hpp"

// Whether a patched program may take the place of the user's. A reason is a clause such as "it spills registers".
namespace bankshot::repair {

// Two runs of the unpatched program. What differs between them cannot be held against a patch.
struct Baseline {
  const Evidence& original;
  const Evidence& repeated;

  // Why that launch computed something else. Where its loads read from is for a LoadCheck to compare.
  std::optional<std::string> change_in(const Evidence& patched, std::size_t launch) const;
  // Why the program as a whole did: its launches, its exit status, what it printed and wrote.
  std::optional<std::string> change_in(const Evidence& patched) const;
  std::optional<std::string> any_change_in(const Evidence& patched) const;
  bool repeats() const;
};

struct Cost {
  enum class Kind : std::uint8_t {
    none,
    occupancy,  // a little, for far fewer wavefronts: acceptable if no patch does without
    too_high,
  };

  Kind kind = Kind::none;
  std::string reason{};
};

bool is_predicted_slower(const Evidence::Launch& before, const Evidence::Launch& after);
Cost cost_of(const Evidence::Launch& before, const Evidence::Launch& after);

}  // namespace bankshot::repair
