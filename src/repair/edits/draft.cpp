#include "repair/edits/draft.hpp"

#include <algorithm>
#include <array>

#include "model/text.hpp"

namespace bankshot::repair {

using source::Node;
using source::Patch;
using source::Place;

namespace {

// Not if a macro names it for other variables too, or may print its name; nor if another file names it, since a flag
// may include that by its full path.
bool can_be_renamed(const source::Variable& variable, const source::Code& code) {
  if (variable.type() == nullptr || code.has_rival(variable) || code.unparsed_mention(variable)) return false;
  const auto is_in_macro = [](const Node& node) { return node.enclosing("preproc_def", "preproc_function_def"); };
  const auto may_be_printed = [&](const Node& node) {
    for (const Node* list = node.enclosing("argument_list"); list != nullptr; list = list->enclosing("argument_list"))
      for (const Node* callee : code.definitions_of(simple_name(*list->parent)))
        if (callee->is("preproc_function_def") && callee->text().find('#', 1) != std::string_view::npos) return true;
    return false;
  };
  return std::ranges::none_of(code.mentions_of(variable), [&](const Place& mention) {
    if (mention.node->file != variable.name->file) return true;
    return is_in_macro(*mention.node) != is_in_macro(*variable.name) ? code.variables(variable.name->text()).size() > 1
                                                                     : may_be_printed(*mention.node);
  });
}

// Whether ` + 1` after it would be added to only a part of it, once its macros are expanded.
bool binds_loosely(source::Values& values, Place place, int depth = 0) {
  constexpr int deepest_macro = 8;
  const Node& node = *place.node;
  if (depth == deepest_macro || node.is("conditional_expression")) return true;
  if (node.is("binary_expression")) {
    return node.op.find_first_of("+-*/%") == std::string_view::npos ||
           std::ranges::any_of(node.children,
                               [&](const Node* part) { return binds_loosely(values, place.at(*part), depth); });
  }
  const Place text = values.expansion_of(place);
  return text.node != nullptr && binds_loosely(values, text, depth + 1);
}

// Than the one variable whose type is written as `used`.
bool may_have_other_users(const Node& structure, const Node& used, const source::Code& code) {
  const auto declarators = std::ranges::count(structure.parent->children, "declarator", &Node::field);
  const bool is_alias = structure.parent->is("type_definition");
  if (declarators > (is_alias || &used == &structure ? 1 : 0)) return true;
  const std::string_view tag = simple_name(structure), name = source::name_of_structure(structure);
  const std::size_t own_mentions = (tag.empty() ? 0 : 1) + (is_alias ? 1 : 0) + (&used == &structure ? 0 : 1);
  return code.named(tag).size() + (name != tag ? code.named(name).size() : 0) > own_mentions ||
         std::ranges::any_of(std::array{tag, name},
                             [&](std::string_view any) { return !any.empty() && code.may_be_pasted(any); });
}

// A header whose kernel is named by a macro is written to be included several times.
bool may_be_repeated(const Node& node, const source::Code& code) {
  const Node* function = node.enclosing("function_definition");
  if (!node.file->is_header() || function == nullptr) return false;
  const std::string_view name = simple_name(*function);
  return std::ranges::any_of(code.named(name),
                             [](const Node* any) { return any->parent->kind.starts_with("preproc_"); });
}

}  // namespace

std::string Draft::guard_at(Place place, std::string_view type, std::int64_t value) {
  const Node* home = values_.home();
  if (home == nullptr || !home->contains(*place.outside_macros().node))
    refuse(*place.node, "is in another function, which cannot tell the instantiation that was analysed from others");
  if (guard_type_ == "int" && type == "bool") return guard_ + " != 0";
  if (!guard_type_.empty() && (guard_type_ != type || guard_value_ != value))
    refuse(*place.node, "would need a second constant to confine the change to the instantiation that was analysed");
  guard_type_ = type;
  guard_value_ = value;
  return guard_;
}

void Draft::decide(const Node& node, Patch::Depth depth, bool changes) {
  if (decisions_.try_emplace({&node, depth}, changes).first->second != changes)
    refuse(node, "is reached in two ways that need different edits");
}

void Draft::edit(const Node& first, const Node& last, source::Snippet with, const source::Route& route,
                 Patch::Depth depth) {
  if (with.names_helper() && may_be_repeated(first, values_.code()))
    refuse(first, "would need a function of its own, in a header that may be included twice");
  decide(first, depth, true);
  if (!patch_.replace(first, last, std::move(with), depth))
    refuse(first, "is reached in two ways that need different edits");
  for (const source::Passage& passage : route) crossed_.emplace(passage.key, passage);
}

void Draft::keep(const Node& first, Patch::Depth depth) { decide(first, depth, false); }

void Draft::grow(Place expression, std::int64_t amount, std::string guarded, const source::Route& route,
                 const Node* whole) {
  if (whole != nullptr) decide(*whole, Patch::Depth::index, true);
  const Growth wanted{expression.bare(), amount, std::move(guarded)};
  const Growth& growth = growths_.try_emplace(&expression.node->bare(), wanted).first->second;
  if (growth.amount != amount || growth.guarded != wanted.guarded)
    refuse(*expression.node, "is reached in two ways that need different edits");
  for (const source::Passage& passage : route) crossed_.emplace(passage.key, passage);
}

void Draft::check_declaration_is_own(const Subject& subject) const {
  const Node& name = *subject.array().name;
  for (const Node* type = name.enclosing("struct_specifier", "class_specifier");
       type != nullptr && !subject.array().is_shared(); type = type->enclosing("struct_specifier", "class_specifier")) {
    const bool is_local = type->enclosing("function_definition") != nullptr;
    const Node* used = subject.flow->roots.front()->type();
    const bool is_direct = used == type || simple_name(*used) == source::name_of_structure(*type);
    if ((name.file->is_header() && !is_local) || !is_direct || may_have_other_users(*type, *used, values_.code()))
      refuse(name, "declares it in a structure that other variables may have too");
  }
}

void Draft::add_subject(const Subject& subject) {
  for (const source::Variable* holder : subject.flow->holders) {
    if (!can_be_renamed(*holder, values_.code())) continue;
    patch_.rename(*holder->name);
    for (const Place& mention : values_.code().mentions_of(*holder)) patch_.rename(*mention.node);
  }
  for (const source::Use& use : subject.uses) {
    const auto add = [&](const source::Route& route) {
      for (const source::Passage& passage : route) own_sources_.emplace(passage.key, passage.source);
    };
    add(use.route);
    // What lies beyond its anchor is not edited for this use.
    for (const source::Step& step : use.steps)
      if (!step.is_zero()) add(step.route);
  }
  for (const source::RowType& rows : subject.flow->row_types)
    for (const source::Passage& passage : subject.part ? source::Route() : rows.route)
      own_sources_.emplace(passage.key, passage.source);
}

std::optional<source::Passage> Draft::foreign_source() const {
  for (const auto& [key, passage] : crossed_) {
    if (!passage.junction->obstacle.empty()) return source::Passage{key, passage.junction, nullptr};
    for (const Node* source : passage.junction->sources)
      if (!own_sources_.contains({key, source})) return source::Passage{key, passage.junction, source};
  }
  return std::nullopt;
}

Patch Draft::finish(const Subject& subject, source::Premises condition) && {
  if (!is_guarded() && may_turn_knobs_) turn_knobs();
  for (const auto& [node, growth] : growths_) {
    const bool is_operand =
        node->parent->is("binary_expression", "return_statement", "cast_expression", "unary_expression");
    const bool is_loose = binds_loosely(values_, growth.place);
    const source::Snippet sum = source::Snippet(is_loose ? "(" : "") + source::Snippet::quote(*node) +
                                (is_loose ? ") + " : " + ") + growth.guarded;
    if (!(is_guarded() ? patch_.replace(*node, is_operand ? "(" + sum + ")" : sum)
                       : add_in_place(patch_, *node, growth.amount, is_loose)))
      refuse(*node, "is reached in two ways that need different edits");
  }
  if (guard_type_.empty()) return std::move(patch_);

  std::string test;
  for (std::size_t bit = 0; bit < values_.premises().size(); ++bit) {
    const auto& [expression, value] = values_.premises()[bit];
    const bool is_loose = expression.find_first_of("&|^?") != std::string::npos;
    if ((condition >> bit & 1) != 0)
      test += format("{}{} == {}", test.empty() ? "" : " && ", is_loose ? '(' + expression + ')' : expression, value);
  }
  // The premises are about names that the array's own declaration can see.
  const Node* home = values_.home();
  const Node* before = subject.flow->roots.front()->declaration;
  if (!home->contains(*before) || subject.flow->roots.size() > 1) before = home->child("body")->children.front();
  if (before->kind.starts_with("preproc_") ||
      (subject.array().name != subject.flow->roots.front()->name && guard_type_ != "bool"))
    refuse(*before, "leaves no place for a constant that confines the change to the instantiation that was analysed");
  patch_.declare(*before, guard_type_, guard_, test, guard_value_);
  return std::move(patch_);
}

}  // namespace bankshot::repair
