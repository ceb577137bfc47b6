#pragma once

#include <array>
#include <cmath>
#include <optional>
#include <string>
#include <string_view>

#include "model/text.hpp"
#include "report/summary.hpp"

namespace bankshot::report {

// A figure of a kernel, per launch, and the kind of finding that it measures.
struct Measure {
  std::string_view name;
  std::optional<FindingKind> kind;
  bool more_is_worse;
  int decimals;
  double (*of)(const Totals&);

  // Rounded as it is shown, so that a change is always one that can be seen.
  double value(const KernelSummary& kernel) const {
    const double scale = std::pow(10, decimals);
    return std::round(of(kernel.totals) * scale) / scale;
  }
  std::string text(double figure) const {
    return decimals == 0 ? with_commas(std::llround(figure)) : format("{:.{}f}", figure, decimals);
  }
};

template <auto Sum>
double mean_of(const Totals& totals) {
  return totals.per_launch(totals.*Sum);
}

inline constexpr std::array measures{
    Measure{"wavefronts", std::nullopt, true, 0, mean_of<&Totals::wavefronts>},
    Measure{"conflicts", FindingKind::bank_conflict, true, 0, mean_of<&Totals::conflicts>},
    Measure{"sectors", FindingKind::uncoalesced, true, 0, mean_of<&Totals::sectors>},
    Measure{"warp instructions", std::nullopt, true, 0, mean_of<&Totals::warp_instructions>},
    Measure{"lanes per instruction", FindingKind::divergence, false, 1, mean_of<&Totals::lanes_per_instruction>},
    Measure{"occupancy (%)", FindingKind::low_occupancy, false, 1, mean_of<&Totals::occupancy>},
};

// Two predicted times that are closer than this are called the same.
inline constexpr double least_speed_up = 1.03;

}  // namespace bankshot::report
