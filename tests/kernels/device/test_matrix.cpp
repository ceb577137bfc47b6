#include "test_matrix.hpp"

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <algorithm>
#include <cstring>
#include <sstream>

#include "common/region.hpp"

namespace bankshot::testing {
namespace {

using kernels::element_bytes;

constexpr int guard_elements = 1024;
constexpr char guard_byte = -1;  // a NaN in every type

void encode(int dtype, double value, void* bytes) {
  if (dtype == BANKSHOT_F16) *static_cast<__half*>(bytes) = __double2half(value);
  if (dtype == BANKSHOT_BF16) *static_cast<__nv_bfloat16*>(bytes) = __double2bfloat16(value);
  if (dtype == BANKSHOT_F32) *static_cast<float*>(bytes) = static_cast<float>(value);
}

double decode(int dtype, const void* bytes) {
  if (dtype == BANKSHOT_F16) return __half2float(*static_cast<const __half*>(bytes));
  if (dtype == BANKSHOT_BF16) return __bfloat162float(*static_cast<const __nv_bfloat16*>(bytes));
  return *static_cast<const float*>(bytes);
}

}  // namespace

void DeviceTest::SetUp() {
  int devices = 0;
  if (cudaGetDeviceCount(&devices) != cudaSuccess || devices == 0) GTEST_SKIP() << "no GPU";
}

DeviceMemory device_memory(size_t bytes) {
  void* memory = nullptr;
  EXPECT_EQ(cudaMalloc(&memory, bytes), cudaSuccess);
  return {static_cast<char*>(memory), cudaFree};
}

double rounded(int dtype, double value) {
  alignas(float) char bytes[sizeof(float)] = {};
  encode(dtype, value, bytes);
  return decode(dtype, bytes);
}

Placement Placement::dense(const MatrixShape& shape, int layout) {
  return {layout, layout == BANKSHOT_ROW_MAJOR ? shape.cols : shape.rows, shape.rows * shape.cols};
}

Placement Placement::random(Random& random, const MatrixShape& shape, int layout) {
  const int unit = random.one_in(3) ? 1 : 16 / element_bytes(shape.dtype);
  const auto padded = [&](int64_t length) { return kernels::round_up(length, unit) + random.between(0, 2) * unit; };
  const int64_t run = layout == BANKSHOT_ROW_MAJOR ? shape.cols : shape.rows;
  const int64_t runs = layout == BANKSHOT_ROW_MAJOR ? shape.rows : shape.cols;
  Placement placement{layout, padded(run)};
  if (random.one_in(4)) {
    placement.batch_stride = placement.ld;
    placement.ld = padded(placement.batch_stride * shape.batch);
  } else {
    placement.batch_stride = padded(placement.ld * runs);
  }
  placement.offset = random.between(0, 7) * unit;
  return placement;
}

TestMatrix::TestMatrix(const MatrixShape& shape, const Placement& placement)
    : shape_(shape),
      placement_(placement),
      first_(guard_elements + placement.offset),
      values_(std::max(index(shape.batch - 1, shape.rows - 1, shape.cols - 1), first_) + guard_elements),
      bytes_(values_.size() * element_bytes(shape.dtype), guard_byte),
      memory_(device_memory(bytes_.size())) {
  upload();
}

void TestMatrix::set(int64_t index, double value) {
  char* element = &bytes_[index * element_bytes(shape_.dtype)];
  encode(shape_.dtype, value, element);
  values_[index] = decode(shape_.dtype, element);
}

void TestMatrix::upload() {
  ASSERT_EQ(cudaMemcpy(memory_.get(), bytes_.data(), bytes_.size(), cudaMemcpyHostToDevice), cudaSuccess);
  ASSERT_EQ(cudaDeviceSynchronize(), cudaSuccess);
}

void TestMatrix::download() {
  ASSERT_EQ(cudaDeviceSynchronize(), cudaSuccess);
  ASSERT_EQ(cudaMemcpy(bytes_.data(), memory_.get(), bytes_.size(), cudaMemcpyDeviceToHost), cudaSuccess);
  const int width = element_bytes(shape_.dtype);
  std::vector<char> guards = bytes_;
  for_each([&](int64_t matrix, int64_t row, int64_t col) {
    const int64_t i = index(matrix, row, col);
    values_[i] = decode(shape_.dtype, &bytes_[i * width]);
    std::memset(&guards[i * width], guard_byte, width);
  });
  const auto changed = std::ranges::find_if(guards, [](char byte) { return byte != guard_byte; });
  EXPECT_TRUE(changed == guards.end()) << "a guard was written, at element "
                                       << (changed - guards.begin()) / width - first_;
}

bankshot_matrix TestMatrix::argument() const {
  return {memory_.get() + first_ * element_bytes(shape_.dtype), placement_.ld, placement_.batch_stride,
          placement_.layout};
}

std::string TestMatrix::describe() const {
  std::ostringstream text;
  text << shape_.batch << " of " << shape_.rows << "x" << shape_.cols << " (dtype " << shape_.dtype << ", layout "
       << placement_.layout << ", ld " << placement_.ld << ", batch stride " << placement_.batch_stride << ", offset "
       << placement_.offset << ")";
  return text.str();
}

}  // namespace bankshot::testing
