#include "fix/plan.hpp"

#include <cxxabi.h>

#include <algorithm>
#include <cstdlib>
#include <map>
#include <memory>

#include "fix/rewrite.hpp"
#include "fix/wording.hpp"
#include "model/text.hpp"

namespace bankshot::fix {
namespace {

std::set<SourceLocation> lines_of(const std::vector<AccessPattern>& patterns) {
  std::set<SourceLocation> lines;
  for (const AccessPattern& pattern : patterns) lines.insert(pattern.source);
  return lines;
}

// "scan" from "demo::scan<float, 4>"
std::string simple_kernel_name(const std::string& kernel) {
  const std::string name = kernel.substr(0, kernel.find('<'));
  return name.substr(name.rfind(':') + 1);
}

std::string demangled(const std::string& symbol) {
  const std::unique_ptr<char, decltype(&std::free)> text(abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr),
                                                         std::free);
  return text ? text.get() : symbol;
}

const Node* definition_of(const LaunchRecord& launch, const Code& code) {
  const std::vector<const Node*> functions = code.functions_named(simple_kernel_name(launch.kernel));
  for (const Node* function : functions)
    if (spans(*function, launch.source)) return function;
  return functions.empty() ? nullptr : functions.front();
}

// All `extern __shared__` arrays are one, and those of one name share a symbol: the one meant is that in a function
// which is known to touch it.
std::optional<Variable> variable_of(const Tile& tile, const Code& code) {
  const std::set<SourceLocation> lines = lines_of(tile.patterns);
  std::optional<Variable> declared;
  for (const Node* name : code.named(tile.declaration.name.empty() ? tile.name : tile.declaration.name)) {
    auto variable = Variable::declared_by(*name);
    if (!variable || (!variable->is_shared() && !variable->declaration->is("field_declaration"))) continue;
    const Node* function = name->enclosing("function_definition");
    const auto is_inside = [&](const SourceLocation& line) { return spans(*function, line); };
    const bool is_known = !tile.array.dynamic && !tile.declaration.name.empty();
    if (!is_known && function != nullptr && std::ranges::any_of(lines, is_inside)) return variable;
    if (spans(*variable->declaration, tile.declaration.source)) declared = std::move(variable);
  }
  return declared;
}

Bindings bindings_for(const Tile& tile, const Variable& array, const LaunchRecord& launch, const Code& code) {
  Bindings bindings{{"blockDim.x", launch.block.x}, {"blockDim.y", launch.block.y}, {"blockDim.z", launch.block.z}};
  const Node* kernel = definition_of(launch, code);
  const Node* holder = array.name->enclosing("function_definition");
  if (holder != nullptr && holder != kernel) bindings.merge(template_bindings(*holder, demangled(tile.array.symbol)));
  if (kernel != nullptr) bindings.merge(template_bindings(*kernel, launch.kernel));
  return bindings;
}

// The widest access that the element's type allows: its size, unless it is a plain structure of the user's.
std::uint32_t alignment_of(const Tile& tile, const Code& code) {
  const auto is_plain = [](const Node* name) {
    const Node* structure = name->parent->is("type_definition") ? name->parent->child("type") : name->parent;
    return structure->child("body") != nullptr && structure->text().find("align") == std::string_view::npos;
  };
  const std::vector<binary::Declaration>& members = tile.declaration.members;
  if (members.empty() || std::ranges::none_of(code.named(tile.declaration.element_type), is_plain)) return tile.unit;
  return std::ranges::max(members, {}, &binary::Declaration::element_bytes).element_bytes;
}

// Where the source only ever takes single elements, the vectors are the compiler's, and it can do without them.
Tile as_written(Tile tile, const Flow& flow, const Code& code) {
  if (flow.has_casts || !flow.leak.empty()) return tile;
  const std::uint32_t whole = alignment_of(tile, code);
  for (AccessPattern& pattern : tile.patterns)
    if (pattern.form.kind == AccessKind::load || pattern.form.kind == AccessKind::store)
      pattern.vector_bytes = std::min(pattern.vector_bytes, whole);
  return tile;
}

std::string obstacle_to(const Proposal& best, const Tile& tile, const Flow& flow) {
  if (tile.bulk) return "the tensor maps and descriptors of TMA and wgmma are not edited";
  if (!flow.leak.empty()) return format("not every use of {} can be found, since {}", tile.title(), flow.leak);
  if (!flow.shared_with.empty())
    return format("{} is indexed in `{}`, which is also given other memory", tile.title(), flow.shared_with);
  if (best.layout.kind == Layout::Kind::split_members) return "splitting a structure changes too much of the program";
  return format("the way that {} is declared and indexed leaves no safe place for that edit", tile.title());
}

SourceLocation worst_line(const Tile& tile) {
  std::map<SourceLocation, double> conflicts;
  for (const AccessPattern& pattern : tile.patterns) conflicts[pattern.source] += conflicts_of({&pattern, 1});
  return std::ranges::max_element(conflicts, {}, [](const auto& entry) { return entry.second; })->first;
}

}  // namespace

Plan plan_for(const Tile& tile, const SharedUse& use, const LaunchRecord& launch, const Code& code,
              const binary::Declarations& declarations, const DeviceProfile& device) {
  const std::optional<Variable> array = variable_of(tile, code);
  const Flow flow = array ? flow_of(code, *array, lines_of(use.patterns))
                          : Flow{.leak = "its declaration is not in the files that can be edited"};
  const Constants constants(code, array ? bindings_for(tile, *array, launch, code) : Bindings());

  // A part of a carved array may get a layout of its own, or one with all the other parts.
  std::vector<Tile> scopes{as_written(tile, flow, code)};
  if (tile.carved)
    scopes.push_back(as_written(tiles_of(use, launch, declarations, Carving::whole).front(), flow, code));

  Plan plan;
  for (const Tile& scope : scopes) {
    const Search found = search(scope, candidates_for(scope), device, launch.demand);
    if (plan.advice.empty()) plan.advice = advice_for(worst_line(scope), scope, found, device, launch.demand);
    if (found.best() != nullptr && plan.obstacle.empty()) plan.obstacle = obstacle_to(*found.best(), scope, flow);

    // A CuTe swizzle is found by its value, wherever the array is declared.
    if (!array && scope.swizzle == Swizzle{}) break;
    Subject subject{scope, constants, flow, simple_kernel_name(launch.kernel), lines_of(use.patterns)};
    for (const SourceLocation& line : lines_of(scope.patterns)) subject.other_lines.erase(line);
    if (!scope.carved) subject.other_lines.clear();
    for (const Proposal& proposal : found.proposals) {
      if (!found.pays(proposal)) break;
      for (const Patch& patch : patches_for(subject, proposal.layout)) {
        std::optional<Texts> texts = patch.apply();
        if (!texts || std::ranges::count(plan.attempts, *texts, &Attempt::texts) != 0) continue;
        plan.attempts.push_back({instruction_for(proposal.layout, scope),
                                 found.present.traffic.conflicts - proposal.traffic.conflicts, std::move(*texts)});
      }
    }
  }
  return plan;
}

}  // namespace bankshot::fix
