#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "toolchain/cache.hpp"

// ptxas and nvdisasm, behind the cache. Both are safe inside the user's program, and throw Error with the tool's own
// complaint.
namespace bankshot::toolchain {

// The cubin that ptxas makes of `ptx`, with `flags` such as {"-arch=sm_90a", "-lineinfo"}.
std::string assemble(std::string_view ptx, const std::vector<std::string>& flags, const fs::path& ptxas,
                     const Cache& cache);

// What nvdisasm prints for a cubin, with `flags` such as {"--print-code"}.
std::string disassemble(std::string_view cubin, const std::vector<std::string>& flags, const fs::path& nvdisasm,
                        const Cache& cache);

}  // namespace bankshot::toolchain
