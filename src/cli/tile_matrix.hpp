#pragma once

#include <span>
#include <vector>

#include "model/inquiry.hpp"
#include "repair/shared_names.hpp"

namespace bankshot::cli {

// The tiles that a line touches, each as the matrix that it stands for; or, if `raw`, as it lies in memory.
std::vector<inquiry::Matrix> tiles_in(const inquiry::Answer& answer, const repair::SharedNames& names,
                                      std::span<const ArrayView> declared, bool raw);

}  // namespace bankshot::cli
