#include "source/shapes.hpp"

#include <algorithm>
#include <cstdlib>
#include <functional>
#include <numeric>

namespace bankshot::source {
namespace {

constexpr int deepest_structure = 8;
constexpr std::int64_t most_bytes = 1 << 24;

std::int64_t rounded_up(std::int64_t value, std::int64_t multiple) {
  return (value + multiple - 1) / multiple * multiple;
}

// 1 if none is asked for, and 0 if it is not a plain number.
std::int64_t alignment_in(std::string_view text) {
  for (const std::string_view word : {"alignas(", "__align__("})
    if (const std::size_t at = text.find(word); at != std::string_view::npos)
      return std::clamp<std::int64_t>(std::strtol(std::string(text.substr(at + word.size(), 8)).c_str(), nullptr, 0), 0,
                                      most_bytes);
  return 1;
}

void add_extent(Shape& shape, const Node& declarator, Values& values) {
  const Node* size = declarator.child("size");
  const std::int64_t extent = size == nullptr ? 0 : values.of({size}).value().value_or(-1);
  if (extent < 0 || extent * std::max<std::int64_t>(shape.bytes(), 1) > most_bytes) shape.element_bytes = 0;
  shape.extents.push_back(std::clamp<std::int64_t>(extent, 0, shape.element_bytes == 0 ? 0 : most_bytes));
}

Shape element_of(const Node* type, Values& values, int depth);

Shape shape_at(const Variable& variable, Values& values, int depth) {
  Shape shape = element_of(variable.type(), values, depth);
  for (const Node* dimension : variable.dimensions) add_extent(shape, *dimension, values);
  return shape;
}

// The members before one of unknown size are still where they are.
void lay_out(Shape& shape, const Node& definition, Values& values, int depth) {
  const Node& body = *definition.child("body");
  shape.alignment = alignment_in(definition.text().substr(0, body.begin - definition.begin));
  if (shape.alignment == 0 || definition.child_of_kind("base_class_clause") != nullptr) return;
  std::int64_t end = 0;
  const bool is_cut_short = body.any_below([&](const Node& node) {
    if (node.is("ERROR", "bitfield_clause")) return true;
    const auto variable = node.is("field_identifier") ? Variable::declared_by(node) : std::nullopt;
    if (!variable || variable->declaration->parent != &body || variable->has_specifier("static")) return false;
    Shape member = shape_at(*variable, values, depth + 1);
    const std::int64_t asked = alignment_in(variable->declaration->text());
    if (member.bytes() == 0 || asked == 0 || variable->pointers != 0) return true;
    member.name = node.text();
    member.alignment = std::max(member.alignment, asked);
    member.offset = definition.is("union_specifier") ? 0 : rounded_up(end, member.alignment);
    end = std::max(end, member.offset + member.bytes());
    shape.alignment = std::max(shape.alignment, member.alignment);
    shape.members.push_back(std::move(member));
    return false;
  });
  if (!is_cut_short) shape.element_bytes = rounded_up(end, shape.alignment);
}

// Gives the parameters of a template the values, or the sizes, that `type` has for them.
void instantiate(const Node& definition, const Node& type, Values& values) {
  const Node* last = &type;
  while (last->is("qualified_identifier")) last = last->child("name");
  const std::vector<const Node*> parameters = template_parameters_of(definition), arguments = arguments_of(*last);
  for (std::size_t index = 0; index < parameters.size(); ++index) {
    const auto parameter = variable_in(*parameters[index]);
    if (!parameter) continue;
    const bool is_type = parameter->name->is("type_identifier");
    const Node* argument = index < arguments.size()
                               ? arguments[index]
                               : parameters[index]->child(is_type ? "default_type" : "default_value");
    values.bind(*parameter, argument == nullptr ? Range{}
                            : is_type           ? values.size_of({argument})
                                                : values.of({argument}));
  }
}

bool is_structure(const Node& node) {
  return node.is("struct_specifier", "class_specifier", "union_specifier") && node.child("body") != nullptr;
}

Shape element_of(const Node* type, Values& values, int depth) {
  if (type != nullptr && type->is("type_descriptor"))
    type = type->child("declarator") == nullptr ? type->child("type") : nullptr;
  if (type == nullptr || depth > deepest_structure) return {};
  Shape shape{.type = std::string(type->text()), .element_bytes = values.size_of({type}).value().value_or(0)};
  shape.alignment = std::max<std::int64_t>(shape.element_bytes & -shape.element_bytes, 1);
  const std::span<const Node* const> names = values.code().named(simple_name(*type));
  const auto name = std::ranges::find_if(names, [](const Node* any) { return is_structure(*any->parent); });
  if (shape.element_bytes != 0 && name == names.end()) return shape;
  if (const Variable* alias = type->is("type_identifier") ? values.code().resolve({type}) : nullptr;
      alias != nullptr && alias->declaration->is("alias_declaration", "type_definition") && alias->pointers == 0 &&
      alias->dimensions.empty() && !values.code().has_rival(*alias) && simple_name(*alias->type()) != type->text())
    return element_of(alias->type(), values, depth + 1);
  const auto is_specialised = [](const Node* any) {
    return any->parent->is("template_type") && is_structure(*any->parent->parent);
  };
  if (name == names.end() || std::ranges::any_of(names, is_specialised)) return shape;
  instantiate(*(*name)->parent, *type, values);
  lay_out(shape, *(*name)->parent, values, depth);
  return shape;
}

}  // namespace

std::int64_t Shape::bytes() const {
  return std::reduce(extents.begin(), extents.end(), element_bytes, std::multiplies());
}

Shape shape_of(const Variable& variable, Values& values) { return shape_at(variable, values, 0); }

Shape shape_of(const Node& descriptor, Values& values) {
  Shape shape = element_of(descriptor.is("type_descriptor") ? descriptor.child("type") : &descriptor, values, 0);
  std::vector<const Node*> dimensions;
  descriptor.any_below([&](const Node& node) {
    if (node.is("abstract_array_declarator")) dimensions.push_back(&node);
    return false;
  });
  std::ranges::sort(dimensions, {}, &Node::end);
  for (const Node* dimension : dimensions) add_extent(shape, *dimension, values);
  return shape;
}

}  // namespace bankshot::source
