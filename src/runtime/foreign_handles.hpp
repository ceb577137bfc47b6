#pragma once

#include "driver/context.hpp"

namespace bankshot::runtime {

// A handle of a library that Bankshot cannot run, or can only in part. Many programs make one and never use it; the
// library's own first look at it ends the run.
void* make_foreign_handle(driver::Context& context);

}  // namespace bankshot::runtime
