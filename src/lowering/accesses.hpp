#pragma once

#include <span>

#include "binary/sass.hpp"
#include "lowering/ptx_layout.hpp"
#include "model/kernel_info.hpp"

namespace bankshot::lowering {

// Sets the lowering of the kernel's sites that are in `unit`, and adds to its unrolled loops and its spills. The lines
// of `code` are those of the unit's PTX.
void map_accesses(KernelInfo& kernel, int unit, const PtxLayout& layout, std::span<const binary::SassInstruction> code);

}  // namespace bankshot::lowering
