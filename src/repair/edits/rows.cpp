#include "repair/edits/rows.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <map>
#include <numeric>

#include "model/text.hpp"

namespace bankshot::repair {
namespace {

using source::Node;
using source::Place;
using source::Range;
using source::Snippet;

std::string as_argument(const std::string& text) {
  return text.find('>') == std::string::npos ? text : '(' + text + ')';
}

void round_up(Draft& draft, Place size, std::int64_t multiple) {
  const Node& node = size.node->bare();
  const Snippet text =
      node.is("conditional_expression") ||
              (node.is("binary_expression") && node.op.find_first_of("+-*/%") == std::string_view::npos) ||
              draft.values().expansion_of(size.bare()).node != nullptr || draft.values().is_misread(size.bare())
          ? "(" + Snippet::quote(node) + ")"
          : Snippet::quote(node);
  draft.edit(node, node, "(" + text + format(" + {}) / {} * {}", multiple - 1, multiple, multiple), {});
}

// Whether the kernel has static shared memory, and the program knows of the limit that the two kinds share.
bool may_fill_shared_memory(source::Values& values) {
  const source::Code& code = values.code();
  const auto is_static = [&](const Node& node) {
    const source::Variable* variable = node.is("identifier") ? code.resolve({&node}) : nullptr;
    return variable != nullptr && variable->is_shared() && !variable->has_specifier("extern");
  };
  const auto names_limit = [](const source::SourceFile& file) {
    return std::ranges::any_of(std::array{"sharedMemPer", "MaxSharedMemoryPer", "AvailableDynamicSMem", "49152",
                                          "48 * 1024", "48*1024", "48 << 10"},
                               [&](const char* limit) { return file.text().find(limit) != std::string::npos; });
  };
  return (values.home()->any_below(is_static) ||
          std::ranges::any_of(code.reachable_from(*values.home()),
                              [&](const Node* other) { return other->any_below(is_static); })) &&
         std::ranges::any_of(code.files(), names_limit);
}

void fill_launches(std::int64_t window, Draft& draft) {
  const source::Launches& launches = draft.launches();
  const Refusal refusal{format("its size is set where the kernel is launched, and {}", launches.obstacle)};
  if (!launches.are_all_known) throw Refusal(refusal);
  source::Values& values = draft.values();
  const auto is_whole = [&](const Place& size) { return values.of(size).is_multiple_of(window); };
  const auto is_always_whole = [&](const Place& size) { return is_whole(size) && values.of(size).factor_needs == 0; };
  if (std::ranges::all_of(launches.all_shared_bytes, is_always_whole)) return;
  if (draft.needs() != 0 && std::ranges::all_of(launches.shared_bytes, is_whole)) {
    draft.rely_on(values.template_premises());
    for (const Place& size : launches.shared_bytes) draft.rely_on(values.of(size).factor_needs);
    return;
  }
  if (!launches.obstacle.empty()) throw Refusal(refusal);
  if (may_fill_shared_memory(values))
    throw Refusal{"its launches may ask for all the memory that the static arrays leave, which cannot be rounded up"};
  for (const Place& size : launches.all_shared_bytes)
    if (!is_always_whole(size)) round_up(draft, size, window);
}

}  // namespace

bool is_visible(const source::Code& code, Place constant, Place there) {
  return !constant.node->any_below([&](const Node& node) {
    return node.is("identifier", "type_identifier") &&
           code.resolve(constant.at(node)) != code.resolve_at(node.text(), *there.outside_macros().node);
  });
}

std::optional<Place> factor_of(const Term& term, const Index& index, std::int64_t bytes, source::Values& values) {
  std::optional<Place> found;
  for (const Place& factor : term.factors) {
    const bool is_better =
        !found || !factor.node->bare().is("number_literal") || found->node->bare().is("number_literal");
    if (is_better && values.of(factor).value().value_or(0) * index.stride.low == bytes) found = factor;
  }
  return found;
}

Width width_of(const Subject& subject, source::Values& values, std::int64_t bytes) {
  const std::int64_t element = subject.element_bytes;
  if (subject.sizes.size() > 1 && !subject.part) {
    const std::int64_t declared = subject.extents.back().low * subject.flow->element_bytes.low;
    const bool fits = (bytes == 0 || bytes == declared) && subject.flow->element_bytes.low == element;
    const source::Premises needs = subject.extents.back().bounds_need;
    return fits ? Width{declared, subject.sizes.back(), needs}
                : Width{bytes == 0 ? declared : bytes, {}, subject.shape_needs()};
  }
  std::map<std::int64_t, std::pair<int, Width>> votes;
  for (const source::Use& use : subject.uses) {
    for (const Index& index : indices_of(use, values)) {
      if (index.step->counts_rows && (bytes == 0 || bytes == index.stride.low)) {
        for (const source::RowType& rows : subject.flow->row_types)
          if (const Range length = values.of(rows.sizes.back()); length.low * element == index.stride.low)
            return {index.stride.low, rows.sizes.back(), length.bounds_need};
      }
      for (const Term& term : index.terms) {
        for (const Place& factor : term.factors) {
          const Range value = values.of(factor);
          if (term.factors.size() < 2 || index.stride.low != element || !values.is_constant(factor) || value.low < 2)
            continue;
          auto& [count, width] = votes[value.low * element];
          const bool is_named = !factor.node->bare().is("number_literal");
          count += (is_named ? 2 : 1) + (&factor == &term.factors.back() && value.low * element >= 64 ? 2 : 0);
          if (width.place.node == nullptr || (is_named && width.place.node->bare().is("number_literal")))
            width = {value.low * element, factor.bare(), value.bounds_need};
        }
      }
    }
  }
  if (bytes != 0) return votes.contains(bytes) ? votes[bytes].second : Width{bytes};
  std::erase_if(votes, [](const auto& entry) { return entry.first < 32; });
  const auto most = std::ranges::max_element(votes, {}, [](const auto& entry) { return entry.second.first; });
  return most != votes.end() ? most->second.second : Width{};
}

RowAndColumn split(const Index& index, const Width& width, const Subject& subject, source::Values& values,
                   bool takes_rows) {
  RowAndColumn parts;
  Snippet rows;
  takes_rows &= index.stride.low == subject.element_bytes && index.is_pure();
  for (const Term& term : index.terms) {
    const auto factor = takes_rows && !term.is_negative ? factor_of(term, index, width.bytes, values) : std::nullopt;
    if (!factor || !values.is_constant(*factor) || (!parts.width.empty() && parts.width != index.text_of(*factor))) {
      parts.column.push_back(term);
      continue;
    }
    parts.width = index.text_of(*factor);
    parts.width_value = values.of(*factor);
    Snippet product;
    for (const Place& other : term.factors) {
      if (other == *factor) continue;
      product += product.empty() ? "" : " * ";
      const bool is_tight =
          term.factors.size() == 2 && other.node->bare().op.find_first_of("/%") != std::string_view::npos;
      product += is_tight ? index.spell(other.bare()) : index.spell_factor(other);
    }
    rows += Snippet(rows.empty() ? "" : " + ") + (product.empty() ? "1" : product);
    // A lone row needs no parentheses.
    if (term.factors.size() == 2 && parts.row == "0" && rows == product)
      parts.row = index.spell(term.factors[term.factors.front() == *factor ? 1 : 0].bare());
    else
      parts.row = rows;
  }
  if (parts.width.empty()) {
    const bool is_named =
        width.place.node != nullptr && is_visible(values.code(), width.place, {index.first, index.step->frame});
    parts.width =
        is_named ? std::string(width.place.node->bare().text()) : std::to_string(width.bytes / subject.element_bytes);
    parts.width_value = is_named ? values.of(width.place) : Range::exactly(width.bytes / subject.element_bytes);
  }
  parts.width = as_argument(parts.width);
  return parts;
}

Snippet scaled_call(const Snippet& head, const Snippet& column, const Index& index, const Subject& subject,
                    Draft& draft) {
  const std::int64_t stride = index.stride.low, element = subject.element_bytes;
  if (!index.can_be_wrapped())
    refuse(*index.step->parts.front(), "moves a pointer back by a distance that is not whole rows");
  if (stride % element != 0) refuse(*index.first, "counts in smaller units than its elements");
  draft.pin_constants();
  if (stride == element) return head + column + ")";
  return head + "(" + column + format(") * {0}) / {0}", stride / element);
}

void check_stays_whole(const source::Use& use, std::int64_t run_bytes, const Subject& subject, Draft& draft) {
  for (const source::Step& step : use.steps)
    if (use.is_reinterpreted) draft.rely_on(step.stride.bounds_need | subject.flow->element_bytes.bounds_need);
  if (use.kind != source::Use::Kind::access) return;
  const std::int64_t bytes = use.bytes.low;
  if (use.is_reinterpreted) draft.rely_on(use.bytes.bounds_need | subject.flow->element_bytes.bounds_need);
  if (run_bytes % bytes != 0 || (use.is_reinterpreted && !std::has_single_bit<std::uint64_t>(bytes)))
    refuse(*use.anchor.node, format("accesses {} bytes at once, which that would break", bytes));
}

bool may_lead_back(const source::Use& use, const Subject& subject, source::Values& values) {
  if (!subject.part || subject.part->start == 0) return false;
  Range bytes = Range::exactly(0);
  for (const Index& index : indices_of(use, values)) bytes = bytes + index.bytes();
  return bytes.low < 0;
}

void fill_windows(const Subject& subject, std::int64_t window_bytes, Draft& draft) {
  if (const auto& part = subject.part) {
    draft.rely_on(part->needs);
    if (part->bytes.value_or(part->start) % window_bytes != 0)
      throw Refusal{format("it is carved from `{}` at a place that is no multiple of {} bytes", subject.tile.array.name,
                           window_bytes)};
    if (part->bytes) return;
  }
  if (subject.tile.array.dynamic) return fill_launches(window_bytes, draft);

  const Range& element = subject.flow->element_bytes;
  if (subject.element_bytes != element.low) draft.rely_on(element.bounds_need);
  Range row = Range::exactly(element.low);
  for (std::size_t i = subject.extents.size(); i-- > 0;) {
    // The fewer constants that show it, the fewer premises.
    std::vector<const Node*> factors =
        subject.sizes[i].node != nullptr ? factors_of(*subject.sizes[i].node) : std::vector<const Node*>();
    std::ranges::reverse(factors);
    for (const Node* factor : factors.size() > 1 && !draft.values().is_misread(subject.sizes[i].bare())
                                  ? factors
                                  : std::vector<const Node*>())
      if (const Range some = row.apply("*", draft.values().of({factor}));
          some.is_multiple_of(window_bytes) && (some.factor_needs & ~draft.needs()) == 0)
        return;
    const Range more = row.apply("*", subject.extents[i]);
    if (more.is_multiple_of(window_bytes)) return draft.rely_on(more.factor_needs);
    if (i != 0) row = more;
  }
  draft.rely_on(row.factor_needs);
  draft.check_declaration_is_own(subject);
  subject.check_size_is_not_taken();
  round_up(draft, subject.sizes.front(), window_bytes / std::gcd(window_bytes, row.low));
}

}  // namespace bankshot::repair
