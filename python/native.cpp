// bankshot._native: the kernel library on DLPack capsules. _arrays.py knows each framework's streams and allocator.
#include <cuda_runtime_api.h>
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <cstdint>
#include <initializer_list>
#include <stdexcept>
#include <string>

#include "bankshot/bankshot.h"

namespace {

namespace nb = nanobind;
using Array = nb::ndarray<nb::ro>;

struct LayoutError : std::invalid_argument {
  using std::invalid_argument::invalid_argument;
};

template <typename Get>
std::string tuple_of(std::size_t size, Get get) {
  std::string text(1, '(');
  for (std::size_t axis = 0; axis < size; ++axis) text.append(axis == 0 ? "" : ", ").append(std::to_string(get(axis)));
  return text.append(size == 1 ? ",)" : ")");
}

struct Operand {
  const char* name;
  const Array& array;

  // Axes count from the last; one that the array lacks has length 1.
  std::int64_t length(std::size_t back) const { return back < array.ndim() ? array.shape(array.ndim() - 1 - back) : 1; }
  std::int64_t stride(std::size_t back) const { return length(back) > 1 ? array.stride(array.ndim() - 1 - back) : 0; }
  std::int64_t cols() const { return length(0); }
  std::int64_t rows() const { return length(1); }
  std::int64_t batch() const { return length(2); }

  std::string shape() const {
    return name + (" has shape " + tuple_of(array.ndim(), [&](std::size_t i) { return array.shape(i); }));
  }
  std::string strides() const {
    return name + (" has strides " + tuple_of(array.ndim(), [&](std::size_t i) { return array.stride(i); }));
  }

  std::string dtype() const {
    using Code = nb::dlpack::dtype_code;
    const auto code = static_cast<Code>(array.dtype().code);
    if (code == Code::Bool) return "bool";
    const char* kind = code == Code::Int       ? "int"
                       : code == Code::UInt    ? "uint"
                       : code == Code::Bfloat  ? "bfloat"
                       : code == Code::Complex ? "complex"
                                               : "float";
    return kind + std::to_string(array.dtype().bits);
  }

  bool is_contiguous() const {
    std::int64_t expected = 1;
    for (std::size_t back = 0; back < array.ndim(); expected *= length(back++))
      if (length(back) > 1 && stride(back) != expected) return false;
    return true;
  }

  bankshot_matrix matrix() const {
    if (array.ndim() != 2 && array.ndim() != 3)
      throw std::invalid_argument(shape() + "; it must be a matrix or a batch of them");
    if (cols() <= 1 || stride(0) == 1 || array.size() == 0)
      return {array.data(), rows() > 1 ? stride(1) : cols(), stride(2), BANKSHOT_ROW_MAJOR};
    if (rows() <= 1 || stride(1) == 1) return {array.data(), stride(0), stride(2), BANKSHOT_COL_MAJOR};
    throw std::invalid_argument(strides() + "; its rows or its columns must be contiguous");
  }
};

// The dtype that the operands share, on the one GPU that holds them all.
bankshot_dtype common_dtype(std::initializer_list<Operand> operands) {
  const Operand& first = *operands.begin();
  for (const Operand& operand : operands) {
    const std::string name = operand.name;
    const int place = operand.array.device_type();
    if (place != nb::device::cuda::value && place != nb::device::cuda_managed::value)
      throw std::invalid_argument(name + " is not on a CUDA device");
    if (operand.array.device_id() != first.array.device_id()) {
      throw std::invalid_argument(name + " is on device " + std::to_string(operand.array.device_id()) + " but " +
                                  first.name + " is on device " + std::to_string(first.array.device_id()));
    }
    if (operand.array.dtype() != first.array.dtype())
      throw nb::type_error(
          (name + " has dtype " + operand.dtype() + " but " + first.name + " has " + first.dtype()).c_str());
  }
  const std::string dtype = first.dtype();
  if (dtype == "float16") return BANKSHOT_F16;
  if (dtype == "bfloat16") return BANKSHOT_BF16;
  if (dtype == "float32") return BANKSHOT_F32;
  throw nb::type_error((first.name + (" has dtype " + dtype + "; it must be float16, bfloat16 or float32")).c_str());
}

void require_shapes(bool fit, const Operand& one, const Operand& other) {
  if (!fit) throw std::invalid_argument(one.shape() + " but " + other.shape());
}

void require_one_layout(const Operand& one, const Operand& other) {
  if (one.matrix().layout != other.matrix().layout)
    throw LayoutError(one.strides() + " but " + other.strides() + "; both must be row-major or both column-major");
}

// Calls `function` on the array's device, whichever is current.
template <typename Args>
void call(bankshot_status (*function)(const Args*, bankshot_stream), const Args& args, const Array& array,
          std::uintptr_t stream) {
  int current = 0;
  cudaGetDevice(&current);
  if (current != array.device_id()) cudaSetDevice(array.device_id());
  const bankshot_status status = function(&args, reinterpret_cast<bankshot_stream>(stream));
  if (current != array.device_id()) cudaSetDevice(current);
  if (status >= BANKSHOT_OUT_OF_MEMORY) throw std::runtime_error(bankshot_status_message(status));
  if (status != BANKSHOT_OK) throw std::invalid_argument(bankshot_status_message(status));
}

void matmul(const Array& left, const Array& right, const Array& result, std::uintptr_t stream) {
  const Operand a{"a", left}, b{"b", right}, out{"out", result};
  bankshot_gemm_args args{};
  args.struct_size = sizeof args;
  args.dtype = common_dtype({a, b, out});
  args.a = a.matrix(), args.b = b.matrix(), args.d = out.matrix();
  args.m = a.rows(), args.n = b.cols(), args.k = a.cols();
  args.batch = a.batch() == 1 ? b.batch() : a.batch();
  args.alpha = 1;
  require_shapes(b.rows() == args.k && (b.batch() == 1 || b.batch() == args.batch), a, b);
  if (out.rows() != args.m || out.cols() != args.n || out.batch() != args.batch)
    throw std::invalid_argument(out.shape() + " but " + a.shape() + " and " + b.shape());
  call(bankshot_gemm, args, left, stream);
}

void add(const Array& left, const Array& right, const Array& result, std::uintptr_t stream) {
  const Operand a{"a", left}, b{"b", right}, out{"out", result};
  bankshot_add_args args{};
  args.struct_size = sizeof args;
  args.dtype = common_dtype({a, b, out});
  for (const Operand& other : {b, out}) {
    require_shapes(other.array.ndim() == left.ndim(), a, other);
    for (std::size_t back = 0; back < left.ndim(); ++back)
      require_shapes(other.length(back) == a.length(back), a, other);
  }
  if (a.is_contiguous() && b.is_contiguous() && out.is_contiguous()) {
    args.rows = 1, args.cols = static_cast<std::int64_t>(left.size());
    const auto flat = [&](const Array& array) {
      return bankshot_matrix{array.data(), args.cols, 0, BANKSHOT_ROW_MAJOR};
    };
    args.a = flat(left), args.b = flat(right), args.out = flat(result);
  } else {
    for (const Operand& operand : {a, b, out}) {
      if (left.ndim() != 2 && !operand.is_contiguous())
        throw std::invalid_argument(operand.strides() + "; only a matrix may be other than contiguous");
    }
    require_one_layout(a, b);
    require_one_layout(a, out);
    args.rows = a.rows(), args.cols = a.cols();
    args.a = a.matrix(), args.b = b.matrix(), args.out = out.matrix();
  }
  call(bankshot_add, args, left, stream);
}

void transpose(const Array& source, const Array& result, std::uintptr_t stream) {
  const Operand x{"x", source}, out{"out", result};
  const bankshot_transpose_args args{sizeof args, common_dtype({x, out}), x.rows(), x.cols(), x.batch(), x.matrix(),
                                     out.matrix()};
  require_shapes(out.rows() == x.cols() && out.cols() == x.rows() && out.batch() == x.batch(), x, out);
  require_one_layout(x, out);
  call(bankshot_transpose, args, source, stream);
}

void synchronize(int device, std::uintptr_t stream) {
  const nb::gil_scoped_release other_threads_run;
  int current = 0;
  cudaGetDevice(&current);
  cudaSetDevice(device);
  const cudaError_t error = cudaStreamSynchronize(reinterpret_cast<cudaStream_t>(stream));
  cudaSetDevice(current);
  if (error != cudaSuccess) throw std::runtime_error(cudaGetErrorString(error));
}

}  // namespace

NB_MODULE(_native, module) {
  const nb::exception<LayoutError> layout_error(module, "LayoutError", PyExc_ValueError);
  module.def("matmul", matmul).def("add", add).def("transpose", transpose).def("synchronize", synchronize);
}
