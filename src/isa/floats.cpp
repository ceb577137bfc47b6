#include "isa/floats.hpp"

#include <array>
#include <cfenv>

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

namespace bankshot::isa {
namespace {

void round_as(int mode) {
#ifdef __x86_64__
  // fesetround() would set the x87 unit too, at several times the cost, and expf() has an fma.rm in it.
  _mm_setcsr(_MM_MASK_MASK | mode << 3);
#else
  std::fesetround(mode);
#endif
}

// The arithmetic is behind a call that the compiler cannot see through, so none of it moves out of the mode.
template <int Mode>
void run_rounded(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  round_as(Mode);
  instruction.action(warp, instruction, lanes);
  round_as(FE_TONEAREST);
}

}  // namespace

Rounding take_rounding(Decoder& decoder) {
  return static_cast<Rounding>(decoder.take_choice({"rn", "rz", "rm", "rp"}).value_or(0));
}

void set_rounding(Instruction& instruction, Rounding rounding) {
  constexpr std::array<Handler, 3> directed{run_rounded<FE_TOWARDZERO>, run_rounded<FE_DOWNWARD>,
                                            run_rounded<FE_UPWARD>};
  if (rounding == Rounding::nearest) return;
  instruction.action = std::exchange(instruction.run, directed[static_cast<int>(rounding) - 1]);
}

Extreme take_extreme(Decoder& decoder, bool largest) {
  return {largest, decoder.take("NaN"), decoder.take("xorsign") && decoder.take("abs")};
}

}  // namespace bankshot::isa
