// The structures that programs cast to for wide accesses, such as `template <class T, int N> struct alignas(16) Pack`.
#include <algorithm>
#include <regex>
#include <string>

#include "source/types.hpp"
#include "source/values.hpp"

namespace bankshot::source {
namespace {

// Null unless there is one, with no specialisation and no base.
const Node* definition_of(const Code& code, std::string_view name) {
  const Node* found = nullptr;
  for (const Node* any : code.named(name)) {
    const Node* head = any->parent->is("template_type") ? any->parent : any;
    if (head->field != "name" || !head->parent->is("struct_specifier") || head->parent->child("body") == nullptr)
      continue;
    if (found != nullptr || head != any || is_conditional(*any)) return nullptr;
    found = head->parent;
  }
  return found != nullptr && found->child_of_kind("base_class_clause") == nullptr ? found : nullptr;
}

}  // namespace

Range Values::alignment_of(const Node& structure) {
  if (const Node* qualifier = structure.child_of_kind("alignas_qualifier")) return of({qualifier->children.front()});
  // The parser does not see `__align__`.
  static const std::regex attribute(R"(__align__\(\s*(\d{1,2})\s*\))");
  const std::string head(structure.text().substr(0, structure.child("body")->begin - structure.begin));
  std::smatch match;
  return std::regex_search(head, match, attribute) ? Range::exactly(std::stoi(match[1])) : Range{};
}

// Members of one size leave no gaps.
Range Values::bytes_of_members(const Node& body) {
  Range bytes = Range::exactly(0);
  std::optional<std::int64_t> common;
  for (const Node* field : body.children) {
    if (!field->is("field_declaration") || field->child("type") == nullptr) return {};
    const Range element = size_of({field->child("type")});
    if (!element.value() || common.value_or(element.low) != element.low) return {};
    common = element.low;
    for (const Node* part : field->children) {
      if (part->field == "type") continue;
      const bool is_array = part->is("array_declarator") && part->child("declarator")->is("field_identifier");
      if (!is_array && !part->is("field_identifier")) return {};
      bytes = bytes + (is_array ? element.apply("*", of({part->child("size")})) : element);
    }
  }
  return bytes;
}

Range Values::size_of_vector(Place type) {
  const Node* structure = definition_of(code_, simple_name(*type.node));
  if (structure == nullptr) return {};
  const std::vector<const Node*> parameters = template_parameters_of(*structure), arguments = arguments_of(*type.node);
  if (parameters.size() != arguments.size()) return {};
  std::map<const Node*, Range> bindings = bound_;
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    const auto parameter = variable_in(*parameters[i]);
    if (!parameter) return {};
    // The parser takes a lone name for a type.
    const Node* name = arguments[i]->is("type_descriptor") ? arguments[i]->child("type") : arguments[i];
    bindings[parameter->name] =
        parameter->name->is("type_identifier") ? size_of(type.at(*arguments[i])) : of(type.at(*name));
  }
  std::swap(bound_, bindings);
  const Range bytes = bytes_of_members(*structure->child("body")), alignment = alignment_of(*structure);
  std::swap(bound_, bindings);
  // One that is aligned to less could lie across the runs that a layout keeps whole.
  if (!bytes.value() || bytes.value() != alignment.value()) return {};
  return Range::exactly(bytes.low, bytes.bounds_need | alignment.bounds_need);
}

}  // namespace bankshot::source
