// A tensor core does not round after each product. It takes a block of exact products and the running sum, aligns all
// to the greatest exponent among them, cuts each towards zero a fixed number of bits below that, adds, and rounds once.
//
// The loops run over the 16 rows of a tile, so that one column is one AVX-512 vector.
#include "isa/tensor_core.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "isa/small_floats.hpp"
#include "machine/simd.hpp"

namespace bankshot::isa {
namespace {

using ptx::Type;
using std::int32_t;
using std::uint32_t;

template <typename T>
using Column = std::array<T, tile_rows>;
template <typename T>
using Tile = std::array<Column<T>, tile_columns>;

// A quad is four values of k: one element from each word of a fragment's rows. Quads are in the order of that element,
// then of the fragment.
constexpr int quad = fragment_row_words;
constexpr int max_quads = 16;
constexpr int a_quad_size = quad * tile_rows;     // by word, then row
constexpr int b_quad_size = quad * tile_columns;  // by column, then word

// Exponents that keep a zero out of the alignment, and that make a product with an infinity or a NaN stand out.
constexpr int32_t zero_exponent = -1000;
constexpr int32_t special_exponent = 4000;
// A block whose greatest exponent is within this of 0 can be summed in floats, with no overflow or underflow.
constexpr int32_t ordinary_exponents = 100;

constexpr int32_t exponent_of(float value, int32_t least) {
  const auto biased = static_cast<int32_t>(float_bits(value) >> 23 & 0xff);
  const int32_t exponent = biased == 0xff ? special_exponent : std::max(biased - 127, least);
  return value == 0 ? zero_exponent : exponent;
}

// GCC does not vectorise nested calls of std::max, which returns a reference.
constexpr int32_t larger(int32_t one, int32_t other) { return one > other ? one : other; }

constexpr float power_of_two(int32_t exponent) { return float_from_bits(static_cast<uint32_t>(exponent + 127) << 23); }

// The words of two fragments, one above the other, as a column for each word of a row.
void gather_columns(const Fragment& top, const Fragment& bottom, uint32_t* columns, int stride) {
  std::array<uint32_t, a_quad_size> both;
  std::ranges::copy(bottom, std::ranges::copy(top, both.begin()).out);
  BANKSHOT_LANE_LOOP
  for (int row = 0; row < tile_rows; ++row)
#pragma GCC unroll 4
    for (int word = 0; word < quad; ++word) columns[word * stride + row] = both[row * quad + word];
}

void scatter_columns(const uint32_t* columns, int stride, Fragment& top, Fragment& bottom) {
  std::array<uint32_t, a_quad_size> both;
  for (int row = 0; row < tile_rows; ++row)
#pragma GCC unroll 4
    for (int word = 0; word < quad; ++word) both[row * quad + word] = columns[word * stride + row];
  std::copy_n(both.begin(), warp_size, top.begin());
  std::copy_n(both.begin() + warp_size, warp_size, bottom.begin());
}

template <typename T>
Tile<T> read_words(const Fragment* const* c) {
  Tile<uint32_t> words;
  for (const int odd : {0, 1}) gather_columns(*c[odd], *c[2 + odd], words[odd].data(), 2 * tile_rows);
  return std::bit_cast<Tile<T>>(words);
}

template <typename T>
void write_words(const Tile<T>& sums, Fragment* const* d) {
  const auto words = std::bit_cast<Tile<uint32_t>>(sums);
  for (const int odd : {0, 1}) scatter_columns(words[odd].data(), 2 * tile_rows, *d[odd], *d[2 + odd]);
}

Tile<float> read_halves(const Fragment* const* c) {
  std::array<uint32_t, a_quad_size> pairs;
  gather_columns(*c[0], *c[1], pairs.data(), tile_rows);
  Tile<float> sums;
  for (int column = 0; column < tile_columns; ++column)
    for (int row = 0; row < tile_rows; ++row)
      sums[column][row] = F16::to_float(pairs[column / 2 * tile_rows + row] >> column % 2 * 16);
  return sums;
}

void write_halves(const Tile<float>& sums, Fragment* const* d) {
  std::array<uint32_t, a_quad_size> pairs;
  for (int word = 0; word < quad; ++word)
    for (int row = 0; row < tile_rows; ++row)
      pairs[word * tile_rows + row] = F16::from_float(sums[2 * word][row]) | F16::from_float(sums[2 * word + 1][row])
                                                                                 << 16;
  scatter_columns(pairs.data(), tile_rows, *d[0], *d[1]);
}

// Gives `unpack(words, shift, quad)` the words of each quad of A, and where in them its elements start.
template <typename Unpack>
void for_each_a_quad(const Product& product, const Tiles& tiles, int bits, Unpack unpack) {
  for (int step = 0; step < product.depth; ++step) {
    alignas(64) std::array<uint32_t, a_quad_size> words;
    gather_columns(*tiles.a[2 * step], *tiles.a[2 * step + 1], words.data(), tile_rows);
    for (int shift = 0, index = step; shift < 32; shift += bits, index += product.depth) unpack(words, shift, index);
  }
}

template <typename Unpack>
void for_each_b_quad(const Product& product, const Tiles& tiles, int tile, int bits, Unpack unpack) {
  for (int step = 0; step < product.depth; ++step)
    for (int shift = 0, index = step; shift < 32; shift += bits, index += product.depth)
      unpack(*tiles.b[tile * product.depth + step], shift, index);
}

template <std::size_t Size>
struct alignas(64) FloatQuad {
  std::array<float, Size> value;
  std::array<int32_t, Size> exponent;  // subnormals are not normalised

  void unpack(const std::array<uint32_t, Size>& words, int shift, Type type, bool widens_fp8, bool negates) {
    const auto convert = [&](auto to_float, int32_t least) {
      BANKSHOT_LANE_LOOP
      for (std::size_t index = 0; index < Size; ++index) {
        const float element = to_float(words[index] >> shift);
        value[index] = float_from_bits(float_bits(element) ^ (negates ? f32_sign : 0));
        exponent[index] = exponent_of(element, least);
      }
    };
    switch (type) {
      case Type::f16: return convert([](uint32_t bits) { return F16::to_float(bits); }, -14);
      case Type::bf16: return convert([](uint32_t bits) { return Bf16::to_float(bits); }, -126);
      case Type::e5m2: return convert([](uint32_t bits) { return E5m2::to_float(bits); }, -14);
      case Type::e4m3: return convert([](uint32_t bits) { return E4m3::to_float(bits); }, widens_fp8 ? -14 : -6);
      default: return convert([](uint32_t bits) { return tf32_to_float(bits); }, -126);
    }
  }
};

struct FloatBlock {
  const FloatQuad<a_quad_size>* a;
  const FloatQuad<b_quad_size>* b;
  int quads;
  int32_t kept_bits;  // below the greatest exponent
  bool half;          // the sum is an f16

  int32_t least_exponent() const { return half ? -14 : -126; }
  // The bits of a double that an f32 sum has no room for.
  std::uint64_t cut_bits() const { return (std::uint64_t{1} << (52 - std::min(kept_bits, 23))) - 1; }
};

// Sums in f32 are rounded towards zero.
float cut_to_f32(double exact, std::uint64_t cut_bits) {
  return static_cast<float>(std::bit_cast<double>(std::bit_cast<std::uint64_t>(exact) & ~cut_bits));
}

// Sums in f16 are rounded to nearest. Setting the last bit of an inexact f32 keeps that from rounding twice.
float round_to_f16(double exact) {
  constexpr std::uint64_t cut_bits = (std::uint64_t{1} << 29) - 1;
  const auto bits = std::bit_cast<std::uint64_t>(exact);
  const float odd = cut_to_f32(std::bit_cast<double>(bits | ((bits & cut_bits) + cut_bits)), cut_bits);
  return F16::to_float(F16::from_float(odd)) + 0;  // a zero is always positive
}

// One element of a block with an infinity, a NaN or extreme exponents.
float add_unusual(const FloatBlock& block, int row, int column, float sum, int32_t greatest) {
  const bool special = greatest > special_exponent / 2;
  const int32_t unit = special ? 0 : std::max(greatest, -133) - block.kept_bits;
  const auto aligned = [&](double term) { return special ? term : std::trunc(std::ldexp(term, -unit)); };
  double total = aligned(sum);
  for (int index = 0; index < block.quads; ++index)
    for (int word = 0; word < quad; ++word)
      total +=
          aligned(double{block.a[index].value[word * tile_rows + row]} * block.b[index].value[column * quad + word]);
  if (special) return canonical(static_cast<float>(total));
  const double exact = std::ldexp(std::trunc(std::ldexp(total, unit + 149)), -149);  // no finer than a subnormal
  return block.half ? round_to_f16(exact) : cut_to_f32(exact, block.cut_bits());
}

Tile<int32_t> greatest_exponents(const FloatBlock& block, const Tile<float>& sums) {
  Tile<int32_t> greatest;
  for (int column = 0; column < tile_columns; ++column)
    for (int row = 0; row < tile_rows; ++row)
      greatest[column][row] = exponent_of(sums[column][row], block.least_exponent());
  for (int index = 0; index < block.quads; ++index) {
    const auto& a = block.a[index].exponent;
    const auto& b = block.b[index].exponent;
    for (int column = 0; column < tile_columns; ++column) {
      BANKSHOT_LANE_LOOP
      for (int row = 0; row < tile_rows; ++row) {
        const auto of = [&](int word) { return a[word * tile_rows + row] + b[column * quad + word]; };
        greatest[column][row] = larger(greatest[column][row], larger(larger(of(0), of(1)), larger(of(2), of(3))));
      }
    }
  }
  return greatest;
}

constexpr bool is_unusual(int32_t greatest) {
  return (greatest > ordinary_exponents) | ((greatest < -ordinary_exponents) & (greatest > zero_exponent / 2));
}

Tile<float> add_block(const FloatBlock block, const Tile<float>& sums) {
  alignas(64) const Tile<int32_t> greatest = greatest_exponents(block, sums);
  alignas(64) Tile<float> scale;
  Column<int32_t> unusual{};
  for (int column = 0; column < tile_columns; ++column)
    for (int row = 0; row < tile_rows; ++row) {
      unusual[row] |= is_unusual(greatest[column][row]) ? 1 : 0;
      const int32_t exponent = std::min(std::max(greatest[column][row], -ordinary_exponents), ordinary_exponents);
      scale[column][row] = power_of_two(block.kept_bits - exponent);
    }

  // Sixteen products of under 2^27 each just fit. Those of unusual elements may be anything.
  alignas(64) Tile<uint32_t> products{};
  for (int index = 0; index < block.quads; ++index) {
    const auto& a = block.a[index].value;
    const auto& b = block.b[index].value;
    for (int column = 0; column < tile_columns; ++column) {
      BANKSHOT_LANE_LOOP
      for (int row = 0; row < tile_rows; ++row) {
        const auto of = [&](int word) -> uint32_t {
          return static_cast<int32_t>(a[word * tile_rows + row] * b[column * quad + word] * scale[column][row]);
        };
        products[column][row] += of(0) + of(1) + of(2) + of(3);
      }
    }
  }

  Tile<float> results;
  const auto finish = [&](auto round) {
    for (int column = 0; column < tile_columns; ++column)
      for (int row = 0; row < tile_rows; ++row) {
        const double total = static_cast<double>(static_cast<int32_t>(products[column][row])) +
                             static_cast<int32_t>(sums[column][row] * scale[column][row]);
        const float unit = float_from_bits(2 * float_bits(1) - float_bits(scale[column][row]));
        results[column][row] = round(total * unit);
      }
  };
  if (block.half)
    finish([](double exact) { return round_to_f16(exact); });
  else
    finish([cut_bits = block.cut_bits()](double exact) { return cut_to_f32(exact, cut_bits); });

  if (unusual == Column<int32_t>{}) return results;
  for (int column = 0; column < tile_columns; ++column)
    for (int row = 0; row < tile_rows; ++row)
      if (is_unusual(greatest[column][row]))
        results[column][row] = add_unusual(block, row, column, sums[column][row], greatest[column][row]);
  return results;
}

void multiply_floats(const Product& product, const Tiles& tiles) {
  const int bits = ptx::bits_of(product.a);
  const int quads = product.depth * 32 / bits;
  std::array<FloatQuad<a_quad_size>, max_quads / 2> a;
  std::array<FloatQuad<b_quad_size>, max_quads / 2> b;
  for_each_a_quad(product, tiles, bits, [&](const auto& words, int shift, int index) {
    a[index].unpack(words, shift, product.a, product.widens_fp8, product.negates);
  });

  const bool half = product.sum == Type::f16;
  const int block_quads = product.in_two_steps ? quads / 2 : quads;
  const int32_t kept_bits = bits == 8 && !product.widens_fp8 ? 13 : 25;
  for (int tile = 0; tile < tiles.count; ++tile) {
    for_each_b_quad(product, tiles, tile, bits, [&](const auto& words, int shift, int index) {
      b[index].unpack(words, shift, product.b, product.widens_fp8, false);
    });
    const int first = tile * product.sum_registers();
    alignas(64) Tile<float> sums = half ? read_halves(tiles.c + first) : read_words<float>(tiles.c + first);
    alignas(64) Tile<float> last;
    if (product.widens_fp8) last = std::exchange(sums, {});
    for (int index = 0; index < quads; index += block_quads)
      sums = add_block({&a[index], &b[index], block_quads, kept_bits, half}, sums);
    for (int column = 0; product.widens_fp8 && column < tile_columns; ++column)
      for (int row = 0; row < tile_rows; ++row) sums[column][row] = canonical(sums[column][row] + last[column][row]);
    if (half)
      write_halves(sums, tiles.d + first);
    else
      write_words(sums, tiles.d + first);
  }
}

template <std::size_t Size>
void unpack_integers(const std::array<uint32_t, Size>& words, int shift, int bits, Type type,
                     std::array<int32_t, Size>& values) {
  const auto mask = static_cast<int32_t>(ptx::is_signed(type) ? ~0U : ~0U >> (32 - bits));
  BANKSHOT_LANE_LOOP
  for (std::size_t index = 0; index < Size; ++index)
    values[index] = static_cast<int32_t>(words[index] << (32 - bits - shift)) >> (32 - bits) & mask;
}

void multiply_integers(const Product& product, const Tiles& tiles) {
  const int bits = product.a == Type::b1 ? 32 : ptx::bits_of(product.a);  // single bits stay in their words
  alignas(64) std::array<std::array<int32_t, a_quad_size>, max_quads> a;
  for_each_a_quad(product, tiles, bits, [&](const auto& words, int shift, int index) {
    unpack_integers(words, shift, bits, product.a, a[index]);
  });
  for (int tile = 0; tile < tiles.count; ++tile) {
    alignas(64) Tile<int32_t> products{};
    for_each_b_quad(product, tiles, tile, bits, [&](const auto& words, int shift, int index) {
      alignas(64) std::array<int32_t, b_quad_size> b;
      unpack_integers(words, shift, bits, product.b, b);
      const auto add = [&](auto times) {
        for (int column = 0; column < tile_columns; ++column)
          for (int row = 0; row < tile_rows; ++row) {
            const auto of = [&](int word) { return times(a[index][word * tile_rows + row], b[column * quad + word]); };
            products[column][row] += of(0) + of(1) + of(2) + of(3);
          }
      };
      if (product.a != Type::b1)
        add([](int32_t x, int32_t y) { return x * y; });
      else
        add([&](uint32_t x, uint32_t y) { return std::popcount(product.uses_xor ? x ^ y : x & y); });
    });

    const int first = tile * product.sum_registers();
    const std::int64_t limit = product.saturates ? INT32_MAX : INT64_MAX;
    Tile<int32_t> sums = read_words<int32_t>(tiles.c + first);
    for (int column = 0; column < tile_columns; ++column)
      for (int row = 0; row < tile_rows; ++row)
        sums[column][row] = std::min(std::max(std::int64_t{sums[column][row]} + products[column][row], ~limit), limit);
    write_words(sums, tiles.d + first);
  }
}

// One fragment's worth of two-bit positions for a row of A.
uint32_t positions_of(const Fragment& metadata, int row, int slot, bool narrow) {
  const int lane = row % fragment_rows * quad, lower = row / fragment_rows;
  return narrow ? metadata[lane + 2 * slot + lower] : metadata[lane + slot] >> 16 * lower;
}

// The units of two fragments of B that one row of a fragment of A meets: two of every four.
template <typename Unit>
Fragment pick_units(const Fragment* const* b, uint32_t positions) {
  constexpr int units = fragment_row_bytes / sizeof(Unit);
  using Units = std::array<std::array<Unit, units>, fragment_rows>;
  const std::array both{std::bit_cast<Units>(*b[0]), std::bit_cast<Units>(*b[1])};
  Units picked;
  for (int unit = 0; unit < units; ++unit) {
    const uint32_t from = unit / 2 * 4 + (positions >> 2 * unit & 3);
    for (int column = 0; column < tile_columns; ++column)
      picked[column][unit] = both[from / units][column][from % units];
  }
  return std::bit_cast<Fragment>(picked);
}

}  // namespace

void multiply(const Product& product, const Tiles& tiles) {
  static const auto floats = machine::vectorised<multiply_floats>();
  static const auto integers = machine::vectorised<multiply_integers>();
  (product.sum == Type::s32 ? integers : floats)(product, tiles);
}

// Each row of A meets its own half of B, so each gets a dense product, of which only that row is kept.
void multiply_sparse(const Product& product, const Tiles& tiles, const Fragment& metadata, int selector) {
  const bool narrow = ptx::bits_of(product.a) <= 8;
  const int registers = product.sum_registers();
  for (int tile = 0; tile < tiles.count; ++tile) {
    std::array<Fragment, 2> b;
    std::array<Fragment, 4> dense, sums;
    const std::array<const Fragment*, 2> b_registers{b.data(), &b[1]};
    const std::array d_registers{dense.data(), &dense[1], &dense[2], &dense[3]};
    for (int row = 0; row < tile_rows; ++row) {
      for (int step = 0; step < product.depth; ++step) {
        const uint32_t positions = positions_of(metadata, row, selector * product.depth + step, narrow);
        b[step] = (narrow ? pick_units<std::uint8_t>
                          : pick_units<std::uint16_t>)(tiles.b + 2 * (tile * product.depth + step), positions);
      }
      multiply(product, {tiles.a, b_registers.data(), tiles.c + tile * registers, d_registers.data()});
      const int first = row / fragment_rows * registers / 2, lane = row % fragment_rows * quad;
      for (int index = first; index < first + registers / 2; ++index)
        std::copy_n(&dense[index][lane], quad, &sums[index][lane]);
    }
    for (int index = 0; index < registers; ++index) *tiles.d[tile * registers + index] = sums[index];
  }
}

}  // namespace bankshot::isa
