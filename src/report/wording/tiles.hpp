#pragma once

#include <string>
#include <string_view>

#include "model/finding.hpp"

// The author of a Triton kernel chooses blocks, masks and strides. Threads and shared memory are the compiler's.
namespace bankshot::report {

inline constexpr std::string_view tritons_shared_array = "global_smem";

// In the program: says in its journal that the kernel is of that kind.
void declare_tile_kernel(const std::string& symbol);

// The variable that a line loads a block into, as `v` in "v = tl.load(...)". Empty for any other line.
std::string_view block_loaded_by(std::string_view line);

// Rewords a finding that has been put in words, where those were for CUDA C++.
void word_for_tiles(Finding& finding);

}  // namespace bankshot::report
