#pragma once

#include <optional>
#include <span>
#include <string>

#include "model/inquiry.hpp"
#include "report/layout.hpp"

namespace bankshot::cli {

// The rows or the columns to print.
struct Window {
  int first = 0;
  int last = 0;
};

// Its values, where they came from, and who holds them. Without windows, as much as fits a screen. Throws Error for a
// window outside it.
std::string matrix_text(const inquiry::Matrix& matrix, std::span<const ArrayView> arrays, std::optional<Window> rows,
                        std::optional<Window> columns, const report::Terminal& terminal);

// In NumPy's format. What NumPy has no type for is widened to float32.
std::string npy_of(const inquiry::Matrix& matrix);

}  // namespace bankshot::cli
