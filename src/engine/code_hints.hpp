#pragma once

#include <cstdint>
#include <set>
#include <string_view>
#include <utility>

#include "lowering/module_code.hpp"
#include "ptx/linkage.hpp"

namespace bankshot::engine {

// What the decoder asks of a kernel's machine code. Few kernels make it ask, so the code is read only then.
class CodeHints {
 public:
  CodeHints(lowering::ModuleCode& code, const ptx::LinkedFunction& kernel) : code_(code), kernel_(kernel) {}

  bool became(const ptx::LinkedFunction& function, const ptx::Statement& statement, std::string_view mnemonic);
  // The smallest frame that any of its functions takes on the stack; 0 if none is seen.
  std::uint32_t least_frame_bytes();

 private:
  void read();

  lowering::ModuleCode& code_;
  const ptx::LinkedFunction& kernel_;
  bool is_read_ = false;
  std::set<std::pair<int, std::string_view>> mnemonics_;  // by line of the PTX
  std::set<std::uint32_t> frame_bytes_;
};

}  // namespace bankshot::engine
