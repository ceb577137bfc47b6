// What single nodes of the syntax tree declare and mean.
#include <algorithm>
#include <filesystem>

#include "model/text.hpp"
#include "source/code.hpp"

namespace bankshot::source {
namespace {

bool is_include_guard(const Node& condition) {
  const Node* name = condition.is("preproc_ifdef") ? condition.child("name") : nullptr;
  const Node* first = name != nullptr && condition.children.size() > 1 ? condition.children[1] : nullptr;
  return first != nullptr && first->is("preproc_def") && simple_name(*first) == name->text() &&
         condition.children.size() > 2 && condition.child("alternative") == nullptr &&
         (first->child("value") == nullptr || condition.parent->children.size() == 1);
}

// Reports are UTF-8, so the bytes of a path in another encoding do not survive in them.
bool is_same_path(std::string_view ours, std::string_view reported) {
  constexpr std::string_view replacement = "\xef\xbf\xbd";
  const auto ascii = [](std::string_view path) {
    std::string kept(path);
    std::erase_if(kept, [](unsigned char c) { return c >= 0x80; });
    return kept;
  };
  return ours == reported || (reported.find(replacement) != std::string_view::npos && ascii(ours) == ascii(reported));
}

std::string name_of_line(const SourceFile& file, int line) {
  if (!file.is_header()) return format("line {}", line);
  return format("{}:{}", std::filesystem::path(file.path()).filename().string(), line);
}

}  // namespace

std::optional<Variable> Variable::declared_by(const Node& name) {
  const Node& parent = *name.parent;
  Variable variable{.name = &name, .declaration = &parent};
  if (name.field == "name" && parent.is("preproc_def", "enumerator", "alias_declaration")) {
    variable.value = parent.is("preproc_def") ? result_of(parent) : parent.child("value");
    return variable;
  }
  if (parent.is("preproc_params")) return Variable{&name, &name};
  if (parent.is("type_parameter_declaration", "structured_binding_declarator") ||
      (parent.is("optional_type_parameter_declaration") && name.field == "name") ||
      (parent.is("lambda_capture_initializer") && name.field == "left"))
    return variable;
  for (const Node* node = &name;
       node->field == "declarator" || node->parent->is("parenthesized_declarator", "reference_declarator");
       node = node->parent) {
    const Node& outer = *node->parent;
    if (outer.is("array_declarator")) variable.dimensions.push_back(&outer);
    variable.pointers += outer.is("pointer_declarator") ? 1 : 0;
    variable.is_reference |= outer.is("reference_declarator");
    if (outer.is("init_declarator")) variable.value = outer.child("value");
    if (outer.is("function_declarator")) return std::nullopt;
    if (outer.is("declaration", "field_declaration", "parameter_declaration", "optional_parameter_declaration",
                 "for_range_loop", "type_definition")) {
      variable.declaration = &outer;
      const std::size_t next = node->position() + 1;
      if (next < outer.children.size() && outer.children[next]->field == "default_value")
        variable.value = outer.children[next];
      return variable;
    }
  }
  return std::nullopt;
}

bool Variable::has_specifier(std::string_view word) const {
  return std::ranges::any_of(declaration->children, [&](const Node* part) { return part->text() == word; });
}

bool Variable::is_parameter() const { return declaration->parent->is("parameter_list", "preproc_params"); }

bool Variable::is_template_parameter() const { return declaration->parent->is("template_parameter_list"); }

const Node* Variable::scope() const {
  if (is_macro()) return nullptr;
  if (declaration->is("for_range_loop")) return declaration;
  if (is_template_parameter()) return declaration->parent->parent;
  if (is_parameter()) {
    return declaration->enclosing("function_definition", "lambda_expression", "declaration", "field_declaration",
                                  "preproc_function_def");
  }
  return declaration->enclosing("compound_statement", "for_statement", "if_statement", "while_statement",
                                "switch_statement", "lambda_expression", "field_declaration_list");
}

Place Place::outside_macros() const {
  return frame != nullptr && frame->is_macro() ? Place{frame->call, frame->caller}.outside_macros() : *this;
}

std::vector<const Node*> parameters_of(const Node& function) {
  const Node* declarator = function.is("preproc_function_def") ? &function : function.child("declarator");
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

std::vector<const Node*> template_arguments_of(const Node& call) {
  const Node* function = call.child("function");
  while (function != nullptr && function->is("qualified_identifier")) function = function->child("name");
  return function != nullptr && function->is("template_function") ? arguments_of(*function)
                                                                  : std::vector<const Node*>();
}

std::optional<Variable> variable_in(const Node& declaration) {
  if (declaration.is("identifier")) return Variable::declared_by(declaration);
  const Node* node = declaration.is("type_parameter_declaration", "optional_type_parameter_declaration")
                         ? declaration.child_of_kind("type_identifier")
                         : declaration.child("declarator");
  while (node != nullptr && !node->children.empty())
    node = node->child("declarator") != nullptr ? node->child("declarator") : node->children.back();
  return node != nullptr && node->is("identifier", "field_identifier", "type_identifier") ? Variable::declared_by(*node)
                                                                                          : std::nullopt;
}

const Node* result_of(const Node& callee) {
  const Node* body = callee.child("body");
  if (const Node* value = callee.child("value")) body = value->child_of_kind("compound_statement");
  if (body == nullptr || body->children.empty() || !body->children.back()->is("return_statement")) return nullptr;
  const Node& last = *body->children.back();
  const bool is_sole = !body->any_below(
      [&](const Node& any) { return any.is("ERROR") || (any.is("return_statement") && &any != &last); });
  return is_sole && last.children.size() == 1 ? last.children.front() : nullptr;
}

bool returns_reference(const Node& statement) {
  const Node* callee =
      statement.enclosing("function_definition", "lambda_expression", "preproc_def", "preproc_function_def");
  const Node* body = callee != nullptr ? callee->child("body") : nullptr;
  if (body == nullptr) return false;
  const std::string_view head = callee->text().substr(0, body->begin - callee->begin);
  const Node* declarator = callee->child("declarator");
  return (declarator != nullptr && declarator->is("reference_declarator")) ||
         head.find("decltype") != std::string_view::npos ||
         (head.find("->") != std::string_view::npos && head.find('&', head.find("->")) != std::string_view::npos);
}

const Node* call_named_by(const Node& name) {
  const Node* node = &name;
  while (node->field == "name" || node->field == "field" || node->parent->is("dependent_name")) node = node->parent;
  return node->field == "function" ? node->parent : nullptr;
}

const Node* cast_type(const Node& cast) {
  if (cast.is("cast_expression")) return cast.child("type");
  if (!cast.is("call_expression") || arguments_of(cast).size() != 1) return nullptr;
  const std::string_view name = simple_name(cast);
  if (cast.child("function")->is("primitive_type") || name == "unsigned") return cast.child("function");
  const std::vector<const Node*> types = template_arguments_of(cast);
  const bool is_cast = name == "static_cast" || name == "reinterpret_cast" || name == "const_cast";
  return is_cast && types.size() == 1 ? types.front() : nullptr;
}

const Node* cast_operand(const Node& cast) {
  if (cast_type(cast) == nullptr) return nullptr;
  return cast.is("cast_expression") ? cast.child("value") : arguments_of(cast).front();
}

bool is_false_cast(const Code& code, Place cast) {
  if (!cast.node->is("cast_expression")) return false;
  const Node& type = *cast.node->child("type");
  const Variable* variable = type.children.size() == 1 && type.children.front()->is("type_identifier")
                                 ? code.resolve(cast.at(*type.children.front()))
                                 : nullptr;
  return variable != nullptr && !variable->name->is("type_identifier") &&
         cast.node->child("value")->text().find_first_of("+-*&") == 0 &&
         !cast.node->child("value")->is("update_expression");
}

bool is_kernel(const Node& function) {
  const Node* body = function.child("body");
  return body != nullptr &&
         function.text().substr(0, body->begin - function.begin).find("__global__") != std::string_view::npos;
}

bool has_side_effects(const Node& expression) {
  return expression.any_below([](const Node& node) {
    return node.is("update_expression", "assignment_expression", "ERROR") ||
           (node.is("call_expression") && cast_type(node) == nullptr);
  });
}

bool is_conditional(const Node& node, const Node* within) {
  for (const Node* outer = node.parent; outer != nullptr && outer != within; outer = outer->parent)
    if (outer->is("preproc_if", "preproc_ifdef") && !is_include_guard(*outer)) return true;
  return false;
}

bool spans(const Node& node, const SourceLocation& line) {
  return node.line() <= line.line && line.line <= node.file->line_at(node.end) &&
         is_same_path(node.file->path(), line.file);
}

std::string line_of(const Node& node) { return name_of_line(*node.file, node.line()); }

std::string last_line_of(const Node& node) { return name_of_line(*node.file, node.file->line_at(node.end - 1)); }

}  // namespace bankshot::source
