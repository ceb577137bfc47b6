#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <utility>

#include "inspect/opcode.hpp"
#include "inspect/tape.hpp"

namespace bankshot::inspect {

// A byte of a register that a step reads or writes, or else of memory.
struct Spot {
  int operand = 0;
  int lane = 0;
  int byte = 0;
  Location location = 0;
};

// Where one warp has each element of D = A * B + C. A warp of a wgmma has 16 of its rows.
class MatrixProduct {
 public:
  enum class Part : std::uint8_t { a, b, c, d };

  // Nothing for a sparse product, for elements of less than a byte, and for Volta's m8n8k4.
  static std::optional<MatrixProduct> of(const machine::Instruction& instruction, const machine::Flow& flow,
                                         const machine::Origin& origin);

  bool is_wgmma() const { return is_wgmma_; }
  bool negates() const { return negates_; }
  int rows(Part part) const { return part == Part::b ? k_ : m_; }
  int columns(Part part) const { return part == Part::a ? k_ : n_; }
  ElementType type(Part part) const { return types_[static_cast<int>(part)]; }
  int first_operand(Part part) const { return first_[static_cast<int>(part)]; }
  // A wgmma can be told to leave C out.
  bool adds(const Tape& tape, const Step& step) const;

  Spot spot_of(Part part, int row, int column, const Tape& tape, const Step& step) const;
  // The row and the column of D.
  std::pair<int, int> position_of(const Spot& sum) const;

 private:
  Spot factor_at(Part part, int line, int k, const Tape& tape, const Step& step) const;
  Spot sum_at(Part part, int row, int column) const;

  int m_ = 0, n_ = 0, k_ = 0;
  std::array<ElementType, 4> types_{};
  std::array<int, 4> first_{};
  bool is_wgmma_ = false;
  bool a_is_shared_ = false;
  bool negates_ = false;
};

}  // namespace bankshot::inspect
