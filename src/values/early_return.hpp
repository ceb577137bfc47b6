#pragma once

#include "model/kernel_info.hpp"
#include "values/source_text.hpp"

namespace bankshot::values {

// Whether a thread that ends without coming to `site` may have left by a `return`. That compiles to the same code as a
// branch around the site, so only the source can tell. True whenever it cannot be ruled out.
// `last_met` is the barrier that the thread last came to, if any.
bool may_return_early(const KernelInfo& kernel, const Site& site, const Site* last_met, SourceTexts& sources);

}  // namespace bankshot::values
