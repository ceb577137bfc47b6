#include "source/tracer.hpp"

#include <algorithm>
#include <functional>
#include <utility>

#include "model/text.hpp"
#include "source/assembly.hpp"
#include "source/changes.hpp"
#include "source/hidden.hpp"
#include "source/types.hpp"

namespace bankshot::source {
namespace {

using Form = Use::Form;

constexpr std::size_t most_visits = 200'000;

// Whether the parser gave up on a part of the statement around it.
bool is_near_error(const Node& node) {
  for (const Node* outer = node.parent; outer != nullptr && !outer->is("compound_statement"); outer = outer->parent) {
    if (outer->is("ERROR") || (outer->child_of_kind("ERROR") != nullptr && !outer->is("function_definition")))
      return true;
    if (outer->kind.ends_with("_statement") || outer->is("declaration")) break;
  }
  return false;
}

bool is_discarded_or_tested(const Node& node) {
  const Node& outer = *node.parent;
  return outer.is("condition_clause", "expression_statement", "for_statement") || node.field == "condition" ||
         (outer.is("unary_expression") && outer.op == "!") || outer.op == "&&" || outer.op == "||" ||
         (outer.is("comma_expression") && (node.field == "left" || is_discarded_or_tested(outer)));
}

}  // namespace

void Tracer::leak(const Node& node, std::string_view what) {
  if (flow_.leak.empty()) flow_.leak = format("{} {}", line_of(node), what);
}

void Tracer::add_use(Use::Kind kind, Place place, const Address& address, const Range& bytes) {
  if (kind == Use::Kind::access && !bytes.value()) return leak(*place.node, "accesses it as a type of unknown size");
  flow_.uses.push_back(
      {kind, place, address.steps, bytes, address.is_reinterpreted, 0, place, address.form, address.route});
}

void Tracer::add_step(Address& address, std::vector<const Node*> parts, const Frame* frame, bool is_subscript) {
  Range stride = address.form == Form::integer ? Range::exactly(1) : address.element;
  for (const std::uint32_t extent : address.extents) stride = stride * extent;
  if (!stride.value() && !parts.empty() && !address.is_overlaid)
    leak(*parts.front(), "moves a pointer to a type of unknown size");
  address.steps.push_back({.parts = std::move(parts),
                           .frame = frame,
                           .stride = stride,
                           .counts_rows = !address.extents.empty(),
                           .is_subscript = is_subscript,
                           .extent = is_subscript && address.is_inner ? address.decayed : 0,
                           .starts_anew = std::exchange(address.was_held, false),
                           .route = address.route});
  address.decayed = 0;
  address.is_inner = false;
}

// If the uses from `first_use` on all access the very address that `place` has, that is the place to edit.
void Tracer::anchor_at(Place place, const Address& address, std::size_t first_use) {
  const std::span uses = std::span(flow_.uses).subspan(first_use);
  const auto stays = [&](const Use& use) {
    const Frame* frame = use.place.frame;
    while (frame != nullptr && frame != place.frame) frame = frame->caller;
    return use.kind == Use::Kind::access && frame == place.frame && use.steps.size() >= address.steps.size() &&
           std::all_of(use.steps.begin() + std::ssize(address.steps), use.steps.end(), std::mem_fn(&Step::is_zero));
  };
  if (!address.extents.empty() || !address.members.empty() || !std::ranges::all_of(uses, stays)) return;
  for (Use& use : uses) std::tie(use.anchor, use.form, use.route) = std::tie(place, address.form, address.route);
}

// `place` gives `address`: see what is done with it.
void Tracer::follow(Place place, Address address) {
  place.node = &place.node->wrapped();
  const Node& node = *place.node;
  const Node& outer = *node.parent;
  if (!flow_.leak.empty()) return;
  if (++visits_ > most_visits) return leak(node, "is one of too many uses");
  if (is_near_error(node)) return leak(node, "cannot be parsed");

  if (outer.is("return_statement")) return follow_return(place, std::move(address));
  if (outer.is("argument_list") && outer.parent->is("call_expression") && cast_type(*outer.parent) == nullptr)
    return follow_call(place, std::move(address));
  if (outer.is("init_declarator")) {
    const auto declared = variable_in(outer);
    if (!declared) return leak(node, "keeps its address in a way that cannot be followed");
    if (address.form == Form::element && hides_reference(code_, {declared->type(), place.frame}))
      return leak(node, "binds it to a reference that cannot be followed");
    if (address.form != Form::element || declared->is_reference)
      return enter(*code_.resolve(place.at(*declared->name)), place.frame, place, std::move(address));
  }
  if (const auto table = outer.is("initializer_list") && outer.parent->is("init_declarator")
                             ? variable_in(*outer.parent)
                             : std::nullopt;
      table && address.form == Form::pointer && address.members.empty())
    return enter_table(*code_.resolve(place.at(*table->name)), place, std::move(address));
  if (!address.members.empty()) return follow_structure(place, std::move(address));
  const Node& user = outer.is("argument_list") ? *outer.parent : outer;
  if (cast_operand(user) == &node) return follow_cast(place.at(user), std::move(address));
  address.form == Form::element ? follow_element(place, std::move(address)) : follow_pointer(place, std::move(address));
}

void Tracer::follow_structure(Place place, Address address) {
  const Node& outer = *place.node->parent;
  if (outer.is("subscript_expression", "pointer_expression")) return follow(place.at(outer), std::move(address));
  if (!outer.is("field_expression") || outer.field == "function")
    return leak(outer, "uses the structure that holds it as a whole");
  if (outer.child("field")->text() != address.members.front()) return;
  address.members = address.members.subspan(1);
  address.decayed = 1;
  follow(place.at(outer), std::move(address));
}

void Tracer::follow_pointer(Place place, Address address) {
  const Node& node = *place.node;
  const Node& outer = *node.parent;
  if (is_discarded_or_tested(node) || outer.is("lambda_capture_specifier")) return;
  if (outer.is("binary_expression")) return follow_arithmetic(place, std::move(address));
  if (outer.is("assignment_expression", "update_expression")) return follow_assignment(place, std::move(address));
  if (outer.is("gnu_asm_input_operand")) return follow_assembly(place, address);
  if (outer.is("conditional_expression")) {
    const Junction choice{format("the `?:` on {}", line_of(outer)),
                          {outer.child("consequence"), outer.child("alternative")}};
    address.route.push_back({&outer, std::make_shared<Junction>(choice), &node});
    address.was_held = true;
    return follow(place.at(outer), std::move(address));
  }
  if (address.form == Form::integer) return leak(node, "computes with its address");
  if (outer.is("subscript_expression") && outer.child("indices")->children.size() == 1) {
    add_step(address, outer.child("indices")->children, place.frame, true);
    return dereference(place.at(outer), std::move(address));
  }
  if (outer.is("pointer_expression") && outer.op == "*") return dereference(place.at(outer), std::move(address));
  if (outer.is("pointer_expression") && address.decayed != 0 && !address.steps.empty() && address.is_inner) {
    address.extents.insert(address.extents.begin(), std::exchange(address.decayed, 0));
    address.is_inner = false;
    return follow(place.at(outer), std::move(address));
  }
  if (outer.is("field_expression") && address.extents.empty()) {
    if (follow_overlay(place.at(outer), address)) return;
    add_use(Use::Kind::access, place, address, address.element);
    return follow_member(place.at(outer), address);
  }
  if (!outer.is("sizeof_expression")) return leak(node, "keeps its address in a way that cannot be followed");
  flow_.size_taken = &node;
}

void Tracer::dereference(Place result, Address address) {
  address.is_inner = !address.extents.empty();
  if (address.is_inner) {
    address.decayed = address.extents.front();
    address.extents.erase(address.extents.begin());
    return follow(result, std::move(address));
  }
  address.form = Form::element;
  address.decayed = 0;
  const std::size_t first_use = flow_.uses.size();
  follow(result, address);
  anchor_at(result, address, first_use);
}

void Tracer::follow_element(Place place, Address address) {
  const Node& outer = *place.node->parent;
  if (outer.is("pointer_expression") && outer.op == "&") {
    address.form = Form::pointer;
    return follow(place.at(outer), std::move(address));
  }
  if (outer.is("sizeof_expression", "decltype")) return;
  if (outer.is("field_expression") && follow_overlay(place.at(outer), address)) return;
  // The parser may take the cast in `(Pointer)&tile[i]` for an AND.
  if (const Node* left = outer.op == "&" ? outer.child("left") : nullptr;
      left != nullptr && left->is("parenthesized_expression") && left->bare().is("identifier")) {
    const Variable* operand = code_.resolve(place.at(left->bare()));
    if (operand == nullptr || operand->name->is("type_identifier"))
      return leak(outer, "casts it to a type that cannot be followed");
  }
  add_use(Use::Kind::access, place, address, address.element);
  follow_member(place, address);
}

// As in `reinterpret_cast<Storage*>(memory)->tile`. False if `member` is not that.
bool Tracer::follow_overlay(Place member, Address address) {
  if (!address.is_reinterpreted || address.element.value() || member.node->field == "function") return false;
  const Variable* found = nullptr;
  for (const Variable& any : code_.variables(simple_name(*member.node))) {
    if (!any.declaration->is("field_declaration")) continue;
    if (found != nullptr || any.pointers != 0 || any.is_reference || any.has_specifier("static")) return false;
    found = &any;
  }
  if (found == nullptr) return false;
  add_use(Use::Kind::overlay, member, address);
  address.is_overlaid = address.was_held = true;
  address.form = found->dimensions.empty() ? Form::element : Form::pointer;
  address.decayed = found->dimensions.empty() ? 0 : 1;
  address.is_inner = false;
  address.element = values_.size_of({found->type()});
  for (std::size_t inner = 1; inner < found->dimensions.size(); ++inner)
    address.extents.push_back(values_.of({found->dimensions[inner]->child("size")}).value().value_or(1));
  follow(member, std::move(address));
  return true;
}

// `part` is an element or a part of one, whose access has been noted. A pointer to it could be moved on to other
// elements, so nothing may be done with it but what is known to read it or write it.
void Tracer::follow_member(Place part, const Address& address) {
  const Node& node = part.node->wrapped();
  const Node& outer = *node.parent;
  const bool is_still_it = outer.is("field_expression", "subscript_expression", "update_expression") ||
                           (outer.is("conditional_expression") && node.field != "condition") ||
                           (outer.is("assignment_expression") && node.field == "left") ||
                           (outer.is("comma_expression") && node.field == "right");
  if (is_still_it) return follow_member(part.at(outer), address);
  if (outer.is("return_statement") && part.frame != nullptr && part.frame->is_macro())
    return follow_member({part.frame->call, part.frame->caller}, address);

  const auto is_array = [](const Variable& any) {
    return any.declaration->is("field_declaration") && !any.dimensions.empty();
  };
  if (part.node->is("field_expression") && std::ranges::any_of(code_.variables(simple_name(*part.node)), is_array))
    return leak(node, "takes the address of a part of an element");
  if (outer.is("pointer_expression") && outer.op == "&") {
    const Node& user = *outer.wrapped().parent;
    if (!user.is("argument_list") || !simple_name(*user.parent).starts_with("atomic"))
      leak(node, "takes the address of a part of an element");
  } else if (!is_only_accessed(part.at(node))) {
    leak(node, "binds it to a reference that cannot be followed");
  }
}

bool Tracer::is_only_accessed(Place part) const {
  const Node& node = *part.node;
  const Node& outer = *node.parent;
  const Node& user = outer.is("argument_list") ? *outer.parent : outer;
  const auto strays = [&](const Node& declaration) {
    const auto bound = variable_in(declaration);
    return !bound || may_reach_beyond(code_, *bound) || hides_reference(code_, {bound->type()});
  };
  if (const Node* type = cast_type(user))
    return !type->text().ends_with('&') && !hides_reference(code_, part.at(*type));
  if (node.field == "function")
    return std::ranges::none_of(code_.callees_of(part.at(outer)),
                                [](const Node* method) { return may_stray(*method); });
  if (user.is("call_expression")) {
    const std::vector<const Node*> callees = code_.callees_of(part.at(user));
    if (callees.empty()) return !may_bind_far(code_, part.at(user));
    return std::ranges::none_of(callees, [&](const Node* callee) {
      const std::vector<const Node*> parameters = parameters_of(*callee);
      return node.position() < parameters.size() ? strays(*parameters[node.position()])
                                                 : callee->text().find('&') != std::string_view::npos;
    });
  }
  if (outer.is("argument_list", "initializer_list")) {
    const auto declared = outer.parent->is("init_declarator") ? variable_in(*outer.parent) : std::nullopt;
    return declared && declared->is_reference ? !strays(*outer.parent)
                                              : !may_keep_reference(outer) || !has_reference_member(code_);
  }
  if (outer.is("init_declarator")) return !strays(outer);
  if (outer.is("return_statement")) return !returns_reference(outer);
  if (outer.is("lambda_capture_initializer")) return !outer.text().starts_with('&');
  return outer.kind.ends_with("_statement") ||
         outer.is("binary_expression", "unary_expression", "assignment_expression", "conditional_expression",
                  "comma_expression", "pointer_expression", "subscript_argument_list", "condition_clause",
                  "initializer_pair", "sizeof_expression", "decltype", "gnu_asm_input_operand",
                  "gnu_asm_output_operand", "fold_expression");
}

void Tracer::follow_arithmetic(Place pointer, Address address) {
  const Node& sum = *pointer.node->parent;
  const bool is_left = pointer.node->field == "left";
  if (sum.op == "==" || sum.op == "!=" || sum.op == "<" || sum.op == ">" || sum.op == "<=" || sum.op == ">=")
    return add_use(Use::Kind::comparison, pointer, address);
  if ((sum.op != "+" && (sum.op != "-" || !is_left)) || values_.is_misread(pointer.at(sum)))
    return leak(sum, sum.op == "^" ? "already swizzles its address" : "computes with its address");
  const Node* other = sum.child(is_left ? "right" : "left");
  const bool continues = pointer.node->is("binary_expression") && is_left && address.form != Form::integer &&
                         !address.steps.empty() && !address.steps.back().parts.empty() &&
                         address.steps.back().parts.back() == pointer.node->child("right");
  if (continues)
    address.steps.back().parts.push_back(other);
  else
    add_step(address, {other}, pointer.frame);
  follow(pointer.at(sum), std::move(address));
}

void Tracer::follow_cast(Place cast, Address address) {
  const Node& type = *cast_type(*cast.node);
  const Node* name = type.is("type_descriptor") ? type.child("type") : &type;
  const Node* declarator = type.child("declarator");
  const bool to_reference =
      declarator != nullptr && declarator->is("abstract_reference_declarator") && declarator->children.empty();
  if (address.form == Form::element && !to_reference) {
    if (type.text().find('&') != std::string_view::npos || hides_reference(code_, cast.at(type)))
      return leak(type, "casts it to a type that cannot be followed");
    return add_use(Use::Kind::access, cast.at(*cast_operand(*cast.node)), address, address.element);
  }
  if (address.form == Form::integer && declarator == nullptr && size_of_type(name->text()).value_or(0) >= 4)
    return follow(cast, std::move(address));
  if (declarator == nullptr && name->text() == "void") return;

  RowType rows{.is_cast = true, .route = address.route};
  for (; declarator != nullptr && declarator->is("abstract_array_declarator");
       declarator = declarator->child("declarator")) {
    rows.sizes.insert(rows.sizes.begin(), {declarator->child("size"), cast.frame});
    rows.extents.insert(rows.extents.begin(), values_.of(rows.sizes.front()).value().value_or(0));
  }
  const bool to_pointer = declarator != nullptr && std::ranges::count(declarator->text(), '*') == 1 &&
                          declarator->text().find_first_of("&[") == std::string_view::npos;
  if (address.form != (to_reference ? Form::element : Form::pointer) || !(to_reference || to_pointer) ||
      std::ranges::count(rows.extents, 0U) != 0)
    return leak(type, "casts it to a type that cannot be followed");

  const Range element = values_.size_of(cast.at(*name));
  const bool is_same_type = flow_.array->type() != nullptr && name->text() == flow_.array->type()->text();
  address.element = rows.element_bytes = is_same_type && !element.value() ? flow_.element_bytes : element;
  address.is_reinterpreted |= !is_same_type;
  address.extents = rows.extents;
  address.decayed = 0;
  address.is_inner = false;
  if (!rows.sizes.empty()) flow_.row_types.push_back(std::move(rows));
  follow(cast, std::move(address));
}

void Tracer::follow_assignment(Place pointer, Address address) {
  const Node& assignment = *pointer.node->parent;
  if (pointer.node->field == "right") {
    const Node& target = assignment.child("left")->bare();
    const Variable* variable =
        target.is("identifier") && assignment.op == "=" ? code_.resolve(pointer.at(target)) : nullptr;
    if (variable == nullptr || !is_discarded_or_tested(assignment.wrapped()) || variable->is_reference)
      return leak(assignment, "stores its address");
    return enter(*variable, pointer.frame, pointer, std::move(address));
  }
  if (assignment.op == "=") return;
  if (assignment.op.front() != '+' && assignment.op.front() != '-')
    return leak(assignment, "computes with its address");
  Address move = address;
  move.steps.clear();
  const Node* amount = assignment.child("right");
  add_step(move, amount != nullptr ? std::vector{amount} : std::vector<const Node*>(), pointer.frame);
  add_use(Use::Kind::advance, pointer.at(assignment), move);
  follow(pointer.at(assignment), std::move(address));
}

void Tracer::follow_assembly(Place operand, const Address& address) {
  const auto bytes = bytes_accessed_at(*operand.node->parent);
  if (!bytes) return leak(*operand.node, "hands its address to `asm` that does more than access it");
  Address raw = address;
  raw.is_reinterpreted = true;
  add_use(Use::Kind::access, operand, raw, Range::exactly(*bytes));
}

}  // namespace bankshot::source
