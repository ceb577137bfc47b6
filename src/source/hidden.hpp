#pragma once

#include <set>

#include "source/code.hpp"

// What code may do without showing it where it is used.
namespace bankshot::source {

// What a kernel may run without naming it: operators, methods, initialisers of members, default arguments and device
// lambdas, with the functions and macros that those name.
std::set<const Node*> implicit_code_in(const Code& code);

// Whether the name of a type stands for a reference, through aliases and macros.
bool hides_reference(const Code& code, Place type);
// Whether a reference may be used to reach more than what it is bound to.
bool may_reach_beyond(const Code& code, const Variable& reference);
// Whether that is so of a parameter of any lambda, `operator()` or function whose address is taken.
bool has_far_reaching_functor(const Code& code);

// Whether an element that is passed to something with no known definition may be bound to a reference that strays.
bool may_bind_far(const Code& code, Place call);
// Whether a method may use its object, or a member, as more than what it is.
bool may_stray(const Node& method);
// A constructor or an operator that could do either with an element of that type. Null if there is none.
const Node* straying_implicit_code(const Code& code, const Node* type);
// Whether any structure has a member that is a reference.
bool has_reference_member(const Code& code);

// Whether an expression, or a type, may be one of floating point.
bool may_be_real(const Code& code, Place place);

}  // namespace bankshot::source
