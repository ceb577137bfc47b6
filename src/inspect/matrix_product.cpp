// Every operand is made of fragments of 8 lines by 16 bytes, as isa/fragment.hpp draws them, in the order of
// isa/tensor_core.hpp. A line is a row of A or a column of B.
#include "inspect/matrix_product.hpp"

#include <algorithm>
#include <cstdio>
#include <string>

namespace bankshot::inspect {
namespace {

constexpr int fragment_lines = 8;
constexpr int lanes_per_line = 4;
constexpr int tile_rows = 16;

int word_bytes(ElementType type) { return std::max(4, bytes_of(type)); }

}  // namespace

std::optional<MatrixProduct> MatrixProduct::of(const machine::Instruction& instruction, const machine::Flow& flow,
                                               const machine::Origin& origin) {
  const Opcode opcode(origin.opcode);
  MatrixProduct product;
  const bool has_shape = std::ranges::any_of(opcode.words(), [&](std::string_view word) {
    return std::sscanf(std::string(word).c_str(), "m%3dn%3dk%3d", &product.m_, &product.n_, &product.k_) == 3;
  });
  const auto type = [&](std::size_t index) { return opcode.types()[index].elements.type; };
  const bool names_factors = opcode.types().size() > 2;
  const ElementType a = names_factors ? type(1) : ElementType::f16, b = names_factors ? type(2) : ElementType::f16;
  const bool in_quad_pairs = product.k_ == 4 && a == ElementType::f16;
  if (!has_shape || a == ElementType::unknown || in_quad_pairs || origin.opcode.find(".sp") != std::string::npos)
    return std::nullopt;

  product.is_wgmma_ = flow.role == machine::Flow::Role::multiplies_shared;
  product.types_ = {a, b, product.is_wgmma_ ? type(0) : opcode.input().elements.type, type(0)};
  if (product.is_wgmma_) {
    product.m_ = tile_rows;
    product.a_is_shared_ = instruction.operands[flow.data_count].lane_bytes == 8;
    product.first_ = {flow.data_count, 0, 0, 0};
    product.negates_ = is_floating(a) && origin.literals[4] != origin.literals[5];
    return product;
  }
  // The factors of a wmma on fp16 have 8 registers, even if they need fewer.
  const int a_registers = names_factors ? product.m_ * product.k_ * bytes_of(a) / (warp_size * word_bytes(a)) : 8;
  product.first_ = {flow.first_data, flow.first_data + a_registers, flow.first_data + flow.data_count, 0};
  return product;
}

bool MatrixProduct::adds(const Tape& tape, const Step& step) const {
  return !is_wgmma_ || tape.bits_read(step, step.instruction->operand_count - 2, first_lane(step.lanes)) != 0;
}

Spot MatrixProduct::factor_at(Part part, int line, int k, const Tape& tape, const Step& step) const {
  const int size = bytes_of(type(part)), word = word_bytes(type(part));
  const int length = lanes_per_line * word / size, depth = k_ / length;
  // wmma's m8n32 is the transposed product.
  const bool in_pairs = (part == Part::a) == (is_wgmma_ || m_ >= n_) && (part == Part::a ? m_ : n_) >= tile_rows;
  const int fragment = in_pairs ? (line / tile_rows * depth + k / length) * 2 + line % tile_rows / fragment_lines
                                : line / fragment_lines * depth + k / length;
  line %= fragment_lines;
  k %= length;
  if (!is_wgmma_ || (part == Part::a && !a_is_shared_))
    return {first_operand(part) + fragment, line * lanes_per_line + k * size / word, k * size % word};

  const int earlier = part == Part::b && a_is_shared_ ? 2 * depth : 0;
  const SharedFragment& shared = tape.fragments[step.first_record + earlier + fragment];
  return {.location = shared_location(shared.transposed ? shared.rows[k] + line * size : shared.rows[line] + k * size)};
}

Spot MatrixProduct::sum_at(Part part, int row, int column) const {
  if (!is_wgmma_ && m_ < n_) std::swap(row, column);
  const int halves = std::max(m_, n_) < tile_rows ? 1 : 2;
  const int tile = row / tile_rows + column / fragment_lines;
  const int element = (tile * halves + row % tile_rows / fragment_lines) * 2 + column % 2;
  const int size = bytes_of(type(part)), word = word_bytes(type(part));
  return {first_operand(part) + element * size / word,
          row % fragment_lines * lanes_per_line + column % fragment_lines / 2, element * size % word};
}

Spot MatrixProduct::spot_of(Part part, int row, int column, const Tape& tape, const Step& step) const {
  if (part == Part::a) return factor_at(part, row, column, tape, step);
  return part == Part::b ? factor_at(part, column, row, tape, step) : sum_at(part, row, column);
}

std::pair<int, int> MatrixProduct::position_of(const Spot& sum) const {
  const int element = (sum.operand * word_bytes(type(Part::d)) + sum.byte) / bytes_of(type(Part::d));
  const int tile = element / 4;
  const bool side_by_side = is_wgmma_ || m_ == n_;
  const int row = (side_by_side ? 0 : tile * tile_rows) + element / 2 % 2 * fragment_lines + sum.lane / lanes_per_line;
  const int column = (side_by_side ? tile * fragment_lines : 0) + sum.lane % lanes_per_line * 2 + element % 2;
  return !is_wgmma_ && m_ < n_ ? std::pair(column, row) : std::pair(row, column);
}

}  // namespace bankshot::inspect
