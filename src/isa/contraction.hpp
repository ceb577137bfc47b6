#pragma once

#include <map>
#include <span>
#include <vector>

#include "ptx/control_flow.hpp"

namespace bankshot::isa {

// What to run in place of some statements of a function.
using Replacements = std::map<const ptx::Statement*, std::vector<ptx::Statement>>;

// PTX lets a mul and an add or sub that name no rounding become one fma, which rounds once. ptxas 13 does so when the
// product feeds nothing but such sums in its own basic block, perhaps through neg or mov. Of two products in one sum it
// takes one that has no other use, and else the first.
Replacements contract_products(const ptx::Body& body, const ptx::Scopes& scopes,
                               std::span<const ptx::BasicBlock> blocks);

}  // namespace bankshot::isa
