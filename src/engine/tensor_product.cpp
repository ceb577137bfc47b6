#include "engine/tensor_product.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <vector>

#include "isa/tensor_core.hpp"

namespace bankshot::engine {
namespace {

using isa::Fragment;
using isa::tile_columns;
using isa::tile_rows;

constexpr int side = 8;  // of a fragment, in elements
constexpr int sums_per_tile = 4;

struct alignas(64) Register {
  Fragment lanes{};
};

// With zeros past the edges.
Fragment fragment_at(const HalfLines& lines, std::int64_t first_line, std::int64_t first_k, std::int64_t k) {
  std::array<std::array<std::uint16_t, side>, side> elements{};
  for (int line = 0; line < std::min<std::int64_t>(side, lines.count - first_line); ++line)
    for (int i = 0; i < std::min<std::int64_t>(side, k - first_k); ++i)
      elements[line][i] = lines.data[(first_line + line) * lines.line_step + (first_k + i) * lines.k_step];
  return std::bit_cast<Fragment>(elements);
}

std::vector<Fragment*> addresses_of(std::vector<Register>& registers) {
  std::vector<Fragment*> addresses(registers.size());
  std::ranges::transform(registers, addresses.begin(), [](Register& one) { return &one.lanes; });
  return addresses;
}

}  // namespace

void multiply_on_tensor_cores(bool is_bf16, const HalfLines& a, const HalfLines& b, std::int64_t k, float* sums) {
  const ptx::Type type = is_bf16 ? ptx::Type::bf16 : ptx::Type::f16;
  const isa::Product product{.a = type, .b = type};
  const auto strips = static_cast<int>((a.count + tile_rows - 1) / tile_rows);
  const auto tiles = static_cast<int>((b.count + tile_columns - 1) / tile_columns);
  std::vector<Register> of_a(4), of_b(2 * tiles), of_sums(strips * tiles * sums_per_tile);
  const std::vector a_at = addresses_of(of_a), b_at = addresses_of(of_b), sums_at = addresses_of(of_sums);

  for (std::int64_t first_k = 0; first_k < k; first_k += product.k()) {
    for (int i = 0; i < 2 * tiles; ++i) *b_at[i] = fragment_at(b, i / 2 * tile_columns, first_k + i % 2 * side, k);
    for (int strip = 0; strip < strips; ++strip) {
      for (int i = 0; i < 4; ++i)
        *a_at[i] = fragment_at(a, strip * tile_rows + i % 2 * side, first_k + i / 2 * side, k);
      Fragment* const* own = &sums_at[strip * tiles * sums_per_tile];
      isa::multiply(product, {a_at.data(), b_at.data(), own, own, tiles});
    }
  }

  for (int column = 0; column < b.count; ++column)
    for (int row = 0; row < a.count; ++row) {
      const int tile = row / tile_rows * tiles + column / tile_columns;
      const Fragment& held = *sums_at[tile * sums_per_tile + row / side % 2 * 2 + column % 2];
      *sums++ = std::bit_cast<float>(held[row % side * isa::fragment_row_words + column % tile_columns / 2]);
    }
}

}  // namespace bankshot::engine
