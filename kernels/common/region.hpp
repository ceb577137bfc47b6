// The memory that a matrix argument covers: the checks that every operation makes before it launches anything.
#pragma once

#include <cstring>

#include "bankshot/bankshot.h"
#include "common/arithmetic.hpp"
#include "common/status.hpp"

namespace bankshot::kernels {

inline int element_bytes(int dtype) { return dtype == BANKSHOT_F32 ? 4 : 2; }

// `batch` times `runs` contiguous runs, in bytes. The stride of a dimension with a single entry is 0.
struct Region {
  int64_t address = 0, run_bytes = 0;
  int64_t runs = 1, pitch = 0;
  int64_t batch = 1, batch_pitch = 0;

  bool operator==(const Region&) const = default;
  // Whether every run starts on a multiple of `bytes`.
  bool aligned_to(int bytes) const { return (address | pitch | batch_pitch) % bytes == 0; }
};

// These refuse what no operation accepts. The sizes are positive.
Region input_region(const bankshot_matrix& matrix, int dtype, int64_t rows, int64_t cols, int64_t batch);
Region output_region(const bankshot_matrix& matrix, int dtype, int64_t rows, int64_t cols, int64_t batch);

// False only if the two share no byte. Blocks of one larger matrix or batch are told apart exactly; interleavings
// with unrelated strides count as overlapping.
bool may_overlap(const Region& x, const Region& y);

// The caller's struct may be as short as `least_size`. The members that it lacks are 0.
template <class Args>
Args read_arguments(const Args* given, size_t least_size = sizeof(Args)) {
  require(given != nullptr, BANKSHOT_NULL_POINTER);
  require(given->struct_size == sizeof(Args) || given->struct_size == least_size, BANKSHOT_BAD_STRUCT_SIZE);
  Args args{};
  std::memcpy(&args, given, given->struct_size);
  require(args.dtype >= BANKSHOT_F16 && args.dtype <= BANKSHOT_F32, BANKSHOT_BAD_DTYPE);
  return args;
}

}  // namespace bankshot::kernels
