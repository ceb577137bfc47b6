#include "torch_calls.hpp"

#include <cuda_runtime_api.h>

#include <array>
#include <vector>

namespace bankshot::python {

// DLPackExchangeAPI, of DLPack 1.3.
struct ExchangeApi {
  std::uint32_t major_version, minor_version;
  const void *older_api, *allocate, *export_managed, *import_managed;
  int (*describe)(void* object, nb::dlpack::dltensor* tensor);
  int (*current_stream)(std::int32_t device_type, std::int32_t device, void** stream);
};

namespace {

const ExchangeApi* exchange_api(nb::handle tensor_type) {
  const nb::object capsule = tensor_type.attr("__dlpack_c_exchange_api__");
  const auto* api = static_cast<const ExchangeApi*>(PyCapsule_GetPointer(capsule.ptr(), "dlpack_exchange_api"));
  if (api == nullptr) throw nb::python_error();
  if (api->major_version != 1 || api->describe == nullptr) throw nb::attribute_error("an unknown version of DLPack");
  return api;
}

nb::object tuple_of(std::span<const std::int64_t> numbers) {
  const nb::object tuple = nb::steal(PyTuple_New(std::ssize(numbers)));
  for (Py_ssize_t i = 0; i < std::ssize(numbers); ++i) PyTuple_SetItem(tuple.ptr(), i, PyLong_FromLongLong(numbers[i]));
  return tuple;
}

std::span<const std::int64_t> shape_of(const Operand& x) {
  return {x.tensor.shape, static_cast<size_t>(x.tensor.ndim)};
}
bool is_true(nb::handle value) { return value.ptr() == Py_True; }

bool is_hopper(int device) {
  int major = 0;
  cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, device);
  return major == 9;
}

// Leading dimensions count as more rows, if the tensor is contiguous.
std::optional<bankshot_matrix> as_rows(const Operand& x) {
  if (x.is_contiguous()) return bankshot_matrix{x.data(), x.cols(), 0, BANKSHOT_ROW_MAJOR};
  if (x.tensor.ndim != 2) return std::nullopt;
  const auto by_rows = x.as(BANKSHOT_ROW_MAJOR), by_cols = x.as(BANKSHOT_COL_MAJOR);
  if (by_rows && by_rows->ld >= x.cols()) return by_rows;
  return by_cols && by_cols->ld >= x.rows() ? by_cols : std::nullopt;
}

bool are_alike(const Operand& x, const Operand& y) {
  return x.tensor.dtype == y.tensor.dtype && x.device() == y.device();
}

}  // namespace

TorchCalls::TorchCalls(nb::handle torch)
    : api_(exchange_api(torch.attr("Tensor"))),
      tensor_type_(torch.attr("Tensor")),
      parameter_type_(torch.attr("nn").attr("Parameter")),
      dtypes_{torch.attr("float16"), torch.attr("bfloat16"), torch.attr("float32")},
      // What torch.compile's own code allocates with; torch.empty takes twice as long.
      empty_strided_(torch.attr("_C").attr("_dynamo").attr("guards").attr("_empty_strided_cuda")),
      is_grad_enabled_(torch.attr("is_grad_enabled")),
      is_tracing_(torch.attr("_C").attr("_is_tracing")),
      mode_count_(torch.attr("_C").attr("_len_torch_dispatch_stack")),
      forward_ad_(torch.attr("autograd").attr("forward_ad")) {}

// Whether something records operations, and would miss ours.
bool TorchCalls::is_observed() const {
  return is_true(is_tracing_()) || nb::cast<int>(mode_count_()) > 0 ||
         nb::cast<int>(forward_ad_.attr(dual_level_)) >= 0;
}

bool TorchCalls::is_plain(nb::handle tensor) const {
  return (tensor.type().is(tensor_type_) || tensor.type().is(parameter_type_)) &&
         !(is_true(tensor.attr(requires_grad_)) && is_true(is_grad_enabled_())) && !is_true(tensor.attr(is_neg_)());
}

std::optional<Operand> TorchCalls::view(const char* name, nb::handle tensor) const {
  Operand operand{name, {}};
  if (api_->describe(tensor.ptr(), &operand.tensor) != 0) PyErr_Clear();  // it is sparse, or has no memory
  return operand.is_on_gpu() && operand.dtype() && operand.tensor.data != nullptr ? std::optional(operand)
                                                                                  : std::nullopt;
}

std::optional<Operand> TorchCalls::plain_view(const char* name, nb::handle tensor) const {
  return is_plain(tensor) ? view(name, tensor) : std::nullopt;
}

// Contiguous, and on the current device.
TorchCalls::Result TorchCalls::empty(std::span<const std::int64_t> shape, const Operand& like) const {
  std::vector<std::int64_t> strides(shape.size(), 1);
  for (size_t axis = shape.size(); axis > 1; --axis) strides[axis - 2] = strides[axis - 1] * shape[axis - 1];
  Result result{empty_strided_(tuple_of(shape), tuple_of(strides), dtypes_[*like.dtype()]), {"out", {}}};
  if (api_->describe(result.tensor.ptr(), &result.operand.tensor) != 0) throw nb::python_error();
  return result;
}

// PyTorch hands memory out again in stream order, so the scratch may go as soon as the call is enqueued.
Allocate TorchCalls::allocator(nb::object& keeper, const Operand& like) const {
  return [this, &keeper, &like](std::size_t bytes) {
    const Result scratch = empty(std::array{static_cast<std::int64_t>(bytes * 8 / like.tensor.dtype.bits + 1)}, like);
    keeper = scratch.tensor;
    return scratch.operand.data();
  };
}

bankshot_stream TorchCalls::stream(const Operand& on) const {
  void* stream = nullptr;
  if (api_->current_stream(nb::device::cuda::value, on.device(), &stream) != 0) throw nb::python_error();
  return static_cast<bankshot_stream>(stream);
}

nb::object TorchCalls::matmul(nb::handle left, nb::handle right) const {
  const auto a = plain_view("a", left), b = plain_view("b", right);
  if (!a || !b || a->tensor.ndim != 2 || b->tensor.ndim != 2 || is_observed()) return nb::none();
  const Result out = empty(std::array{a->rows(), b->cols()}, *a);
  if (!are_alike(*a, out.operand)) return nb::none();
  nb::object scratch;
  python::matmul(*a, *b, out.operand, stream(*a), allocator(scratch, *a));
  return out.tensor;
}

nb::object TorchCalls::add(nb::handle left, nb::handle right) const {
  const auto a = plain_view("a", left), b = plain_view("b", right);
  if (!a || !b || !a->is_contiguous() || !b->is_contiguous() || is_observed()) return nb::none();
  const Result out = empty(shape_of(*a), *a);
  if (!are_alike(*a, out.operand)) return nb::none();
  python::add(*a, *b, out.operand, stream(*a));
  return out.tensor;
}

nb::object TorchCalls::transpose(nb::handle source) const {
  const auto x = plain_view("x", source);
  if (!x || x->tensor.ndim != 2 || !x->is_contiguous() || is_observed()) return nb::none();
  const Result out = empty(std::array{x->cols(), x->rows()}, *x);
  if (!are_alike(*x, out.operand)) return nb::none();
  python::transpose(*x, out.operand, stream(*x));
  return out.tensor;
}

nb::object TorchCalls::linear(nb::handle input, nb::handle weight, nb::handle bias, int activation, bool gated,
                              bool constant_weight, bool checked) const {
  const auto look = [&](nb::handle tensor) { return checked ? view("", tensor) : plain_view("", tensor); };
  const auto x = look(input), w = look(weight), b = bias.is_none() ? std::nullopt : look(bias);
  if (!x || !w || (!b && !bias.is_none()) || (!checked && is_observed())) return nb::none();
  const std::int64_t n = w->rows(), k = w->cols();
  const auto x_rows = as_rows(*x), w_rows = as_rows(*w);
  const bool fit = x->tensor.ndim >= 1 && w->tensor.ndim == 2 && x->cols() == k && k > 0 && !(gated && n % 2 != 0);
  const bool bias_fits = !b || (are_alike(*x, *b) && b->tensor.ndim == 1 && b->cols() == n && b->is_contiguous());
  if (!fit || !bias_fits || !x_rows || !w_rows || !are_alike(*x, *w)) return nb::none();
  if (x->dtype() == BANKSHOT_F32 || !is_hopper(x->device())) return nb::none();

  std::vector<std::int64_t> shape(shape_of(*x).begin(), shape_of(*x).end());
  shape.back() = gated ? n / 2 : n;
  const Result out = empty(shape, *x);
  if (!are_alike(*x, out.operand)) return nb::none();
  bankshot_gemm_args args{};
  args.dtype = *x->dtype();
  args.m = x->size() / k, args.n = n, args.k = k, args.batch = 1;
  args.a = *x_rows, args.b = *w_rows, args.d = *as_rows(out.operand);
  args.b.layout = w_rows->layout == BANKSHOT_ROW_MAJOR ? BANKSHOT_COL_MAJOR : BANKSHOT_ROW_MAJOR;
  args.alpha = 1;
  args.bias = b ? b->data() : nullptr;
  args.activation = activation;
  args.gated = gated;
  args.constant = constant_weight ? BANKSHOT_CONSTANT_B : 0;
  nb::object scratch;
  gemm(args, x->device(), stream(*x), allocator(scratch, *x));
  return out.tensor;
}

}  // namespace bankshot::python
