#pragma once

#include <deque>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "ptx/register_uses.hpp"

namespace bankshot::isa {

// What to run in place of some statements of a function.
struct Replacements {
  std::map<const ptx::Statement*, std::vector<ptx::Statement>> statements;
  std::deque<std::string> register_names;  // which those point to

  std::span<const ptx::Statement> in_place_of(const ptx::Statement& statement) const {
    const auto found = statements.find(&statement);
    return found == statements.end() ? std::span(&statement, 1) : std::span(found->second);
  }
};

// Gives a function the registers that its replacements may use.
ptx::Body with_spare_registers(ptx::Body body);

// PTX lets a mul and an add or sub that name no rounding become one fma, which rounds once. ptxas 13 does so when the
// product feeds nothing but such sums in its own basic block, perhaps through neg or mov. Of two products in one sum it
// takes one that has no other use, and else the first.
//
// Which blocks ptxas joins is beyond a rule, so a sum in another block is fused if the machine code says that it was.
using WereFused = std::function<bool(const ptx::Statement& mul, const ptx::Statement& sum)>;
Replacements contract_products(const ptx::RegisterUses& uses, const WereFused& were_fused);

}  // namespace bankshot::isa
