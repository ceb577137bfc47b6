#include "repair/edits/own_swizzle.hpp"

#include <algorithm>
#include <bit>

#include "model/text.hpp"
#include "repair/edits/rows.hpp"
#include "source/changes.hpp"

namespace bankshot::repair {
namespace {

using layout::Swizzle;
using source::Node;
using source::Place;
using source::Range;

constexpr std::size_t longest_formula = 64;

// Shifts, powers of two and masks.
std::vector<std::int64_t> likely_literals() {
  std::set<std::int64_t> numbers{0, 5, 9, 10, 11};
  for (int bits = 1; bits <= 5; ++bits)
    for (int shift = 0; shift + bits <= 11; ++shift) numbers.insert(((1 << bits) - 1) << shift);
  return {numbers.begin(), numbers.end()};
}

// The call that is the whole distance from the array's start. No node if there is none.
Place call_in(const source::Use& use, const Subject& subject) {
  Place call;
  for (const source::Step& step : use.steps) {
    if (step.is_zero()) continue;
    if (call.node != nullptr || step.parts.size() != 1 || step.stride.value() != subject.element_bytes ||
        step.parts.front()->parent->op == "-" || !step.parts.front()->bare().is("call_expression"))
      return {};
    call = {&step.parts.front()->bare(), step.frame};
  }
  return use.kind == source::Use::Kind::access ? call : Place{};
}

}  // namespace

std::optional<OwnSwizzle> OwnSwizzle::of(const Subject& subject, source::Values& values) {
  OwnSwizzle own;
  std::vector<Place> calls;
  std::set<std::size_t> varying;
  for (const source::Use& use : subject.uses) {
    const Place call = calls.emplace_back(call_in(use, subject));
    const std::vector<const Node*> callees =
        call.node != nullptr ? values.code().callees_of(call) : std::vector<const Node*>();
    if (callees.size() != 1 || (own.function_ != nullptr && own.function_ != callees.front())) return std::nullopt;
    own.function_ = callees.front();
    own.calls_.insert(call.node);
    for (const Node* argument : arguments_of(*call.node))
      if (!values.of(call.at(*argument)).value()) varying.insert(argument->position());
  }
  const Node* result = calls.empty() || is_conditional(*own.function_) ? nullptr : result_of(*own.function_);
  if (result == nullptr || varying.empty() || varying.size() > 2 || subject.tile.unit != subject.element_bytes)
    return std::nullopt;
  own.varying_.assign(varying.begin(), varying.end());
  own.branches_ = result->any_below([](const Node& node) { return node.is("conditional_expression"); });
  for (const Place& call : calls) {
    Formula formula;
    if (!own.add(formula, {result, values.code().frame(call, *own.function_)}, values, !own.branches_))
      return std::nullopt;
    if (!own.formula_.empty() && own.formula_ != formula) return std::nullopt;
    own.formula_ = std::move(formula);
  }
  if (!own.recognise(subject.tile.units())) {
    std::ranges::reverse(own.varying_);
    if (!own.recognise(subject.tile.units())) return std::nullopt;
  }
  for (const Place& call : calls) {
    const std::vector<const Node*> arguments = arguments_of(*call.node);
    if (own.varying_.back() >= arguments.size()) return std::nullopt;
    const Range column = values.of(call.at(*arguments[own.varying_.back()]));
    own.may_leave_row_ |= own.varying_.size() == 2 && !(column.is_within(0, own.width_) && column.bounds_need == 0);
  }
  return own.is(own.formula_, own.present_) ? std::optional(own) : std::nullopt;
}

bool OwnSwizzle::add(Formula& formula, Place place, source::Values& values, bool may_change) {
  const Node& node = place.node->bare();
  const auto operand = [&](std::string_view field, bool changes) {
    return add(formula, place.at(*node.child(field)), values, changes);
  };
  if (formula.size() > longest_formula || values.is_misread(place.bare())) return false;
  if (node.is("binary_expression")) {
    const bool has_operands = operand("left", may_change) && operand("right", may_change);
    formula.push_back({node.op});
    return has_operands;
  }
  if (node.is("conditional_expression")) {
    const auto condition = values.of(place.at(*node.child("condition"))).value();
    return condition && operand(*condition != 0 ? "consequence" : "alternative", true);
  }
  const source::Variable* variable = node.is("identifier") ? values.code().resolve(place.at(node)) : nullptr;
  if (variable != nullptr && function_->contains(*variable->name)) {
    if (!changes_of(values.code(), *variable).empty()) return false;
    if (!variable->is_parameter())
      return variable->value != nullptr && add(formula, place.at(*variable->value), values, may_change);
    if (const int position = static_cast<int>(variable->declaration->position());
        std::ranges::count(varying_, position) != 0) {
      formula.push_back({.argument = position});
      return true;
    }
  }
  const Range constant = values.of(place);
  formula.push_back({.number = constant.low, .literal = may_change && node.is("number_literal") ? &node : nullptr});
  return constant.value() && constant.bounds_need == 0;
}

// Negative where the formula has no meaning.
std::int64_t OwnSwizzle::place_of(const Formula& formula, std::uint32_t element, std::int64_t rows_back) const {
  std::vector<Range> stack;
  for (const Operation& next : formula) {
    if (next.op.empty()) {
      const bool is_column = next.argument == static_cast<int>(varying_.back());
      stack.push_back(Range::exactly(next.argument < 0 ? next.number
                                     : is_column       ? element % width_ + rows_back * width_
                                                       : element / width_ - rows_back));
      continue;
    }
    const Range right = stack.back();
    stack.pop_back();
    stack.back() = stack.back().apply(next.op, right);
  }
  return stack.back().value().value_or(-1);
}

bool OwnSwizzle::is(const Formula& formula, Swizzle swizzle) const {
  // Most wrong formulas fail on a single bit, and the high ones tell most.
  for (std::uint32_t bit = std::bit_floor(elements_ - 1); bit != 0; bit /= 2)
    if (place_of(formula, bit) != swizzle(bit)) return false;
  for (std::uint32_t element = 0; element < elements_; ++element)
    if (place_of(formula, element) != swizzle(element)) return false;
  if (!may_leave_row_) return true;
  // Then the formula must hold for every row, and the one beyond each end, that an element can be reached from.
  for (std::int64_t row = -1; row <= elements_ / width_; ++row)
    for (std::uint32_t element = 0; element < elements_; ++element)
      if (place_of(formula, element, element / width_ - row) != swizzle(element)) return false;
  return true;
}

bool OwnSwizzle::recognise(std::uint32_t elements) {
  elements_ = elements;
  for (width_ = elements; width_ > 1; --width_) {
    if (elements % width_ != 0 || (varying_.size() == 1) != (width_ == elements)) continue;
    std::uint32_t read = 0, flipped = 0;
    for (std::uint32_t bit = 1; bit < elements; bit *= 2) {
      const auto flips = static_cast<std::uint32_t>(place_of(formula_, bit)) ^ bit;
      read |= flips != 0 ? bit : 0;
      flipped |= flips;
    }
    present_ = {std::popcount(flipped), std::countr_zero(flipped), std::countr_zero(read) - std::countr_zero(flipped)};
    if (flipped != 0 && flipped < elements && present_.shift >= present_.bits && is(formula_, present_)) return true;
  }
  return false;
}

std::string OwnSwizzle::correct(const Subject& subject, const layout::Layout& wanted, Draft& draft) const {
  if (draft.is_guarded() || !wanted.is_cute_swizzle() || wanted.swizzle.bits == 0)
    refuse(*function_, "has a swizzle that cannot be corrected to that");
  for (const source::Use& use : subject.uses) {
    if (may_lead_back(use, subject, draft.values())) refuse(*use.anchor.node, "may lead back into the part before");
    check_stays_whole(use, wanted.run_bytes(), subject, draft);
  }
  draft.rely_on(subject.shape_needs());
  fill_windows(subject, std::int64_t{wanted.window()} * wanted.unit, draft);

  const std::vector<std::int64_t> numbers = likely_literals();
  const auto with = [](Formula formula, const Node* literal, std::int64_t number) {
    for (Operation& operation : formula)
      if (operation.literal == literal) operation.number = number;
    return formula;
  };
  const auto change = [&](const Node& literal, std::int64_t number) {
    draft.edit(literal, literal, literal.text().starts_with("0x") ? format("{:#x}", number) : std::to_string(number),
               {});
    return format("{} in place of {}", number, literal.text());
  };
  std::vector<const Node*> literals;
  for (const Operation& operation : formula_)
    if (operation.literal != nullptr) literals.push_back(operation.literal);
  const std::string start = format("correct the swizzle in `{}`, {}: ", simple_name(*function_), line_of(*function_));
  for (const Node* literal : literals)
    for (const std::int64_t number : numbers)
      if (is(with(formula_, literal, number), wanted.swizzle)) return start + change(*literal, number);
  for (std::size_t first = 0; first < literals.size(); ++first)
    for (std::size_t second = first + 1; second < literals.size(); ++second)
      for (const std::int64_t one : numbers)
        for (const std::int64_t other : numbers)
          if (is(with(with(formula_, literals[first], one), literals[second], other), wanted.swizzle))
            return start + change(*literals[first], one) + ", and " + change(*literals[second], other);
  refuse(*function_, "has a swizzle that cannot be corrected to that");
}

}  // namespace bankshot::repair
