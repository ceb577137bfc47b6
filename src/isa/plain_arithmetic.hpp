#pragma once

#include "machine/instruction.hpp"
#include "model/facts/values.hpp"

namespace bankshot::isa {

// The handler of add, sub, mul, fma or div for f32 with no modifier but .rn. Null for any other operation.
machine::Handler plain_handler(facts::Operation operation);

}  // namespace bankshot::isa
