#pragma once

#include <fstream>
#include <stdexcept>
#include <string>

#include "support/end_to_end.hpp"

namespace bankshot::end_to_end {

// The number of the line that ends with `mark`, in a file of the project.
inline int line_ending_with(const std::string& file, const std::string& mark) {
  std::ifstream source(source_path(file));
  int number = 1;
  for (std::string line; std::getline(source, line); ++number)
    if (line.ends_with(mark)) return number;
  throw std::invalid_argument("no line of " + file + " ends with " + mark);
}

}  // namespace bankshot::end_to_end
