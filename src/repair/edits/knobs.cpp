// Changing a constant expression where it stands, or where its author meant it to be changed.
#include <algorithm>
#include <cstdlib>

#include "model/text.hpp"
#include "repair/edits/draft.hpp"
#include "source/types.hpp"

namespace bankshot::repair {
namespace {

using source::Node;
using source::Snippet;
using source::Variable;

bool is_sum(const Node& node) { return node.is("binary_expression") && node.op == "+"; }

// `PAD` in `32 + PAD`, or a lone name.
const Node& handle_of(const Node& expression) {
  const Node* handle = is_sum(expression) ? &expression.child("right")->bare() : &expression;
  return *handle;
}

std::optional<std::int64_t> literal_in(const Node& node) {
  return node.is("number_literal") ? source::literal_value(node.text()) : std::nullopt;
}

std::string with_value(const Node& literal, std::int64_t value) {
  const std::string_view text = literal.text();
  return format("{}{}", value, text.substr(text.find_last_not_of("uUlL") + 1));
}

}  // namespace

bool add_in_place(source::Patch& patch, const Node& expression, std::int64_t amount, bool is_loose) {
  const Node& node = expression.bare();
  if (const auto value = literal_in(node)) return patch.replace(node, with_value(node, *value + amount));
  if (const auto padding = is_sum(node) && !is_loose ? literal_in(*node.child("right")) : std::nullopt) {
    const Node& rest = *node.child("left");
    if (*padding + amount == 0) return patch.replace(node, Snippet::quote(rest));
    if (*padding + amount > 0)
      return patch.replace(*node.child("right"), with_value(*node.child("right"), *padding + amount));
  }
  // A macro's body is a return statement, and an argument may be pasted anywhere.
  const bool is_operand =
      node.parent->is("binary_expression", "return_statement", "cast_expression", "unary_expression");
  const Snippet sum = Snippet(is_loose ? "(" : "") + Snippet::quote(node) +
                      format("{} {} {}", is_loose ? ")" : "", amount < 0 ? '-' : '+', std::abs(amount));
  return patch.replace(node, is_operand ? "(" + sum + ")" : sum);
}

// A name whose every mention is to grow by the same amount. Its spelling does not matter.
const Variable* Draft::knob_of(const Growth& growth) const {
  const source::Code& code = values_.code();
  const source::Place name = growth.place.at(handle_of(*growth.place.node));
  const Variable* knob = name.node->is("identifier") ? code.resolve(name) : nullptr;
  if (knob == nullptr || knob->is_parameter() || knob->declaration->is("enumerator", "field_declaration") ||
      code.unparsed_mention(*knob) || code.may_be_pasted(knob->name->text()) ||
      values_.of(name).low + growth.amount < 0)
    return nullptr;
  const auto grows_alike = [&](const source::Place& mention) {
    return std::ranges::any_of(growths_, [&](const auto& other) {
      return &handle_of(*other.first) == mention.node && other.second.amount == growth.amount;
    });
  };
  return std::ranges::all_of(code.mentions_of(*knob), grows_alike) ? knob : nullptr;
}

void Draft::turn_knobs() {
  for (auto next = growths_.begin(); next != growths_.end();) {
    const Growth growth = next++->second;
    const Variable* knob = knob_of(growth);
    if (knob == nullptr || knob->is_template_parameter() || knob->value == nullptr ||
        knob->value->is("argument_list", "initializer_list") || values_.is_open(*knob, growth.place) ||
        (knob->scope() == nullptr && knob->name->file->is_header()))
      continue;
    for (const source::Place& mention : values_.code().mentions_of(*knob))
      std::erase_if(growths_, [&](const auto& other) { return &handle_of(*other.first) == mention.node; });
    growths_.emplace(&knob->value->bare(), Growth{{&knob->value->bare()}, growth.amount, ""});
    next = growths_.begin();
  }
}

std::optional<source::Patch> Draft::finish_by_template_argument() && {
  const Node* kernel = values_.home();
  if (!may_turn_knobs_ || !patch_.empty() || growths_.empty() || !launches_.obstacle.empty() ||
      (needs_ & ~values_.template_premises()) != 0 || values_.code().definitions_of(simple_name(*kernel)).size() != 1)
    return std::nullopt;
  turn_knobs();
  const Growth& first = growths_.begin()->second;
  const Variable* knob = knob_of(first);
  const auto turns_it = [&](const auto& other) { return knob_of(other.second) == knob; };
  if (knob == nullptr || knob->scope() != kernel->parent || !is_sum(*first.place.node) ||
      !std::ranges::all_of(growths_, turns_it))
    return std::nullopt;
  const auto is_literal = [](const Node* argument) { return argument->is("number_literal", "true", "false"); };
  for (const Node* list : launches_.template_arguments) {
    if (list == nullptr || list->children.size() != template_parameters_of(*kernel).size() ||
        !std::ranges::all_of(list->children, is_literal))
      return std::nullopt;
    add_in_place(patch_, *list->children[knob->declaration->position()], first.amount);
  }
  return std::move(patch_);
}

}  // namespace bankshot::repair
