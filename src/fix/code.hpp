#pragma once

#include <deque>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "fix/syntax.hpp"
#include "model/source_location.hpp"

namespace bankshot::fix {

// Whatever a name can stand for in an expression: a variable, a parameter, a member, an enumerator or a macro.
struct Variable {
  const Node* name = nullptr;
  const Node* declaration = nullptr;
  const Node* value = nullptr;            // what it starts as, or null
  std::vector<const Node*> dimensions{};  // its array declarators, as written from left to right
  bool is_pointer = false;

  // Nothing unless this is where the name is declared.
  static std::optional<Variable> declared_by(const Node& name);

  bool is_shared() const;
  bool is_parameter() const;
  bool is_template_parameter() const;
  std::string_view type() const;  // without its declarators
};

// The user's files, and which declaration each name in them refers to. Overloads are not told apart.
class Code {
 public:
  // Where several files define a macro, the first counts. One with no path, for the command line's, is never edited.
  const SourceFile& add(std::string path, std::string text);
  const std::deque<SourceFile>& files() const { return files_; }

  // Every identifier that is spelt so.
  std::span<const Node* const> named(std::string_view name) const;
  std::optional<Variable> resolve(const Node& identifier) const;
  // The expressions that name it: identifiers, or for a member, `object.member`.
  std::vector<const Node*> mentions_of(const Variable& variable) const;

  // The definitions of the functions, and the calls, of that simple name.
  std::vector<const Node*> functions_named(std::string_view name) const;
  std::vector<const Node*> calls_of(std::string_view name) const;
  // Those of its name that a call may mean, going by namespaces.
  std::vector<const Node*> callees_of(const Node& call) const;

 private:
  std::optional<Variable> resolve_at(std::string_view name, const Node& place) const;

  std::deque<SourceFile> files_;
  std::map<std::string_view, std::vector<const Node*>> identifiers_;
  std::map<std::string_view, std::vector<Variable>> variables_;
};

// Of a function definition; empty if it is none or has none.
std::vector<const Node*> parameters_of(const Node& function);
std::vector<const Node*> template_parameters_of(const Node& function);
std::vector<const Node*> arguments_of(const Node& call);
// What a declaration or a parameter declares first.
std::optional<Variable> variable_in(const Node& declaration);
bool spans(const Node& node, const SourceLocation& line);

}  // namespace bankshot::fix
