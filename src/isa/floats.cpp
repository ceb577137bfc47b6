#include "isa/floats.hpp"

#include <array>
#include <cfenv>

namespace bankshot::isa {
namespace {

// The arithmetic is behind a call that the compiler cannot see through, so none of it moves out of the mode.
template <int Mode>
void run_rounded(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  std::fesetround(Mode);
  instruction.action(warp, instruction, lanes);
  std::fesetround(FE_TONEAREST);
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
