#include "source/carving.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <map>
#include <optional>

#include "model/text.hpp"
#include "source/flow.hpp"
#include "source/shapes.hpp"

namespace bankshot::source {
namespace {

constexpr std::int64_t most_stages = 32;
constexpr std::int64_t least_stage_bytes = 128;
constexpr int deepest_expression = 64;

// An address in the dynamic array.
struct Pointer {
  std::optional<std::int64_t> offset{};  // none if it varies other than by stage
  std::int64_t stage_bytes = 0;          // it is `offset` plus some multiple of this
  Shape target{};
  std::optional<std::size_t> within{};  // the named pointer that it was made from
};

struct Named {
  std::string name;
  Pointer pointer;
  std::int64_t index_factor = 0;
  bool is_root = false;
  bool is_cursor = false;  // it moves on, to hand out one array after another
};

// Nothing but its wording tells a stage from a row.
bool counts_stages(const Node& term) {
  std::string text(term.text());
  std::erase(text, ' ');
  std::ranges::transform(text, text.begin(), [](unsigned char c) { return std::tolower(c); });
  constexpr std::array words{"stage", "buf", "slot", "pipe", "cur", "next", "ping", "%2)", "&1)", "^1)"};
  return std::ranges::any_of(words, [&](const char* word) { return text.find(word) != std::string::npos; });
}

class Carver {
 public:
  Carver(Values& values, std::int64_t bytes) : values_(values), code_(values.code()), bytes_(bytes) {}

  std::vector<Carving> carve() {
    const Node& kernel = *values_.home();
    for (const Variable* array : dynamic_arrays_of(code_, kernel)) {
      Shape target = shape_of(*array, values_);
      if (!target.extents.empty()) target.extents.erase(target.extents.begin());
      add(*array, std::string(array->name->text()), {0, 0, std::move(target)}).is_root = true;
    }
    kernel.any_below([this](const Node& node) {
      visit(node);
      return false;
    });

    std::vector<Carving> carvings;
    const auto rank_of = [this](const Named& named) { return named.is_root ? 2 : interleaves(named) ? 0 : 1; };
    for (int rank = 0; rank < 3; ++rank)
      for (const Named& named : named_)
        if (!named.is_cursor && rank_of(named) == rank) add_carvings(named, carvings);
    return carvings;
  }

 private:
  Named& add(const Variable& variable, std::string name, Pointer pointer) {
    held_[variable.name] = pointer;
    held_[variable.name].within = named_.size();
    return named_.emplace_back(Named{std::move(name), std::move(pointer)});
  }

  void visit(const Node& node) {
    if (const auto variable = node.is("identifier") ? Variable::declared_by(node) : std::nullopt;
        variable && variable->value)
      declare(*variable);
    // An index says something of the rows, whatever becomes of the address.
    if (node.is("subscript_expression") || (node.is("binary_expression") && node.op == "+")) evaluate(node, 0);
    if (!node.is("assignment_expression")) return;
    const Variable* variable = node.child("left")->is("identifier") ? code_.resolve({node.child("left")}) : nullptr;
    if (variable == nullptr) return;
    const auto held = held_.find(variable->name);
    const bool runs_once =
        node.enclosing("for_statement", "while_statement", "do_statement", "if_statement") == nullptr;
    if (held == held_.end()) {
      if (const auto value = runs_once && node.op == "=" ? evaluate(*node.child("right"), 0) : std::nullopt)
        hold(*variable, *value);
    } else if (runs_once) {
      if (held->second.within) named_[*held->second.within].is_cursor = true;
      Pointer moved = node.op == "=" ? evaluate(*node.child("right"), 0).value_or(Pointer{}) : held->second;
      if (node.op != "=") advance(moved, *node.child("right"), node.op == "+=" ? 1 : -1);
      held->second = {moved.offset, moved.stage_bytes, held->second.target};
    }
  }

  void declare(const Variable& variable) {
    if (!variable.value->is("initializer_list")) {
      const Node& value = variable.value->bare();
      const bool takes_object =
          variable.is_reference && !(cast_type(value) != nullptr && cast_type(value)->text().ends_with('&'));
      if (const auto pointer = takes_object ? address_of(value, 0) : evaluate(value, 0)) hold(variable, *pointer);
      return;
    }
    for (const Node* item : variable.value->children)
      if (const auto pointer = evaluate(*item, 0); pointer && pointer->offset)
        named_.push_back({format("{}[{}]", variable.name->text(), item->position()), *pointer});
  }

  void hold(const Variable& variable, Pointer pointer) {
    if (Shape declared = shape_of(variable, values_); declared.element_bytes != 0 && variable.pointers != 0)
      pointer.target = std::move(declared);
    const bool is_address = variable.pointers != 0 || variable.is_reference || variable.type()->text() == "auto";
    if (!is_address) return;
    // The pointer to the current stage of an array is no array of its own.
    const Named* parent = pointer.within ? &named_[*pointer.within] : nullptr;
    const bool is_stage = pointer.stage_bytes != 0 && parent != nullptr && !parent->is_root &&
                          parent->pointer.offset != 0 && parent->pointer.offset == pointer.offset;
    if (pointer.offset && !is_stage)
      add(variable, std::string(variable.name->text()), std::move(pointer));
    else
      held_[variable.name] = std::move(pointer);
  }

  std::optional<Pointer> address_of(const Node& object, int depth) {
    if (object.is("pointer_expression") && object.op == "*") return evaluate(*object.child("argument"), depth + 1);
    if (!object.is("subscript_expression") || object.child("indices")->children.size() != 1) return std::nullopt;
    auto pointer = evaluate(*object.child("argument"), depth + 1);
    if (pointer) advance(*pointer, *object.child("indices")->children.front(), 1);
    return pointer;
  }

  std::optional<Pointer> evaluate(const Node& expression, int depth) {
    const Node& node = expression.bare();
    if (depth > deepest_expression) return std::nullopt;
    if (node.is("identifier")) {
      const Variable* variable = code_.resolve({&node});
      const auto held = variable == nullptr ? held_.end() : held_.find(variable->name);
      return held == held_.end() ? std::nullopt : std::optional(held->second);
    }
    if (const Node* type = cast_type(node)) {
      auto pointer = evaluate(*cast_operand(node), depth + 1);
      if (pointer) pointer->target = shape_of(*type, values_);
      return pointer;
    }
    if (node.is("pointer_expression") && node.op == "&") return address_of(node.child("argument")->bare(), depth);
    if (node.is("subscript_expression")) {
      // A row is a pointer to its elements.
      auto row = address_of(node, depth);
      if (!row || row->target.extents.empty()) return std::nullopt;
      row->target.extents.erase(row->target.extents.begin());
      return row;
    }
    if (!node.is("binary_expression") || (node.op != "+" && node.op != "-") || node.children.size() != 2)
      return std::nullopt;
    auto pointer = evaluate(*node.children.front(), depth + 1);
    if (pointer) advance(*pointer, *node.children.back(), node.op == "+" ? 1 : -1);
    return pointer;
  }

  void advance(Pointer& pointer, const Node& amount, int sign) {
    const Node& term = amount.bare();
    const Range range = values_.of({&term});
    const std::int64_t size = pointer.target.bytes();
    if (!range.value() && term.is("binary_expression") && term.op == "+" && term.children.size() == 2) {
      for (const Node* part : term.children) advance(pointer, *part, sign);
    } else if (range.value() && size != 0) {
      if (pointer.offset) *pointer.offset += sign * range.low * size;
    } else if (!range.per_thread && range.factor * size >= least_stage_bytes && counts_stages(term)) {
      pointer.stage_bytes = range.factor * size;
      if (pointer.within && !named_[*pointer.within].is_root &&
          pointer.offset == named_[*pointer.within].pointer.offset)
        named_[*pointer.within].pointer.stage_bytes = pointer.stage_bytes;
    } else {
      pointer.offset.reset();
      if (Named* named = pointer.within ? &named_[*pointer.within] : nullptr;
          named != nullptr && named->pointer.target.bytes() == size)
        named->index_factor = std::max(named->index_factor, range.factor);
    }
  }

  // Where the next array starts, of those whose stages lie among its own or of the others.
  std::int64_t next_start(const Named& named, bool in_same_stage) const {
    const Pointer& own = named.pointer;
    std::int64_t next = in_same_stage ? *own.offset + own.stage_bytes : bytes_;
    for (const Named& other : named_) {
      const std::int64_t start = *other.pointer.offset;
      const bool shares_stages = own.stage_bytes != 0 && other.pointer.stage_bytes == own.stage_bytes &&
                                 std::abs(start - *own.offset) < own.stage_bytes;
      if (other.is_cursor || shares_stages != in_same_stage) continue;
      if (start > *own.offset) next = std::min(next, start);
      if (start < *own.offset && in_same_stage) next = std::min(next, start + own.stage_bytes);
    }
    return next;
  }

  bool interleaves(const Named& named) const {
    return named.pointer.stage_bytes != 0 &&
           next_start(named, true) - *named.pointer.offset < named.pointer.stage_bytes;
  }

  void add_carvings(const Named& named, std::vector<Carving>& carvings) const {
    const auto& [offset, stage_bytes, target, within] = named.pointer;
    const std::int64_t end = named.is_root ? bytes_ : next_start(named, false);
    if (*offset < 0 || *offset >= end) return;
    const std::string variable = named.name.substr(0, named.name.find('['));
    if (!target.members.empty() && (target.bytes() == 0 || target.bytes() >= least_stage_bytes)) {
      Shape whole = target;
      if (const std::int64_t count = target.bytes() == 0 ? 1 : (end - *offset) / target.bytes(); count > 1)
        whole.extents.insert(whole.extents.begin(), count);
      return add_members(named.name, whole, *offset, carvings);
    }
    const Carving plain{named.name,           variable,       *offset,           end - *offset, target.type,
                        target.element_bytes, target.extents, named.index_factor};
    if (stage_bytes == 0 || plain.bytes > most_stages * stage_bytes) return carvings.push_back(plain);
    for (std::int64_t stage = 0; *offset + stage * stage_bytes < end; ++stage) {
      Carving& part = carvings.emplace_back(plain);
      part.name += format("[{}]", stage);
      part.offset += stage * stage_bytes;
      part.bytes = std::min(next_start(named, true) - *offset, end - part.offset);
      if (target.bytes() == stage_bytes && !part.rows.empty()) part.rows.erase(part.rows.begin());
    }
  }

  static void add_members(const std::string& name, const Shape& shape, std::int64_t offset,
                          std::vector<Carving>& carvings) {
    if (shape.members.empty()) {
      const auto rows = shape.extents.begin() + (shape.extents.empty() ? 0 : 1);
      carvings.push_back(
          {name, shape.name, offset, shape.bytes(), shape.type, shape.element_bytes, {rows, shape.extents.end()}});
    } else if (shape.extents.empty()) {
      for (const Shape& member : shape.members)
        add_members(name + '.' + member.name, member, offset + member.offset, carvings);
    } else {
      Shape element = shape;
      element.extents.erase(element.extents.begin());
      for (std::int64_t index = 0; index < shape.extents.front() && carvings.size() < most_carvings; ++index)
        add_members(format("{}[{}]", name, index), element, offset + index * element.bytes(), carvings);
    }
  }

  static constexpr std::size_t most_carvings = 512;

  Values& values_;
  const Code& code_;
  const std::int64_t bytes_;
  std::vector<Named> named_;
  std::map<const Node*, Pointer> held_;  // by the name of a variable
};

}  // namespace

std::vector<Carving> carvings_of(Values& values, std::int64_t bytes) { return Carver(values, bytes).carve(); }

}  // namespace bankshot::source
