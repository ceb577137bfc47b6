// Matrices for property tests: random layouts, strides and alignments, with guard bands all around.
#pragma once

#include <cuda_runtime_api.h>
#include <gtest/gtest.h>

#include <cstdint>
#include <memory>
#include <random>
#include <string>
#include <vector>

#include "bankshot/bankshot.h"

namespace bankshot::testing {

// Skips, visibly, where there is neither a GPU nor the analyser.
class DeviceTest : public ::testing::Test {
 protected:
  void SetUp() override;
};

class Random {
 public:
  explicit Random(unsigned seed) : engine_(seed) {}

  int between(int low, int high) { return low + static_cast<int>(engine_() % (high - low + 1)); }
  bool one_in(int n) { return between(1, n) == 1; }
  double normal() { return std::normal_distribution<double>()(engine_); }

 private:
  std::mt19937 engine_;
};

using DeviceMemory = std::unique_ptr<char, cudaError_t (*)(void*)>;
DeviceMemory device_memory(size_t bytes);

// `value`, rounded to nearest in `dtype`.
double rounded(int dtype, double value);

struct MatrixShape {
  int dtype;
  int64_t rows, cols, batch = 1;
};

// Where the elements lie. Counts are in elements.
struct Placement {
  int layout = BANKSHOT_ROW_MAJOR;
  int64_t ld = 0, batch_stride = 0;
  int offset = 0;  // past a multiple of 256 bytes

  static Placement dense(const MatrixShape& shape, int layout = BANKSHOT_ROW_MAJOR);
  // Aligned to 16 bytes two times in three; a batch lies side by side now and then.
  static Placement random(Random& random, const MatrixShape& shape, int layout);
};

// Everything that is not an element holds NaNs: reading it spoils a result, and writing it shows.
class TestMatrix {
 public:
  TestMatrix(const MatrixShape& shape, const Placement& placement);

  // Calls visit(matrix, row, col) for every element.
  template <class Visit>
  void for_each(const Visit& visit) const {
    for (int64_t matrix = 0; matrix < shape_.batch; ++matrix) {
      for (int64_t row = 0; row < shape_.rows; ++row) {
        for (int64_t col = 0; col < shape_.cols; ++col) visit(matrix, row, col);
      }
    }
  }

  template <class Formula>
  void fill(const Formula& formula) {
    for_each([&](int64_t matrix, int64_t row, int64_t col) { set(index(matrix, row, col), formula(row, col)); });
    upload();
  }
  void fill_normal(Random& random) {
    fill([&](int64_t, int64_t) { return random.normal(); });
  }

  // Waits for the device, fetches the elements, and fails the test if a guard has changed.
  void download();

  double at(int64_t matrix, int64_t row, int64_t col) const { return values_[index(matrix, row, col)]; }
  const std::vector<char>& bytes() const { return bytes_; }
  bankshot_matrix argument() const;
  std::string describe() const;

 private:
  int64_t index(int64_t matrix, int64_t row, int64_t col) const {
    const bool by_rows = placement_.layout == BANKSHOT_ROW_MAJOR;
    return first_ + matrix * placement_.batch_stride +
           (by_rows ? row * placement_.ld + col : col * placement_.ld + row);
  }
  void set(int64_t index, double value);
  void upload();

  MatrixShape shape_;
  Placement placement_;
  int64_t first_;
  std::vector<double> values_;
  std::vector<char> bytes_;
  DeviceMemory memory_;
};

}  // namespace bankshot::testing
