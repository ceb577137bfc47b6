#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "values/source_text.hpp"
#include "values/struct_layout.hpp"

namespace bankshot::values {

// A name that stands for a struct, or for several in a row, and where its declaration says that they are.
struct StructVariable {
  enum class Home : std::uint8_t { shared, dynamic_shared, parameter, device, local };

  Home home = Home::local;
  std::string_view array{};   // the `extern __shared__` one that it starts at
  std::size_t parameter = 0;  // the position of the pointer, and how many the function has
  std::size_t parameters = 0;
  StructLayout layout{};
  bool is_sealed = false;  // no pointer into it is made, so every access names its member
};

// What a name means in a function. Nothing unless it is declared once, in one of these ways:
//
//   __shared__ Type name;   __device__ Type name[4];   extern __shared__ Type name[];   Type name;
//   Type* name, as a parameter
//   Type& name = *reinterpret_cast<Type*>(dynamic);   auto* name = (Type*)dynamic;
std::optional<StructVariable> find_struct_variable(const SourceText& file, const SourceText::Function& function,
                                                   std::string_view name);

// `name.member`, `name->member` or `name[index].member`.
struct MemberUse {
  std::string_view variable{};
  std::string_view member{};
  bool is_indexed = false;
  bool takes_address = false;
};

// The one that starts at a token.
std::optional<MemberUse> member_use_at(Tokens tokens, std::size_t index);

}  // namespace bankshot::values
