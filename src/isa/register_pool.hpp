#pragma once

#include "isa/decoder.hpp"

namespace bankshot::isa {

// A block keeps the registers that it was launched with, and a warp that wants more waits until others give them up.
void decode_setmaxnreg(Decoder& decoder);

}  // namespace bankshot::isa
