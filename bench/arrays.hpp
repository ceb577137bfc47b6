// Device arrays of a run-time element type, and the few operations on them that checking a result takes.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>
#include <memory>
#include <stdexcept>

#include "bankshot/bankshot.h"

namespace bankshot::bench {

inline void check(cudaError_t error) {
  if (error != cudaSuccess) throw std::runtime_error(cudaGetErrorString(error));
}

inline void check(bankshot_status status) {
  if (status != BANKSHOT_OK) throw std::runtime_error(bankshot_status_message(status));
}

constexpr int f64 = -1;  // beside the values of bankshot_dtype

inline int element_bytes(int dtype) { return dtype == f64 ? 8 : dtype == BANKSHOT_F32 ? 4 : 2; }
inline const char* dtype_name(int dtype) {
  return dtype == BANKSHOT_F16 ? "f16" : dtype == BANKSHOT_BF16 ? "bf16" : "f32";
}

class Array {
 public:
  // Every element starts as a NaN, so that one left unwritten shows in the error.
  Array(int dtype, int64_t count);
  static Array random_normal(int dtype, int64_t count, unsigned seed);

  void* data() const { return data_.get(); }
  size_t bytes() const { return count_ * element_bytes(dtype_); }
  void poison() const;

  // These three give fp64.
  Array widened() const;
  Array plus(const Array& other) const;
  Array transposed(int64_t rows, int64_t cols) const;

  // ||this - reference|| / ||reference||, in the Frobenius norm.
  double relative_error(const Array& reference) const;

 private:
  template <class Formula>
  Array tabulate(const Formula& formula) const;

  int dtype_;
  int64_t count_;
  std::unique_ptr<void, cudaError_t (*)(void*)> data_{nullptr, cudaFree};
};

}  // namespace bankshot::bench
