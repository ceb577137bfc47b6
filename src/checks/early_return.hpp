#pragma once

#include "model/kernel_info.hpp"

namespace bankshot::checks {

// Whether a thread that ends without coming to `site` may have left by a `return`. That compiles to the same code as a
// branch around the site, so only the source can tell. True whenever it cannot be ruled out.
bool may_return_early(const KernelInfo& kernel, const Site& site);

}  // namespace bankshot::checks
