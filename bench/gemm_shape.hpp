// What a GEMM of the benchmark computes.
#pragma once

#include <array>
#include <cstdint>
#include <iostream>
#include <string>

#include "bankshot/bankshot.h"

namespace bankshot::bench {

// What follows the product: + bias, gelu(+ bias), + D, or silu(left half) * right half.
enum class Tail : std::uint8_t { none, bias, gelu, residual, swiglu };
inline constexpr std::array tail_names = {"none", "bias", "gelu", "residual", "swiglu"};

struct GemmShape {
  int dtype = BANKSHOT_F16;
  int64_t m = 0, n = 0, k = 0;
  int path = BANKSHOT_PATH_AUTO;
  // By default both are contiguous along K, as in a linear layer: x * W^T.
  int a_layout = BANKSHOT_ROW_MAJOR, b_layout = BANKSHOT_COL_MAJOR;
  int64_t batch = 1;
  Tail tail = Tail::none;

  int64_t lda() const { return a_layout == BANKSHOT_ROW_MAJOR ? k : m; }
  int64_t ldb() const { return b_layout == BANKSHOT_ROW_MAJOR ? n : k; }
  bool has_bias() const { return tail == Tail::bias || tail == Tail::gelu; }
  // "r" or "c" for A, then for B.
  std::string layouts() const { return {"rc"[a_layout], "rc"[b_layout]}; }

  bankshot_gemm_args args(const void* a, const void* b, const void* d, const void* bias) const {
    const bool gated = tail == Tail::swiglu;
    const int64_t cols = gated ? n / 2 : n;
    const bankshot_matrix result{d, cols, m * cols, BANKSHOT_ROW_MAJOR};
    const int activation = tail == Tail::gelu ? BANKSHOT_GELU : BANKSHOT_IDENTITY;
    return {.struct_size = sizeof(bankshot_gemm_args),
            .dtype = dtype,
            .path = path,
            .m = m,
            .n = n,
            .k = k,
            .batch = batch,
            .a = {a, lda(), m * k, a_layout},
            .b = {b, ldb(), n * k, b_layout},
            .c = result,
            .d = result,
            .alpha = 1,
            .beta = tail == Tail::residual ? 1.0F : 0.0F,
            .bias = has_bias() ? bias : nullptr,
            .activation = gated ? BANKSHOT_SILU : activation,
            .gated = gated};
  }
};

// As text it is `dtype path m n k batch a_layout b_layout tail`, all numbers.
inline std::ostream& operator<<(std::ostream& out, const GemmShape& x) {
  return out << x.dtype << ' ' << x.path << ' ' << x.m << ' ' << x.n << ' ' << x.k << ' ' << x.batch << ' '
             << x.a_layout << ' ' << x.b_layout << ' ' << static_cast<int>(x.tail);
}

inline std::istream& operator>>(std::istream& in, GemmShape& x) {
  int tail = 0;
  in >> x.dtype >> x.path >> x.m >> x.n >> x.k >> x.batch >> x.a_layout >> x.b_layout >> tail;
  x.tail = static_cast<Tail>(tail);
  return in;
}

}  // namespace bankshot::bench
