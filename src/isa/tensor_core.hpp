#pragma once

#include <cstdint>

#include "isa/fragment.hpp"
#include "ptx/type.hpp"

// The arithmetic of mma, wmma and wgmma, bit for bit as an H100 does it.
namespace bankshot::isa {

// D = A * B + C, in tiles of 16 rows by 8 columns.
struct Product {
  ptx::Type a = ptx::Type::f16;
  ptx::Type b = ptx::Type::f16;
  ptx::Type sum = ptx::Type::f32;  // of C and D: f16, f32 or s32
  int depth = 2;                   // the fragments of A along k: 1 or 2
  bool in_two_steps = false;       // half of the products at a time
  bool widens_fp8 = false;         // to f16, with C added last: only wgmma multiplies fp8 itself
  bool negates = false;
  bool saturates = false;
  bool uses_xor = false;  // for .b1, instead of and

  int k() const { return depth * fragment_row_bytes * 8 / ptx::bits_of(a); }
  int sum_registers() const { return sum == ptx::Type::f16 ? 2 : 4; }
};

// The registers of some tiles that share one A. The rows of a fragment of B are columns of B, and a lane's word of an
// f32 or s32 sum is one of two neighbours:
//
//   A: depth 2       B: each tile      16-bit sum      32-bit sum: columns 2t and 2t + 1 in word t
//     a0  a2             b0               c0              c0, c1
//     a1  a3             b1               c1              c2, c3
struct Tiles {
  const Fragment* const* a = nullptr;
  const Fragment* const* b = nullptr;
  const Fragment* const* c = nullptr;
  Fragment* const* d = nullptr;  // a tile's may be among A's, or its own B's and C's
  int count = 1;
};

void multiply(const Product& product, const Tiles& tiles);

// B is twice as deep as A. `metadata` says, in the lanes that `selector` picks, where in B each element of A belongs.
void multiply_sparse(const Product& product, const Tiles& tiles, const Fragment& metadata, int selector);

inline constexpr int tile_rows = 16;
inline constexpr int tile_columns = 8;
alignas(64) inline constexpr Fragment zero_fragment{};

}  // namespace bankshot::isa
