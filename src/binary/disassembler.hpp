#pragma once

#include <string>
#include <string_view>

namespace bankshot::binary {

// What `nvdisasm -gp` prints for a cubin: its machine code, with the line of PTX that each instruction came from. Kept
// in `cache_directory` unless that is empty. Empty if nvdisasm cannot be run or fails.
std::string disassemble(std::string_view cubin, const std::string& nvdisasm, const std::string& cache_directory);

}  // namespace bankshot::binary
