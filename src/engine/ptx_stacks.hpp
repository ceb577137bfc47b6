#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>

#include "isa/inlined_calls.hpp"
#include "isa/source_map.hpp"
#include "lowering/sass_map.hpp"
#include "model/stack.hpp"

namespace bankshot::engine {

// The stack of any statement of a kernel. Only accesses and branches have a Site to keep theirs, so this works out the
// others' when a finding first needs one.
class PtxStacks {
 public:
  PtxStacks(const lowering::KernelCode& code, std::span<const std::string> library_roots)
      : code_(code), library_roots_(library_roots) {}

  Stack at(int ptx_line);

 private:
  const lowering::KernelCode& code_;
  std::span<const std::string> library_roots_;
  std::optional<isa::SourceMap> sources_;
  std::map<const ptx::Function*, isa::InlinedCalls> calls_;
};

}  // namespace bankshot::engine
