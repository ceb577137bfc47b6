#include "fix/code.hpp"

#include <algorithm>

namespace bankshot::fix {
namespace {

const Node* macro_value(const Node& definition) {
  const Node* node = definition.child("value");
  for (const std::string_view kind : {"compound_statement", "return_statement"})
    node = node != nullptr ? node->child_of_kind(kind) : nullptr;
  return node != nullptr && node->children.size() == 1 ? node->children.front() : nullptr;
}

// Null for a name that is visible everywhere.
const Node* scope_of(const Variable& variable) {
  const Node& declaration = *variable.declaration;
  if (declaration.is("preproc_def", "enumerator")) return nullptr;
  if (variable.is_template_parameter()) return declaration.parent->parent;
  if (variable.is_parameter()) {
    return declaration.enclosing("function_definition", "lambda_expression", "declaration", "field_declaration",
                                 "preproc_function_def");
  }
  return declaration.enclosing("compound_statement", "for_statement", "field_declaration_list");
}

const Node* enclosing_macro(const Node& node) { return node.enclosing("preproc_def", "preproc_function_def"); }

}  // namespace

std::optional<Variable> Variable::declared_by(const Node& name) {
  Variable variable{.name = &name, .declaration = name.parent};
  if (name.field == "name" && name.parent->is("preproc_def", "enumerator")) {
    variable.value = name.parent->is("enumerator") ? name.parent->child("value") : macro_value(*name.parent);
    return variable;
  }
  if (name.parent->is("preproc_params")) return Variable{&name, &name};
  for (const Node* node = &name;
       node->field == "declarator" || node->parent->is("parenthesized_declarator", "reference_declarator");
       node = node->parent) {
    const Node& outer = *node->parent;
    if (outer.is("array_declarator")) variable.dimensions.push_back(&outer);
    variable.is_pointer |= outer.is("pointer_declarator");
    if (outer.is("init_declarator")) variable.value = outer.child("value");
    if (outer.is("function_declarator")) return std::nullopt;
    if (outer.is("declaration", "field_declaration", "parameter_declaration", "optional_parameter_declaration")) {
      variable.declaration = &outer;
      if (variable.value == nullptr) variable.value = outer.child("default_value");
      return variable;
    }
  }
  return std::nullopt;
}

bool Variable::is_shared() const {
  return std::ranges::any_of(declaration->children, [](const Node* part) { return part->text() == "__shared__"; });
}

bool Variable::is_parameter() const { return declaration->parent->is("parameter_list", "preproc_params"); }

bool Variable::is_template_parameter() const { return declaration->parent->is("template_parameter_list"); }

std::string_view Variable::type() const {
  const Node* specifier = declaration->child("type");
  return specifier != nullptr ? specifier->text() : "";
}

const SourceFile& Code::add(std::string path, std::string text) {
  const SourceFile& file = files_.emplace_back(std::move(path), std::move(text));
  for (const Node& node : file.nodes()) {
    if (!node.is("identifier", "field_identifier", "type_identifier")) continue;
    identifiers_[node.text()].push_back(&node);
    if (auto variable = Variable::declared_by(node)) variables_[node.text()].push_back(std::move(*variable));
  }
  return file;
}

std::span<const Node* const> Code::named(std::string_view name) const {
  const auto found = identifiers_.find(name);
  return found == identifiers_.end() ? std::span<const Node* const>() : found->second;
}

std::optional<Variable> Code::resolve(const Node& identifier) const {
  return resolve_at(identifier.text(), identifier);
}

// The innermost declaration in scope; failing that, a global one, and then a member.
std::optional<Variable> Code::resolve_at(std::string_view name, const Node& place) const {
  const auto candidates = variables_.find(name);
  if (candidates == variables_.end()) return std::nullopt;
  const Variable* best = nullptr;
  std::pair<int, std::uint32_t> best_rank;
  for (const Variable& candidate : candidates->second) {
    const Node* scope = scope_of(candidate);
    const bool is_member = scope != nullptr && scope->is("field_declaration_list");
    const bool is_before = candidate.name->file == place.file && candidate.name->begin <= place.begin;
    std::pair<int, std::uint32_t> rank;
    if (candidate.name->file->path().empty())
      rank = {5, 0};
    else if (scope != nullptr && scope->contains(place) && (is_before || is_member))
      rank = {4, candidate.name->begin};
    else if (scope == nullptr)
      rank = is_before ? std::pair(3, candidate.name->begin) : std::pair(2, 0U);
    else if (is_member)
      rank = {1, 0};
    if (rank <= best_rank) continue;
    best = &candidate;
    best_rank = rank;
  }
  return best != nullptr ? std::optional(*best) : std::nullopt;
}

std::vector<const Node*> Code::mentions_of(const Variable& variable) const {
  const std::string_view name = variable.name->text();
  const auto means_it_at = [&](const Node* place) {
    const auto found = resolve_at(name, *place);
    return found && found->name == variable.name;
  };
  std::vector<const Node*> mentions;
  for (const Node* node : named(name)) {
    if (Variable::declared_by(*node)) continue;
    if (node->field == "field") {
      if (variable.declaration->is("field_declaration")) mentions.push_back(node->parent);
      continue;
    }
    // A name that a macro leaves free means what it does where the macro is used.
    const Node* macro = enclosing_macro(*node);
    const auto own = resolve(*node);
    const bool is_free = macro != nullptr && !(own && macro->contains(*own->name));
    if (means_it_at(node) || (is_free && std::ranges::any_of(named(simple_name(*macro)), means_it_at)))
      mentions.push_back(node);
  }
  return mentions;
}

std::vector<const Node*> Code::functions_named(std::string_view name) const {
  std::vector<const Node*> functions;
  for (const Node* node : named(name)) {
    const Node* function = node->enclosing("function_definition");
    if (function != nullptr && simple_name(*function).data() == node->text().data()) functions.push_back(function);
  }
  return functions;
}

std::vector<const Node*> Code::callees_of(const Node& call) const {
  const auto namespace_around = [](const Node& node) {
    const Node* space = node.enclosing("namespace_definition");
    return space != nullptr && space->child("name") != nullptr ? space->child("name")->text() : std::string_view();
  };
  const Node* qualifier = call.child("function")->child("scope");
  const std::string_view space = qualifier != nullptr ? qualifier->text() : namespace_around(call);
  std::vector<const Node*> functions = functions_named(simple_name(call));
  const auto is_elsewhere = [&](const Node* function) { return namespace_around(*function) != space; };
  if (!std::ranges::all_of(functions, is_elsewhere)) std::erase_if(functions, is_elsewhere);
  return functions;
}

std::vector<const Node*> Code::calls_of(std::string_view name) const {
  std::vector<const Node*> calls;
  for (const Node* node : named(name)) {
    const Node* call = node->enclosing("call_expression");
    if (call != nullptr && simple_name(*call).data() == node->text().data()) calls.push_back(call);
  }
  return calls;
}

std::vector<const Node*> parameters_of(const Node& function) {
  const Node* declarator = function.child("declarator");
  while (declarator != nullptr && declarator->child("parameters") == nullptr)
    declarator = declarator->children.empty() ? nullptr : declarator->children.back();
  return declarator != nullptr ? declarator->child("parameters")->children : std::vector<const Node*>();
}

std::vector<const Node*> template_parameters_of(const Node& function) {
  const Node* list = function.parent->is("template_declaration") ? function.parent->child("parameters") : nullptr;
  return list != nullptr ? list->children : std::vector<const Node*>();
}

std::vector<const Node*> arguments_of(const Node& call) {
  const Node* list = call.child("arguments");
  return list != nullptr ? list->children : std::vector<const Node*>();
}

std::optional<Variable> variable_in(const Node& declaration) {
  const Node* node = declaration.child("declarator");
  while (node != nullptr && !node->children.empty())
    node = node->child("declarator") != nullptr ? node->child("declarator") : node->children.back();
  return node != nullptr ? Variable::declared_by(*node) : std::nullopt;
}

bool spans(const Node& node, const SourceLocation& line) {
  return node.file->path() == line.file && node.line() <= line.line && line.line <= node.file->line_at(node.end);
}

}  // namespace bankshot::fix
