#include "fix/flow.hpp"

#include <algorithm>
#include <functional>

#include "model/text.hpp"

namespace bankshot::fix {
namespace {

constexpr std::size_t most_uses = 20'000;
constexpr std::size_t longest_alias_chain = 12;

struct Address {
  int rank = 1;
  bool declared = true;
  bool is_integer = false;  // it has been through __cvta_generic_to_shared
  std::string_view type{};
  std::vector<Offset> offsets{};
  std::vector<const Node*> variables{};  // that it has been held in
  const Node* local = nullptr;
  std::size_t local_offsets = 0;
};

// The type that `cast` converts to, if it is a cast.
const Node* cast_type(const Node& cast) {
  if (cast.is("cast_expression")) return cast.child("type");
  if (!cast.is("call_expression") || !simple_name(cast).ends_with("_cast")) return nullptr;
  const Node* types = cast.child("function")->child("arguments");
  return types != nullptr && !types->children.empty() ? types->children.front() : nullptr;
}

// The variable that a pointer expression starts from.
const Node* origin_of(const Node& expression) {
  const Node& node = expression.bare();
  if (node.is("identifier")) return &node;
  if (node.is("field_expression")) return node.child("field");
  if (node.is("call_expression") && cast_type(node) != nullptr && !arguments_of(node).empty())
    return origin_of(*arguments_of(node).front());
  for (const std::string_view field : {"argument", "left", "value"})
    if (const Node* inner = node.child(field)) return origin_of(*inner);
  return nullptr;
}

class Tracer {
 public:
  Tracer(const Code& code, const std::set<SourceLocation>& lines) : code_(code), lines_(lines) {}

  Flow trace(const Variable& array) && {
    add_array(array);
    // Checking one function can bring in another array, and with it more functions.
    for (std::size_t checked = 0; checked < entered_.size();) {
      const auto [function, position] = entered_[checked++];
      check_other_callers(function, position);
    }
    return std::move(flow_);
  }

 private:
  void add_array(const Variable& array) {
    flow_.arrays.push_back(array);
    const Node* function = array.name->enclosing("function_definition");
    const bool is_everyones = function == nullptr && array.declaration->text().find("extern") != std::string_view::npos;
    const Address start{.rank = std::max<int>(array.dimensions.size(), 1), .local = array.name};
    for (const Node* mention : code_.mentions_of(array))
      if (!is_everyones || is_in_use(*mention)) follow(*mention, start);
  }

  bool is_in_use(const Node& node) const {
    const Node* function = node.enclosing("function_definition");
    return function == nullptr || std::ranges::any_of(lines_, [&](const auto& line) { return spans(*function, line); });
  }

  void leak(const Node& node, std::string_view what) {
    if (flow_.leak.empty()) flow_.leak = format("line {} {}", node.line(), what);
  }

  void add_use(Use::Kind kind, const Node& node, const Address& address) {
    if (kind == Use::Kind::handed && address.is_integer) kind = Use::Kind::integer;
    flow_.uses.push_back({kind, &node, address.offsets, address.local, address.local_offsets});
  }

  static void add_offset(Address& address, std::vector<const Node*> parts, const Node* subscript = nullptr) {
    address.offsets.push_back({std::move(parts), subscript, address.rank, address.declared, address.type});
  }

  // `expression` gives `address`: see what is done with it.
  void follow(const Node& expression, Address address) {
    const Node& node = expression.wrapped();
    const Node& outer = *node.parent;
    if (flow_.uses.size() > most_uses) return leak(node, "is one of too many uses");
    reached_.insert(&node);

    if (outer.is("subscript_expression") && node.field == "argument") {
      add_offset(address, outer.child("indices")->children, &outer);
      return dereference(outer, address);
    }
    if (outer.is("pointer_expression")) {
      if (outer.op == "*") return dereference(outer, address);
      ++address.rank;
      return follow(outer, address);
    }
    if (outer.is("binary_expression")) return follow_arithmetic(node, std::move(address));
    if (outer.is("conditional_expression") && node.field != "condition") return follow(outer, address);
    if (outer.is("cast_expression")) return follow_cast(outer, node, std::move(address));
    if (outer.is("argument_list") && outer.parent->is("call_expression")) return follow_call(node, std::move(address));
    if (outer.is("field_expression", "gnu_asm_input_operand")) return add_use(Use::Kind::handed, node, address);
    if (outer.is("init_declarator")) return enter(variable_in(outer), node, std::move(address));
    if (outer.is("assignment_expression", "update_expression")) return follow_assignment(node, std::move(address));
    if (outer.is("return_statement")) return follow_return(outer, address);
    if (outer.is("sizeof_expression")) return leak(node, "takes its size");
    if (!outer.is("condition_clause", "conditional_expression", "unary_expression", "expression_statement",
                  "for_statement", "comma_expression"))
      leak(node, "keeps its address in a way that cannot be followed");
  }

  void dereference(const Node& result, Address address) {
    if (--address.rank > 0) return follow(result, address);
    const Node& outer = *result.wrapped().parent;
    flow_.has_casts |= may_reinterpret(outer);
    if (!outer.is("pointer_expression") || outer.op != "&") return add_use(Use::Kind::element, result, address);
    address.rank = 1;
    address.declared = false;
    follow(outer, address);
  }

  // As in `reinterpret_cast<float4&>(tile[y][x])`, or a macro that does so.
  bool may_reinterpret(const Node& user) const {
    if (user.is("cast_expression")) return cast_type(user)->text().ends_with('&');
    if (!user.is("argument_list")) return false;
    const std::string_view name = simple_name(*user.parent);
    const auto is_macro = [](const Node* node) { return node->parent->is("preproc_function_def"); };
    return name == "reinterpret_cast" || std::ranges::any_of(code_.named(name), is_macro);
  }

  void follow_arithmetic(const Node& pointer, Address address) {
    const Node& sum = *pointer.parent;
    if (address.is_integer && sum.op == "^") return leak(sum, "already swizzles its address");
    if (sum.op != "+" && sum.op != "-") return;  // a comparison
    const Node* other = sum.child(pointer.field == "left" ? "right" : "left");
    const bool continues = pointer.is("binary_expression") && pointer.field == "left" && !address.offsets.empty() &&
                           !address.offsets.back().parts.empty() &&
                           address.offsets.back().parts.back() == pointer.child("right");
    if (continues)
      address.offsets.back().parts.push_back(other);
    else
      add_offset(address, {other});
    follow(sum, std::move(address));
  }

  void follow_cast(const Node& cast, const Node& operand, Address address) {
    const Node* declarator = cast_type(cast)->child("declarator");
    if (declarator == nullptr && address.is_integer) return follow(cast, std::move(address));
    if (declarator == nullptr) return add_use(Use::Kind::handed, operand, address);  // to an integer
    std::vector<const Node*> sizes;
    for (; declarator != nullptr && declarator->is("abstract_array_declarator");
         declarator = declarator->child("declarator"))
      sizes.insert(sizes.begin(), declarator->child("size"));
    address.rank = 1 + static_cast<int>(sizes.size());
    if (!sizes.empty()) flow_.row_types.push_back(std::move(sizes));
    address.declared = false;
    address.type = cast_type(cast)->child("type")->text();
    flow_.has_casts = true;
    follow(cast, std::move(address));
  }

  void follow_assignment(const Node& pointer, Address address) {
    const Node& assignment = *pointer.parent;
    if (pointer.field == "right") {
      const Node& target = assignment.child("left")->bare();
      return enter(target.is("identifier") ? code_.resolve(target) : std::nullopt, pointer, std::move(address));
    }
    if (assignment.op == "=") return;
    const Node* step = assignment.child("right");
    add_offset(address, step != nullptr ? std::vector{step} : std::vector<const Node*>());
    add_use(Use::Kind::advance, assignment, address);
    follow(assignment, std::move(address));
  }

  void follow_call(const Node& argument, Address address) {
    const Node& call = *argument.parent->parent;
    if (cast_type(call) != nullptr) return follow_cast(call, argument, std::move(address));
    const std::string_view name = simple_name(call);
    if (name.ends_with("_matrix_sync")) return add_use(Use::Kind::fragment, call, address);

    // A function that only uses the one element is no different from atomicAdd.
    const std::size_t calls_before = entered_.size(), uses_before = flow_.uses.size();
    const std::string leak_before = flow_.leak;
    const bool converts = gives_shared_address(name);
    if (converts) {
      Address bytes = address;
      bytes.is_integer = true, bytes.declared = false, bytes.rank = 1, bytes.type = "char";
      flow_.has_casts = true;
      follow(call, std::move(bytes));
    } else {
      enter_callees(call, argument, address);
    }
    const auto moves_on = [&](const Use& use) {
      return use.kind == Use::Kind::fragment || !std::all_of(use.offsets.begin() + std::ssize(address.offsets),
                                                             use.offsets.end(), std::mem_fn(&Offset::is_zero));
    };
    if (std::any_of(flow_.uses.begin() + uses_before, flow_.uses.end(), moves_on)) return;
    flow_.uses.resize(uses_before);
    if (converts) flow_.leak = leak_before;
    flow_.has_casts |= !name.starts_with("atomic");
    entered_.resize(calls_before);
    add_use(Use::Kind::handed, argument, address);
  }

  void enter_callees(const Node& call, const Node& argument, const Address& address) {
    const std::size_t position = argument.position();
    for (const Node* function : code_.callees_of(call)) {
      const std::vector<const Node*> parameters = parameters_of(*function);
      if (position >= parameters.size() || parameters.size() < arguments_of(call).size()) continue;
      entered_.emplace_back(function, position);
      enter(variable_in(*parameters[position]), argument, address);
    }
  }

  // The intrinsic, CuTe's wrapper of it, or the user's own.
  bool gives_shared_address(std::string_view name) const {
    const auto wraps_it = [](const Node* function) {
      const std::string_view text = function->text();
      return parameters_of(*function).size() == 1 && text.find("return") != std::string_view::npos &&
             (text.find("__cvta_generic_to_shared") != std::string_view::npos ||
              text.find("cvta.to.shared") != std::string_view::npos);
    };
    return name == "__cvta_generic_to_shared" || name == "cast_smem_ptr_to_uint" ||
           std::ranges::any_of(code_.functions_named(name), wraps_it);
  }

  // As in `T* data = SharedMemory<T>();`.
  void follow_return(const Node& statement, const Address& address) {
    if (const Node* macro = statement.enclosing("preproc_def", "preproc_function_def")) {
      for (const Node* use : code_.named(simple_name(*macro)))
        if (use->parent != macro) follow(macro->is("preproc_def") ? *use : *use->parent, address);
      return;
    }
    const Node* function = statement.enclosing("function_definition");
    const bool converts = function != nullptr && function->child_of_kind("operator_cast") != nullptr;
    const Node* maker = converts ? function->enclosing("struct_specifier", "class_specifier") : function;
    if (maker == nullptr || !returned_.insert(&statement).second) return;
    for (const Node* call : code_.calls_of(simple_name(*maker)))
      if (is_in_use(*call)) follow(*call, address);
  }

  void enter(const std::optional<Variable>& variable, const Node& from, Address address) {
    const bool holds_pointers = variable && variable->is_pointer && !variable->dimensions.empty() && address.rank == 1;
    if (!variable || holds_pointers) return leak(from, "stores its address");
    if (std::ranges::count(address.variables, variable->name) != 0) {
      if (!variable->is_parameter()) add_use(Use::Kind::advance, from, address);
      return;
    }
    if (address.variables.size() == longest_alias_chain) return leak(from, "is at the end of too many pointers");
    address.variables.push_back(variable->name);
    if (!variable->is_parameter()) {
      address.local = variable->name;
      address.local_offsets = address.offsets.size();
    }
    if (address.rank > 1) {
      std::vector<const Node*>& sizes = flow_.row_types.emplace_back();
      for (const Node* dimension : variable->dimensions) sizes.push_back(dimension->child("size"));
    }
    if (address.rank == 1) address.declared = false;
    for (const Node* mention : code_.mentions_of(*variable)) follow(*mention, address);
  }

  // An edit inside a function changes what it does to whatever else is passed to it.
  void check_other_callers(const Node* function, std::size_t position) {
    for (const Node* call : code_.calls_of(simple_name(*function))) {
      if (std::ranges::count(code_.callees_of(*call), function) == 0) continue;
      const std::vector<const Node*> arguments = arguments_of(*call);
      if (position >= arguments.size() || reached_.contains(arguments[position])) continue;
      const std::optional<Variable> array = array_behind(*arguments[position], 0);
      if (array && std::ranges::count(flow_.arrays, array->name, &Variable::name) == 0) add_array(*array);
      if (!reached_.contains(arguments[position])) flow_.shared_with = simple_name(*function);
    }
  }

  std::optional<Variable> array_behind(const Node& pointer, std::size_t depth) const {
    const Node* origin = origin_of(pointer);
    auto variable = origin != nullptr && depth < longest_alias_chain ? code_.resolve(*origin) : std::nullopt;
    if (!variable || variable->is_shared()) return variable;
    if (!variable->is_parameter())
      return variable->value != nullptr ? array_behind(*variable->value, depth + 1) : std::nullopt;
    const Node* function = variable->name->enclosing("function_definition");
    for (const Node* call : function != nullptr ? code_.calls_of(simple_name(*function)) : std::vector<const Node*>()) {
      const std::vector<const Node*> arguments = arguments_of(*call);
      if (const std::size_t position = variable->declaration->position(); position < arguments.size())
        return array_behind(*arguments[position], depth + 1);
    }
    return std::nullopt;
  }

  const Code& code_;
  const std::set<SourceLocation>& lines_;
  Flow flow_;
  std::set<const Node*> reached_;
  std::set<const Node*> returned_;
  std::vector<std::pair<const Node*, std::size_t>> entered_;  // functions, each with the position of a parameter
};

}  // namespace

Flow flow_of(const Code& code, const Variable& array, const std::set<SourceLocation>& lines) {
  return Tracer(code, lines).trace(array);
}

}  // namespace bankshot::fix
