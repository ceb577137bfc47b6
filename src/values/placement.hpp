#pragma once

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

// `bytes` has a bit for each byte that a lane accesses. A lane of ldmatrix or stmatrix accesses a row for four lanes.
void mark_loaded(RegisterMarks& registers, machine::Warp& warp, const Placement& placement, const MarkedLanes& bytes);
void add_stored(const RegisterMarks& registers, const machine::Warp& warp, const Placement& placement, LaneMask lanes,
                MarkedLanes& bytes);

// The sums of a wgmma that depend on marked rows of A or columns of B: `lines` has a bit for each of the factor's
// eight.
void mark_sums(RegisterMarks& registers, machine::Warp& warp, const machine::Instruction& instruction,
               const machine::Flow& flow, const machine::Follower::Factor& factor, std::uint32_t lines, Mark mark);

}  // namespace bankshot::values
