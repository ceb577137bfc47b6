#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "model/source_location.hpp"

namespace bankshot::binary {

// A variable or a member, as an array of none or more dimensions.
struct Declaration {
  std::string name{};
  SourceLocation source{};
  std::uint32_t offset = 0;  // of a member, in its structure
  std::string element_type{};
  std::uint32_t element_bytes = 0;
  std::vector<std::uint32_t> extents{};  // outermost first, which is 0 for `extern __shared__ T a[]`
  std::vector<Declaration> members{};    // of an element

  std::uint64_t bytes() const;
};

// CuTe's Swizzle<bits, base, shift>.
struct Swizzle {
  int bits = 0;
  int base = 0;
  int shift = 0;

  constexpr std::uint32_t mask() const { return ((1U << bits) - 1) << base; }  // the bits that it changes
  // It is its own inverse.
  constexpr std::uint32_t operator()(std::uint32_t index) const { return index ^ (index >> shift & mask()); }
  auto operator<=>(const Swizzle&) const = default;
};

// What the source says of a program's shared memory, in each instantiation.
struct Declarations {
  std::map<std::string, Declaration> shared_variables{};  // by symbol
  std::map<std::string, std::set<Swizzle>> swizzles{};    // in the types of a function's variables, by its symbol

  // Adds those of what `nvcc -G -ptx` wrote. Throws Error.
  void read(std::string_view text);
};

// Those that the name of a type or of a kernel spells out.
std::set<Swizzle> swizzles_named_in(std::string_view name);

}  // namespace bankshot::binary
