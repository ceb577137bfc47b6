// A CuTe tensor follows whatever layout it is given, as long as its elements are reached through that layout.
#include <algorithm>
#include <array>
#include <functional>

#include "model/text.hpp"
#include "source/tracer.hpp"
#include "source/types.hpp"

namespace bankshot::source {
namespace {

// These give another view of the same elements.
constexpr auto views = std::to_array<std::string_view>(
    {"local_tile",    "local_partition", "inner_partition", "outer_partition", "partition_S",    "partition_D",
     "partition_A",   "partition_B",     "partition_C",     "group_modes",     "logical_divide", "zipped_divide",
     "tiled_divide",  "flat_divide",     "flatten",         "coalesce",        "composition",    "compose",
     "domain_offset", "recast",          "filter_zeros",    "retile_S",        "retile_D"});
// These keep nothing of it but its shape.
constexpr auto consumers = std::to_array<std::string_view>({"copy",
                                                            "copy_if",
                                                            "cooperative_copy",
                                                            "gemm",
                                                            "cooperative_gemm",
                                                            "clear",
                                                            "fill",
                                                            "axpby",
                                                            "size",
                                                            "shape",
                                                            "rank",
                                                            "depth",
                                                            "print",
                                                            "print_tensor",
                                                            "partition_fragment_A",
                                                            "partition_fragment_B",
                                                            "partition_fragment_C",
                                                            "make_fragment_A",
                                                            "make_fragment_B",
                                                            "make_fragment_C",
                                                            "make_fragment_like",
                                                            "make_tensor_like"});

bool is_among(std::span<const std::string_view> names, std::string_view name) {
  return std::ranges::find(names, name) != names.end();
}

}  // namespace

// Its elements may be used as those of an array are, but no address of one may move.
void Tracer::add_tensor(Place tensor, const Address& address) {
  add_use(Use::Kind::tensor, tensor, address, address.element);
  const std::size_t first_use = flow_.uses.size();
  follow_tensor(tensor, {.form = Use::Form::element, .element = address.element});
  for (const Use& use : std::span(flow_.uses).subspan(first_use)) {
    if (use.kind != Use::Kind::access || !std::ranges::all_of(use.steps, std::mem_fn(&Step::is_zero)))
      leak(*use.place.node, "moves a raw pointer to an element of its tensor");
    flow_.uses[first_use - 1].widest_bytes = std::max(flow_.uses[first_use - 1].widest_bytes, use.bytes.low);
  }
  flow_.uses.resize(first_use);
}

// `place` gives a tensor or one of its elements: nothing but their types tells `t(i, _)` from `t(i, j)`.
void Tracer::follow_tensor(Place place, const Address& element) {
  place.node = &place.node->wrapped();
  const Node& node = *place.node;
  const Node& outer = *node.parent;
  if (!flow_.leak.empty() || outer.is("decltype", "lambda_capture_specifier")) return;
  if (node.field == "function" || (outer.is("subscript_expression") && node.field == "argument"))
    return follow_tensor(place.at(outer), element);
  if (outer.is("field_expression") && outer.field == "function") {
    if (is_among(views, simple_name(outer))) return follow_tensor(place.at(*outer.parent), element);
    if (!is_among(consumers, simple_name(outer))) leak(node, format("takes `{}()` of its tensor", simple_name(outer)));
    return;
  }
  if (const auto declared = outer.is("init_declarator") ? variable_in(outer) : std::nullopt) {
    if (declared->is_reference || !values_.size_of({declared->type()}).value())
      follow_tensor_into(*code_.resolve(place.at(*declared->name)), place.frame, element);
    return;
  }
  const bool is_argument = outer.is("argument_list") && outer.parent->is("call_expression");
  if (is_argument && cast_type(*outer.parent) == nullptr && follow_tensor_call(place, element)) return;
  if (outer.is("conditional_expression") && node.field != "condition") return follow_tensor(place.at(outer), element);
  if (outer.is("return_statement") && place.frame != nullptr && place.frame->callee->contains(node))
    return follow_tensor({place.frame->call, place.frame->caller}, element);
  if (outer.is("return_statement", "initializer_list") || (outer.is("argument_list") && !is_argument))
    return leak(node, "keeps its tensor in a way that cannot be followed");
  follow(place, element);
}

void Tracer::follow_tensor_into(const Variable& variable, const Frame* frame, const Address& element) {
  constexpr std::size_t most_tensors = 1000;
  if (!tensors_.emplace(variable.name, frame).second) return;
  if (code_.has_rival(variable) || code_.unparsed_mention(variable) || tensors_.size() > most_tensors)
    return leak(*variable.name, "keeps its tensor in a way that cannot be followed");
  for (const Place& mention : code_.mentions_of(variable))
    follow_tensor(mention.frame != nullptr ? mention : Place{mention.node, frame}, element);
}

// False if the function can only be taking an element.
bool Tracer::follow_tensor_call(Place argument, const Address& element) {
  const Place call = argument.at(*argument.node->parent->parent);
  const std::string_view name = simple_name(*call.node);
  const std::vector<const Node*> callees = code_.callees_of(call);
  for (const Node* callee : callees) {
    const std::vector<const Node*> parameters = parameters_of(*callee);
    const std::size_t position = argument.node->position();
    const auto parameter = position < parameters.size() ? variable_in(*parameters[position]) : std::nullopt;
    if (!parameter)
      leak(*argument.node, "passes its tensor among a variable number of arguments");
    else if (parameter->is_reference || parameter->type() == nullptr || !values_.size_of({parameter->type()}).value())
      follow_tensor_into(*code_.resolve({parameter->name}), code_.frame(call, *callee), element);
  }
  // The user's function may overload CuTe's.
  if (is_among(views, name)) {
    follow_tensor(call, element);
  } else if (is_among(consumers, name)) {
    // TMA is told of the swizzle by a descriptor.
    if (call.node->text().find(".with(") != std::string_view::npos) leak(*call.node, "hands its tensor to TMA");
  } else if (callees.empty()) {
    if (values_.size_of(call.at(*call.node->child("function"))).value() ||
        (is_plain_function(name) && !name.starts_with("make_")) || name.starts_with("make_float") ||
        name.starts_with("CUTE_STATIC_ASSERT"))
      return false;
    leak(*argument.node, format("passes its tensor to `{}`, whose code is unknown", name));
  }
  return true;
}

}  // namespace bankshot::source
