// Whole calls on PyTorch tensors, with no Python in them: on small tensors, Python would take longer than the launch.
// The tensors are reached through DLPack's table of C functions, so nothing here is compiled against PyTorch.
#pragma once

#include <span>

#include "operations.hpp"

namespace bankshot::python {

struct ExchangeApi;

// Each call gives a new tensor, or None if it leaves the case to Python: a subclass, a gradient, a trace, another
// device than the current one, and the like.
class TorchCalls {
 public:
  explicit TorchCalls(nb::handle torch);

  nb::object matmul(nb::handle a, nb::handle b) const;
  nb::object add(nb::handle a, nb::handle b) const;
  nb::object transpose(nb::handle x) const;

  // activation(x * weight^T + bias) on a Hopper GPU, for 16-bit tensors. `checked` is set under PyTorch's dispatcher,
  // which has already dealt with gradients and traces.
  nb::object linear(nb::handle x, nb::handle weight, nb::handle bias, int activation, bool gated, bool constant_weight,
                    bool checked) const;

 private:
  struct Result {
    nb::object tensor;
    Operand operand;
  };

  bool is_observed() const;
  bool is_plain(nb::handle tensor) const;
  std::optional<Operand> view(const char* name, nb::handle tensor) const;
  std::optional<Operand> plain_view(const char* name, nb::handle tensor) const;
  Result empty(std::span<const std::int64_t> shape, const Operand& like) const;
  Allocate allocator(nb::object& keeper, const Operand& like) const;
  bankshot_stream stream(const Operand& on) const;

  const ExchangeApi* api_;
  nb::object tensor_type_, parameter_type_, dtypes_[3];
  nb::object empty_strided_, is_grad_enabled_, is_tracing_, mode_count_, forward_ad_;
  nb::str requires_grad_{"requires_grad"}, is_neg_{"is_neg"}, dual_level_{"_current_level"};
};

}  // namespace bankshot::python
