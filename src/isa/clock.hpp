#pragma once

#include <cstdint>

#include "isa/function_builder.hpp"
#include "machine/warp.hpp"
#include "ptx/register_uses.hpp"

// %clock and %globaltimer. A block's time is the instructions that it has run, plus what the warp has waited.
namespace bankshot::isa {

// If the statement reads a clock, adds the instruction that brings the warp's up to date.
void prepare_clock(FunctionBuilder& function, const ptx::RegisterUses& uses, const ptx::Statement& statement);

std::uint64_t cycles(const machine::Warp& warp);
std::uint64_t nanoseconds(const machine::Warp& warp);

}  // namespace bankshot::isa
