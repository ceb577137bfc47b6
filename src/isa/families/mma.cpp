// mma and wmma.mma: products of matrices that a warp holds in registers.
#include <cfenv>
#include <cmath>

#include "isa/lanewise.hpp"
#include "isa/matrix_operands.hpp"
#include "isa/small_floats.hpp"
#include "machine/block.hpp"

namespace bankshot::isa {
namespace {

using std::uint32_t;

struct Mma {
  MatrixShape shape;
  Product product{};
  std::array<int, 4> registers{};  // of D, A, B and C, which are bound in this order
  int selector = 0;                // of a sparse product
  Type c = Type::f32, d = Type::f32;
  bool a_row_major = true, b_row_major = false;
  int rounding = FE_TONEAREST;

  int first_a() const { return registers[0]; }
  int first_b() const { return first_a() + registers[1]; }
  int first_c() const { return first_b() + registers[2]; }
  int operands() const { return first_c() + registers[3]; }
};

const Mma& count(Warp& warp, const Instruction& instruction) {
  const Mma& mma = instruction.detail_as<Mma>();
  warp.block().work().tensor_flops += mma.shape.flops();
  return mma;
}

void emit(Decoder& decoder, Handler action, const Mma& mma) {
  decoder.emit_collective(action, nullptr).detail = decoder.keep(mma);
}

template <bool Sparse>
void multiply_tile(Warp& warp, const Instruction& instruction, LaneMask /*lanes*/) {
  const Mma& mma = count(warp, instruction);
  const auto all = fragments_of<17>(warp, instruction, 0, mma.operands() + (Sparse ? 1 : 0));
  const Tiles tiles{&all[mma.first_a()], &all[mma.first_b()], &all[mma.first_c()], all.data()};
  if (Sparse)
    multiply_sparse(mma.product, tiles, *all[mma.operands()], mma.selector);
  else
    multiply(mma.product, tiles);
}

// The integer shapes of 8 rows.
void multiply_half_tile(Warp& warp, const Instruction& instruction, LaneMask /*lanes*/) {
  const Mma& mma = count(warp, instruction);
  const auto all = fragments_of<6>(warp, instruction, 0, 6);
  alignas(64) Fragment unused;
  const std::array<const Fragment*, 2> a{all[2], &zero_fragment};
  const std::array<const Fragment*, 4> c{all[4], all[5], &zero_fragment, &zero_fragment};
  const std::array d{all[0], all[1], &unused, &unused};
  multiply(mma.product, {a.data(), &all[3], c.data(), d.data()});
}

// CPUs differ in which NaN they pass on.
double multiply_add(double a, double b, double c) {
  const double sum = std::fma(a, b, c);
  if (!std::isnan(sum)) return sum;
  constexpr std::uint64_t quiet = std::uint64_t{1} << 51;
  const double nan = std::isnan(b) ? b : std::isnan(c) ? c : std::isnan(a) ? a : -HUGE_VAL;
  return std::bit_cast<double>(std::bit_cast<std::uint64_t>(nan) | quiet);
}

// A fragment of doubles has one in each lane. Each sum is a chain of fused multiply-adds.
void multiply_doubles(Warp& warp, const Instruction& instruction, LaneMask /*lanes*/) {
  const Mma& mma = count(warp, instruction);
  const auto at = [&](int index, int lane) { return reader<double>(warp, instruction.operands[index])(lane); };
  const int halves = mma.shape.m / fragment_rows;
  std::array<machine::Row<double>, 4> sums;
  if (mma.rounding != FE_TONEAREST) std::fesetround(mma.rounding);
  for (int index = 0; index < mma.registers[0]; ++index)
    for (int lane = 0; lane < warp_size; ++lane) {
      const int row = lane / 4, column = lane % 4 * 2 + index % 2;
      double sum = at(mma.first_c() + index, lane);
      for (int k = 0; k < mma.shape.k; ++k)
        sum = multiply_add(at(mma.first_a() + k / 4 * halves + index / 2, row * 4 + k % 4),
                           at(mma.first_b() + k / 4, column * 4 + k % 4), sum);
      sums[index][lane] = machine::to_lane(sum);
    }
  for (int index = 0; index < mma.registers[0]; ++index) warp.row<double>(instruction.operands[index]) = sums[index];
  if (mma.rounding != FE_TONEAREST) std::fesetround(FE_TONEAREST);
}

// Volta's m8n8k4: lanes 0-3 and 16-19 make one product, lanes 4-7 and 20-23 another, and so on. Later GPUs emulate it
// with f32 arithmetic.
void multiply_in_quad_pairs(Warp& warp, const Instruction& instruction, LaneMask /*lanes*/) {
  const Mma& mma = count(warp, instruction);
  const auto all = fragments_of<20>(warp, instruction, 0, mma.operands());
  const auto half = [&](int first, int lane, int element) {
    return F16::to_float((*all[first + element / 2])[lane] >> element % 2 * 16);
  };
  std::array<Fragment, 8> results{};
  for (int lane = 0; lane < warp_size; ++lane)
    for (int element = 0; element < 8; ++element) {
      const auto factor = [&](int first, bool along_k, int line, int k) {
        return half(first, (lane & 12) + line / 4 * 16 + (along_k ? line % 4 : k), along_k ? k : line % 4);
      };
      const bool narrow = mma.d == Type::f16;
      const int row = lane / 16 * 4 + (narrow ? lane % 4 : (lane & 1) + (element & 2));
      const int column = narrow ? element : (element & 5) + (lane & 2);
      const auto term = [&](int k) {
        return factor(mma.first_a(), mma.a_row_major, row, k) * factor(mma.first_b(), !mma.b_row_major, column, k);
      };
      const float c = mma.c == Type::f16 ? half(mma.first_c(), (lane & ~3) + row % 4, column)
                                         : float_from_bits((*all[mma.first_c() + element])[lane]);
      if (narrow)
        results[element / 2][lane] |= F16::from_float(c + (term(0) + term(1)) + (term(2) + term(3)))
                                      << element % 2 * 16;
      else
        results[element][lane] = float_bits(canonical(0 + term(0) + term(1) + term(2) + term(3) + c));
    }
  for (int index = 0; index < mma.registers[0]; ++index) *all[index] = results[index];
}

// wmma is two tiles: side by side in m16n16, one above the other in m32n8, and in m8n32 those of the transposed
// product.
void multiply_two_tiles(Warp& warp, const Instruction& instruction, LaneMask /*lanes*/) {
  const Mma& mma = count(warp, instruction);
  const auto all = fragments_of<32>(warp, instruction, 0, mma.operands());
  alignas(64) std::array<Fragment, 8> sums;
  std::array<Fragment*, 8> d;
  for (int index = 0; index < 8; ++index) d[index] = &sums[index];

  const Fragment* const* c = &all[mma.first_c()];
  if (mma.c != mma.product.sum) {
    for (int index = 0; index < 8; ++index)
      for (int lane = 0; lane < warp_size; ++lane)
        sums[index][lane] = float_bits(F16::to_float((*c[index / 2])[lane] >> index % 2 * 16));
    c = d.data();
  }
  const Fragment *const *a = &all[mma.first_a()], *const *b = &all[mma.first_b()];
  if (mma.shape.m < mma.shape.n) std::swap(a, b);
  const int next = mma.product.sum_registers();
  multiply(mma.product, {a, b, c, d.data(), mma.shape.m == mma.shape.n ? 2 : 1});
  if (mma.shape.m != mma.shape.n) multiply(mma.product, {a + 2 * mma.product.depth, b, c + next, &d[next]});

  for (int index = 0; index < mma.registers[0]; ++index) {
    if (mma.d == mma.product.sum) {
      *all[index] = sums[index];
      continue;
    }
    for (int lane = 0; lane < warp_size; ++lane)
      (*all[index])[lane] = F16::from_float(float_from_bits(sums[2 * index][lane])) |
                            F16::from_float(float_from_bits(sums[2 * index + 1][lane])) << 16;
  }
}

void decode_doubles(Decoder& decoder, MatrixShape shape) {
  const bool known = shape.n == 8 && (shape.m == 8 || shape.m == 16) && shape.k % 4 == 0 && shape.k <= 16;
  if (!known) Decoder::unsupported("its shape is not implemented");
  decoder.ignore({"f64"});
  constexpr std::array roundings{FE_TONEAREST, FE_TOWARDZERO, FE_DOWNWARD, FE_UPWARD};
  const Mma mma{.shape = shape,
                .registers = {shape.m / 4, shape.m * shape.k / warp_size, shape.k / 4, shape.m / 4},
                .rounding = roundings[decoder.take_choice({"rn", "rz", "rm", "rp"}).value_or(0)]};
  bind_matrices(decoder, Type::f64, mma.registers);
  emit(decoder, machine::vectorised<multiply_doubles>(), mma);
}

int registers_of_eight(Type sum) { return sum == Type::f16 ? 4 : 8; }

void decode_quad_pairs(Decoder& decoder, Mma mma) {
  mma.d = decoder.take_type();
  const Type a = decoder.take_type(), b = decoder.take_type();
  mma.c = decoder.take_type();
  if (a != Type::f16 || b != Type::f16 || (mma.d == Type::f16 && mma.c != Type::f16))
    Decoder::unsupported("its types are not implemented");
  mma.shape.m *= 4;
  mma.registers = {registers_of_eight(mma.d), 2, 2, registers_of_eight(mma.c)};
  bind_matrices(decoder, Type::b32, mma.registers);
  emit(decoder, multiply_in_quad_pairs, mma);
}

Product take_four_types(Decoder& decoder, int k) {
  const Type d = decoder.take_type(), a = decoder.take_type(), b = decoder.take_type();
  if (decoder.take_type() != d) Decoder::unsupported("C and D must be of one type");
  return take_product(decoder, a, b, d, k);
}

void decode_tile(Decoder& decoder, MatrixShape shape, bool sparse) {
  Mma mma{.shape = shape, .product = take_four_types(decoder, sparse ? shape.k / 2 : shape.k)};
  Product& product = mma.product;
  product.in_two_steps = product.widens_fp8 = product.a == Type::e4m3 || product.a == Type::e5m2;
  const bool half_tile = shape.m == 8 && product.sum == Type::s32 && product.depth == 1 && !sparse;
  if (shape.n != tile_columns || (shape.m != tile_rows && !half_tile))
    Decoder::unsupported("its shape is not implemented");

  const int sums = product.sum_registers() * shape.m / tile_rows;
  mma.registers = {sums, product.depth * shape.m / fragment_rows, product.depth * (sparse ? 2 : 1), sums};
  bind_matrices(decoder, Type::b32, mma.registers);
  if (sparse) mma.selector = bind_sparsity(decoder, product, 4);
  emit(decoder, sparse ? multiply_tile<true> : half_tile ? multiply_half_tile : multiply_tile<false>, mma);
}

void decode_mma(Decoder& decoder) {
  decoder.ignore({"sync", "aligned"});
  const bool sparse = decoder.take_choice({"sp", "sp::ordered_metadata"}).has_value();
  const Mma mma{
      .shape = take_shape(decoder), .a_row_major = take_row_major(decoder), .b_row_major = take_row_major(decoder)};
  if (mma.shape == MatrixShape{8, 8, 4} && !decoder.has("f64")) return decode_quad_pairs(decoder, mma);
  if (!mma.a_row_major || mma.b_row_major) Decoder::unsupported("its layouts must be .row.col");
  if (decoder.has("f64")) return decode_doubles(decoder, mma.shape);
  decode_tile(decoder, mma.shape, sparse);
}

void decode_wmma(Decoder& decoder) {
  decoder.ignore({"sync", "aligned", "row", "col"});  // the loads bring both layouts into the same fragments
  Mma mma{.shape = take_shape(decoder)};
  const auto [m, n, k] = mma.shape;
  if (decoder.has("f64")) return decode_doubles(decoder, mma.shape);
  if (m == 8 && n == 8) return decode_tile(decoder, mma.shape, false);
  if (m * n != 256 || m < 8 || n < 8) Decoder::unsupported("its shape is not implemented");

  if (decoder.left().size() == 2) {
    // Factors of .f16 go unnamed, and have 8 registers even if they need fewer.
    mma.d = decoder.take_type();
    mma.c = decoder.take_type();
    mma.product = take_product(decoder, Type::f16, Type::f16, mma.c == mma.d ? mma.d : Type::f32, k);
    mma.registers = {registers_of_eight(mma.d), 8, 8, registers_of_eight(mma.c)};
  } else {
    mma.product = take_four_types(decoder, k);
    mma.product.in_two_steps = mma.product.a == Type::tf32;
    mma.c = mma.d = mma.product.sum;
    const int sums = registers_of_eight(mma.d), depth = mma.product.depth;
    mma.registers = {sums, depth * m / fragment_rows, depth * n / fragment_rows, sums};
    if (m < n) std::swap(mma.product.a, mma.product.b);
  }
  bind_matrices(decoder, Type::b32, mma.registers);
  emit(decoder, multiply_two_tiles, mma);
}

constexpr auto entries = std::to_array<Entry>({
    {"mma", decode_mma},
    {"wmma.mma", decode_wmma},
});

}  // namespace

Family mma_family() { return entries; }

}  // namespace bankshot::isa
