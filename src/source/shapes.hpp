#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "source/values.hpp"

namespace bankshot::source {

// A type as it lies in memory: an array, of none or more dimensions, of numbers or of structures.
struct Shape {
  std::string name{};  // of a member
  std::int64_t offset = 0;
  std::string type{};
  std::int64_t element_bytes = 0;  // 0 if anything is unknown
  std::int64_t alignment = 1;
  std::vector<std::int64_t> extents{};
  std::vector<Shape> members{};

  std::int64_t bytes() const;
};

// What a variable is, or points to, or is an array of; with all its dimensions. One that is not written is 0.
Shape shape_of(const Variable& variable, Values& values);
// The same of the type in a cast.
Shape shape_of(const Node& descriptor, Values& values);

}  // namespace bankshot::source
