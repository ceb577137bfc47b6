// An array that Python passed, as DLPack describes it.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <stdexcept>
#include <string>

#include "bankshot/bankshot.h"

namespace bankshot::python {

namespace nb = nanobind;

// The operands could be taken if they had one layout.
struct LayoutError : std::invalid_argument {
  using std::invalid_argument::invalid_argument;
};

// It borrows the array's shape and strides.
struct Operand {
  const char* name;
  nb::dlpack::dltensor tensor;

  static Operand of(const char* name, const nb::ndarray<nb::ro>& array);

  void* data() const { return static_cast<char*>(tensor.data) + tensor.byte_offset; }
  int device() const { return tensor.device.device_id; }
  bool is_on_gpu() const;
  std::optional<bankshot_dtype> dtype() const;

  // Axes count from the last; one that the array lacks has length 1.
  std::int64_t length(int back) const { return back < tensor.ndim ? tensor.shape[tensor.ndim - 1 - back] : 1; }
  std::int64_t stride(int back) const { return length(back) > 1 ? tensor.strides[tensor.ndim - 1 - back] : 0; }
  std::int64_t cols() const { return length(0); }
  std::int64_t rows() const { return length(1); }
  std::int64_t batch() const { return length(2); }
  std::int64_t size() const;
  bool is_contiguous() const;

  // A single row or column may have both layouts.
  std::optional<bankshot_matrix> as(bankshot_layout layout) const;
  // In a layout that it has. Refuses what is no matrix.
  bankshot_matrix matrix() const;

  // For messages.
  std::string shape() const;
  std::string strides() const;
};

// The dtype that the operands share, on the one GPU that holds them all.
bankshot_dtype common_dtype(std::initializer_list<Operand> operands);

// A layout that they all have.
bankshot_layout common_layout(std::initializer_list<Operand> operands);

}  // namespace bankshot::python
