// bankshot._native: the kernel library on DLPack capsules. _frameworks.py knows each framework's streams and allocator.
#include "on_device.hpp"
#include "operations.hpp"
#include "torch_calls.hpp"

namespace bankshot::python {
namespace {

using Array = nb::ndarray<nb::ro>;

bankshot_stream as_stream(std::uintptr_t handle) { return reinterpret_cast<bankshot_stream>(handle); }

// `scratch` takes a number of bytes and gives a capsule. That is returned, for the caller to keep as long as it must.
nb::object matmul_arrays(const Array& a, const Array& b, const Array& out, std::uintptr_t stream, nb::handle scratch) {
  nb::object keeper = nb::none();
  matmul(Operand::of("a", a), Operand::of("b", b), Operand::of("out", out), as_stream(stream), [&](std::size_t bytes) {
    auto* array = new Array(nb::cast<Array>(scratch(bytes)));
    keeper = nb::capsule(array, [](void* kept) noexcept { delete static_cast<Array*>(kept); });
    return const_cast<void*>(array->data());
  });
  return keeper;
}

void add_arrays(const Array& a, const Array& b, const Array& out, std::uintptr_t stream) {
  add(Operand::of("a", a), Operand::of("b", b), Operand::of("out", out), as_stream(stream));
}

void transpose_array(const Array& x, const Array& out, std::uintptr_t stream) {
  transpose(Operand::of("x", x), Operand::of("out", out), as_stream(stream));
}

void synchronize(int device, std::uintptr_t stream) {
  const nb::gil_scoped_release other_threads_run;
  const OnDevice on_device(device);
  const cudaError_t error = cudaStreamSynchronize(as_stream(stream));
  if (error != cudaSuccess) throw std::runtime_error(cudaGetErrorString(error));
}

}  // namespace
}  // namespace bankshot::python

NB_MODULE(_native, module) {
  using namespace bankshot::python;
  nb::set_leak_warnings(false);  // PyTorch keeps its operators, and so our TorchCalls, past the interpreter's end
  const nb::exception<LayoutError> layout_error(module, "LayoutError", PyExc_ValueError);
  module.def("matmul", matmul_arrays).def("add", add_arrays).def("transpose", transpose_array);
  module.def("synchronize", synchronize);
  nb::class_<TorchCalls>(module, "TorchCalls")
      .def(nb::init<nb::handle>())
      .def("matmul", &TorchCalls::matmul)
      .def("add", &TorchCalls::add)
      .def("transpose", &TorchCalls::transpose)
      .def("linear", &TorchCalls::linear, nb::arg(), nb::arg(), nb::arg().none(), nb::arg(), nb::arg(), nb::arg(),
           nb::arg());
}
