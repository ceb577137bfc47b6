#include "isa/non_finite.hpp"

#include <algorithm>
#include <utility>

#include "machine/follower.hpp"
#include "machine/simd.hpp"
#include "machine/warp.hpp"

namespace bankshot::isa {
namespace {

using facts::Operation;
using machine::Flow;
using machine::Instruction;
using machine::Operand;
using machine::Warp;
using std::uint32_t;
using std::uint64_t;

// `Exponents` has the exponent bits of each element of a register. Adding one to an exponent carries into the sign bit
// only if all its bits are set.
template <auto Exponents>
bool any_non_finite(const PerLane<decltype(Exponents)>& row) {
  using Word = decltype(Exponents);
  constexpr Word ones = Exponents & ~(Exponents << 1), signs = Exponents << 1 & ~Exponents;
  Word sums = 0;
  for (const Word bits : row) sums |= (bits & Exponents) + ones;
  return (sums & signs) != 0;
}

template <auto Exponents, bool Overwrites>
void watch(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  using Word = decltype(Exponents);
  const PerLane<Word>& row = warp.row<Word>(instruction.operands[0]);
  alignas(64) PerLane<Word> before;
  if constexpr (Overwrites) before = row;
  instruction.action(warp, instruction, lanes);
  if (any_non_finite<Exponents>(row) && warp.follower != nullptr) [[unlikely]]
    warp.follower->on_non_finite(warp, instruction, lanes, Overwrites ? &before : nullptr);
}

// The operands are D, A, B, C, and then the sparse metadata and the members.
template <auto Exponents>
void watch_product(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  const Flow& flow = warp.grid().program.flows->of(instruction);
  const auto any_in_sums = [&](int first) {
    const auto sums = instruction.all_operands().subspan(first);
    return std::ranges::any_of(
        sums.first(std::min<std::size_t>(flow.first_data, sums.size() - 1)),
        [&](const Operand& sum) { return any_non_finite<Exponents>(warp.row<decltype(Exponents)>(sum)); });
  };
  const bool were_finite = !any_in_sums(flow.first_data + flow.data_count);
  flow.unwatched(warp, instruction, lanes);
  if (were_finite && any_in_sums(0) && warp.follower != nullptr)
    warp.follower->on_non_finite(warp, instruction, lanes, nullptr);
}

template <auto Exponents>
void wrap(Instruction& instruction, Flow& flow) {
  using machine::vectorised;
  if (flow.operation == Operation::matrix_product) {
    flow.unwatched = std::exchange(instruction.action, vectorised<watch_product<Exponents>>());
    return;
  }
  // Directed rounding has taken the action. It serves the insides of library functions.
  if (instruction.action != nullptr) return;
  const bool overwrites = std::ranges::any_of(instruction.all_operands().subspan(1), [&](const Operand& input) {
    return input.bank == Operand::Bank::frame && input.offset == instruction.operands[0].offset;
  });
  instruction.action = std::exchange(
      instruction.run, overwrites ? vectorised<watch<Exponents, true>>() : vectorised<watch<Exponents, false>>());
}

}  // namespace

bool can_make_non_finite(const Flow& flow) {
  if (flow.operation != Operation::convert)
    return flow.operation != Operation::none && flow.operation != Operation::other;
  // A conversion to fp8 saturates.
  return flow.result.bits() >= 16 &&
         (flow.result.bits() < flow.inputs.bits() || flow.result.exponent_bits < flow.inputs.exponent_bits);
}

void watch_results(Instruction& instruction, Flow& flow) {
  if (flow.role == Flow::Role::multiplies_shared) return;  // only its handler has the factors, so it watches itself
  const bool pair = flow.result.elements == 2;
  if (flow.result.bits() == 64)
    wrap<uint64_t{0x7ff0'0000'0000'0000}>(instruction, flow);
  else if (flow.result.bits() == 32)
    wrap<uint32_t{0x7f80'0000}>(instruction, flow);
  else if (flow.result.exponent_bits == 5)
    pair ? wrap<uint32_t{0x7c00'7c00}>(instruction, flow) : wrap<uint32_t{0x7c00}>(instruction, flow);
  else
    pair ? wrap<uint32_t{0x7f80'7f80}>(instruction, flow) : wrap<uint32_t{0x7f80}>(instruction, flow);
}

}  // namespace bankshot::isa
