#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "ptx/control_flow.hpp"

namespace bankshot::ptx {

// Which statements of a function write each register, and which read it. Statements that can never run are left out.
class RegisterUses {
 public:
  using Statements = std::vector<const Statement*>;  // in the order of the text

  RegisterUses(const Body& body, const Scopes& scopes, std::span<const BasicBlock> blocks);

  // None if the operand is not a register.
  std::optional<RegisterName> register_of(const Operand& operand, const Statement& statement) const;
  std::vector<RegisterName> written_by(const Statement& statement) const;
  std::vector<RegisterName> read_by(const Statement& statement) const;  // its guard too

  const Statements& writers(RegisterName name) const { return uses_.at(name).writers; }
  const Statements& readers(RegisterName name) const { return uses_.at(name).readers; }  // once for each mention
  // The mentions that may read what `writer` leaves in the register.
  Statements reached_readers(RegisterName name, const Statement& writer) const;

  std::span<const BasicBlock> blocks() const { return blocks_; }
  std::span<const Statement> statements_of(const BasicBlock& block) const;
  int block_of(const Statement& statement) const { return block_of_[&statement - body_.statements.data()]; }

 private:
  struct Uses {
    Statements writers;
    Statements readers;
  };

  void collect(const Operand& operand, const Statement& statement, std::vector<RegisterName>& names) const;

  const Body& body_;
  const Scopes& scopes_;
  std::span<const BasicBlock> blocks_;
  std::vector<int> block_of_;
  std::map<RegisterName, Uses> uses_;
};

}  // namespace bankshot::ptx
