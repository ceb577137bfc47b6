#pragma once

#include <optional>

#include "machine/flows.hpp"
#include "machine/follower.hpp"
#include "values/register_marks.hpp"

// Which bits of which registers the bytes of an access are.
namespace bankshot::values {

// The part of an instruction's data that one access moves.
struct Piece {
  int first_byte = 0;  // of a lane's registers, end to end
  bool transposed = false;
};

struct Placement {
  const machine::Instruction& instruction;
  const machine::Flow& flow;
  std::uint32_t width;
  Piece piece;
};

struct RegisterByte {
  const machine::Operand* operand;
  int lane;
  int byte;
};

struct AccessByte {
  int lane;
  int byte;
};

// Where a byte goes when a register is transposed as a matrix of 8 by 8 elements of 16 bits.
RegisterByte transposed(const RegisterByte& place);
RegisterByte place_of(const Placement& placement, int lane, int byte);
// The inverse. Nothing if this piece does not hold the byte.
std::optional<AccessByte> access_byte_of(const Placement& placement, const RegisterByte& in_register);

// `bytes` has a bit for each byte that a lane accesses. A lane of ldmatrix or stmatrix accesses a row for four lanes.
void mark_loaded(RegisterMarks& registers, machine::Warp& warp, const Placement& placement, const MarkedLanes& bytes);
void add_stored(const RegisterMarks& registers, const machine::Warp& warp, const Placement& placement, LaneMask lanes,
                MarkedLanes& bytes);

// The sums of a wgmma that depend on marked rows of A or columns of B: `lines` has a bit for each of the factor's
// eight.
void mark_sums(RegisterMarks& registers, machine::Warp& warp, const machine::Instruction& instruction,
               const machine::Flow& flow, const machine::Follower::Factor& factor, std::uint32_t lines, Mark mark);

}  // namespace bankshot::values
