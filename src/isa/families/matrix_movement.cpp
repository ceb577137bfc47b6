// ldmatrix, stmatrix and movmatrix.
#include "isa/fragment.hpp"
#include "isa/lanewise.hpp"
#include "machine/access.hpp"
#include "machine/fault.hpp"

namespace bankshot::isa {
namespace {

// The operands are the address, a register for each matrix, and the members of the collective.
int matrices_of(const Instruction& instruction) { return instruction.operand_count - 2; }

Fragment& matrix_of(const Warp& warp, const Instruction& instruction, int matrix) {
  return warp.row<std::uint32_t>(instruction.operands[1 + matrix]);
}

// Lane 8m + r gives the address of row r of matrix m.
machine::Located locate_rows(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  const LaneMask rows = lanes_below(matrices_of(instruction) * fragment_rows);
  const Site& site = *instruction.site;
  if ((rows & ~lanes) != 0)
    machine::fail_illegal(warp, site, first_lane(lanes), "moves a matrix, but not all of its warp takes part");
  const machine::Located located =
      machine::locate(warp, site, machine::addresses_of(warp, instruction.operands[0], instruction.immediate), rows);
  if (located.shared_lanes != rows)
    machine::fail_illegal(warp, site, first_lane(rows & ~located.shared_lanes),
                          "gives a row of a matrix that is not in shared memory");
  return located;
}

template <bool Transposed>
void load_matrices(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  const machine::Located located = locate_rows(warp, instruction, lanes);
  for (int matrix = 0; matrix < matrices_of(instruction); ++matrix) {
    Fragment& fragment = matrix_of(warp, instruction, matrix);
    for (int row = 0; row < fragment_rows; ++row) load_row(fragment, row, located.at[matrix * fragment_rows + row]);
    if (Transposed) transpose(fragment);
  }
  machine::note_read(warp, *instruction.site, located);
}

template <bool Transposed>
void store_matrices(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  const machine::Located located = locate_rows(warp, instruction, lanes);
  std::array<Fragment, warp_size / fragment_rows> fragments;
  for (int matrix = 0; matrix < matrices_of(instruction); ++matrix) {
    fragments[matrix] = matrix_of(warp, instruction, matrix);
    if (Transposed) transpose(fragments[matrix]);
  }
  machine::note_writing(warp, *instruction.site, located, fragments.data());
  for (const int lane : each_lane(located.shared_lanes))
    store_row(fragments[lane / fragment_rows], lane % fragment_rows, located.at[lane]);
  machine::note_written(warp, *instruction.site, located);
}

void move_matrix(Warp& warp, const Instruction& instruction, LaneMask /*lanes*/) {
  Fragment& target = warp.row<std::uint32_t>(instruction.operands[0]);
  target = warp.row<std::uint32_t>(instruction.operands[1]);
  transpose(target);
}

// Returns whether the matrices are transposed.
bool take_form(Decoder& decoder) {
  decoder.ignore({"sync", "aligned"});
  decoder.require_choice({"m8n8"});
  decoder.require_choice({"b16"});
  return decoder.take("trans");
}

template <bool Stores>
void decode_transfer(Decoder& decoder) {
  const bool transposed = take_form(decoder);
  const int matrices = 1 << decoder.require_choice({"x1", "x2", "x4"});
  decoder.add_site(Stores ? AccessKind::matrix_store : AccessKind::matrix_load, decoder.take_space(),
                   fragment_row_bytes);
  const std::int64_t offset = decoder.read_address(decoder.operand(Stores ? 0 : 1));
  if ((Stores ? decoder.read(decoder.operand(1), Type::b32) : decoder.write(decoder.operand(0), Type::b32)) != matrices)
    Decoder::unsupported("it needs one register for each matrix");
  if (Stores)
    decoder.emit_collective(transposed ? store_matrices<true> : store_matrices<false>, nullptr, offset);
  else
    decoder.emit_collective(transposed ? load_matrices<true> : load_matrices<false>, nullptr, offset);
}

void decode_movmatrix(Decoder& decoder) {
  if (!take_form(decoder)) Decoder::unsupported("it needs .trans");
  decoder.write(decoder.operand(0), Type::b32);
  decoder.read(decoder.operand(1), Type::b32);
  decoder.emit_collective(move_matrix, nullptr);
}

constexpr auto entries = std::to_array<Entry>({
    {"ldmatrix", decode_transfer<false>},
    {"stmatrix", decode_transfer<true>},
    {"movmatrix", decode_movmatrix},
});

}  // namespace

Family matrix_movement_family() { return entries; }

}  // namespace bankshot::isa
