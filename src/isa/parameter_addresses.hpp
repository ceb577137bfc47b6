#pragma once

#include <cstdint>

#include "isa/function_builder.hpp"

namespace bankshot::isa {

// LLVM keeps the address of a kernel's parameter in 32 bits. Here that is its offset from this host address, which is 0
// in any other function.
inline std::uint64_t start_of_parameters(const FunctionBuilder& function) {
  const ptx::Function& syntax = *function.source().function.syntax;
  if (!syntax.kernel || syntax.parameters.empty()) return 0;
  return function.program().address_of(syntax.parameters.front()).value_or(0);
}

}  // namespace bankshot::isa
