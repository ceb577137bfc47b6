#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "isa/instruction_table.hpp"
#include "isa/modifiers.hpp"
#include "machine/program.hpp"
#include "ptx/syntax.hpp"

namespace bankshot::isa {

using machine::Handler;
using machine::Instruction;
using machine::Warp;
using ptx::Type;

class FunctionBuilder;

// Turns one statement into instructions. An entry of the table takes the modifiers, binds the operands in the order in
// which its handler wants them, and emits. A modifier or operand that it leaves alone makes the statement unsupported.
class Decoder : public Modifiers {
 public:
  Decoder(FunctionBuilder& function, const ptx::Statement& statement, std::string_view name);

  [[noreturn]] static void unsupported(const std::string& reason) { throw Unsupported(reason); }

  // The operands as written.
  std::size_t operand_count() const { return statement_.operands.size(); }
  const ptx::Operand& operand(std::size_t index);
  static std::uint64_t literal(const ptx::Operand& operand);

  // These add to Instruction::operands, one for each element of a vector and two for a .b128, and return how many. The
  // handler finds a row of the width of `type`, whether the operand is a literal, a symbol, a special register, a wider
  // register, a negated predicate or the sink `_`.
  int read(const ptx::Operand& operand, Type type);
  int write(const ptx::Operand& operand, Type type);
  int update(const ptx::Operand& operand, Type type);  // both
  void read_constant(std::uint64_t bits, Type type);
  // A new register, which a later instruction of the same statement reads with bind().
  machine::Operand write_temporary(Type type);
  // `d|p`, or `d` alone with a sink for the predicate.
  void write_with_predicate(const ptx::Operand& operand, Type type);
  // Adds the base of `[base + offset]`, of either width, and returns the offset. Later elements are the caller's.
  std::int64_t read_address(const ptx::Operand& operand);

  // The first site that a statement adds becomes Instruction::site.
  Site& add_site(AccessKind kind = AccessKind::none, Space space = Space::generic, std::uint32_t width = 0);
  void count_flops(int per_lane) { flops_ = per_lane; }

  // Each takes the operands bound since the last. The reference lasts until the next is bound.
  Instruction& emit(Handler run, std::int64_t immediate = 0);
  // For a handler that jumps, waits or exits.
  Instruction& emit_control(Handler run, std::int64_t immediate = 0);
  // `action` runs when the lanes of `members` have gathered, all 32 if that is null, and it synchronises them. It must
  // not use Warp::frame().
  Instruction& emit_collective(Handler action, const ptx::Operand* members, std::int64_t immediate = 0);

  // Something for Instruction::detail to point to.
  template <typename T>
  const T* keep(T detail) {
    const auto kept = std::make_shared<const T>(std::move(detail));
    program().details.push_back(kept);
    return kept.get();
  }

  // For the families that deal with symbols, calls and branches.
  FunctionBuilder& function() const { return function_; }
  machine::Program& program() const;
  const ptx::Statement& statement() const { return statement_; }
  const ptx::Variable* find_variable(const ptx::Operand& operand) const;
  std::span<const machine::Operand> bound() const { return bound_; }
  void bind(machine::Operand operand, bool is_read, bool is_written);

  // Throws if the entry left something alone.
  void finish() const;

 private:
  enum class Use : std::uint8_t { read, write, update };

  struct Widening {
    machine::Operand from, to;
    bool is_signed;
  };

  int bind_all(const ptx::Operand& operand, Type type, Use use);
  void bind_register(machine::Operand reg, const ptx::Operand& operand, Type type, Use use);
  machine::Operand value_of_name(const ptx::Operand& operand, std::uint8_t lane_bytes);
  machine::Operand compute(Handler run, std::uint8_t lane_bytes, std::optional<machine::Operand> input,
                           std::int64_t immediate = 0);
  Instruction& append(Handler run, std::span<const machine::Operand> operands);
  Instruction& emit_bound(Handler run, std::int64_t immediate, bool ends_run);

  FunctionBuilder& function_;
  const ptx::Statement& statement_;
  std::vector<bool> used_operands_;
  std::vector<machine::Operand> bound_;
  std::vector<Widening> widenings_;
  const Site* site_ = nullptr;
  int flops_ = 0;
  bool counted_ = false;
};

}  // namespace bankshot::isa
