#pragma once

#include <string_view>

#include "model/finding.hpp"

namespace bankshot::report {

// Takes the calls of CUDA's runtime out of the advice at a line of Python.
void word_for_python(Finding& finding);
// A race within a block of a framework's own kernel is not the user's to mend, and becomes a warning.
void excuse_generated_kernel(Finding& finding);

bool is_numbas(std::string_view kernel_symbol);

// Gives the functions of CUDA C++ their names in Numba, in a finding that has been put in words.
void word_for_numba(Finding& finding);

}  // namespace bankshot::report
