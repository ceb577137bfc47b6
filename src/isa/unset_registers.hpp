#pragma once

#include <map>
#include <optional>

#include "isa/function_builder.hpp"
#include "ptx/register_uses.hpp"

namespace bankshot::isa {

// An edge on which a register has no value, and after which it may be read before it gets one. That is what nvcc makes
// of a variable, a small array or a fragment that is not initialised.
struct UnsetRegister {
  static constexpr int at_entry = -1;  // in place of a block

  ptx::RegisterName name{};
  const ptx::Statement* use = nullptr;           // the first that may compute with it
  std::optional<ptx::RegisterName> predicate{};  // of the lanes that take the edge, unless all do
  bool negated = false;
};

// By the block that the edge leaves. Each is as late as it can be, since a warp is slow from there on.
std::multimap<int, UnsetRegister> find_unset_registers(const FunctionBuilder& function, const ptx::RegisterUses& uses);

// Whether it takes the NaN that nvcc makes of arithmetic on a variable that is certainly unset. The GPU's own NaN and
// that of CUDA's functions have other bits.
bool may_be_folded_unset(const ptx::Statement& statement);

}  // namespace bankshot::isa
