#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "machine/flows.hpp"
#include "values/register_marks.hpp"

// Where NaNs and infinities arise.
namespace bankshot::values {

// All the bits of those elements of a register that are not finite.
std::uint64_t non_finite_bits(machine::NumberFormat format, std::uint64_t bits);
// "fp16"
std::string name_of(machine::NumberFormat format);

// After an instruction: marks the NaNs that it made from numbers, and the infinities that it made from finite ones. If
// a result replaced an operand, that row was `overwritten`.
// For a wgmma, `overwritten` points to a span of pointers to the fragments of its factors.
void mark_non_finite(RegisterMarks& registers, machine::Warp& warp, const machine::Instruction& instruction,
                     const machine::Flow& flow, LaneMask lanes, const void* overwritten, const Stack* callers);

// Of an atomic addition, if it made a NaN or an infinity. It lacks the thread and the instruction.
std::optional<Mark> mark_of_sum(const machine::Flow& flow, std::uint64_t old, std::uint64_t value);

}  // namespace bankshot::values
