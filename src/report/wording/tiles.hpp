#pragma once

#include <string>

#include "model/finding.hpp"

// The author of a Triton kernel chooses blocks, masks and strides. Threads and shared memory are the compiler's.
namespace bankshot::report {

// In the program: says in its journal that the kernel is of that kind.
void declare_tile_kernel(const std::string& symbol);

// Rewords a finding that has been put in words, where those were for CUDA C++.
void word_for_tiles(Finding& finding);

}  // namespace bankshot::report
