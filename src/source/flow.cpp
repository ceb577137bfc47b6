#include "source/flow.hpp"

#include <algorithm>

#include "model/text.hpp"
#include "source/hidden.hpp"
#include "source/tracer.hpp"

namespace bankshot::source {
namespace {

bool is_extern(const Variable& variable) { return variable.is_shared() && variable.has_specifier("extern"); }

// Names can come about where no parser sees them.
const Node* name_maker_in(const Code& code, const Node& scope) {
  const Node* found = nullptr;
  scope.any_below([&](const Node& node) { return (found = node.is("preproc_include") ? &node : nullptr) != nullptr; });
  for (const Node* definition : code.reachable_from(scope))
    if (!definition->is("function_definition") && definition->text().find("##") != std::string_view::npos)
      found = definition;
  return found;
}

}  // namespace

Flow flow_of(const Wanted& wanted, Values& values) { return Tracer(wanted, values).trace(); }

std::string_view name_of_structure(const Node& structure) {
  const Node* alias = structure.parent->is("type_definition") ? structure.parent->child("declarator") : nullptr;
  return alias != nullptr && alias->is("type_identifier") ? alias->text() : simple_name(structure);
}

std::vector<const Variable*> dynamic_arrays_of(const Code& code, const Node& kernel) {
  std::set<const Node*> functions = code.reachable_from(kernel);
  functions.insert(&kernel);
  std::vector<const Variable*> arrays;
  for (const Node* function : functions) {
    function->any_below([&](const Node& node) {
      const Variable* variable = node.is("identifier") ? code.resolve({&node}) : nullptr;
      if (variable != nullptr && is_extern(*variable) && std::ranges::count(arrays, variable) == 0)
        arrays.push_back(variable);
      return false;
    });
  }
  std::ranges::sort(arrays, {},
                    [&](const Variable* any) { return std::pair(!kernel.contains(*any->name), any->name->begin); });
  return arrays;
}

Flow Tracer::trace() && {
  flow_.roots = {wanted_.variable};
  if (is_extern(*wanted_.variable) && wanted_.kernel != nullptr) {
    flow_.roots = dynamic_arrays_of(code_, *wanted_.kernel);
    reachable_ = code_.reachable_from(*wanted_.kernel);
    reachable_.insert(wanted_.kernel);
    const auto names_dynamic_memory = [&](const Node& node) {
      const Variable* variable = node.is("identifier") ? code_.resolve({&node}) : nullptr;
      return variable != nullptr && is_extern(*variable);
    };
    for (const Node* other : implicit_code_in(code_))
      if (!reachable_.contains(other) && !wanted_.kernel->contains(*other) && other->any_below(names_dynamic_memory))
        leak(*other, "names dynamic memory, and may run without being named");
  }
  flow_.array = wanted_.variable;
  if (!find_member()) {
    leak(*wanted_.variable->name, "declares it with a type that cannot be followed");
    return std::move(flow_);
  }
  // A member that is named without an object is measured, as in `sizeof(Storage::tile)`.
  for (const Node* name : code_.named(flow_.array->name->text())) {
    if (flow_.array == wanted_.variable || name == flow_.array->name || name->field == "field") continue;
    const Variable* meant = code_.resolve({name});
    if (name->parent->is("qualified_identifier") || (meant != nullptr && meant->name == flow_.array->name))
      flow_.size_taken = name;
  }
  flow_.element_bytes = element_bytes_of(*flow_.array, true);
  if (wanted_.element_bytes != 0 &&
      flow_.element_bytes.value().value_or(wanted_.element_bytes) != wanted_.element_bytes)
    leak(*flow_.array->name, "declares it with a type whose size is not what it seems");
  if (const Node* stray = straying_implicit_code(code_, flow_.array->type()))
    leak(*stray, "may be given an element without being named, and takes its address");
  for (const Variable* root : flow_.roots) add_root(*root);
  return std::move(flow_);
}

bool Tracer::find_member() {
  for (const std::string& member : wanted_.members) {
    const Node* type = flow_.array->type();
    const std::string_view owner = type != nullptr ? simple_name(*type) : "";
    flow_.array = nullptr;
    for (const Variable& candidate : code_.variables(member)) {
      const Node* structure = candidate.declaration->is("field_declaration") ? candidate.scope()->parent : nullptr;
      if (structure == nullptr || (structure != type && (owner.empty() || name_of_structure(*structure) != owner)))
        continue;
      if (flow_.array != nullptr || structure->is("union_specifier")) return false;
      flow_.array = &candidate;
    }
    if (flow_.array == nullptr) {
      flow_.array = wanted_.variable;
      return false;
    }
  }
  return flow_.array->pointers == 0 && !flow_.array->dimensions.empty() &&
         (wanted_.extents.empty() || wanted_.extents.size() == flow_.array->dimensions.size());
}

Range Tracer::element_bytes_of(const Variable& array, bool is_wanted) {
  if (array.type() == nullptr) return {};
  const Range bytes = values_.size_of({array.type()});
  if (bytes.value() || !is_wanted || wanted_.element_bytes == 0) return bytes;
  // A structure of the user's that is no template has one size.
  const auto is_plain = [](const Node* name) {
    return name->field == "name" && name->parent->child("body") != nullptr && !is_conditional(*name) &&
           name->enclosing("template_declaration") == nullptr;
  };
  const bool is_fixed = code_.resolve({array.type()}) == nullptr &&
                        std::ranges::count_if(code_.named(array.type()->text()), is_plain) == 1;
  return is_fixed ? Range::exactly(wanted_.element_bytes)
                  : values_.assume(format("sizeof({})", array.type()->text()), wanted_.element_bytes);
}

void Tracer::add_root(const Variable& root) {
  if (!is_extern(root) && code_.has_rival(root)) return leak(*root.name, "is one of several declarations of that name");
  if (root.scope() == nullptr && root.name->file->is_header() && !is_extern(root))
    return leak(*root.name, "declares it for every file that includes this header");
  if (root.name->enclosing("preproc_def", "preproc_function_def") != nullptr)
    return leak(*root.name, "declares it in a macro");
  if (const auto line = code_.unparsed_mention(root))
    flow_.leak = format("line {} names it in code that cannot be parsed", *line);
  if (const Node* maker = name_maker_in(code_, root.scope() != nullptr     ? *root.scope()
                                               : values_.home() != nullptr ? *values_.home()
                                                                           : *root.declaration))
    return leak(*maker, "brings in code or names that cannot be seen");

  flow_.holders.insert(&root);
  const Variable& array = &root == wanted_.variable ? *flow_.array : root;
  Address start{
      .element = element_bytes_of(array, &root == wanted_.variable), .decayed = 1, .members = wanted_.members};
  for (std::size_t inner = 1; inner < array.dimensions.size(); ++inner) {
    const bool is_known = &root == wanted_.variable && inner < wanted_.extents.size();
    const auto extent =
        is_known ? wanted_.extents[inner] : values_.of({array.dimensions[inner]->child("size")}).value();
    if (!extent) return leak(*root.name, "gives it a size that is unknown");
    start.extents.push_back(*extent);
  }
  for (const Place& mention : code_.mentions_of(root)) {
    Address address = start;
    const Node* function = mention.outside_macros().node->enclosing("function_definition");
    if (!reachable_.empty() && !reachable_.contains(function)) continue;
    if (!reachable_.empty() && function != wanted_.kernel)
      address.route.push_back({function, junction_of_kernel(*function), nullptr});
    for (const Frame* frame = mention.frame; frame != nullptr; frame = frame->caller)
      address.route.push_back({frame->callee, junction_of_calls(*frame->callee, std::nullopt), frame->call});
    follow(mention, std::move(address));
  }
}

}  // namespace bankshot::source
