#include "operand.hpp"

#include <algorithm>

namespace bankshot::python {
namespace {

using Code = nb::dlpack::dtype_code;

std::string tuple_of(const std::int64_t* numbers, int count) {
  std::string text(1, '(');
  for (int axis = 0; axis < count; ++axis) text.append(axis == 0 ? "" : ", ").append(std::to_string(numbers[axis]));
  return text.append(count == 1 ? ",)" : ")");
}

std::string name_of(nb::dlpack::dtype dtype) {
  const auto with_bits = [&](const char* kind) { return kind + std::to_string(dtype.bits); };
  switch (static_cast<Code>(dtype.code)) {
    case Code::Bool: return "bool";
    case Code::Int: return with_bits("int");
    case Code::UInt: return with_bits("uint");
    case Code::Bfloat: return with_bits("bfloat");
    case Code::Complex: return with_bits("complex");
    default: return with_bits("float");
  }
}

std::string has_dtype(const Operand& operand) { return operand.name + (" has dtype " + name_of(operand.tensor.dtype)); }

}  // namespace

Operand Operand::of(const char* name, const nb::ndarray<nb::ro>& array) {
  return {name,
          {.data = const_cast<void*>(array.data()),
           .device = {array.device_type(), array.device_id()},
           .ndim = static_cast<std::int32_t>(array.ndim()),
           .dtype = array.dtype(),
           .shape = const_cast<std::int64_t*>(array.shape_ptr()),
           .strides = const_cast<std::int64_t*>(array.stride_ptr())}};
}

bool Operand::is_on_gpu() const {
  const int place = tensor.device.device_type;
  return place == nb::device::cuda::value || place == nb::device::cuda_managed::value;
}

std::optional<bankshot_dtype> Operand::dtype() const {
  const auto is = [&](Code code, int bits) {
    return static_cast<Code>(tensor.dtype.code) == code && tensor.dtype.bits == bits;
  };
  if (is(Code::Float, 16)) return BANKSHOT_F16;
  if (is(Code::Bfloat, 16)) return BANKSHOT_BF16;
  if (is(Code::Float, 32)) return BANKSHOT_F32;
  return std::nullopt;
}

std::int64_t Operand::size() const {
  std::int64_t elements = 1;
  for (int back = 0; back < tensor.ndim; ++back) elements *= length(back);
  return elements;
}

bool Operand::is_contiguous() const {
  std::int64_t expected = 1;
  for (int back = 0; back < tensor.ndim; expected *= length(back++)) {
    if (length(back) > 1 && stride(back) != expected) return false;
  }
  return true;
}

std::optional<bankshot_matrix> Operand::as(bankshot_layout layout) const {
  const int along = layout == BANKSHOT_ROW_MAJOR ? 0 : 1, across = 1 - along;
  if (length(along) > 1 && stride(along) != 1 && size() > 0) return std::nullopt;
  return bankshot_matrix{data(), length(across) > 1 ? stride(across) : length(along), stride(2), layout};
}

bankshot_matrix Operand::matrix() const {
  if (tensor.ndim != 2 && tensor.ndim != 3)
    throw std::invalid_argument(shape() + "; it must be a matrix or a batch of them");
  if (const auto by_rows = as(BANKSHOT_ROW_MAJOR)) return *by_rows;
  if (const auto by_cols = as(BANKSHOT_COL_MAJOR)) return *by_cols;
  throw std::invalid_argument(strides() + "; its rows or its columns must be contiguous");
}

std::string Operand::shape() const { return name + (" has shape " + tuple_of(tensor.shape, tensor.ndim)); }
std::string Operand::strides() const { return name + (" has strides " + tuple_of(tensor.strides, tensor.ndim)); }

bankshot_dtype common_dtype(std::initializer_list<Operand> operands) {
  const Operand& first = *operands.begin();
  for (const Operand& operand : operands) {
    if (!operand.is_on_gpu()) throw std::invalid_argument(operand.name + std::string(" is not on a CUDA device"));
    if (operand.device() != first.device()) {
      throw std::invalid_argument(operand.name + (" is on device " + std::to_string(operand.device())) + " but " +
                                  first.name + " is on device " + std::to_string(first.device()));
    }
    if (operand.tensor.dtype != first.tensor.dtype) {
      throw nb::type_error((has_dtype(operand) + " but " + first.name + " has " + name_of(first.tensor.dtype)).c_str());
    }
  }
  if (const auto dtype = first.dtype()) return *dtype;
  throw nb::type_error((has_dtype(first) + "; it must be float16, bfloat16 or float32").c_str());
}

bankshot_layout common_layout(std::initializer_list<Operand> operands) {
  for (const Operand& operand : operands) operand.matrix();
  const auto first_without = [&](bankshot_layout layout) {
    return std::ranges::find_if(operands, [&](const Operand& operand) { return !operand.as(layout); });
  };
  const Operand *by_cols = first_without(BANKSHOT_ROW_MAJOR), *by_rows = first_without(BANKSHOT_COL_MAJOR);
  if (by_cols == operands.end()) return BANKSHOT_ROW_MAJOR;
  if (by_rows == operands.end()) return BANKSHOT_COL_MAJOR;
  throw LayoutError(std::min(by_rows, by_cols)->strides() + " but " + std::max(by_rows, by_cols)->strides() +
                    "; both must be row-major or both column-major");
}

}  // namespace bankshot::python
