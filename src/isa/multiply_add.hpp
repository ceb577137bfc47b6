#pragma once

#include "machine/instruction.hpp"

namespace bankshot::isa {

// The handler of fma.rn.f32.
machine::Handler plain_multiply_add();

}  // namespace bankshot::isa
