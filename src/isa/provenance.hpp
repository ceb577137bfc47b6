#pragma once

#include <cstdint>
#include <map>
#include <set>

#include "isa/function_builder.hpp"
#include "machine/flows.hpp"
#include "ptx/register_uses.hpp"

namespace bankshot::isa {

// Finds the array that each register of a function points into: a variable, a local array, or what one of its
// parameters points to. Where there is any doubt, it finds none.
class PointerOrigins {
 public:
  PointerOrigins(const FunctionBuilder& function, const ptx::RegisterUses& uses);

  struct Value {
    enum class Kind : std::uint8_t {
      unset,
      number,
      wide,       // 64 bits from elsewhere, which may be a pointer or the distance between two
      parameter,  // the same from the function's parameters: a pointer if it is used as one
      pointer,
      mixed,  // of several pointers
    };

    Kind kind = Kind::unset;
    machine::Provenance array{};
    const ptx::Statement* narrow_product = nullptr;  // the latest 32-bit multiplication that went into it
    bool is_indexed = false;                         // some product went into it
  };

  Value value_of(const ptx::Operand& operand, const ptx::Statement& statement) const;
  const ptx::Variable* variable_of(const ptx::Operand& operand, const ptx::Statement& statement) const;

 private:
  Value address_of(const ptx::Variable& variable) const;
  Value loaded_by(const ptx::Statement& load, std::size_t element, bool is_wide) const;
  Value local_array(Value frame, std::uint64_t offset) const;
  Value result_of(const ptx::Statement& statement, std::size_t element, bool is_wide) const;

  const FunctionBuilder& function_;
  const ptx::RegisterUses& uses_;
  std::set<std::uint64_t> local_starts_;
  std::map<ptx::RegisterName, Value> values_;
};

}  // namespace bankshot::isa
