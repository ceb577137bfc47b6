#include "operations.hpp"

#include "on_device.hpp"

namespace bankshot::python {
namespace {

void check(bankshot_status status) {
  if (status == BANKSHOT_OK) return;
  if (status >= BANKSHOT_OUT_OF_MEMORY && status <= BANKSHOT_CUDA_ERROR)
    throw std::runtime_error(bankshot_status_message(status));
  throw std::invalid_argument(bankshot_status_message(status));
}

void require_shapes(bool fit, const Operand& one, const Operand& other) {
  if (!fit) throw std::invalid_argument(one.shape() + " but " + other.shape());
}

}  // namespace

void gemm(bankshot_gemm_args args, int device, bankshot_stream stream, const Allocate& allocate) {
  const OnDevice on_device(device);
  args.struct_size = sizeof args;
  std::size_t bytes = 0;
  check(bankshot_gemm_workspace_size(&args, &bytes));
  if (bytes > 0) args.workspace = allocate(bytes), args.workspace_bytes = bytes;
  check(bankshot_gemm(&args, stream));
}

void matmul(const Operand& a, const Operand& b, const Operand& out, bankshot_stream stream, const Allocate& allocate) {
  bankshot_gemm_args args{};
  args.dtype = common_dtype({a, b, out});
  args.a = a.matrix(), args.b = b.matrix(), args.d = out.matrix();
  args.m = a.rows(), args.n = b.cols(), args.k = a.cols();
  args.batch = a.batch() == 1 ? b.batch() : a.batch();
  args.alpha = 1;
  require_shapes(b.rows() == args.k && (b.batch() == 1 || b.batch() == args.batch), a, b);
  if (out.rows() != args.m || out.cols() != args.n || out.batch() != args.batch) {
    throw std::invalid_argument(out.shape() + " but " + a.shape() + " and " + b.shape());
  }
  gemm(args, a.device(), stream, allocate);
}

void add(const Operand& a, const Operand& b, const Operand& out, bankshot_stream stream) {
  bankshot_add_args args{};
  args.struct_size = sizeof args;
  args.dtype = common_dtype({a, b, out});
  for (const Operand& other : {b, out}) {
    require_shapes(other.tensor.ndim == a.tensor.ndim, a, other);
    for (int back = 0; back < a.tensor.ndim; ++back) require_shapes(other.length(back) == a.length(back), a, other);
  }
  if (a.is_contiguous() && b.is_contiguous() && out.is_contiguous()) {
    args.rows = 1, args.cols = a.size();
    const auto flat = [&](const Operand& x) { return bankshot_matrix{x.data(), args.cols, 0, BANKSHOT_ROW_MAJOR}; };
    args.a = flat(a), args.b = flat(b), args.out = flat(out);
  } else {
    for (const Operand& operand : {a, b, out}) {
      if (a.tensor.ndim != 2 && !operand.is_contiguous()) {
        throw std::invalid_argument(operand.strides() + "; only a matrix may be other than contiguous");
      }
    }
    const bankshot_layout layout = common_layout({a, b, out});
    args.rows = a.rows(), args.cols = a.cols();
    args.a = *a.as(layout), args.b = *b.as(layout), args.out = *out.as(layout);
  }
  const OnDevice on_device(a.device());
  check(bankshot_add(&args, stream));
}

void transpose(const Operand& x, const Operand& out, bankshot_stream stream) {
  const bankshot_dtype dtype = common_dtype({x, out});
  const bankshot_layout layout = common_layout({x, out});
  require_shapes(out.rows() == x.cols() && out.cols() == x.rows() && out.batch() == x.batch(), x, out);
  const bankshot_transpose_args args{sizeof args, dtype, x.rows(), x.cols(), x.batch(), *x.as(layout), *out.as(layout)};
  const OnDevice on_device(x.device());
  check(bankshot_transpose(&args, stream));
}

}  // namespace bankshot::python
