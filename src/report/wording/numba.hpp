#pragma once

#include <string_view>

#include "model/finding.hpp"

namespace bankshot::report {

bool is_numbas(std::string_view kernel_symbol);

// Gives the functions of CUDA C++ their names in Numba, in a finding that has been put in words.
void word_for_numba(Finding& finding);

}  // namespace bankshot::report
