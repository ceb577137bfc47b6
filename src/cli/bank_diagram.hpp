#pragma once

#include <string>

#include "layout/search.hpp"
#include "model/bank_picture.hpp"
#include "report/layout.hpp"

namespace bankshot::cli {

// The lanes of an access against the 32 banks, phase by phase, with a row for each wavefront.
std::string bank_diagram(const BankPicture& picture, const report::Terminal& terminal);

// Of the accesses in `patterns`, which are the tile's, the worst: drawn as it is with why it costs what it does, and
// drawn again under `better` if there is one and it helps.
std::string explain_access(const layout::Tile& tile, std::span<const AccessPattern> patterns,
                           const layout::Proposal* better, const report::Terminal& terminal);

}  // namespace bankshot::cli
