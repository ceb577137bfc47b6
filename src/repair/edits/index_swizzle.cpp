// A swizzle repeats with a period, and keeps runs of bytes together. So a step of whole periods may stay as it is, and
// so may one that stays within a run. The one step that remains goes through a function.
#include <algorithm>
#include <bit>
#include <numeric>
#include <utility>

#include "model/text.hpp"
#include "repair/edits/edits.hpp"
#include "repair/edits/rows.hpp"
#include "source/changes.hpp"

namespace bankshot::repair {
namespace {

using layout::Layout;
using layout::Swizzle;
using source::Range;
using source::Snippet;
using source::Use;

constexpr std::int64_t widest_load = 16;

// The number that a term of a swizzle takes its bits from, and how many low bits of the index that lacks.
std::pair<std::string, int> source_of(Swizzle term, std::int64_t width, bool carries, bool leads_back) {
  if (leads_back) return {width == 0 ? "max(index, 0)" : "max(row * Width + column, 0)", 0};
  if (width == 0) return {"index", 0};
  const int row_shift = std::countr_zero<std::uint64_t>(width), lowest = term.base + term.shift;
  if (lowest + term.bits <= row_shift) return {"column", 0};
  if (lowest < row_shift || !std::has_single_bit<std::uint64_t>(width)) return {"(row * Width + column)", 0};
  return {carries ? format("(row + (column >> {}))", row_shift) : "row", row_shift};
}

// The bits that a swizzle flips: " ^ ((row & 7) << 3)".
std::string flips_of(const Layout& layout, std::int64_t width, bool carries, bool leads_back) {
  std::string flips;
  for (const Swizzle term : layout.terms()) {
    const auto [number, lacks] = source_of(term, width, carries, leads_back);
    const int shift = term.base + term.shift - lacks;
    const std::string bits = shift == 0 ? number : format("({} >> {})", number, shift);
    const std::string masked = format("({} & {})", bits, layout.fans_out ? 1 : (1 << term.bits) - 1);
    flips += layout.fans_out  ? format(" ^ ({} * {})", masked, term.mask())
             : term.base == 0 ? format(" ^ {}", masked)
                              : format(" ^ ({} << {})", masked, term.base);
  }
  return flips;
}

// The terms of the sum that a local variable was set to, if they still add up to it where it is used.
std::vector<Term> terms_behind(const Term& term, const Index& index, source::Values& values) {
  const source::Code& code = values.code();
  const source::Variable* local = term.place.node->is("identifier") ? code.resolve(term.place) : nullptr;
  if (local == nullptr || term.is_negative || term.place.frame != index.step->frame || local->value == nullptr ||
      local->is_parameter() || local->scope() == nullptr || !local->value->bare().is("binary_expression") ||
      term.range.low < 0 || term.range.high != values.of(term.place.at(*local->value)).high ||
      !changes_of(code, *local).empty() ||
      term.place.node->enclosing("lambda_expression") != local->name->enclosing("lambda_expression"))
    return {term};
  const source::Place sum = term.place.at(*local->value);
  const bool may_differ = sum.node->any_below([&](const source::Node& node) {
    const source::Variable* operand = node.is("identifier") ? code.resolve(sum.at(node)) : nullptr;
    if (operand != nullptr && !values.is_constant(sum.at(node)))
      return operand->type() == nullptr || operand->scope() == nullptr || operand->is_reference ||
             operand->is_shared() || may_happen_during(changes_of(code, *operand), *local);
    return !node.is("identifier", "number_literal", "binary_expression", "parenthesized_expression",
                    "field_identifier") &&
           !node.text().starts_with("threadIdx.");
  });
  if (may_differ || !is_visible(code, sum, term.place)) return {term};
  const source::Step step{.parts = {sum.node}, .frame = sum.frame};
  return index_of(step, values).terms;
}

}  // namespace

std::optional<Layout> in_units_of(std::int64_t bytes, Layout swizzle) {
  for (Swizzle* term : {&swizzle.swizzle, &swizzle.further.front(), &swizzle.further.back()}) {
    if (term->bits == 0) continue;
    const std::uint32_t run = swizzle.unit << term->base;
    if (run % bytes != 0 || !std::has_single_bit<std::uint32_t>(run / bytes)) return std::nullopt;
    term->base = std::countr_zero<std::uint32_t>(run / bytes);
  }
  swizzle.unit = bytes;
  return swizzle;
}

class IndexSwizzler {
 public:
  IndexSwizzler(IndexSwizzle& function, const Subject& subject, const Layout& layout, Draft& draft)
      : function_(function),
        subject_(subject),
        draft_(draft),
        values_(draft.values()),
        width_(width_of(subject, values_)),
        run_(layout.run_bytes()),
        period_(layout.period_bytes()),
        window_(std::int64_t{layout.window()} * layout.unit) {
    const auto scaled = in_units_of(subject.element_bytes, layout);
    if (!scaled) throw Refusal{"that swizzle would split its elements"};
    const bool has_row_types = std::ranges::any_of(
        subject.uses, [](const Use& use) { return std::ranges::any_of(use.steps, &source::Step::counts_rows); });
    if (has_row_types && (width_.bytes == 0 || width_.bytes % window_ != 0))
      throw Refusal{"that swizzle moves elements from row to row"};
    if (function.key_.empty()) {
      function.key_ = format("{} {}", static_cast<const void*>(subject.array().name), subject.part ? subject.name : "");
      function.name_ = subject.name;
      function.gives_column_ = has_row_types;
      draft.tested = std::has_single_bit(width_.needs) ? width_.needs : 0;
    }
    const bool mixes = !function.cases_.empty() && function.cases_.contains(0) != (width_.bytes == 0);
    case_ =
        &function.cases_.try_emplace(width_.bytes / subject.element_bytes, IndexSwizzle::Case{*scaled}).first->second;
    if (mixes || case_->layout != *scaled || function.gives_column_ != has_row_types)
      throw Refusal{"it shares code with an array that needs another swizzle"};
  }

  void swizzle() {
    if (subject_.part && subject_.part->origins % period_ != 0)
      throw Refusal{"its pointers start at different places in the swizzle"};
    draft_.rely_on(width_.needs);
    if (function_.cases_.size() > 1) draft_.tested = 0;
    for (const Use& use : subject_.uses) swizzle_use(use);
    fill_windows(subject_, window_, draft_);
  }

 private:
  void swizzle_use(const Use& use) {
    if (use.kind == Use::Kind::fragment) refuse(*use.place.node, "hands it to wmma, which needs plain rows");
    if (use.kind == Use::Kind::overlay) refuse(*use.place.node, "lays a structure over it");
    if (use.kind == Use::Kind::comparison) refuse(*use.place.node, "compares its address with another");
    check_stays_whole(use, run_, subject_, draft_);
    const std::vector<Index> indices = indices_of(use, values_);
    if (may_lead_back(use, subject_, values_)) {
      if (indices.size() != 1 || function_.gives_column_ || subject_.part->origins != 0)
        refuse(*use.anchor.node, "may lead back into the part before");
      case_->leads_back = true;
    }
    // Of the steps that would do, the one that moves.
    for (std::size_t pivot = indices.size(); pivot-- > 0 && use.kind != Use::Kind::advance;) {
      const Index* row = row_before(indices, pivot);
      if ((indices[pivot].terms.empty() && row == nullptr) || indices[pivot].step->counts_rows) continue;
      if (row == nullptr && is_always_periodic(indices[pivot])) continue;
      if (!others_may_stay(indices, &indices[pivot], row)) continue;
      return wrap(indices[pivot], row, use);
    }
    if (!others_may_stay(indices, nullptr, nullptr))
      refuse(*use.anchor.node, "reaches an element in several steps, none of which has the whole index");
  }

  bool is_always_periodic(const Index& index) const {
    return index.bytes().is_multiple_of(period_) && (index.bytes().factor_needs & ~width_.needs) == 0 &&
           index.step->is_stored;
  }

  // In `tile[row][column]`.
  const Index* row_before(const std::vector<Index>& indices, std::size_t column) const {
    const Index* row = column > 0 ? &indices[column - 1] : nullptr;
    const bool fits = row != nullptr && row->step->counts_rows && row->stride.low == width_.bytes &&
                      row->can_be_wrapped() && !indices[column].step->starts_anew &&
                      row->step->frame == indices[column].step->frame && row->is_pure();
    return fits ? row : nullptr;
  }

  bool others_may_stay(const std::vector<Index>& indices, const Index* pivot, const Index* row) {
    Range within = Range::exactly(0);
    source::Premises needs = 0;
    for (const Index& index : indices) {
      if (&index == pivot || &index == row) continue;
      if (index.step->counts_rows) needs |= subject_.shape_needs();
      for (const Term& term : index.terms) {
        const Range bytes = term.range * index.stride.low;
        if (bytes.is_multiple_of(period_))
          needs |= bytes.factor_needs;
        else
          within = within + bytes;
      }
    }
    const Range start = pivot != nullptr ? pivot->range * pivot->stride.low : Range::exactly(0);
    if (!within.is_within(0, pivot != nullptr ? std::gcd(start.factor, run_) : 1)) return false;
    draft_.rely_on(needs | within.bounds_need | (within.high > 0 ? start.factor_needs : 0));
    for (const Index& index : indices)
      if (&index != pivot && index.first != nullptr) draft_.keep(*index.first);
    return true;
  }

  // The bytes of the vectors that the compiler made of this use's accesses, and that the swizzle keeps whole.
  std::int64_t merged_bytes(const Use& use) const {
    const source::Node* statement =
        use.place.outside_macros().node->enclosing("expression_statement", "declaration", "return_statement");
    std::int64_t widest = 0;
    for (const AccessPattern& pattern : subject_.tile.patterns)
      if (statement != nullptr && pattern.form.width > use.bytes.low && spans(*statement, pattern.source))
        widest = std::max<std::int64_t>(widest, pattern.form.width);
    return std::min({widest, run_, widest_load});
  }

  // The compiler merges neighbouring accesses through a sum, but not through an XOR. So the counter of an unrolled loop
  // goes after the function, as far as it stays within a vector. Returns that, and leaves the remainder in `column`.
  Snippet take_out_counter(Snippet& column, const std::vector<Term>& terms, const Index& index, std::int64_t vector) {
    std::vector<Term> base, counter;
    for (const Term& term : terms) (term.range.is_multiple_of(vector) ? base : counter).push_back(term);
    const bool is_in_variable = !sum_of(counter).is_counter();
    for (const Term& whole : is_in_variable ? std::exchange(counter, {}) : std::vector<Term>())
      for (const Term& term : terms_behind(whole, index, values_))
        (term.range.is_multiple_of(vector) ? base : counter).push_back(term);
    const Range offset = sum_of(counter);
    if (counter.empty() || !offset.is_counter() || !index.is_pure()) return {};
    const bool is_short = offset.high < vector;
    draft_.rely_on(sum_of(base).factor_needs | (is_short || offset.subtracts ? offset.bounds_need : 0));
    const Snippet sum = counter.size() == 1 && !counter.front().is_negative ? index.spell_factor(counter.front().place)
                                                                            : "(" + index.spell_sum(counter) + ")";
    if (is_in_variable) {
      const Snippet within = sum + (is_short ? "" : format(" % {}", vector));
      column = (terms.size() == 1 ? index.spell_factor(terms.front().place) : index.spell_sum(terms)) + " - " + within;
      return " + " + within;
    }
    const Snippet whole = sum + format(" / {0} * {0}", vector);
    const Snippet first = base.size() == 1 && !is_short && !base.front().is_negative
                              ? index.spell_factor(base.front().place)
                              : index.spell_sum(base);
    column = is_short ? first : base.empty() ? whole : first + " + " + whole;
    return " + " + sum + (is_short ? "" : format(" % {}", vector));
  }

  void wrap(const Index& index, const Index* row, const Use& use) {
    if (index.first == nullptr) refuse(*use.anchor.node, "moves a pointer along its rows");
    const bool has_rows = width_.bytes != 0;
    RowAndColumn parts{.column = index.terms};
    if (has_rows) parts = split(index, width_, subject_, values_, !function_.gives_column_ && width_.bytes % run_ == 0);
    if (row != nullptr) parts.row = Snippet::quote(*row->first, *row->last);
    draft_.rely_on(parts.width_value.bounds_need);
    if (!parts.width_value.is_premise || parts.width_value.bounds_need != draft_.tested) draft_.tested = 0;
    const Range reach = sum_of(parts.column) * index.stride.low;
    case_->carries |=
        !index.is_confined && !(reach.is_within(0, width_.bytes) && (reach.bounds_need & ~draft_.needs()) == 0);

    Snippet column = parts.column.size() == index.terms.size() ? Snippet::quote(*index.first, *index.last)
                                                               : index.spell_sum(parts.column);
    const std::int64_t vector = index.stride.low == subject_.element_bytes ? merged_bytes(use) / index.stride.low : 0;
    const Snippet counter = vector > 1 ? take_out_counter(column, parts.column, index, vector) : Snippet();
    const std::string guard = draft_.is_guarded() ? draft_.guard_at({index.first, index.step->frame}, "bool", 1) : "";
    const std::string arguments = parts.width + (has_rows && !guard.empty() ? ", " : "") + guard;
    const Snippet head = Snippet::helper(function_.key_) + (arguments.empty() ? "(" : format("<{}>(", arguments)) +
                         (has_rows ? parts.row + ", " : Snippet());
    if (run_ % index.stride.low != 0) refuse(*index.first, "counts in units that the swizzle would split");
    const Snippet call = scaled_call(head, column, index, subject_, draft_) + counter;
    const bool is_operand = index.first->parent->is("binary_expression") && index.first->field == "left";
    draft_.edit(*index.first, *index.last, is_operand && !counter.empty() ? "(" + call + ")" : call, index.step->route);
  }

  IndexSwizzle& function_;
  const Subject& subject_;
  Draft& draft_;
  source::Values& values_;
  Width width_;
  std::int64_t run_, period_, window_;  // in bytes
  IndexSwizzle::Case* case_ = nullptr;
};

void IndexSwizzle::apply(const Subject& subject, const Layout& layout, Draft& draft) {
  IndexSwizzler(*this, subject, layout, draft).swizzle();
}

void IndexSwizzle::define(Draft& draft) const {
  const bool is_guarded = draft.is_guarded();
  constexpr std::string_view purpose = "so that the lanes of a warp reach different banks.";
  if (cases_.contains(0)) {
    const std::string index = "index" + flips_of(cases_.at(0).layout, 0, false, cases_.at(0).leads_back);
    return draft.patch().define(key_, {name_ + "_index", "swizzled_index",
                                       format("// Where an element of a shared array is kept, {}\n{}__device__ "
                                              "__forceinline__ int @(int index) {{ return {}; }}",
                                              purpose, is_guarded ? "template <bool Swizzled>\n" : "",
                                              is_guarded ? format("Swizzled ? {} : index", index) : index)});
  }
  const std::string_view start = gives_column_ ? "" : "row * Width + ";
  source::Helper helper{
      name_ + (gives_column_ ? "_column" : "_at"), gives_column_ ? "swizzled_column" : "swizzled_at",
      format("// {} an element of a shared tile is kept, {}\ntemplate <int Width{}>\n"
             "__device__ __forceinline__ int @(int row, int column) {{\n$\treturn {}column;\n}}",
             gives_column_ ? "In which column" : "Where", purpose, is_guarded ? ", bool Swizzled" : "", start)};
  for (const auto& [width, own] : cases_) {
    const std::string flips = flips_of(own.layout, width, own.carries, own.leads_back);
    const std::string value = width % own.layout.window() != 0 ? "(row * Width + column)" + flips
                              : gives_column_                  ? "column" + flips
                                                               : format("{}(column{})", start, flips);
    helper.cases[width] = format("\tif ({}Width == {}) return {};\n", is_guarded ? "Swizzled && " : "", width, value);
  }
  draft.patch().define(key_, std::move(helper));
}

}  // namespace bankshot::repair
