#pragma once

#include <cstdint>
#include <string>

#include "fix/constants.hpp"
#include "fix/patch.hpp"

// Changing the value of a constant expression, where it stands or where its author meant it to be changed.
namespace bankshot::fix {

// Rewrites `expression` itself: `32` to `33`, `N` to `N + 1`, `N + 1` to `N`.
void add_in_place(Patch& patch, const Node& expression, std::int64_t amount);

// Changes the macro, constant or template argument that sets the padding in `expression`. False if there is none.
bool turn_padding_knob(Patch& patch, const Constants& constants, const Node& expression, std::int64_t amount);

// Changes a literal in place, and a name where it gets its value.
void add_at_source(Patch& patch, const Constants& constants, const Node& expression, std::int64_t amount);

// In parentheses, unless it binds as tightly as a product.
std::string as_factor(const Node& expression);

}  // namespace bankshot::fix
