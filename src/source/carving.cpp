#include "source/carving.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <map>
#include <optional>

#include "model/text.hpp"
#include "source/flow.hpp"
#include "source/shapes.hpp"
#include "source/types.hpp"

namespace bankshot::source {
namespace {

constexpr std::int64_t most_stages = 32;
constexpr std::int64_t least_stage_bytes = 128;
constexpr int deepest_expression = 64;
constexpr int deepest_variable = 6;
constexpr int most_steps = 2000;  // for one expression

// An address in the dynamic array.
struct Pointer {
  std::optional<std::int64_t> offset{};  // none if it varies other than by stage
  std::int64_t stage_bytes = 0;          // it is `offset` plus some multiple of this
  Shape target{};
  std::optional<std::size_t> within{};  // the named pointer that it was made from
  bool is_number = false;               // it has been converted to an integer
  bool is_lost = false;                 // it may be the start of an array of its own, but there is no telling where
};

struct Named {
  std::string name;
  Pointer pointer;
  std::int64_t index_factor = 0;
  bool is_root = false;
  bool is_cursor = false;  // it moves on, to hand out one array after another
  bool is_opaque = false;  // its elements or members could not be laid out
};

// Nothing but its wording tells a stage from a row.
bool counts_stages(const Node& term) {
  std::string text(term.text());
  std::erase(text, ' ');
  std::ranges::transform(text, text.begin(), [](unsigned char c) { return std::tolower(c); });
  constexpr std::array words{"stage", "buf", "slot", "pipe", "cur", "next", "ping", "%2)", "&1)", "^1)"};
  return std::ranges::any_of(words, [&](const char* word) { return text.find(word) != std::string::npos; });
}

bool is_in_loop(const Node& node) {
  return node.enclosing("for_statement", "while_statement", "do_statement") != nullptr;
}

// The operators that code rounds an address with. In 64 bits, which a Range does not have.
std::optional<std::int64_t> applied(std::string_view op, std::uint64_t left, std::uint64_t right) {
  if (op == "+" || op == "-") return op == "+" ? left + right : left - right;
  if (op == "&" || op == "|") return op == "&" ? left & right : left | right;
  if (op == "*") return left * right;
  if ((op == "/" || op == "%") && right != 0) return op == "/" ? left / right : left % right;
  if ((op == "<<" || op == ">>") && right < 64) return op == "<<" ? left << right : left >> right;
  return std::nullopt;
}

// The operand of `uintptr_t(x)` and the like, which the parser takes for calls. Null for anything else.
const Node* converted_by(const Node& call) {
  if (!call.is("call_expression") || arguments_of(call).size() != 1) return nullptr;
  const std::string_view name = simple_name(call);
  return size_of_type(name) || name == "__cvta_generic_to_shared" || name == "__cvta_shared_to_generic"
             ? arguments_of(call).front()
             : nullptr;
}

class Carver {
 public:
  Carver(Values& values, std::int64_t address, std::int64_t bytes)
      : values_(values), code_(values.code()), address_(address), bytes_(bytes) {}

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
        if (!named.is_cursor && !named.is_opaque && rank_of(named) == rank) add_carvings(named, carvings);

    // A line that uses a pointer which could not be placed must not get the name of the array before it.
    std::vector<Carving> stand_ins;
    const auto whole = std::ranges::find(carvings, named_.empty() ? "" : named_.front().name, &Carving::name);
    for (const std::string_view variable : lost_) {
      Carving& stand_in =
          stand_ins.emplace_back(whole != carvings.end() ? *whole : Carving{named_.front().name, "", 0, bytes_});
      stand_in.variable = variable;
      stand_in.only_if_named = true;
    }
    carvings.insert(carvings.begin(), stand_ins.begin(), stand_ins.end());
    return carvings;
  }

 private:
  Named& add(const Variable& variable, std::string name, Pointer pointer) {
    held_[variable.name] = pointer;
    held_[variable.name].within = named_.size();
    return named_.emplace_back(Named{std::move(name), std::move(pointer)});
  }

  void visit(const Node& node) {
    steps_left_ = most_steps;
    if (const auto variable = node.is("identifier") ? Variable::declared_by(node) : std::nullopt;
        variable && variable->value)
      declare(*variable);
    // An index says something of the rows, whatever becomes of the address.
    if (node.is("subscript_expression") || (node.is("binary_expression") && node.op == "+")) evaluate({&node}, 0);
    if (!node.is("assignment_expression")) return;
    const Variable* variable = node.child("left")->is("identifier") ? code_.resolve({node.child("left")}) : nullptr;
    if (variable == nullptr) return;
    const auto held = held_.find(variable->name);
    const bool runs_once = !is_in_loop(node) && node.enclosing("if_statement") == nullptr;
    const Place right{node.child("right")};
    if (held == held_.end()) {
      if (const auto value = runs_once && node.op == "=" ? evaluate(right, 0) : std::nullopt) hold(*variable, *value);
    } else if (runs_once) {
      Pointer& own = held->second;
      if (own.within && named_[*own.within].name == variable->name->text()) named_[*own.within].is_cursor = true;
      const Pointer moved = node.op == "=" ? evaluate(right, 0).value_or(Pointer{})
                                           : combined(own, node.op.substr(0, node.op.size() - 1), right, 0);
      own = {moved.offset, moved.stage_bytes, own.target, std::nullopt, own.is_number, moved.is_lost};
    }
  }

  void declare(const Variable& variable) {
    if (!variable.value->is("initializer_list")) {
      const Node& value = variable.value->bare();
      const bool takes_object =
          variable.is_reference && !(cast_type(value) != nullptr && cast_type(value)->text().ends_with('&'));
      if (const auto pointer = takes_object ? address_of({&value}, 0) : evaluate({&value}, 0)) hold(variable, *pointer);
      return;
    }
    for (const Node* item : variable.value->children)
      if (const auto pointer = evaluate({item}, 0); pointer && pointer->offset)
        named_.push_back({format("{}[{}]", variable.name->text(), item->position()), *pointer});
  }

  void hold(const Variable& variable, Pointer pointer) {
    if (Shape declared = shape_of(variable, values_); declared.element_bytes != 0 && variable.pointers != 0)
      pointer.target = std::move(declared);
    if (variable.pointers != 0) pointer.is_number = false;
    if (pointer.is_number) {
      held_[variable.name] = std::move(pointer);
      return;
    }
    const bool is_declared_address = variable.pointers != 0 || variable.is_reference;
    if (!is_declared_address && variable.type()->text() != "auto") return;
    if (pointer.is_lost && (is_declared_address || pointer.target.bytes() != 0)) lost_.push_back(variable.name->text());
    // The pointer to the current stage of an array is no array of its own.
    const Named* parent = pointer.within ? &named_[*pointer.within] : nullptr;
    const bool is_stage = pointer.stage_bytes != 0 && parent != nullptr && !parent->is_root &&
                          parent->pointer.offset != 0 && parent->pointer.offset == pointer.offset;
    if (!pointer.offset || is_stage) {
      held_[variable.name] = std::move(pointer);
      return;
    }
    const auto has_member_taken = [](const Place& mention) { return mention.node->parent->is("field_expression"); };
    const bool is_opaque =
        pointer.target.bytes() == 0 && pointer.target.members.empty() &&
        (variable.type()->text() == "auto" || std::ranges::any_of(code_.mentions_of(variable), has_member_taken));
    add(variable, std::string(variable.name->text()), std::move(pointer)).is_opaque = is_opaque;
    if (is_opaque) lost_.push_back(variable.name->text());
  }

  std::optional<Pointer> address_of(Place place, int depth) {
    const Node& object = *place.node;
    if (object.is("pointer_expression") && object.op == "*")
      return evaluate(place.at(*object.child("argument")), depth + 1);
    if (!object.is("subscript_expression") || object.child("indices")->children.size() != 1) return std::nullopt;
    auto pointer = evaluate(place.at(*object.child("argument")), depth + 1);
    if (pointer) advance(*pointer, place.at(*object.child("indices")->children.front()), 1, depth);
    return pointer;
  }

  std::optional<Pointer> evaluate(Place place, int depth) {
    const Node& node = place.node->bare();
    if (depth > deepest_expression || --steps_left_ < 0) return std::nullopt;
    if (node.is("identifier")) return evaluate_name(place.at(node), depth);
    if (const Node* type = cast_type(node)) {
      auto pointer = evaluate(place.at(*cast_operand(node)), depth + 1);
      if (!pointer || type->text().find_first_of("*&") == std::string_view::npos) return as_number(pointer);
      pointer->target = shape_of(*type, values_);
      pointer->is_number = false;
      return pointer;
    }
    if (const Node* operand = converted_by(node)) return as_number(evaluate(place.at(*operand), depth + 1));
    if (node.is("call_expression")) return evaluate_call(place.at(node), depth);
    if (node.is("pointer_expression") && node.op == "&")
      return address_of(place.at(node.child("argument")->bare()), depth);
    if (node.is("subscript_expression")) {
      // A row is a pointer to its elements.
      auto row = address_of(place.at(node), depth);
      if (!row || row->target.extents.empty()) return std::nullopt;
      row->target.extents.erase(row->target.extents.begin());
      return row;
    }
    if (!node.is("binary_expression") || node.children.size() != 2) return std::nullopt;
    const Place left = place.at(*node.children.front()), right = place.at(*node.children.back());
    if (const auto pointer = evaluate(left, depth + 1)) return combined(*pointer, node.op, right, depth);
    // As in `128 - address % 128`.
    const auto second = evaluate(right, depth + 1);
    if (!second || !second->is_number) return std::nullopt;
    return result_of_operator(node.op, constant_in(left, depth), value_of(*second));
  }

  std::optional<Pointer> evaluate_name(Place name, int depth) {
    const Variable* variable = code_.resolve(name);
    if (variable == nullptr) return std::nullopt;
    if (name.frame != nullptr && name.frame->callee->contains(*variable->name)) {
      const Place value =
          variable->is_parameter() ? values_.argument_for(*variable, name.frame) : Place{variable->value, name.frame};
      return value.node == nullptr ? std::nullopt : evaluate(value, depth + 1);
    }
    const auto held = held_.find(variable->name);
    return held == held_.end() ? std::nullopt : std::optional(held->second);
  }

  // Through a function such as `align_up`, if all that it does is to declare variables and return.
  std::optional<Pointer> evaluate_call(Place call, int depth) {
    const auto is_address = [&](const Node* argument) { return evaluate(call.at(*argument), depth + 1).has_value(); };
    if (std::ranges::none_of(arguments_of(*call.node), is_address)) return std::nullopt;
    const std::vector<const Node*> callees = code_.callees_of(call);
    const Node* result = callees.size() == 1 ? result_of(*callees.front()) : nullptr;
    const auto changes = [](const Node& any) { return any.is("assignment_expression", "update_expression"); };
    if (result == nullptr || callees.front()->any_below(changes)) return Pointer{.is_lost = true};
    return evaluate({result, code_.frame(call, *callees.front())}, depth + 1).value_or(Pointer{.is_lost = true});
  }

  static std::optional<Pointer> as_number(std::optional<Pointer> pointer) {
    if (!pointer) return std::nullopt;
    pointer->target = {.element_bytes = 1};
    pointer->is_number = true;
    return pointer;
  }

  std::optional<std::int64_t> value_of(const Pointer& number) const {
    return number.offset && number.stage_bytes == 0 ? std::optional(address_ + *number.offset) : std::nullopt;
  }

  // Of an integer that is a mask, or that was made from an address.
  std::optional<std::int64_t> constant_in(Place place, int depth) {
    const Node& node = place.node->bare();
    if (node.is("number_literal")) return literal_value(node.text());
    if (depth > deepest_expression) return std::nullopt;
    if (const auto pointer = evaluate(place, depth + 1)) return pointer->is_number ? value_of(*pointer) : std::nullopt;
    if (const Node* operand = cast_type(node) != nullptr ? cast_operand(node) : converted_by(node))
      return constant_in(place.at(*operand), depth + 1);
    if (!node.is("unary_expression") || (node.op != "~" && node.op != "-")) return values_.of(place).value();
    const auto value = constant_in(place.at(*node.children.front()), depth + 1);
    return value ? std::optional(node.op == "~" ? ~*value : -*value) : std::nullopt;
  }

  Pointer result_of_operator(std::string_view op, std::optional<std::int64_t> left,
                             std::optional<std::int64_t> right) const {
    const auto value = left && right ? applied(op, *left, *right) : std::nullopt;
    const bool is_known = value && *value > -Range::endless && *value < Range::endless;
    return *as_number(is_known ? Pointer{*value - address_} : Pointer{.is_lost = true});
  }

  Pointer combined(Pointer left, std::string_view op, Place right, int depth) {
    if (op != "+" && op != "-")
      return result_of_operator(op, left.is_number ? value_of(left) : std::nullopt, constant_in(right, depth));
    advance(left, right, op == "+" ? 1 : -1, depth);
    return left;
  }

  void advance(Pointer& pointer, Place amount, int sign, int depth) {
    const Node& term = amount.node->bare();
    Range range = values_.of(amount);
    if (const auto number = range.value() ? std::nullopt : constant_in(amount, depth)) range = Range::exactly(*number);
    const std::int64_t size = pointer.target.bytes();
    if (!range.value() && term.is("binary_expression") && term.op == "+" && term.children.size() == 2) {
      for (const Node* part : term.children) advance(pointer, amount.at(*part), sign, depth + 1);
    } else if (range.value() && size != 0) {
      if (pointer.offset) *pointer.offset += sign * range.low * size;
    } else if (!range.per_thread && range.factor * size >= least_stage_bytes && counts_stages(term)) {
      pointer.stage_bytes = range.factor * size;
      if (pointer.within && !named_[*pointer.within].is_root &&
          pointer.offset == named_[*pointer.within].pointer.offset)
        named_[*pointer.within].pointer.stage_bytes = pointer.stage_bytes;
    } else {
      // What varies by thread or by turn stays within its array.
      pointer.is_lost |= pointer.offset && !range.per_thread && !is_in_loop(term) && !depends_on_thread(amount, 0);
      pointer.offset.reset();
      if (Named* named = pointer.within ? &named_[*pointer.within] : nullptr;
          named != nullptr && named->pointer.target.bytes() == size)
        named->index_factor = std::max(named->index_factor, range.factor);
    }
  }

  bool depends_on_thread(Place place, int depth) {
    return depth < deepest_variable && place.node->any_below([&](const Node& node) {
      if (!node.is("identifier") || --steps_left_ < 0) return false;
      const Variable* variable = code_.resolve(place.at(node));
      if (variable == nullptr) return node.text() == "threadIdx";
      // That of a lambda or a helper, which may be anything.
      if (variable->is_parameter() && variable->scope() != values_.home()) return true;
      return variable->value != nullptr && depends_on_thread(place.at(*variable->value), depth + 1);
    });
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
    const auto& [offset, stage_bytes, target, within, is_number, is_lost] = named.pointer;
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
  const std::int64_t address_;
  const std::int64_t bytes_;
  int steps_left_ = 0;
  std::vector<std::string_view> lost_;  // variables
  std::vector<Named> named_;
  std::map<const Node*, Pointer> held_;  // by the name of a variable
};

}  // namespace

std::vector<Carving> carvings_of(Values& values, std::int64_t address, std::int64_t bytes) {
  return Carver(values, address, bytes).carve();
}

}  // namespace bankshot::source
