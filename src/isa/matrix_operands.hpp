#pragma once

#include <array>
#include <span>

#include "isa/decoder.hpp"
#include "isa/tensor_core.hpp"
#include "machine/warp.hpp"

// What the instructions that multiply matrices have in common.
namespace bankshot::isa {

struct MatrixShape {
  int m = 0, n = 0, k = 0;

  bool operator==(const MatrixShape&) const = default;
  std::uint64_t flops() const { return std::uint64_t{2} * m * n * k; }
};

// From a modifier such as .m16n8k16.
MatrixShape take_shape(Modifiers& modifiers);
// Whether the next layout is .row, and not .col.
inline bool take_row_major(Modifiers& modifiers) { return modifiers.require_choice({"col", "row"}) == 1; }

// A product of these types over `k` elements of A, with the modifiers that apply to it.
Product take_product(Modifiers& modifiers, Type a, Type b, Type sum, int k);

// Throws unless an operand had as many registers as its fragments need.
void expect_registers(int bound, int needed);

// Binds the operands D, A, B and C of mma or wmma.mma, given how many registers each must have.
void bind_matrices(Decoder& decoder, Type type, const std::array<int, 4>& registers);

// Binds the metadata, which is operand `index`, and returns the selector that follows it.
int bind_sparsity(Decoder& decoder, const Product& product, std::size_t index);

// Operands from `first` on.
template <std::size_t Capacity>
std::array<Fragment*, Capacity> fragments_of(const Warp& warp, const Instruction& instruction, int first, int count) {
  std::array<Fragment*, Capacity> fragments;
  for (int index = 0; index < count; ++index)
    fragments[index] = &warp.row<std::uint32_t>(instruction.operands[first + index]);
  return fragments;
}

}  // namespace bankshot::isa
