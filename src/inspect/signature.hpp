#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "model/array_view.hpp"
#include "model/kernel_info.hpp"

namespace bankshot::inspect {

struct NamedParameter {
  std::string name{};
  Elements elements{};  // its own type, or the one that it points to
  Subscripts rows{};    // of a pointer to arrays
};

// One for each of the kernel's. The names are from its source, in C++ or Python; without that they are `arg0` and so
// on.
std::vector<NamedParameter> signature_of(const KernelInfo& kernel);

// Each of them, taken as an `int`.
Subscripts integer_arguments(const KernelInfo& kernel, std::span<const std::byte> parameters);

}  // namespace bankshot::inspect
