// Padding moves the byte at b to b + b / from * (to - from). So a term of an index that is whole rows grows in
// proportion, wherever it stands, and what remains may stay as it is if it cannot leave its row. If it can, a function
// works out the map.
#include <algorithm>
#include <cstdlib>
#include <numeric>

#include "model/text.hpp"
#include "repair/edits/edits.hpp"
#include "repair/edits/rows.hpp"

namespace bankshot::repair {
namespace {

using source::Place;
using source::Range;
using source::Snippet;
using source::Use;

constexpr std::string_view padded_index =
    "// Where an element of a shared tile is kept when Pad spare elements follow every Width, so that the lanes of a\n"
    "// warp reach different banks. A column may run on into later rows.\n"
    "template <int Width, int Pad>\n"
    "__host__ __device__ constexpr int @(int row, int column) {\n"
    "\treturn row * (Width + Pad) + column + int(unsigned(column) / Width) * Pad;\n}";

constexpr std::string_view padded_offset =
    "// Where an element of a shared tile is kept when Pad spare elements follow every Width, so that the lanes of a\n"
    "// warp reach different banks. A column may run on into other rows, also back.\n"
    "template <int Width, int Pad>\n"
    "__host__ __device__ constexpr int @(int row, int column) {\n"
    "\treturn row * (Width + Pad) + column + (column < 0 ? column - (Width - 1) : column) / Width * Pad;\n}";

class Padder {
 public:
  Padder(const Subject& subject, const layout::Layout& layout, Draft& draft)
      : subject_(subject),
        layout_(layout),
        draft_(draft),
        values_(draft.values()),
        from_(std::int64_t{layout.from} * layout.unit),
        added_(std::int64_t{layout.to} * layout.unit - from_),
        width_(width_of(subject, values_, from_)) {}

  void pad() {
    if (subject_.part) throw Refusal{"padding it would move the arrays that are carved from the same memory"};
    if (from_ % subject_.element_bytes != 0 || added_ % subject_.element_bytes != 0)
      throw Refusal{"that padding would split its elements"};
    for (const Use& use : subject_.uses) pad_use(use);
    for (const source::RowType& rows : subject_.flow->row_types) pad_row_type(rows);
    if (subject_.tile.array.dynamic) {
      check_dynamic_rows();
      grow_launches();
    }
    if (layout_.kind == layout::Layout::Kind::dimension) return grow_dimension();
    if (subject_.sizes.size() != 1) refuse(*subject_.array().name, "declares it with other rows");
    if (!subject_.tile.array.dynamic) grow_flat_declaration();
  }

 private:
  // An index, as whole rows and a rest.
  struct Parted {
    Index index;
    std::vector<Term> rows{};
    Range rest = Range::exactly(0);  // in bytes
  };

  // What a count of `unit` bytes grows by, in terms of the guard.
  std::string guarded_amount(Place place, std::int64_t unit) {
    if (added_ % unit != 0)
      refuse(*place.node, format("counts in units of {} bytes, which that padding would split", unit));
    if (!draft_.is_guarded()) return std::to_string(added_ / unit);
    const std::int64_t element = subject_.element_bytes;
    std::string guard = draft_.guard_at(place, "int", added_ / element);
    if (unit == element) return guard;
    return unit > element ? format("{} / {}", guard, unit / element) : format("{} * {}", guard, element / unit);
  }

  void grow(Place length, std::int64_t unit, const source::Route& route, const source::Node* whole = nullptr) {
    std::string guarded = guarded_amount(length, unit);
    draft_.grow(length, added_ / unit, std::move(guarded), route, whole);
  }

  void grow_dimension() {
    const std::size_t dimension = layout_.dimension;
    draft_.check_declaration_is_own(subject_);
    grow(subject_.sizes[dimension], from_ / subject_.extents[dimension].low, {});
  }

  void grow_flat_declaration() {
    draft_.check_declaration_is_own(subject_);
    const source::Step size{.parts = {subject_.sizes.front().node}, .stride = subject_.flow->element_bytes};
    grow_size(index_of(size, values_));
  }

  // An `extern` array that has rows may be that of other kernels too, or one of several with different rows.
  void check_dynamic_rows() const {
    for (const source::Variable* root : subject_.flow->roots)
      if (root->dimensions.size() > 1 && (subject_.flow->roots.size() > 1 || !values_.home()->contains(*root->name)))
        refuse(*root->name, "gives dynamic memory rows that other code may rely on");
  }

  // More memory could be too much for another input, so the sizes must be constants.
  void grow_launches() {
    if (added_ < 0) return;
    const source::Launches& launches = draft_.launches();
    if (!launches.obstacle.empty())
      throw Refusal{format("its size is set where the kernel is launched, and {}", launches.obstacle)};
    for (const Place& size : launches.all_shared_bytes) {
      const Range bytes = values_.of(size);
      if (!bytes.value() || bytes.bounds_need != 0 || bytes.low > subject_.tile.array.bytes || draft_.is_guarded())
        refuse(*size.node, "gives it a size that is not a constant, and which padding might make too large");
      draft_.pin_constants();
      define_function();
      draft_.edit(*size.node, *size.node,
                  Snippet::helper("padded") + format("<{}, {}>(0, ", from_, added_) + Snippet::quote(*size.node) + ")",
                  {});
    }
  }

  void grow_size(const Index& index) {
    Parted size = parted(index);
    if (added_ < 0 && size.rest.value() != 0) return;
    draft_.rely_on(size.rest.bounds_need);
    rewrite(size, size.rest.value() != 0, true);
  }

  void pad_row_type(const source::RowType& rows) {
    std::int64_t bytes = rows.element_bytes.low;
    if (rows.is_cast) rely_on_width();
    for (std::size_t i = rows.sizes.size(); i-- > 0 && bytes < from_;) {
      if (rows.sizes[i].node == nullptr)
        refuse(*subject_.array().name, "has a pointer with a dimension that is unknown");
      if (rows.is_cast) draft_.rely_on(values_.of(rows.sizes[i]).bounds_need | rows.element_bytes.bounds_need);
      if (bytes * rows.extents[i] == from_) return grow(rows.sizes[i], bytes, rows.route);
      bytes *= rows.extents[i];
    }
    if (bytes > from_) refuse(*rows.sizes.front().node, "sees it as rows of another length");
    for (const Place& size : rows.sizes) draft_.keep(*size.node);
  }

  void rely_on_width() { draft_.rely_on(width_.needs | (is_declared() ? subject_.extents.back().bounds_need : 0)); }
  bool is_declared() const { return subject_.sizes.size() > 1; }

  Parted parted(Index index) {
    Parted parts{std::move(index)};
    const Index& own = parts.index;
    if (own.step->counts_rows && own.stride.low >= from_) return parts;  // its type grows
    if (own.is_confined) {
      parts.rest = own.bytes();
      return parts;
    }
    if (!own.terms.empty()) rely_on_width();
    for (const Term& term : own.terms) {
      const Range bytes = term.range * own.stride.low;
      if (bytes.is_multiple_of(from_))
        parts.rows.push_back(term);
      else
        parts.rest = parts.rest + bytes;
    }
    return parts;
  }

  void pad_use(const Use& use) {
    if (use.kind == Use::Kind::tensor) refuse(*use.place.node, "makes a CuTe tensor of it");
    if (use.kind == Use::Kind::overlay) refuse(*use.place.node, "lays a structure over it");
    if (use.kind == Use::Kind::comparison) refuse(*use.place.node, "compares its address with another");
    check_stays_whole(use, std::gcd(from_, added_), subject_, draft_);
    if (use.is_reinterpreted) rely_on_width();
    std::vector<Parted> steps;
    Range rest = Range::exactly(0);
    for (Index& index : indices_of(use, values_)) rest = rest + steps.emplace_back(parted(std::move(index))).rest;

    const bool is_subscripted =
        std::ranges::all_of(steps, [&](const Parted& any) { return any.index.is_confined || any.rest.value() == 0; });
    const bool is_in_row = rest.is_within(0, std::min(from_, from_ + added_));
    const Parted* pivot = nullptr;
    if (use.kind == Use::Kind::advance && rest.value() != 0) refuse(*use.place.node, "moves a pointer along its rows");
    if (use.kind == Use::Kind::fragment) pad_fragment(use, rest);
    if (!is_in_row) pivot = &pivot_of(steps, use);
    if (is_in_row && (!is_subscripted || added_ < 0 || use.is_reinterpreted)) draft_.rely_on(rest.bounds_need);
    if (added_ < 0) rely_on_width();
    const auto moves = [](const Parted& any) { return !any.index.terms.empty(); };
    for (const Parted& step : steps)
      rewrite(step, &step == pivot, std::ranges::count_if(steps, moves) == 1 && use.kind != Use::Kind::advance);
  }

  // The step that may leave its row. The others must stay within a run of elements that it starts.
  const Parted& pivot_of(const std::vector<Parted>& steps, const Use& use) {
    if (added_ < 0) refuse(*use.anchor.node, "may reach the end of a row, which therefore cannot be taken away");
    for (const Parted& pivot : steps) {
      Range others = Range::exactly(0);
      for (const Parted& other : steps)
        if (&other != &pivot) others = others + other.rest;
      if (pivot.index.step->counts_rows || !others.is_within(0, std::gcd(pivot.rest.factor, from_))) continue;
      draft_.rely_on(others.bounds_need | (others.high > 0 ? pivot.rest.factor_needs : 0));
      rely_on_width();
      return pivot;
    }
    refuse(*use.anchor.node, "reaches an element in several steps, which may cross from one row to the next");
  }

  void pad_fragment(const Use& use, const Range& rest) {
    const Place leading = leading_dimension(use);
    const Range rows = values_.of(leading).apply("*", use.bytes),
                side = fragment_side(use, values_).apply("*", use.bytes);
    constexpr std::int64_t alignment = 16;  // that wmma needs of its pointer in practice, though it asks for 32
    const std::int64_t start = std::lcm(std::gcd(rest.factor, from_), std::gcd(alignment, from_));
    const bool fits = rest.is_within(0, from_ - side.low + 1) || start % side.low == 0;
    if (rows.value() != from_ || !fits || added_ % 16 != 0)
      refuse(*use.place.node, "loads or stores a fragment that does not follow those rows");
    draft_.rely_on(rows.bounds_need | side.bounds_need | rest.bounds_need | rest.factor_needs);
    rely_on_width();
    grow(leading, use.bytes.low, use.route);
  }

  // `is_alone` says that the step is the whole distance from the array's start, and so is not negative.
  void rewrite(const Parted& step, bool leaves_row, bool is_alone) {
    const Index& index = step.index;
    if (index.first == nullptr) {
      if (!step.rows.empty()) refuse(*subject_.array().name, "has a pointer that moves by whole rows with `++`");
      return;
    }
    if (!leaves_row && step.rows.empty()) return draft_.keep(*index.first);
    std::vector<Place> pitches;
    for (const Term& term : step.rows)
      if (const auto pitch = factor_of(term, index, from_, values_); pitch && is_own_text(*pitch, index))
        pitches.push_back(*pitch);
    if (leaves_row || pitches.size() != step.rows.size()) {
      for (const Term& term : step.rows) draft_.rely_on(is_alone ? 0 : term.range.factor_needs);
      return wrap(step, is_alone);
    }
    for (const Place& pitch : pitches) {
      draft_.rely_on(values_.of(pitch).bounds_need);
      grow(pitch, index.stride.low, index.step->route, index.first);
    }
  }

  // Not the body of a macro that other indices may use, nor an argument that such a macro pastes twice or loosely.
  bool is_own_text(Place pitch, const Index& index) const {
    if (pitch.frame != index.step->frame) return false;
    for (const source::Node* node = &pitch.node->wrapped(); node != index.first && index.first->contains(*node);
         node = node->parent) {
      if (!node->parent->is("argument_list")) continue;
      const source::Place body = values_.expansion_of(pitch.at(*node->parent->parent));
      if (body.node == nullptr) return false;
      const auto parameter = source::variable_in(*parameters_of(*body.frame->callee)[node->position()]);
      const std::vector<Place>& mentions = values_.code().mentions_of(*parameter);
      if (mentions.size() != 1 || !mentions.front().node->parent->is("parenthesized_expression")) return false;
    }
    return true;
  }

  void wrap(const Parted& step, bool is_alone) {
    const Index& index = step.index;
    RowAndColumn parts = split(index, width_, subject_, values_);
    std::string function = "padded";
    if (const Range column = sum_of(parts.column); column.low >= 0) {
      if (parts.column.size() != index.terms.size() || !is_alone)
        draft_.rely_on(column.bounds_need & ~never_negative(parts.column));
    } else if (is_alone) {
      parts = split(index, width_, subject_, values_, false);
    } else if (index.step->extent == 0) {
      refuse(*index.first, "may move a pointer back into an earlier row");
    } else {
      function = "padded back";
      draft_.patch().define(function, {"padded_offset", "padded_offset", std::string(padded_offset)});
    }
    draft_.rely_on(parts.width_value.bounds_need);
    rely_on_width();
    const Place here{index.first, index.step->frame};
    guarded_amount(here, index.stride.low);
    define_function();
    const Snippet head = Snippet::helper(function) +
                         format("<{}, {}>(", parts.width, guarded_amount(here, subject_.element_bytes)) + parts.row +
                         ", ";
    const Snippet column = parts.column.size() == index.terms.size() ? Snippet::quote(*index.first, *index.last)
                                                                     : index.spell_sum(parts.column);
    draft_.edit(*index.first, *index.last, scaled_call(head, column, index, subject_, draft_), index.step->route);
  }

  // All premises, if the terms subtract nothing: then their sign rests on none.
  static source::Premises never_negative(const std::vector<Term>& terms) {
    return sum_of(terms).subtracts ? 0 : ~source::Premises{0};
  }

  void define_function() {
    draft_.patch().define("padded", {"padded_index", "padded_index", std::string(padded_index)});
  }

  const Subject& subject_;
  const layout::Layout& layout_;
  Draft& draft_;
  source::Values& values_;
  std::int64_t from_;   // the bytes of a row
  std::int64_t added_;  // to each
  Width width_;
};

}  // namespace

void pad_rows(const Subject& subject, const layout::Layout& layout, Draft& draft) {
  Padder(subject, layout, draft).pad();
}

}  // namespace bankshot::repair
