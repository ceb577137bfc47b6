// The C++ API of the Bankshot kernel library: typed arguments over the C ABI. docs/library.md has the contract.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "bankshot/bankshot.h"

namespace bankshot {

struct [[nodiscard]] Status {
  bankshot_status code = BANKSHOT_OK;

  bool ok() const { return code == BANKSHOT_OK; }
  const char* message() const { return bankshot_status_message(code); }
};

enum class Layout : std::uint8_t { row_major = BANKSHOT_ROW_MAJOR, col_major = BANKSHOT_COL_MAJOR };
enum class Activation : std::uint8_t {
  identity = BANKSHOT_IDENTITY,
  relu = BANKSHOT_RELU,
  gelu = BANKSHOT_GELU,
  silu = BANKSHOT_SILU,
  gelu_tanh = BANKSHOT_GELU_TANH
};
enum class GemmPath : std::uint8_t {
  automatic = BANKSHOT_PATH_AUTO,
  mma = BANKSHOT_PATH_MMA,
  split = BANKSHOT_PATH_SPLIT
};

// A matrix in device memory, or a batch of them. Strides count elements.
template <class T>
struct Matrix {
  T* data = nullptr;
  std::int64_t ld = 0;
  std::int64_t batch_stride = 0;
  Layout layout = Layout::row_major;

  template <class U, class = std::enable_if_t<std::is_same_v<U, const T>>>
  operator Matrix<U>() const {
    return {data, ld, batch_stride, layout};
  }
};

template <class T>
Matrix<T> row_major(T* data, std::int64_t ld, std::int64_t batch_stride = 0) {
  return {data, ld, batch_stride, Layout::row_major};
}

template <class T>
Matrix<T> col_major(T* data, std::int64_t ld, std::int64_t batch_stride = 0) {
  return {data, ld, batch_stride, Layout::col_major};
}

// D = activation(alpha * A * B + beta * C + bias), with A m x k, B k x n, and C and D m x n. Out is T or float.
template <class T, class Out = T>
struct GemmArgs {
  static_assert(std::is_same_v<Out, T> || std::is_same_v<Out, float>);

  std::int64_t m = 0, n = 0, k = 0, batch = 1;
  Matrix<const T> a{}, b{};
  Matrix<const Out> c{};
  Matrix<Out> d{};
  float alpha = 1, beta = 0;
  const T* bias = nullptr;  // n elements, added to every row
  Activation activation = Activation::identity;
  GemmPath path = GemmPath::automatic;
  void* workspace = nullptr;  // null: the library allocates what it needs, in stream order
  std::size_t workspace_bytes = 0;
  bool gated = false;  // D is m x n/2: the activation of the first n/2 columns times the last n/2
  bool constant_a = false, constant_b = false;  // no unfinished work writes the operand, so it may be read early
};

// out = a + b, all rows x cols and of one layout.
template <class T>
struct AddArgs {
  std::int64_t rows = 0, cols = 0;
  Matrix<const T> a{}, b{};
  Matrix<T> out{};
};

// out (cols x rows) is the transpose of in (rows x cols); both have one layout.
template <class T>
struct TransposeArgs {
  std::int64_t rows = 0, cols = 0, batch = 1;
  Matrix<const T> in{};
  Matrix<T> out{};
};

namespace detail {

constexpr bankshot_dtype dtype_of(const __half*) { return BANKSHOT_F16; }
constexpr bankshot_dtype dtype_of(const __nv_bfloat16*) { return BANKSHOT_BF16; }
constexpr bankshot_dtype dtype_of(const float*) { return BANKSHOT_F32; }

template <class T>
bankshot_matrix to_c(const Matrix<T>& x) {
  return {x.data, x.ld, x.batch_stride, static_cast<std::int32_t>(x.layout)};
}

template <class T, class Out>
bankshot_gemm_args to_c(const GemmArgs<T, Out>& x) {
  return {sizeof(bankshot_gemm_args),
          dtype_of(x.a.data),
          static_cast<std::int32_t>(x.path),
          x.m,
          x.n,
          x.k,
          x.batch,
          to_c(x.a),
          to_c(x.b),
          to_c(x.c),
          to_c(x.d),
          x.alpha,
          x.beta,
          x.bias,
          static_cast<std::int32_t>(x.activation),
          x.workspace,
          x.workspace_bytes,
          x.gated,
          std::is_same_v<Out, T> ? BANKSHOT_OUTPUT_SAME : BANKSHOT_OUTPUT_F32,
          (x.constant_a ? BANKSHOT_CONSTANT_A : 0) | (x.constant_b ? BANKSHOT_CONSTANT_B : 0)};
}

}  // namespace detail

// T is __half, __nv_bfloat16 or float. Every call is asynchronous on `stream`.

template <class T, class Out = T>
Status gemm(const GemmArgs<T, Out>& args, bankshot_stream stream = nullptr) {
  const bankshot_gemm_args c_args = detail::to_c(args);
  return {bankshot_gemm(&c_args, stream)};
}

// The workspace that this very call would use on the current device; often 0.
template <class T, class Out = T>
Status gemm_workspace_size(const GemmArgs<T, Out>& args, std::size_t& bytes) {
  const bankshot_gemm_args c_args = detail::to_c(args);
  return {bankshot_gemm_workspace_size(&c_args, &bytes)};
}

template <class T>
Status add(const AddArgs<T>& args, bankshot_stream stream = nullptr) {
  using namespace detail;
  const bankshot_add_args c_args{sizeof c_args, dtype_of(args.out.data), args.rows, args.cols, to_c(args.a),
                                 to_c(args.b),  to_c(args.out)};
  return {bankshot_add(&c_args, stream)};
}

template <class T>
Status transpose(const TransposeArgs<T>& args, bankshot_stream stream = nullptr) {
  using namespace detail;
  const bankshot_transpose_args c_args{sizeof c_args, dtype_of(args.out.data), args.rows,     args.cols,
                                       args.batch,    to_c(args.in),           to_c(args.out)};
  return {bankshot_transpose(&c_args, stream)};
}

}  // namespace bankshot
