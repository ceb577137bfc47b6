#pragma once

#include <functional>
#include <string_view>

#include "driver/context.hpp"
#include "driver/operands.hpp"
#include "runtime/abi.hpp"
#include "runtime/blas/gemm.hpp"

// What the calls of cuBLAS and cuBLASLt have in common.
namespace bankshot::runtime::blas {

void submit_operator(Context& context, cudaStream_t stream, std::string_view name, std::function<void(Operands&)> run);

// These declare a matrix, and return it.
Matrix read(Operands& operands, std::string_view what, const Matrix& matrix);
Matrix write(Operands& operands, std::string_view what, const Matrix& matrix);

// Declares what the product uses, and computes it.
void run(Operands& operands, const Gemm& gemm);

// A scalar on the host is read during the call, and one on the device when the work is done.
class Scalar {
 public:
  Scalar(const void* address, cudaDataType type, bool on_device);

  double read(Operands& operands, std::string_view what) const;

 private:
  const void* on_device_ = nullptr;
  cudaDataType type_;
  double value_ = 0;
};

// Of a cublasOperation_t.
constexpr bool is_operation(int operation) { return operation >= 0 && operation <= 2; }

// `compute_type` is a cublasComputeType_t, or the cudaDataType that older programs pass in its place.
cudaDataType scalar_type_of(int compute_type);
bool allows_tf32(const Context& context, int compute_type, int math_mode);

}  // namespace bankshot::runtime::blas
