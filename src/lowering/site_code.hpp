#pragma once

#include <span>
#include <vector>

#include "binary/sass.hpp"
#include "model/site.hpp"

namespace bankshot::lowering {

using binary::SassInstruction;

// A load, a store or an atomic of the PTX, and the machine instructions that ptxas says came of it.
struct SiteCode {
  Site* site = nullptr;
  int line = 0;                                        // in the PTX
  std::vector<const SassInstruction*> instructions{};  // in their order
  bool doubled = false;  // ptxas gave up a merge with a neighbour, and left both halves on this line

  // The widths for one execution, out of instructions that may hold several copies of it. A copy is one instruction,
  // unless ptxas took a vector apart: its pieces are then told from further copies by where they lie in it.
  IssuedWidths one_copy(std::span<const SassInstruction* const> some) const {
    if (doubled && some.size() > 1) return {some[0]->width(), some[0]->width()};
    IssuedWidths widths;
    std::uint32_t covered = 0;
    for (const SassInstruction* instruction : some) {
      if (site->kind == AccessKind::atomic) return {static_cast<std::uint8_t>(site->width)};
      if (instruction->width() >= site->width) return widths.empty() ? IssuedWidths{instruction->width()} : widths;
      const std::uint32_t place = 1U << (instruction->offset() & (site->width - 1) & 31);
      if ((covered & place) == 0) widths.push_back(instruction->width());
      covered |= place;
    }
    return widths;
  }
};

}  // namespace bankshot::lowering
