#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "fix/code.hpp"

namespace bankshot::fix {

// The values of names that the source leaves open: template parameters, "blockDim.x", "lane". A type's is its size.
using Bindings = std::map<std::string, std::int64_t, std::less<>>;

// Of the template parameters of `function`, from a demangled name such as "matmul<float, 16>".
Bindings template_bindings(const Node& function, std::string_view instance);

// The bytes of a built-in or vector type: "unsigned short", "float4", "__nv_bfloat16".
std::optional<std::uint32_t> size_of_type(std::string_view name);

// Works out integer expressions, through macros and variables with a known initial value.
class Constants {
 public:
  Constants(const Code& code, Bindings bindings) : code_(code), bindings_(std::move(bindings)) {}

  const Code& code() const { return code_; }
  const Bindings& bindings() const { return bindings_; }

  std::optional<std::int64_t> value_of(const Node& expression) const;
  std::optional<std::uint32_t> size_of(std::string_view type) const;

 private:
  std::optional<std::int64_t> evaluate(const Node& expression, int& budget) const;
  std::optional<std::int64_t> evaluate_name(const Node& name, int& budget) const;

  const Code& code_;
  Bindings bindings_;
};

}  // namespace bankshot::fix
