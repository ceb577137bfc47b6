#include "runtime/blas/operands.hpp"

#include <cstddef>
#include <cstdlib>
#include <string>
#include <utility>

namespace bankshot::runtime::blas {
namespace {

enum Compute : std::uint8_t {
  f16 = 64,
  f16_pedantic = 65,
  f32 = 68,
  f64 = 70,
  f64_pedantic = 71,
  s32 = 72,
  s32_pedantic = 73,
  fast_f16 = 74,
  fast_bf16 = 75,
  fast_tf32 = 77,
  f64_emulated = 79,
};

// A vector is a matrix of one column, whose step may be negative.
Strided bytes_of(const Matrix& matrix) {
  if (matrix.rows == 0 || matrix.columns == 0) return {};
  const auto size = static_cast<std::int64_t>(size_of(matrix.type));
  const auto runs = [&](std::int64_t length, std::int64_t count, std::int64_t step) {
    const auto* lowest = static_cast<const std::byte*>(matrix.data) + (step < 0 ? (count - 1) * step * size : 0);
    return Strided{lowest, static_cast<std::uint64_t>(length * size), static_cast<std::uint64_t>(count),
                   static_cast<std::uint64_t>(std::abs(step) * size)};
  };
  return matrix.row_step == 1 ? runs(matrix.rows, matrix.columns, matrix.column_step)
                              : runs(matrix.columns, matrix.rows, matrix.row_step);
}

}  // namespace

void submit_operator(Context& context, cudaStream_t stream, std::string_view name, std::function<void(Operands&)> run) {
  context.submit(stream, HostOperator{std::string(name), std::move(run), HostStack::here()});
}

Matrix read(Operands& operands, std::string_view what, const Matrix& matrix) {
  operands.read(what, bytes_of(matrix));
  return matrix;
}

Matrix write(Operands& operands, std::string_view what, const Matrix& matrix) {
  operands.write(what, bytes_of(matrix));
  return matrix;
}

void run(Operands& operands, const Gemm& gemm) {
  if (gemm.alpha != 0) {
    read(operands, "A", gemm.a);
    read(operands, "B", gemm.b);
  }
  if (gemm.beta != 0) read(operands, "C", gemm.c);
  write(operands, gemm.d.data == gemm.c.data ? "C" : "D", gemm.d);
  // Tensor cores take tf32 at half their rate.
  const double flops = 2.0 * gemm.d.rows * gemm.d.columns * gemm.a.columns;
  operands.add_arithmetic(gemm.tf32 ? 2 * flops : flops, gemm.tf32 || size_of(gemm.a.type) < sizeof(float));
  gemm.compute();
}

Scalar::Scalar(const void* address, cudaDataType type, bool on_device) : type_(type) {
  require(address != nullptr);
  if (on_device)
    on_device_ = address;
  else
    value_ = scalar_at(address, type);
}

double Scalar::read(Operands& operands, std::string_view what) const {
  if (on_device_ == nullptr) return value_;
  operands.read(what, {on_device_, size_of(type_)});
  return scalar_at(on_device_, type_);
}

cudaDataType scalar_type_of(int compute_type) {
  switch (compute_type) {
    case f16:
    case f16_pedantic: return CUDA_R_16F;
    case f64:
    case f64_pedantic:
    case f64_emulated: return CUDA_R_64F;
    case s32:
    case s32_pedantic: return CUDA_R_32I;
    default: return compute_type < f16 ? static_cast<cudaDataType>(compute_type) : CUDA_R_32F;
  }
}

// Where fp16 or bf16 is allowed too, an H100 still takes tf32.
bool allows_tf32(const Context& context, int compute_type, int math_mode) {
  constexpr int tensor_op_math = 1, tf32_math = 3, mode_bits = 7;
  const char* override = std::getenv("NVIDIA_TF32_OVERRIDE");
  if (context.device.profile().compute_capability < 80 || (override != nullptr && *override == '0')) return false;
  if (compute_type == f32 || compute_type == CUDA_R_32F)
    return (math_mode & mode_bits) == tf32_math || (math_mode & mode_bits) == tensor_op_math;
  return compute_type == fast_f16 || compute_type == fast_bf16 || compute_type == fast_tf32;
}

}  // namespace bankshot::runtime::blas
