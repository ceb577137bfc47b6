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
  // Every element starts as a NaN, so that one left unwritten shows in the error. Only data() sees the later copies.
  Array(int dtype, int64_t count, int copies = 1);
  static Array random_normal(int dtype, int64_t count, unsigned seed, int copies = 1);

  void* data(int copy = 0) const { return static_cast<char*>(data_.get()) + copy * pitch() * element_bytes(dtype_); }
  size_t bytes() const { return count_ * element_bytes(dtype_); }
  void poison() const;
  void copy_from(const Array& other) const;

  // These give fp64.
  Array widened() const;
  Array plus(const Array& other) const;  // which repeats if it is shorter
  Array transposed(int64_t rows, int64_t cols) const;
  Array gelu() const;
  Array swiglu(int64_t cols) const;

  // ||this - reference|| / ||reference||, in the Frobenius norm, over the elements that the reference has.
  double relative_error(const Array& reference) const;

 private:
  template <class Formula>
  static Array tabulate(int64_t count, const Formula& formula);

  int64_t pitch() const { return (count_ + 255) / 256 * 256; }

  int dtype_;
  int64_t count_;
  std::unique_ptr<void, cudaError_t (*)(void*)> data_{nullptr, cudaFree};
};

}  // namespace bankshot::bench
