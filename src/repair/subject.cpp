#include "repair/subject.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <numeric>
#include <set>

#include "repair/edits/index.hpp"
#include "repair/refusal.hpp"

namespace bankshot::repair {
namespace {

using source::Node;
using source::Range;
using source::Step;
using source::Use;
using source::Variable;

// {"a", "b"} from "storage[1].a.b"
std::vector<std::string> members_in(std::string_view path) {
  std::vector<std::string> members;
  for (std::size_t dot = path.find('.'); dot != std::string_view::npos; dot = path.find('.', dot + 1))
    members.emplace_back(path.substr(dot + 1, path.find_first_of(".[", dot + 1) - dot - 1));
  return members;
}

const Variable* static_variable_of(const layout::Tile& tile, const source::Code& code, const Node* kernel) {
  std::vector<const Variable*> found;
  for (const Variable& variable : code.variables(tile.array.name))
    if (variable.is_shared() && !variable.has_specifier("extern")) found.push_back(&variable);
  const auto narrow_to = [&](const auto& test) {
    if (found.size() > 1 && std::ranges::any_of(found, test)) std::erase_if(found, std::not_fn(test));
  };
  narrow_to([&](const Variable* any) { return spans(*any->declaration, tile.declaration.source); });
  narrow_to([&](const Variable* any) { return kernel != nullptr && kernel->contains(*any->name); });
  return found.size() == 1 ? found.front() : nullptr;
}

// The widest access that the element's type allows: its size, unless it is a plain structure of the user's.
std::uint32_t alignment_of(const layout::Tile& tile, const source::Code& code) {
  const auto is_plain = [](const Node* name) {
    const Node* structure = name->parent->is("type_definition") ? name->parent->child("type") : name->parent;
    return structure->child("body") != nullptr && structure->text().find("align") == std::string_view::npos;
  };
  const std::vector<binary::Declaration>& members = tile.declaration.members;
  if (members.empty() || std::ranges::none_of(code.named(tile.declaration.element_type), is_plain)) return tile.unit;
  return std::ranges::max(members, {}, &binary::Declaration::element_bytes).element_bytes;
}

// Vectors that the source does not ask for are the compiler's, and it can do without them.
void forget_compilers_vectors(Subject& subject, const source::Code& code) {
  std::uint32_t widest = 0;
  for (const Use& use : subject.uses) {
    if (use.kind == Use::Kind::tensor || use.kind == Use::Kind::fragment) return;
    if (use.kind != Use::Kind::access) continue;
    widest = std::max<std::uint32_t>(widest, use.is_reinterpreted ? use.bytes.low : alignment_of(subject.tile, code));
  }
  for (AccessPattern& pattern : subject.tile.patterns)
    if (widest != 0 && (pattern.form.kind == AccessKind::load || pattern.form.kind == AccessKind::store))
      pattern.vector_bytes = std::min(pattern.vector_bytes, widest);
}

// The compiler may merge the accesses of neighbouring statements into one of either's.
std::vector<const Node*> statements_that_run_with(const Node& statement, const Node& access) {
  constexpr std::size_t most_merged = 8;
  std::vector<const Node*> statements{&statement};
  const Node* branch = access.enclosing("conditional_expression");
  if (!statement.parent->is("compound_statement") || (branch != nullptr && statement.contains(*branch)))
    return statements;
  const std::vector<const Node*>& all = statement.parent->children;
  const auto is_plain = [&](std::size_t at) {
    return at < all.size() && all[at]->is("expression_statement", "declaration");
  };
  const std::size_t own = statement.position();
  for (const std::size_t step : {std::size_t{1}, ~std::size_t{0}})
    for (std::size_t count = 1; count < most_merged && is_plain(own + step * count); ++count)
      statements.push_back(all[own + step * count]);
  return statements;
}

void note_which_ran(Subject& subject) {
  std::set<SourceLocation> ran;
  for (const AccessPattern& pattern : subject.tile.patterns) {
    ran.insert(pattern.source);
    ran.insert(pattern.callers.begin(), pattern.callers.end());
  }
  for (Use& use : subject.uses) {
    const Node& shown = place_of(use);
    const Node* statement =
        shown.enclosing("expression_statement", "declaration", "return_statement", "condition_clause");
    const auto has_run = [&](const Node* code) {
      return std::ranges::any_of(ran, [&](const SourceLocation& line) { return spans(*code, line); });
    };
    use.has_run =
        ran.contains({shown.file->path(), shown.line()}) ||
        std::ranges::any_of(statements_that_run_with(statement != nullptr ? *statement : shown, shown), has_run);
  }
}

std::int64_t usual_stride(const Subject& subject) {
  std::map<std::int64_t, int> votes;
  for (const Use& use : subject.uses)
    for (const Step& step : use.steps)
      if (!step.counts_rows && !step.is_zero() && step.stride.low > 1) ++votes[step.stride.low];
  const std::int64_t declared = subject.flow->element_bytes.value().value_or(1);
  if (!subject.part && declared > 1 && (votes.empty() || votes.begin()->first >= declared)) return declared;
  return votes.empty() ? std::min<std::int64_t>(subject.tile.unit, std::max<std::int64_t>(declared, 2))
                       : votes.begin()->first;
}

// The constant steps by which a use's pointer was made, and the bytes that it may reach from there.
struct Reach {
  std::size_t steps = 0;
  std::int64_t origin = 0;
  Range bytes{};
  const Step* last = nullptr;
};

Reach reach_of(const Use& use, source::Values& values) {
  Reach reach{.bytes = Range::exactly(0)};
  const std::vector<Index> indices = indices_of(use, values);
  Range sum = Range::exactly(0);
  for (std::size_t i = 0; i < indices.size(); ++i) {
    sum = sum + indices[i].bytes();
    if (!sum.value()) break;
    if (use.steps[i].is_stored) reach = {i + 1, sum.low, Range::exactly(0, sum.bounds_need), &use.steps[i]};
  }
  for (std::size_t i = reach.steps; i < indices.size(); ++i) reach.bytes = reach.bytes + indices[i].bytes();
  Range last_byte = use.bytes + Range::exactly(-1);
  if (use.kind == Use::Kind::fragment) {
    const Range side = fragment_side(use, values), leading = values.of(leading_dimension(use));
    last_byte = ((side + Range::exactly(-1)).apply("*", leading) + side).apply("*", use.bytes) + Range::exactly(-1);
  }
  reach.bytes = reach.bytes + last_byte.or_else(Range::exactly(0));
  return reach;
}

std::int64_t end_of_accesses(const layout::Tile& tile) {
  std::int64_t end = 0;
  for (const AccessPattern& pattern : tile.patterns)
    end = std::max<std::int64_t>(end, pattern.bases.back() + std::ranges::max(pattern.offsets) + pattern.form.width);
  return end - tile.array.address;
}

// That of the variable which the pointer goes into.
std::string name_after(const Step& step) {
  const Node* declarator = step.parts.front()->enclosing("init_declarator");
  const auto variable = declarator != nullptr ? source::variable_in(*declarator) : std::nullopt;
  return variable ? std::string(variable->name->text()) : "";
}

}  // namespace

// A reference is accessed on another line than the one that binds it.
const Node& place_of(const Use& use) {
  const source::Place anchor = use.anchor.outside_macros(), access = use.place.outside_macros();
  return access.frame == anchor.frame ? *access.node : *anchor.node;
}

source::Premises Subject::shape_needs() const {
  source::Premises needs = flow->element_bytes.bounds_need;
  for (const Range& extent : extents) needs |= extent.bounds_need;
  return needs;
}

std::uint32_t Subject::widest_access() const {
  std::int64_t widest = 1;
  for (const Use& use : uses)
    if (use.kind == Use::Kind::access && use.is_reinterpreted) widest = std::max(widest, use.bytes.low);
  return widest;
}

void Subject::check_size_is_not_taken() const {
  if (flow->size_taken != nullptr) refuse(*flow->size_taken, "takes its size");
}

std::optional<source::Wanted> find_declaration(const layout::Tile& tile, const source::Code& code, const Node* kernel) {
  source::Wanted wanted{.members = members_in(tile.name),
                        .element_bytes = tile.declaration.element_bytes,
                        .extents = tile.declaration.extents};
  if (!tile.array.dynamic) {
    wanted.variable = static_variable_of(tile, code, kernel);
  } else if (kernel != nullptr) {
    const std::vector<const Variable*> arrays = source::dynamic_arrays_of(code, *kernel);
    const auto named =
        std::ranges::find(arrays, tile.array.name, [](const Variable* any) { return any->name->text(); });
    if (named == arrays.end()) wanted = {};
    wanted.variable = named != arrays.end() ? *named : arrays.empty() ? nullptr : arrays.front();
    wanted.kernel = kernel;
  }
  return wanted.variable != nullptr ? std::optional(wanted) : std::nullopt;
}

Subject whole_subject(layout::Tile tile, const source::Flow& flow, source::Values& values) {
  Subject subject{std::string(flow.array->name->text()), std::move(tile), &flow, flow.uses};
  const std::vector<std::uint32_t>& known = subject.tile.declaration.extents;
  for (const Node* dimension : flow.array->dimensions) {
    const source::Place size{dimension->child("size")};
    const std::size_t position = subject.sizes.size();
    Range extent = values.of(size);
    if (size.node != nullptr && position < known.size() && extent.value() != known[position])
      extent = values.assume(size.node->text(), known[position]);
    subject.sizes.push_back(size);
    subject.extents.push_back(extent);
  }
  subject.element_bytes = usual_stride(subject);
  forget_compilers_vectors(subject, values.code());
  note_which_ran(subject);
  return subject;
}

std::optional<Subject> part_subject(layout::Tile tile, const source::Flow& flow, source::Values& values) {
  std::vector<Reach> reaches;
  std::set<std::int64_t> origins{0};
  for (const Use& use : flow.uses) {
    if (use.kind != Use::Kind::access && use.kind != Use::Kind::fragment) return std::nullopt;
    origins.insert(reaches.emplace_back(reach_of(use, values)).origin);
  }
  Subject::Part part{.start = *std::prev(origins.upper_bound(tile.address - tile.array.address))};
  const auto next = origins.lower_bound(end_of_accesses(tile));
  const std::int64_t end = next != origins.end() ? *next : Range::endless;
  if (next != origins.end()) part.bytes = end - part.start;

  tile.bytes = std::min<std::int64_t>(end, tile.array.bytes) - part.start;
  tile.address = tile.array.address + part.start;
  Subject subject = whole_subject(std::move(tile), flow, values);
  subject.uses.clear();
  for (std::size_t i = 0; i < reaches.size(); ++i) {
    const auto& [steps, origin, bytes, last] = reaches[i];
    const bool is_ours = origin >= part.start && origin < end;
    const bool stays_before = bytes.high < (is_ours ? end : part.start) - origin || (is_ours && !part.bytes);
    const bool stays_after = bytes.low >= end - origin;
    // Whether one of its own may lead back into the part before is for each edit to deal with.
    if (!stays_before && (is_ours || !stays_after)) return std::nullopt;
    part.needs |= bytes.bounds_need;
    if (!is_ours) continue;
    part.origins = std::gcd(part.origins, origin - part.start);
    if (origin == part.start && last != nullptr && !name_after(*last).empty()) subject.name = name_after(*last);
    Use& use = subject.uses.emplace_back(flow.uses[i]);
    use.steps.erase(use.steps.begin(), use.steps.begin() + static_cast<std::ptrdiff_t>(steps));
  }
  subject.part = part;
  note_which_ran(subject);
  subject.element_bytes = usual_stride(subject);
  return subject;
}

}  // namespace bankshot::repair
