#include <algorithm>
#include <ranges>

#include "fix/knobs.hpp"
#include "fix/rewrite.hpp"
#include "model/text.hpp"

namespace bankshot::fix {
namespace {

// Where the source spells out the length of a row: in dimensions, in strides and in wmma's leading dimension.
class Rows {
 public:
  Rows(const Subject& subject, const Layout& layout)
      : subject_(subject), layout_(layout), patch_(subject.code()), is_flat_(layout.kind == Layout::Kind::pitch) {
    const std::size_t rank = subject.tile.declaration.extents.size();
    if (!is_flat_) depth_ = rank - layout.dimension;
    for (const Variable& array : subject.flow.arrays) add_declaration(array);
    for (const std::vector<const Node*>& sizes : subject.flow.row_types) add_row_type(sizes);
    for (const Use& use : subject.flow.uses) add_use(use);
  }

  std::optional<Patch> by_knob() const {
    for (const auto& [length, amount] : lengths_)
      if (Patch patch(subject_.code()); turn_padding_knob(patch, subject_.constants, *length, amount)) return patch;
    return std::nullopt;
  }

  // `guarded` leaves alone the other instantiations of a template.
  std::optional<Patch> in_place(bool guarded) const {
    const Flow& flow = subject_.flow;
    if (!possible_ || lengths_.empty() || !flow.leak.empty() || subject_.tile.carved) return std::nullopt;
    if ((!flow.shared_with.empty() && has_strides_) || (guarded && has_strides_)) return std::nullopt;
    const std::string condition = guarded ? instantiation_test() : "";
    if (guarded && condition.empty()) return std::nullopt;
    Patch patch = patch_;
    for (const auto& [length, amount] : lengths_) {
      if (guarded)
        patch.replace(*length, format("{} + ({} ? {} : 0)", as_factor(*length), condition, amount));
      else
        add_in_place(patch, *length, amount);
    }
    return is_sized_ || resize(patch, subject_, layout_) ? std::optional(patch) : std::nullopt;
  }

 private:
  struct Pitch {
    std::int64_t from = 0;
    std::int64_t to = 0;
  };

  Pitch pitch_in(std::uint32_t element_bytes) {
    possible_ &= layout_.from * layout_.unit % element_bytes == 0 && layout_.to * layout_.unit % element_bytes == 0;
    return {std::max(layout_.from * layout_.unit / element_bytes, 1U), layout_.to * layout_.unit / element_bytes};
  }

  std::int64_t value_of(const Node& node) const { return subject_.constants.value_of(node).value_or(0); }

  // What tells this instantiation from others: the length of a row, the size of an element, or else every parameter.
  std::string instantiation_test() const {
    const Node& length = *lengths_.front().first;
    const Bindings& bindings = subject_.constants.bindings();
    if (value_of(length) != 0 && !Constants(subject_.code(), {}).value_of(length))
      return format("{} == {}", as_factor(length), value_of(length));
    const Node* function = subject_.array().name->enclosing("function_definition");
    std::string test;
    for (const Node* parameter : function != nullptr ? template_parameters_of(*function) : std::vector<const Node*>()) {
      if (parameter->children.size() == 1 && parameter->children.front()->text() == subject_.array().type())
        return format("sizeof({}) == {}", subject_.array().type(), subject_.tile.unit);
      const auto variable = variable_in(*parameter);
      if (const auto bound = variable ? bindings.find(variable->name->text()) : bindings.end(); bound != bindings.end())
        test += format("{}{} == {}", test.empty() ? "" : " && ", bound->first, bound->second);
    }
    return test;
  }

  void add_declaration(const Variable& array) {
    std::vector<const Node*> sizes;
    sizes.reserve(array.dimensions.size());
    for (const Node* dimension : array.dimensions) sizes.push_back(dimension->child("size"));
    if (!is_flat_) {
      possible_ &= sizes.size() >= depth_;
      is_sized_ = !subject_.tile.array.dynamic;
      return add_row_type(sizes);
    }
    if (sizes.size() != 1 || sizes.front() == nullptr || subject_.flow.arrays.size() != 1) return;
    const Pitch pitch = pitch_in(subject_.bytes_counted_by({}));
    const std::vector<const Node*> factors = factors_of(*sizes.front());
    // It may have been declared with the padding that its indices lack.
    const auto is_padded = [&](const Node* factor) {
      return value_of(*factor) == pitch.to && factor->bare().op == "+";
    };
    is_sized_ = std::ranges::any_of(factors, is_padded) || add_stride(factors, pitch);
  }

  void add_row_type(const std::vector<const Node*>& sizes) {
    const Node* size = sizes.size() >= depth_ ? sizes[sizes.size() - depth_] : nullptr;
    if (size == nullptr) return;
    const Tile& tile = subject_.tile;
    if (!is_flat_) {
      const std::int64_t extent = tile.declaration.extents[layout_.dimension];
      lengths_.emplace_back(size, layout_.extents_for(tile)[layout_.dimension] - extent);
      return;
    }
    const Pitch pitch = pitch_in(tile.unit);
    possible_ &= value_of(*size) == pitch.from;
    lengths_.emplace_back(size, pitch.to - pitch.from);
  }

  // Whether one of the factors is the pitch, or a constant number of rows.
  bool add_stride(const std::vector<const Node*>& factors, Pitch pitch) {
    for (const Node* factor : factors | std::views::reverse) {
      if (value_of(*factor) != pitch.from) continue;
      lengths_.emplace_back(factor, pitch.to - pitch.from);
      return true;
    }
    for (const Node* factor : factors) {
      if (value_of(*factor) == 0 || value_of(*factor) % pitch.from != 0) continue;
      const bool is_tight = as_factor(*factor) == factor->text();
      patch_.surround(*factor, *factor, is_tight ? "" : "(",
                      format("{} / {} * {}", is_tight ? "" : ")", pitch.from, pitch.to));
      return true;
    }
    return false;
  }

  // The sum in `(row * pitch + column) * sizeof(half)`, and the bytes that it counts.
  std::pair<const Node*, std::uint32_t> in_elements(const Node& bytes) const {
    const std::vector<const Node*> factors = factors_of(bytes);
    for (std::size_t i = 0; i < 2 && factors.size() == 2; ++i) {
      const std::int64_t size = value_of(*factors[i]);
      if (size > 1 && size <= 16 && terms_of(*factors[1 - i]).size() > 1) return {factors[1 - i], size};
    }
    return {&bytes, 1};
  }

  void add_use(const Use& use) {
    bool within_row = false;  // so that what is added next cannot reach another, unless it is a stride
    std::uint32_t element_bytes = subject_.bytes_counted_by({});
    for (const Offset& offset : use.offsets) {
      element_bytes = subject_.bytes_counted_by(offset);
      if (offset.is_zero()) continue;
      if (offset.rank > 1 || (offset.declared && !is_flat_)) {
        within_row |= offset.rank <= static_cast<int>(depth_) + 1;
        continue;
      }
      bool has_stride = false, is_small = true, picks_row = false;
      for (const Node* part : offset.parts) {
        const auto [count, bytes] = element_bytes == 1 ? in_elements(*part) : std::pair(part, element_bytes);
        const Pitch pitch = pitch_in(bytes);
        for (const Node* term : terms_of(*count)) {
          const std::vector<const Node*> factors = factors_of(*term);
          const bool strides = add_stride(factors, pitch);
          const auto constants = std::ranges::count_if(factors, [&](const Node* any) { return value_of(*any) > 1; });
          has_stride |= strides;
          picks_row |= strides && constants == 1 && factors.size() > 1;
          is_small &= value_of(*term) > 0 && value_of(*term) < pitch.from;
        }
      }
      const bool is_linear = !has_stride && !within_row && !is_small;
      if (is_linear) possible_ &= wrap_offset(patch_, subject_, layout_, offset);
      has_strides_ |= has_stride || is_linear;
      within_row |= picks_row;
    }
    if (use.kind != Use::Kind::fragment || depth_ != 1 || arguments_of(*use.node).size() < 3) return;
    const Pitch pitch = pitch_in(element_bytes);
    lengths_.emplace_back(arguments_of(*use.node)[2], pitch.to - pitch.from);
  }

  const Subject& subject_;
  const Layout& layout_;
  Patch patch_;                                                // all but the lengths
  std::vector<std::pair<const Node*, std::int64_t>> lengths_;  // each with what it is to grow by
  bool is_flat_;
  std::size_t depth_ = 1;  // of the dimension, counted from the last
  bool is_sized_ = false;
  bool has_strides_ = false;
  bool possible_ = true;
};

}  // namespace

std::vector<Patch> change_rows(const Subject& subject, const Layout& layout) {
  const Rows rows(subject, layout);
  std::vector<Patch> patches;
  for (const std::optional<Patch>& patch : {rows.by_knob(), rows.in_place(false), rows.in_place(true)})
    if (patch) patches.push_back(*patch);
  if (layout.kind == Layout::Kind::pitch && subject.flow.leak.empty() && subject.flow.shared_with.empty())
    std::ranges::move(map_indices(subject, layout), std::back_inserter(patches));
  return patches;
}

}  // namespace bankshot::fix
