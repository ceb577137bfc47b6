#pragma once

#include <optional>
#include <string_view>

#include "model/kernel_info.hpp"

namespace bankshot::binary {

// What ptxas gave a kernel, as cudaFuncGetAttributes reports it: shared memory leaves out what the system reserves.
// Empty if `cubin` is empty or lacks the kernel. Throws Error if it is malformed.
std::optional<KernelResources> kernel_resources(std::string_view cubin, std::string_view kernel_symbol);

}  // namespace bankshot::binary
