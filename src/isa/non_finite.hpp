#pragma once

#include "machine/flows.hpp"

// Notices the results of arithmetic that are NaNs or infinities.
namespace bankshot::isa {

bool can_make_non_finite(const machine::Flow& flow);
// Wraps the instruction's handler. Its operands must have their final places.
void watch_results(machine::Instruction& instruction, machine::Flow& flow);

}  // namespace bankshot::isa
