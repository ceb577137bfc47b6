// How an address goes into variables and functions, and comes back.
#include <algorithm>

#include "model/text.hpp"
#include "source/assembly.hpp"
#include "source/changes.hpp"
#include "source/hidden.hpp"
#include "source/tracer.hpp"
#include "source/types.hpp"

namespace bankshot::source {
namespace {

using Form = Use::Form;

constexpr std::size_t longest_chain = 16;  // of variables

bool is_null(const Node& value) {
  return value.bare().is("null") || value.bare().text() == "0" || value.text() == "nullptr";
}

// Whether it is one operand, wherever its text is pasted.
bool is_tight(const Node& node) { return !node.is("binary_expression", "conditional_expression"); }
bool is_enclosed(const Node& node) {
  return node.parent->is("parenthesized_expression", "argument_list", "init_declarator", "gnu_asm_input_operand");
}
bool survives_pasting(const Node& text, const Node& place) {
  if (is_enclosed(place) ||
      text.is("identifier", "parenthesized_expression", "subscript_expression", "call_expression", "field_expression"))
    return true;
  const bool is_postfixed = place.parent->is("subscript_expression", "field_expression", "update_expression");
  return is_tight(text) ? !is_postfixed : text.op == "+" && (place.parent->op == "+" || place.parent->op == "=");
}

// Whether it is a template's parameter that the call deduces, and that is used for more than the types of parameters.
bool is_deduced_and_used(Values& values, const Variable& parameter, Place name) {
  const Variable* deduced = name.node != nullptr ? values.code().resolve(name) : nullptr;
  if (deduced == nullptr || !deduced->is_template_parameter() || !parameter.is_parameter() ||
      deduced->scope() != parameter.scope()->parent || values.argument_for(*deduced, name.frame).node != nullptr)
    return false;
  return std::ranges::any_of(values.code().mentions_of(*deduced), [&](const Place& mention) {
    return !parameter.declaration->parent->contains(*mention.node);
  });
}

// As by `#ifndef EPILOGUE` around a header's own.
bool is_includers_to_define(const Node& macro) {
  const Node* condition = macro.enclosing("preproc_ifdef", "preproc_if");
  const Node* test = condition != nullptr ? condition->children.front() : nullptr;
  return macro.file->is_header() && test != nullptr &&
         test->any_below([&](const Node& name) { return name.text() == simple_name(macro); });
}

}  // namespace

void Tracer::follow_call(Place argument, Address address) {
  const Place call = argument.at(*argument.node->parent->parent);
  const std::vector<const Node*> callees = code_.callees_of(call);
  const std::size_t first_use = flow_.uses.size();
  const Address given = address;
  const bool converts = callees.size() == 1 && converts_by_assembly(*callees.front());
  if (converts && address.form == Form::pointer) {
    address.form = Form::integer;
    address.extents.clear();
    address.is_reinterpreted = true;
    follow(call, std::move(address));
  } else if (callees.empty() && (!address.members.empty() || !follow_library_call(argument, address))) {
    leak(*argument.node, format("passes it to `{}`, whose code is unknown", simple_name(*call.node)));
  }
  for (const Node* callee : converts ? std::vector<const Node*>() : callees) {
    const std::vector<const Node*> parameters = parameters_of(*callee);
    const std::size_t position = argument.node->position();
    const auto parameter = position < parameters.size() ? variable_in(*parameters[position]) : std::nullopt;
    const bool is_macro = callee->is("preproc_function_def");
    if (is_macro && given.form != Form::element && argument.node->file->is_header() && is_includers_to_define(*callee))
      leak(*argument.node, format("passes it to `{}`, which an includer may define", simple_name(*callee)));
    else if (given.form == Form::element && parameter && hides_reference(code_, {parameter->type()}))
      leak(*argument.node, "binds it to a reference that cannot be followed");
    else if (given.form == Form::element && !(parameter && (parameter->is_reference || is_macro)))
      add_use(Use::Kind::access, argument, given, given.element);
    else if (parameter)
      enter(*code_.resolve({parameter->name}), code_.frame(call, *callee), argument, given);
    else if (position >= parameters.size() || parameters[position]->text().find("...") != std::string_view::npos)
      leak(*argument.node, "passes it among a variable number of arguments");
  }
  anchor_at(argument, given, first_use);
}

bool Tracer::follow_library_call(Place argument, Address& address) {
  const Place call = argument.at(*argument.node->parent->parent);
  const std::string_view name = simple_name(*call.node);
  const std::vector<const Node*> arguments = arguments_of(*call.node);
  const std::size_t position = argument.node->position();
  if (address.form == Form::integer) return false;
  if (address.form == Form::element) {
    if (may_bind_far(code_, call)) return false;
    add_use(Use::Kind::access, argument, address, address.element);
    follow_member(call, address);  // which may be the element itself, as that of `std::max` is
  } else if (name.starts_with("atomic") && !name.starts_with("atomic_") && position == 0) {
    add_use(Use::Kind::access, argument, address, address.element);
  } else if (name == "__pipeline_memcpy_async" && arguments.size() >= 3) {
    address.is_reinterpreted = true;
    add_use(Use::Kind::access, argument, address, values_.of(call.at(*arguments[2])));
  } else if ((name == "load_matrix_sync" || name == "store_matrix_sync") && arguments.size() >= 3) {
    add_use(Use::Kind::fragment, call, address, address.element);
  } else if (name == "__cvta_generic_to_shared" || name == "cast_smem_ptr_to_uint") {
    address.form = Form::integer;
    address.extents.clear();
    address.is_reinterpreted = true;
    follow(call, address);
  } else if (name == "make_smem_ptr" && call.node->parent->is("argument_list") &&
             template_arguments_of(*call.node).empty()) {
    const Node& tensor = *call.node->parent->parent;
    if (simple_name(tensor) != "make_tensor" || arguments_of(tensor).size() != 2) return false;
    add_tensor(call.at(tensor), address);
  } else {
    return false;
  }
  return true;
}

void Tracer::follow_return(Place result, Address address) {
  const Node* callee =
      result.node->enclosing("function_definition", "lambda_expression", "preproc_def", "preproc_function_def");
  if (callee == nullptr) return leak(*result.node, "cannot be parsed");
  const bool is_macro = callee->is("preproc_def", "preproc_function_def");
  const bool by_reference = returns_reference(*result.node) || hides_reference(code_, {callee->child("type")});
  if (address.form == Form::element && !is_macro && !by_reference)
    return add_use(Use::Kind::access, result, address, address.element);
  if (result_of(*callee) != result.node) return leak(*result.node, "returns its address from one of several places");

  // The caller is known from here on, so it does not matter who else calls.
  std::erase_if(address.route, [&](const Passage& passage) {
    const auto variable = Variable::declared_by(*passage.key);
    return passage.key == callee || (variable && variable->is_parameter() && variable->scope() == callee &&
                                     changes_of(code_, *variable).empty());
  });
  std::erase_if(address.holders, [&](const auto& holder) { return callee->contains(*holder.first); });
  address.was_held = true;
  if (result.frame != nullptr && result.frame->callee == callee) {
    const Place call{result.frame->call, result.frame->caller};
    if (is_macro ? !survives_pasting(*result.node, *call.node) || code_.definitions_of(simple_name(*callee)).size() > 1
                 : code_.callees_of(call).size() != 1)
      return leak(*call.node, "gets its address from a macro or function whose meaning is unclear");
    return follow(call, std::move(address));
  }
  // As in `T* data = SharedMemory<T>();`.
  const bool converts = callee->any_below([](const Node& node) { return node.is("operator_cast"); });
  const Node* maker = converts ? callee->enclosing("struct_specifier", "class_specifier") : callee;
  if (maker == nullptr || reachable_.empty() || !address.steps.empty())
    return leak(*result.node, "returns its address");
  for (const Node* name : code_.named(simple_name(*maker))) {
    const Node* function = name->enclosing("function_definition");
    if (!reachable_.contains(function) || maker->contains(*name)) continue;
    const Node* call = call_named_by(*name);
    if (call == nullptr) return leak(*name, "keeps its address in a way that cannot be followed");
    Address returned = address;
    if (const std::vector<const Node*> types = template_arguments_of(*call); types.size() == 1)
      returned.element = values_.size_of({types.front()});
    if (function != wanted_.kernel) returned.route.push_back({function, junction_of_kernel(*function), nullptr});
    follow({call}, std::move(returned));
  }
}

// Also notes the dimensions in its type, and what it does to the address.
bool Tracer::can_hold(const Variable& variable, const Frame* frame, Address& address) {
  const Node* scope = variable.scope();
  if (scope == nullptr || scope->is("field_declaration_list") || variable.is_shared() ||
      variable.has_specifier("static"))
    return false;
  if (variable.type() == nullptr) return variable.is_parameter();  // of a macro
  const std::string_view type = variable.type()->text();
  const Variable* alias = code_.resolve({variable.type(), frame});
  const bool is_deduced = type == "auto" || (alias != nullptr && alias->is_template_parameter());
  if (address.form == Form::integer)
    return variable.pointers == 0 && variable.dimensions.empty() && (is_deduced || size_of_type(type).value_or(0) >= 4);
  if (address.form == Form::element || !address.members.empty())
    return variable.is_reference || (!address.members.empty() && (variable.pointers == 1 || is_deduced));
  if (variable.pointers > 1 || (variable.is_reference && variable.dimensions.empty() && address.decayed == 0))
    return false;
  // A new layout may change the type of a row or of the array; and the number of rows, unless they fill the banks.
  constexpr std::int64_t bank_row_bytes = 128;
  const bool binds_array = variable.is_reference && address.decayed != 0;
  const bool type_has_extent = variable.dimensions.empty()
                                   ? binds_array || !address.extents.empty()
                                   : variable.dimensions.size() <= address.extents.size() && variable.pointers == 0;
  if (type_has_extent && is_deduced_and_used(values_, variable, {variable.type(), frame})) return false;
  if (binds_array && !variable.dimensions.empty() &&
      (address.extents.empty() || !(address.element * address.extents.back()).is_multiple_of(bank_row_bytes)) &&
      is_deduced_and_used(values_, variable, {variable.dimensions.front()->child("size"), frame}))
    return false;
  if (!variable.is_reference) address.decayed = 0, address.is_inner = false;
  if (type == "void") {
    address.element = {};
    address.extents.clear();
    return variable.dimensions.empty();
  }
  const bool decays = variable.pointers == 0 && !variable.dimensions.empty();
  if (variable.pointers == 0 && !decays) return is_deduced;
  const std::size_t rank = variable.dimensions.size() - (decays ? 1 : 0);
  if (rank != address.extents.size()) return rank == 0 && is_deduced;
  if (rank == 0 && !variable.is_reference) return true;
  RowType rows{.extents = address.extents, .element_bytes = address.element, .route = address.route};
  for (const Node* dimension : std::span(variable.dimensions).last(rank))
    rows.sizes.push_back({dimension->child("size"), frame});
  if (rank != 0) flow_.row_types.push_back(std::move(rows));
  return true;
}

void Tracer::enter(const Variable& variable, const Frame* frame, Place source, Address address) {
  while (frame != nullptr && !frame->callee->contains(*variable.name)) frame = frame->caller;
  const auto earlier =
      std::ranges::find(address.holders, variable.name, [](const auto& holder) { return holder.first; });
  address.route.push_back({variable.name, junction_of(variable), source.node});
  if (earlier != address.holders.end()) {
    address.steps.erase(address.steps.begin(), address.steps.begin() + static_cast<std::ptrdiff_t>(earlier->second));
    return add_use(Use::Kind::advance, source, address);
  }
  if (address.holders.size() == longest_chain) return leak(*source.node, "is at the end of too many pointers");
  if (!can_hold(variable, frame, address) || code_.has_rival(variable)) return leak(*source.node, "stores its address");
  if (const auto line = code_.unparsed_mention(variable))
    return leak(*variable.name,
                format("has a pointer to it, which line {} names in code that cannot be parsed", *line));
  flow_.holders.insert(&variable);
  address.holders.emplace_back(variable.name, address.steps.size());
  address.was_held = true;
  if (!address.steps.empty() && !variable.is_parameter()) address.steps.back().is_stored = true;

  for (const Place& mention : code_.mentions_of(variable)) {
    if (variable.type() == nullptr && !survives_pasting(*source.node, *mention.node))
      return leak(*source.node, "passes it to a macro that lacks parentheses");
    // A macro that names the variable is expanded within the variable's own frame.
    std::vector<const Frame*> expansions;
    for (const Frame* inner = mention.frame; inner != nullptr; inner = inner->caller)
      expansions.insert(expansions.begin(), inner);
    Address there = address;
    const Frame* own = frame;
    for (const Frame* expansion : expansions) {
      own = code_.frame({expansion->call, own}, *expansion->callee);
      there.route.push_back({expansion->callee, junction_of_calls(*expansion->callee, std::nullopt), expansion->call});
    }
    follow({mention.node, own}, std::move(there));
  }
}

// `float* stages[2] = {first, second};`, which must be read one pointer at a time, and never changed.
void Tracer::enter_table(const Variable& table, Place item, Address address) {
  const Node& list = *item.node->parent;
  if (table.pointers != 1 || table.dimensions.size() != 1 || !address.extents.empty() || table.scope() == nullptr ||
      table.is_shared() || table.has_specifier("static") || table.type()->text() == "void" || code_.has_rival(table) ||
      code_.unparsed_mention(table) || address.holders.size() == longest_chain)
    return leak(*item.node, "keeps its address in a way that cannot be followed");
  const Junction junction{format("`{}`", table.name->text()), {list.children.begin(), list.children.end()}};
  address.route.push_back({table.name, std::make_shared<Junction>(junction), item.node});
  address.holders.emplace_back(table.name, address.steps.size());
  address.was_held = true;
  address.decayed = 0;
  address.is_inner = false;
  if (!address.steps.empty()) address.steps.back().is_stored = true;
  flow_.holders.insert(&table);
  for (const Place& mention : code_.mentions_of(table)) {
    const Node& pointer = *mention.node->wrapped().parent;
    const Node& user = pointer.wrapped();
    if (!pointer.is("subscript_expression") || mention.frame != nullptr ||
        (user.parent->is("assignment_expression") && user.field == "left") || user.parent->is("update_expression"))
      return leak(pointer, "may change an array of pointers to it");
    follow({&pointer, item.frame}, address);
  }
}

std::shared_ptr<const Junction> Tracer::junction_of(const Variable& variable) {
  std::shared_ptr<const Junction>& known = junctions_[variable.name];
  if (known) return known;
  Junction junction{format("`{}`", variable.name->text())};
  if (variable.is_parameter()) junction = *junction_of_calls(*variable.scope(), variable.declaration->position());
  if (variable.value != nullptr && !is_null(*variable.value)) junction.sources.insert(variable.value);
  for (const Place& mention : code_.mentions_of(variable)) {
    const Node& node = mention.node->wrapped();
    const bool is_copy = variable.type() != nullptr && !variable.is_reference;
    if (is_copy && node.parent->op == "=" && node.field == "left" && !is_null(*node.parent->child("right")))
      junction.sources.insert(node.parent->child("right"));
  }
  return known = std::make_shared<Junction>(std::move(junction));
}

// Its sources are the arguments at `position`, or without one, the calls themselves.
std::shared_ptr<const Junction> Tracer::junction_of_calls(const Node& callee, std::optional<std::size_t> position) {
  if (const auto known = junctions_.find(&callee); !position && known != junctions_.end()) return known->second;
  const bool is_lambda = callee.is("lambda_expression");
  Junction junction{is_lambda ? format("the lambda on {}", line_of(callee)) : format("`{}`", simple_name(callee))};
  const auto calls = code_.calls_of(callee);
  if (!calls) junction.obstacle = "whose callers cannot all be found";
  if (callee.file->is_header() && !is_lambda)
    junction.obstacle = "which is in a header, where other programs may use it";
  for (const Node* call : calls.value_or(std::vector<const Node*>())) {
    const std::vector<const Node*> arguments = arguments_of(*call);
    if (!position || *position < arguments.size()) junction.sources.insert(position ? arguments[*position] : call);
  }
  auto made = std::make_shared<const Junction>(std::move(junction));
  return position ? made : junctions_[&callee] = made;
}

// A function that names dynamic memory means that of whichever kernel calls it.
std::shared_ptr<const Junction> Tracer::junction_of_kernel(const Node& function) {
  Junction junction{format("`{}`", simple_name(function))};
  if (function.file->is_header()) junction.obstacle = "which is in a header, where other programs may use it";
  for (const SourceFile& file : code_.files())
    for (const Node& other : file.nodes())
      if (other.is("function_definition") && &other != wanted_.kernel && is_kernel(other) &&
          (&other == &function || code_.reachable_from(other).contains(&function)))
        junction.obstacle = format("which `{}` runs too", simple_name(other));
  return std::make_shared<Junction>(std::move(junction));
}

}  // namespace bankshot::source
