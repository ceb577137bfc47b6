#pragma once

#include <deque>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "model/source_location.hpp"
#include "source/syntax.hpp"

namespace bankshot::source {

// Whatever a name can stand for: a variable, a parameter, a member, an enumerator, an alias of a type or a macro.
struct Variable {
  const Node* name = nullptr;
  const Node* declaration = nullptr;
  const Node* value = nullptr;            // what it starts as, or null
  std::vector<const Node*> dimensions{};  // its array declarators, as written from left to right
  int pointers = 0;                       // how many `*` it has
  bool is_reference = false;

  // Nothing unless this is where the name is declared.
  static std::optional<Variable> declared_by(const Node& name);

  bool has_specifier(std::string_view word) const;
  bool is_shared() const { return has_specifier("__shared__"); }
  bool is_macro() const { return declaration->is("preproc_def"); }
  bool is_parameter() const;  // of a function, a lambda or a macro
  bool is_template_parameter() const;
  const Node* type() const { return declaration->child("type"); }  // without its declarators; may be null
  // The function, lambda or macro of a parameter; a block; a structure's body. Null if it is visible everywhere.
  const Node* scope() const;
};

// One call of a function or a lambda, or one expansion of a macro, by which the code inside it is reached.
struct Frame {
  const Frame* caller = nullptr;
  const Node* call = nullptr;  // or the name of a macro that has no parameters
  const Node* callee = nullptr;

  bool is_macro() const { return callee->is("preproc_def", "preproc_function_def"); }
  auto operator<=>(const Frame&) const = default;
};

// An expression, and the calls that lead to it.
struct Place {
  const Node* node = nullptr;
  const Frame* frame = nullptr;

  Place at(const Node& other) const { return {&other, frame}; }
  Place bare() const { return at(node->bare()); }
  // Where the macros that it lies in are used.
  Place outside_macros() const;
  auto operator<=>(const Place&) const = default;
};

// The user's files, and which declaration each name in them refers to. All sides of an `#if` count, and overloads are
// not told apart: what is true of all of them is true of the one that the compiler takes.
class Code {
 public:
  // A file with no path holds the command line's macros, and is never edited.
  const SourceFile& add(std::string path, std::string text, bool is_header = false);
  const std::deque<SourceFile>& files() const { return files_; }

  // Every identifier that is spelt so.
  std::span<const Node* const> named(std::string_view name) const;
  // Every declaration of that name.
  std::span<const Variable> variables(std::string_view name) const;
  // A name that a macro leaves free means what it does where the macro is used. Null if it is not the user's.
  const Variable* resolve(Place identifier) const;
  const Variable* resolve_at(std::string_view name, const Node& place) const;
  // Whether its name has another declaration that could be the one in force.
  bool has_rival(const Variable& variable) const;
  // Where it is named, through each expansion of a macro that names it.
  const std::vector<Place>& mentions_of(const Variable& variable) const;
  // The line, if any, on which it is named in code that could not be parsed.
  std::optional<int> unparsed_mention(const Variable& variable) const;

  // Whether a macro may make that name with `##`.
  bool may_be_pasted(std::string_view name) const;

  // The definitions of the functions and the macros with parameters that have that simple name.
  std::vector<const Node*> definitions_of(std::string_view name) const;
  // Those that a call may mean, going by namespaces and the number of arguments; or its lambda.
  std::vector<const Node*> callees_of(Place call) const;
  // The calls of a function, lambda or macro. Nothing if it is also used in another way, as by its address.
  std::optional<std::vector<const Node*>> calls_of(const Node& callee) const;
  // The functions and macros that the code below `start` names, and those that they name.
  std::set<const Node*> reachable_from(const Node& start) const;

  const Frame* frame(Place call, const Node& callee) const;

 private:
  bool may_be_hidden_by_macro(const Variable& variable) const;
  std::vector<const Frame*> expansions_of(const Node& macro, int depth) const;

  std::deque<SourceFile> files_;
  std::map<std::string_view, std::vector<const Node*>> identifiers_;
  std::map<std::string_view, std::vector<Variable>> variables_;
  std::vector<std::vector<std::string>> pastes_;  // the words of each; a parameter is empty
  mutable std::set<Frame> frames_;
  mutable std::map<const Node*, bool> hidden_;
  mutable std::map<const Node*, std::vector<Place>> mentions_;
};

// Of a function, a lambda or a macro.
std::vector<const Node*> parameters_of(const Node& function);
std::vector<const Node*> template_parameters_of(const Node& function);
// Of a call, or of a template.
std::vector<const Node*> arguments_of(const Node& call);
// The `<...>` of a call.
std::vector<const Node*> template_arguments_of(const Node& call);
// What a declaration or a parameter declares first.
std::optional<Variable> variable_in(const Node& declaration);
// The expression that a macro is, or that a function consists of returning. Null if there is none.
const Node* result_of(const Node& callee);
// Whether the function or lambda around a `return` gives a reference.
bool returns_reference(const Node& statement);
// The call that `name` is the name of, or null.
const Node* call_named_by(const Node& name);
// The type that a cast converts to, and its operand. Null if it is no cast.
const Node* cast_type(const Node& cast);
const Node* cast_operand(const Node& cast);
// Whether the parser took `(a) + b` or `(a) * b` for a cast, although `a` is no type.
bool is_false_cast(const Code& code, Place cast);
bool is_kernel(const Node& function);
bool has_side_effects(const Node& expression);
// Whether an `#if` other than an include guard decides if it is compiled, short of one around all of `within`.
bool is_conditional(const Node& node, const Node* within = nullptr);

bool spans(const Node& node, const SourceLocation& line);
// "line 12", or in a header "tile.cuh:12"
std::string line_of(const Node& node);
std::string last_line_of(const Node& node);

}  // namespace bankshot::source
