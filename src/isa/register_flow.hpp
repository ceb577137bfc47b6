#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "isa/function_builder.hpp"

namespace bankshot::isa {

// Which statements of a function read and write which registers. nvcc sets nearly every register in one place, so this
// says much without following paths.
class RegisterFlow {
 public:
  using Register = std::size_t;

  struct Step {
    const ptx::Statement* statement = nullptr;
    int block = 0;
    std::vector<Register> results{};
    std::vector<Register> inputs{};  // with its guard and the bases of its addresses

    bool copies() const { return statement->mnemonic() == "mov"; }
  };

  explicit RegisterFlow(const FunctionBuilder& function);

  // In the order of the blocks, in which only a loop's last edge goes back.
  std::span<const Step> steps() const { return steps_; }
  std::size_t first_step_of(int block) const { return block_starts_[block]; }
  std::size_t registers() const { return readers_.size(); }
  // Indices of steps, rising.
  std::span<const std::size_t> readers(Register reg) const { return readers_[reg]; }
  std::span<const std::size_t> writers(Register reg) const { return writers_[reg]; }
  std::vector<Register> registers_in(const ptx::Operand& operand, const Step& step) const;

 private:
  void add(const ptx::Operand& operand, int scope, std::vector<Register>& into);

  const ptx::Scopes& scopes_;
  std::map<ptx::RegisterName, Register> numbers_;
  std::vector<Step> steps_;
  std::vector<std::size_t> block_starts_;  // and the end of the last
  std::vector<std::vector<std::size_t>> readers_, writers_;
};

// Fills in Site::use for the sites from `first_site` on, which are the function's.
void note_value_uses(const FunctionBuilder& function, const RegisterFlow& flow, std::size_t first_site);
// Adds to KernelInfo::early_touches.
void note_early_touches(FunctionBuilder& function, const RegisterFlow& flow);

}  // namespace bankshot::isa
