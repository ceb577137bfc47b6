// An n x n product C = A * B whose every element can be checked exactly, and quickly.
//
// The elements are small integers, so no sum rounds. A's rows and B's columns repeat with prime periods that no tile
// shares, so the host computes only 61 x 59 dot products.
#pragma once

#include "harness.cuh"

class GemmProblem {
 public:
  static constexpr Sizes sizes{256, 128, 16384};

  explicit GemmProblem(size_t n) : n_(n) {}

  template <class T>
  std::vector<T> a_by_rows() const {
    return tabulate<T>(n_ * n_, [&](size_t i) { return a(i / n_, i % n_); });
  }
  template <class T>
  std::vector<T> b_by_rows() const {
    return tabulate<T>(n_ * n_, [&](size_t i) { return b(i / n_, i % n_); });
  }
  template <class T>
  std::vector<T> b_by_columns() const {
    return tabulate<T>(n_ * n_, [&](size_t i) { return b(i % n_, i / n_); });
  }

  std::vector<float> c_by_rows() const {
    const auto corner = tabulate<float>(a_period * b_period, [&](size_t i) {
      float sum = 0;
      for (size_t k = 0; k < n_; ++k) sum += a(i / b_period, k) * b(k, i % b_period);
      return sum;
    });
    return tabulate<float>(n_ * n_, [&](size_t i) { return corner[i / n_ % a_period * b_period + i % n_ % b_period]; });
  }

 private:
  static constexpr size_t a_period = 61, b_period = 59;

  static float noise(unsigned line, unsigned k) {
    const unsigned seed = (k * 128 + line) * 2654435761U;
    return static_cast<float>((seed ^ seed >> 15) * 2654435761U >> 29) - 4;
  }
  static float a(size_t row, size_t k) { return noise(row % a_period, k); }
  static float b(size_t k, size_t column) { return noise(a_period + column % b_period, k); }

  size_t n_;
};
