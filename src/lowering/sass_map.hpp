#pragma once

#include <map>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "binary/elf.hpp"
#include "binary/sass.hpp"
#include "lowering/ptx_layout.hpp"
#include "model/kernel_info.hpp"
#include "ptx/syntax.hpp"

namespace bankshot::lowering {

// The functions of a kernel that lie in one unit, before and after ptxas. It points into its SassMap.
struct KernelCode {
  std::vector<ParsedFunction> functions{};
  std::vector<binary::SassInstruction> instructions{};  // the kernel's come first; lines are those of the unit's PTX
  std::string missing{};                                // why there are no instructions, as a clause
  const ptx::Unit* unit = nullptr;
};

// Joins the machine code of a cubin to the PTX of one unit.
class SassMap {
 public:
  // `listing` is the disassembly of `cubin`. The first two must outlive the map. Throws Error if the cubin is
  // malformed.
  SassMap(const ptx::Unit& unit, std::string_view cubin, std::string listing);
  SassMap(const SassMap&) = delete;
  SassMap& operator=(const SassMap&) = delete;
  ~SassMap() = default;

  // The code of those of these functions that the unit has, and of the functions that they call by name.
  KernelCode code_of(const std::vector<std::string_view>& symbols);

  // Notes on the kernel what ptxas made of its accesses in this unit, whose index is `unit`. The code has no
  // instructions, and the counts stay the PTX's, if the listing lacks the kernel.
  KernelCode annotate(KernelInfo& kernel, int unit);

 private:
  // The cubin has its own copy of the PTX, without comments and source locations, and so with other line numbers.
  struct PtxCopy {
    std::string text{};
    ptx::Unit unit{};
  };

  const ptx::Unit& copy_in(std::string_view section);
  void read(std::string_view symbol, KernelCode& code);

  const ptx::Unit& unit_;
  binary::Elf cubin_;
  std::string listing_;
  std::unordered_map<std::string_view, std::string_view> listed_;
  std::map<std::string_view, PtxCopy> copies_;  // a cubin that was linked has one for each of its units
};

}  // namespace bankshot::lowering
