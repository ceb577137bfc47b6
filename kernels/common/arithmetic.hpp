// Integer helpers for host and device.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>

#define BANKSHOT_HOST_DEVICE __host__ __device__ __forceinline__
#define BANKSHOT_DEVICE __device__ __forceinline__

namespace bankshot::kernels {

using std::int64_t;
using std::uint32_t;
using std::uint64_t;

constexpr int warp_lanes = 32;
constexpr int vector_bytes = 16;  // the widest access of one thread, and the alignment that TMA and cp.async ask for

template <class T, class U>
BANKSHOT_HOST_DEVICE constexpr auto ceil_div(T x, U step) {
  return (x + step - 1) / step;
}

template <class T, class U>
BANKSHOT_HOST_DEVICE constexpr auto round_up(T x, U step) {
  return ceil_div(x, step) * step;
}

// How many bytes `pointer` lies past a multiple of `bytes`.
BANKSHOT_HOST_DEVICE int misalignment(const void* pointer, int bytes) {
  return static_cast<int>(reinterpret_cast<std::uintptr_t>(pointer) % bytes);
}

// Divides a non-negative int by a multiplication and a shift. A GPU has no divider, and the chain of divisions that
// locates a tile would otherwise stand before a kernel's first load.
class Divisor {
 public:
  Divisor() = default;
  explicit Divisor(int value) : value_(value) {
    while ((int64_t{1} << (shift_ - 31)) < value) ++shift_;
    multiplier_ = ceil_div(uint64_t{1} << shift_, value);
  }

  struct Result {
    int quotient, remainder;
  };

  BANKSHOT_HOST_DEVICE int value() const { return value_; }
  BANKSHOT_HOST_DEVICE Result divide(int x) const {
    const int quotient = static_cast<int>(uint64_t{multiplier_} * static_cast<uint32_t>(x) >> shift_);
    return {quotient, x - quotient * value_};
  }

 private:
  int value_ = 1;
  int shift_ = 31;
  uint32_t multiplier_ = 1U << 31;
};

}  // namespace bankshot::kernels
