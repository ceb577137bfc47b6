#include "repair/edits/index.hpp"

#include <algorithm>
#include <bit>

#include "source/inputs.hpp"

namespace bankshot::repair {
namespace {

using source::Node;
using source::Place;
using source::Range;
using source::Snippet;

constexpr int deepest_macro = 8;

bool is_subtracted(const Node& part) { return part.field == "right" && part.parent->op.starts_with('-'); }

bool is_loose(const Node& node) {
  return node.is("conditional_expression", "assignment_expression", "comma_expression") ||
         (node.is("binary_expression") && node.op != "*");
}

// The argument, if `name` is a parameter of a macro that was looked into on the way from `outer`.
Place argument_of(const source::Code& code, Place name, const source::Frame* outer) {
  const source::Variable* variable = name.frame != outer && name.node->is("identifier") ? code.resolve(name) : nullptr;
  if (variable == nullptr || variable->scope() != name.frame->callee) return {};
  const std::vector<const Node*> arguments = arguments_of(*name.frame->call);
  const std::size_t position = variable->declaration->position();
  return position < arguments.size() ? Place{arguments[position], name.frame->caller} : Place{};
}

class Splitter {
 public:
  Splitter(source::Values& values, const source::Frame* frame) : values_(values), frame_(frame) {}

  void add_terms(std::vector<Term>& terms, Place place, bool is_negative, int depth = 0) {
    const Place inner = resolved(place).bare();
    const Node& node = *inner.node;
    const bool is_sum = node.is("binary_expression") && (node.op == "+" || node.op == "-");
    if (is_sum && !values_.is_misread(inner) && !(node.op == "-" && values_.remainder_in(inner))) {
      add_terms(terms, inner.at(*node.child("left")), is_negative, depth);
      return add_terms(terms, inner.at(*node.child("right")), is_negative != (node.op == "-"), depth);
    }
    const Place body = node.is("call_expression") && depth < deepest_macro ? values_.expansion_of(inner) : Place{};
    if (body.node != nullptr && values_.code().callees_of(inner).size() == 1 && !is_conditional(*body.node) &&
        body.node->text().find_first_of("#\\") == std::string_view::npos)
      return add_terms(terms, body, is_negative, depth + 1);

    const Range range = values_.of(inner);
    if (range.value() == 0 && range.bounds_need == 0) return;
    Term& term =
        terms.emplace_back(Term{inner, is_negative, is_negative ? Range::exactly(0).apply("-", range) : range});
    for (const Node* factor : values_.is_misread(inner) ? std::vector{&node} : factors_of(node))
      term.factors.push_back(resolved(inner.at(*factor)));
  }

 private:
  Place resolved(Place place) const {
    const Place argument = argument_of(values_.code(), place.bare(), frame_);
    return argument.node != nullptr ? resolved(argument) : place;
  }

  source::Values& values_;
  const source::Frame* frame_;
};

// `(row * width + column) * sizeof(half)` counts halves.
void count_elements(Index& index, source::Values& values) {
  if (index.stride.value() != 1 || index.terms.size() != 1 || index.terms.front().is_negative) return;
  const std::vector<Place> factors = index.terms.front().factors;
  for (std::size_t i = 0; i < 2 && factors.size() == 2; ++i) {
    const Range size = values.of(factors[i]);
    const Place count = factors[1 - i].bare();
    if (!size.value() || size.low < 2 || size.low > 16 || !std::has_single_bit<std::uint64_t>(size.low) ||
        count.frame != index.step->frame || count.node == factors[1 - i].node)
      continue;
    index.first = index.last = count.node;
    index.stride = index.stride.apply("*", size);
    index.terms.clear();
    return Splitter(values, count.frame).add_terms(index.terms, count, false);
  }
}

template <typename Text, typename Quote>
Text substituted(const Index& index, Place place, const Quote& quote) {
  if (place.frame == index.step->frame) return quote(*place.node);
  if (const Place argument = argument_of(*index.code, place, index.step->frame); argument.node != nullptr)
    return substituted<Text>(index, argument, quote);
  const std::string& old = place.node->file->text();
  Text text;
  std::uint32_t done = place.node->begin;
  for (const Node* child : place.node->children) {
    text += old.substr(done, child->begin - done);
    text += substituted<Text>(index, place.at(*child), quote);
    done = child->end;
  }
  return text + old.substr(done, place.node->end - done);
}

// Whether a macro, or the argument of one, brings a side effect into an expression.
bool hides_side_effects(source::Values& values, Place place, int depth = 0) {
  const auto has_effects = [&](Place text) {
    return text.node == nullptr || depth == deepest_macro ||
           (has_side_effects(*text.node) && !values.of(text).value()) || hides_side_effects(values, text, depth + 1);
  };
  return place.node->any_below([&](const Node& node) {
    const source::Variable* variable = node.is("identifier") ? values.code().resolve(place.at(node)) : nullptr;
    if (variable == nullptr) return false;
    if (variable->declaration->parent->is("preproc_params")) return has_effects(values.expansion_of(place.at(node)));
    return variable->is_macro() &&
           std::ranges::any_of(values.code().variables(node.text()), [&](const source::Variable& any) {
             return any.is_macro() && has_effects({any.value, values.code().frame(place.at(node), *any.declaration)});
           });
  });
}

// C++ keeps a subscript within its dimension, but GPUs do not, and `tile[0][i]` is how people index a whole array as
// flat. So it must be seen to stay there; or, if it has no known bounds, be the same for all inputs, and have been run.
bool stays_in_row(const Index& index, const source::Use& use, source::Values& values) {
  const std::int64_t extent = index.step->extent;
  if (index.range.is_within(0, extent)) return true;
  const Place subscript{index.step->parts.front(), index.step->frame};
  const Range expected = values.expected_of(subscript);
  if (expected.is_within(0, extent)) return true;
  const bool is_seen_to_leave = (expected.low < 0 && expected.low > -Range::endless) ||
                                (expected.high >= extent && expected.high < Range::endless) || expected.low >= extent ||
                                expected.high < 0;
  return !is_seen_to_leave && use.has_run && !may_depend_on_input(values, subscript);
}

}  // namespace

bool Index::can_be_wrapped() const { return first != nullptr && !is_subtracted(*first); }

bool Index::is_pure() const {
  source::Values values(*code);
  return std::ranges::none_of(terms,
                              [&](const Term& term) {
                                return has_side_effects(*term.place.node) || hides_side_effects(values, term.place);
                              }) &&
         std::ranges::none_of(step->parts, [&](const Node* part) {
           return hides_side_effects(values, {part, step->frame}) || part->any_below([](const Node& node) {
             return node.is("update_expression", "assignment_expression");
           });
         });
}

Snippet Index::spell(Place place) const {
  return substituted<Snippet>(*this, place, [](const Node& node) { return Snippet::quote(node); });
}

std::string Index::text_of(Place place) const {
  return substituted<std::string>(*this, place.bare(), [](const Node& node) { return std::string(node.text()); });
}

Snippet Index::spell_factor(Place place) const {
  const Place inner = place.bare();
  return is_loose(*inner.node) ? "(" + spell(inner) + ")" : spell(inner);
}

Snippet Index::spell_sum(const std::vector<Term>& some) const {
  Snippet sum;
  for (const Term& term : some) {
    const std::string_view op = term.place.node->op;
    const bool is_alone = some.size() == 1 && !term.is_negative;
    sum += term.is_negative ? sum.empty() ? "0 - " : " - " : sum.empty() ? "" : " + ";
    sum += is_alone || op == "/" || op == "%" ? spell(term.place) : spell_factor(term.place);
  }
  return sum.empty() ? "0" : sum;
}

Range sum_of(const std::vector<Term>& terms) {
  Range sum = Range::exactly(0);
  for (const Term& term : terms) sum = sum + term.range;
  return sum;
}

Index index_of(const source::Step& step, source::Values& values) {
  Index index{.step = &step, .stride = step.stride, .code = &values.code()};
  if (step.parts.empty()) {
    index.range = {-1, 1};
    index.terms.push_back({.range = index.range});
    return index;
  }
  index.first = step.parts.front();
  index.last = step.parts.back();
  Splitter splitter(values, step.frame);
  for (const Node* part : step.parts) splitter.add_terms(index.terms, {part, step.frame}, is_subtracted(*part));
  if (step.parts.size() == 1) count_elements(index, values);
  index.range = sum_of(index.terms);
  return index;
}

std::vector<Index> indices_of(const source::Use& use, source::Values& values) {
  std::vector<Index> indices;
  for (const source::Step& step : use.steps) {
    Index index = index_of(step, values);
    const bool follows_zero = !indices.empty() && indices.back().terms.empty();
    index.is_confined = step.extent != 0 && !follows_zero && stays_in_row(index, use, values);
    if (index.is_confined) {
      index.range.low = std::max<std::int64_t>(index.range.low, 0);
      index.range = index.range.at_most(step.extent - 1, 0);
    }
    indices.push_back(std::move(index));
  }
  return indices;
}

Place leading_dimension(const source::Use& use) { return use.place.at(*arguments_of(*use.place.node)[2]); }

Range fragment_side(const source::Use& use, source::Values& values) {
  constexpr std::int64_t longest = 32;
  const Node& call = *use.place.node;
  const Node* name = &arguments_of(call)[simple_name(call) == "load_matrix_sync" ? 0 : 1]->bare();
  while (name->is("subscript_expression")) name = name->child("argument");
  const source::Variable* fragment = name->is("identifier") ? values.code().resolve(use.place.at(*name)) : nullptr;
  const Node* type = fragment != nullptr ? fragment->type() : nullptr;
  if (const source::Variable* alias = type != nullptr ? values.code().resolve({type}) : nullptr) type = alias->type();
  if (type != nullptr && type->is("type_descriptor")) type = type->child("type");
  while (type != nullptr && type->is("qualified_identifier")) type = type->child("name");
  const std::vector<const Node*> arguments = type != nullptr ? arguments_of(*type) : std::vector<const Node*>();
  if (arguments.size() < 4) return Range::exactly(longest);
  Range side = Range::exactly(0);
  for (std::size_t i = 1; i < 4; ++i) side = side.or_else(values.of(use.place.at(*arguments[i])));
  return Range::exactly(std::min(side.high, longest), side.bounds_need);
}

}  // namespace bankshot::repair
