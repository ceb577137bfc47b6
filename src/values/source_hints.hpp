#pragma once

#include "model/kernel_info.hpp"
#include "values/source_text.hpp"

// What the words of the source say about code that the compiler made up.
namespace bankshot::values {

// Whether a branch there, or an access to local memory, belongs to a function such as `sinf`, which has no lines of its
// own.
bool is_in_mathematics(const Site& site, SourceTexts& sources);

// nvcc makes a NaN of arithmetic on a variable that is certainly unset. Whether one that it put at `place` can only be
// that: a function on the way declares a variable with no value, and no device code in the kernel's files
// or their headers speaks of NaNs.
bool stands_for_unset_variable(const KernelInfo& kernel, const Stack& place, const Stack& use, SourceTexts& sources);

}  // namespace bankshot::values
