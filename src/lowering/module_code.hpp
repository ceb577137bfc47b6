#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "lowering/sass_map.hpp"
#include "model/device_code.hpp"
#include "model/kernel_info.hpp"
#include "model/run_options.hpp"
#include "ptx/syntax.hpp"

namespace bankshot::lowering {

// What ptxas made of a module's units. Each is disassembled when it is first needed. Where that cannot be done, the
// counts are the PTX's, and estimates, and KernelCode::missing says why. Throws Error if a cubin is malformed.
class ModuleCode {
 public:
  // All three must outlive it.
  ModuleCode(std::span<const DeviceCode> code, std::span<const ptx::Unit> units, const RunOptions& options)
      : code_(code), units_(units), options_(options) {}

  // A kernel and the functions of its unit that it calls by name.
  KernelCode code_of(std::string_view symbol, int unit);

  // Notes on a decoded kernel what became of its accesses, in every unit. Gives the code of its own.
  KernelCode annotate(KernelInfo& kernel, int unit);

 private:
  struct Disassembly {
    std::optional<SassMap> map{};
    std::string missing{};
  };

  Disassembly& disassembly_of(int unit);

  std::span<const DeviceCode> code_;
  std::span<const ptx::Unit> units_;
  const RunOptions& options_;
  std::map<int, Disassembly> disassemblies_;
};

}  // namespace bankshot::lowering
