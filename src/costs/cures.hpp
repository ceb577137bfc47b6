#pragma once

#include <optional>

#include "analysis/analysis.hpp"
#include "costs/what_if.hpp"
#include "model/finding.hpp"

namespace bankshot::costs {

// What the launch would gain if a finding of the counting analyses were mended. Nothing for any other finding.
std::optional<Gain> gain_from_mending(const Finding& finding, const analysis::Launch& launch, WhatIf& what_if);

}  // namespace bankshot::costs
