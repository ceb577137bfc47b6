#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "machine/flows.hpp"
#include "values/source_text.hpp"

namespace bankshot::values {

struct StructLayout {
  std::vector<machine::Member> members{};
  std::uint64_t bytes = 0;
};

// The type that ends at a token of a file, if that plainly gives it: a struct of scalars, vectors and arrays of those,
// whose extents are constants of the file.
std::optional<StructLayout> lay_out_struct(Tokens file, std::size_t type);

}  // namespace bankshot::values
