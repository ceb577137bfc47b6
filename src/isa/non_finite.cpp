#include "isa/non_finite.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "isa/plain_arithmetic.hpp"
#include "machine/follower.hpp"
#include "machine/simd.hpp"
#include "machine/warp.hpp"

#ifdef __x86_64__
#include <immintrin.h>
#endif

namespace bankshot::isa {
namespace {

using facts::Operation;
using machine::Flow;
using machine::Handler;
using machine::Instruction;
using machine::Operand;
using machine::Warp;
using std::uint32_t;
using std::uint64_t;

constexpr uint32_t float_exponent = 0x7f80'0000;

// Tests of all the elements of a register at once, each answered in the element's sign bit. `Exponents` has their
// exponent bits.
template <auto Exponents>
struct Elements {
  using Word = decltype(Exponents);
  static constexpr Word ones = Exponents & ~(Exponents << 1), signs = Exponents << 1 & ~Exponents;
  static constexpr Word fractions = ones - (ones >> std::countr_zero(ones));

  // Adding one to an exponent carries only if all its bits are set.
  static Word non_finite(Word bits) { return ((bits & Exponents) + ones) & signs; }
  static Word not_a_number(Word bits) { return ((bits & (Exponents | fractions)) + fractions) & signs; }
};

#ifdef __x86_64__
// A mask register is quicker than a sum across the lanes.
[[BANKSHOT_AVX512]] inline bool any_bit_avx512(const PerLane<uint32_t>& row) {
  const __m512i both = _mm512_or_si512(_mm512_load_si512(row.data()), _mm512_load_si512(&row[warp_size / 2]));
  return _mm512_test_epi32_mask(both, both) != 0;
}
#endif

// Whether `bits_of(lane)` has a bit in any lane.
template <typename Word, bool Avx512>
bool any_bit(auto bits_of) {
  alignas(64) PerLane<Word> row;
  for (int lane = 0; lane < warp_size; ++lane) row[lane] = bits_of(lane);
#ifdef __x86_64__
  if constexpr (Avx512 && sizeof(Word) == 4) return any_bit_avx512(row);
#endif
  Word found = 0;
  for (const Word bits : row) found |= bits;
  return found != 0;
}

template <auto Exponents, bool Avx512 = false>
bool any_non_finite(const PerLane<decltype(Exponents)>& row) {
  return any_bit<decltype(Exponents), Avx512>([&](int lane) { return Elements<Exponents>::non_finite(row[lane]); });
}

// Masks of -inf go through much of an attention kernel's arithmetic, and are no news to the follower.
template <auto Exponents, bool Avx512>
bool only_passes_infinities_on(const Warp& warp, const Instruction& instruction, LaneMask lanes,
                               const PerLane<decltype(Exponents)>* overwritten) {
  using Word = decltype(Exponents);
  using Test = Elements<Exponents>;
  const Flow& flow = warp.grid().program.flows->of(instruction);
  if (flow.inputs != flow.result || flow.idiom.operation != Operation::none) return false;
  const PerLane<Word>& result = warp.row<Word>(instruction.operands[0]);
  alignas(64) PerLane<Word> given{};
  for (const Operand& input : instruction.all_operands().subspan(1)) {
    const PerLane<Word>& row = &warp.row<Word>(input) == &result ? *overwritten : warp.row<Word>(input);
    for (int lane = 0; lane < warp_size; ++lane) given[lane] |= Test::non_finite(row[lane]);
  }
  return !any_bit<Word, Avx512>([&](int lane) {
    return (Test::not_a_number(result[lane]) | (Test::non_finite(result[lane]) & ~given[lane])) &
           machine::select_lane<Word>(lanes, lane);
  });
}

template <auto Exponents, bool Overwrites, bool Avx512>
void watch(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  using Word = decltype(Exponents);
  const PerLane<Word>& row = warp.row<Word>(instruction.operands[0]);
  alignas(64) PerLane<Word> before;
  if constexpr (Overwrites) before = row;
  instruction.action(warp, instruction, lanes);
  if (!any_non_finite<Exponents, Avx512>(row) || warp.follower == nullptr) [[likely]]
    return;
  const PerLane<Word>* overwritten = Overwrites ? &before : &row;
  if (!only_passes_infinities_on<Exponents, Avx512>(warp, instruction, lanes, overwritten))
    warp.follower->on_non_finite(warp, instruction, lanes, overwritten);
}

template <auto Exponents, bool Overwrites>
Handler watch_handler() {
  return machine::vectorised<watch<Exponents, Overwrites, false>, watch<Exponents, Overwrites, true>>();
}

template <Operation Kind>
float compute(float a, float b, float c) {
  if constexpr (Kind == Operation::multiply_add) return std::fma(a, b, c);
  if constexpr (Kind == Operation::divide) return a / b;
  return Kind == Operation::add ? a + b : Kind == Operation::subtract ? a - b : a * b;
}

// Most of what kernels do with floats. While it makes no NaN and no new infinity, it needs neither a second call nor
// its NaNs made canonical.
template <Operation Kind, bool Avx512>
void compute_and_watch(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  const auto input = [&](int operand) -> const auto& { return warp.row<uint32_t>(instruction.operands[operand]); };
  const PerLane<uint32_t>&a = input(1), &b = input(2), &c = input(Kind == Operation::multiply_add ? 3 : 2);
  const auto number = machine::from_lane<float>;
  alignas(64) PerLane<uint32_t> results;
  for (int lane = 0; lane < warp_size; ++lane)
    results[lane] = machine::to_lane(compute<Kind>(number(a[lane]), number(b[lane]), number(c[lane])));

  const auto is_news = [&](int lane) {
    using Test = Elements<float_exponent>;
    const uint32_t given = Test::non_finite(a[lane]) | Test::non_finite(b[lane]) | Test::non_finite(c[lane]);
    return Test::not_a_number(results[lane]) | (Test::non_finite(results[lane]) & ~given);
  };
  if (any_non_finite<float_exponent, Avx512>(results) && any_bit<uint32_t, Avx512>(is_news)) [[unlikely]]
    return watch_handler<float_exponent, true>()(warp, instruction, lanes);
  warp.write<uint32_t>(instruction.operands[0], lanes, [&](int lane) { return results[lane]; });
}

template <Operation Kind>
Handler computing_handler() {
  return machine::vectorised<compute_and_watch<Kind, false>, compute_and_watch<Kind, true>>();
}

template <auto Exponents, bool Overwrites>
Handler watching(Handler plain, const Flow& flow) {
  if (plain != plain_handler(flow.operation) || flow.idiom.operation != Operation::none)
    return watch_handler<Exponents, Overwrites>();
  switch (flow.operation) {
    case Operation::add: return computing_handler<Operation::add>();
    case Operation::subtract: return computing_handler<Operation::subtract>();
    case Operation::multiply: return computing_handler<Operation::multiply>();
    case Operation::divide: return computing_handler<Operation::divide>();
    default: return computing_handler<Operation::multiply_add>();
  }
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
  if (flow.operation == Operation::matrix_product) {
    flow.unwatched = std::exchange(instruction.action, machine::vectorised<watch_product<Exponents>>());
    return;
  }
  // Directed rounding has taken the action. It serves the insides of library functions.
  if (instruction.action != nullptr) return;
  const bool overwrites = std::ranges::any_of(instruction.all_operands().subspan(1), [&](const Operand& input) {
    return input.bank == Operand::Bank::frame && input.offset == instruction.operands[0].offset;
  });
  const Handler plain = instruction.action = instruction.run;
  instruction.run = overwrites ? watching<Exponents, true>(plain, flow) : watching<Exponents, false>(plain, flow);
}

}  // namespace

bool can_make_non_finite(const Flow& flow) {
  if (flow.idiom.operation != Operation::none) return true;
  if (flow.operation != Operation::convert)
    return flow.operation != Operation::none && flow.operation != Operation::other;
  // A conversion to fp8 saturates.
  return flow.result.bits() >= 16 &&
         (flow.result.bits() < flow.inputs.bits() || flow.result.exponent_bits < flow.inputs.exponent_bits);
}

void watch_results(Instruction& instruction, Flow& flow) {
  // Only their handlers have the operands, so they watch themselves.
  if (flow.role == Flow::Role::multiplies_shared || flow.role == Flow::Role::updates) return;
  const bool pair = flow.result.elements == 2;
  if (flow.result.bits() == 64)
    wrap<uint64_t{0x7ff0'0000'0000'0000}>(instruction, flow);
  else if (flow.result.bits() == 32)
    wrap<float_exponent>(instruction, flow);
  else if (flow.result.bits() == 8)
    wrap<uint32_t{0x7c}>(instruction, flow);  // both the infinity of e5m2 and the NaN of e4m3 have these bits
  else if (flow.result.exponent_bits == 5)
    pair ? wrap<uint32_t{0x7c00'7c00}>(instruction, flow) : wrap<uint32_t{0x7c00}>(instruction, flow);
  else
    pair ? wrap<uint32_t{0x7f80'7f80}>(instruction, flow) : wrap<uint32_t{0x7f80}>(instruction, flow);
}

}  // namespace bankshot::isa
