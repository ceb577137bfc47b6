// A barrier or a fence only takes away orders in which threads could run, so it keeps a program's meaning as long as no
// thread waits for one that never comes.
#include <algorithm>
#include <span>

#include "model/text.hpp"
#include "repair/mends/places.hpp"
#include "repair/mends/remedies.hpp"
#include "source/convergence.hpp"
#include "source/launches.hpp"

namespace bankshot::repair {
namespace {

using source::Convergence;
using source::Node;
using Places = std::vector<const Node*>;  // the statements that barriers follow

constexpr std::size_t most_loops = 2;  // around a race, whose ends are tried

const Node& child_towards(const Node& outer, const Node& inner) {
  return **std::ranges::find_if(outer.children, [&](const Node* child) { return child->contains(inner); });
}

bool is_block_barrier(const Node* statement) { return statement->text().starts_with("__syncthreads"); }

// The end of each turn of the loops around a statement, the innermost first.
Places ends_of_turns(const Node& statement) {
  Places ends;
  for (const Node* loop = &statement; !loop->is("function_definition"); loop = loop->parent) {
    const auto skips_end = [&](const Node& node) { return node.is("continue_statement") && target_of(node) == loop; };
    if (!is_loop(*loop) || loop->any_below(skips_end)) continue;
    const Node* body = loop->child("body");
    ends.push_back(body->is("compound_statement") && !body->children.empty() ? body->children.back() : body);
  }
  return ends;
}

// Which access came first in the run is chance. So either the second in the source needs a barrier before it, or the
// first does in the next turn of a loop, or both.
std::vector<Places> choices_between(const Node& first, const Node& second, Convergence& convergence) {
  const Node* common = &first;
  while (!common->contains(second)) common = common->parent;
  Places ends = ends_of_turns(*common);
  std::erase_if(ends, [&](const Node* end) { return !convergence.all_pass(*end); });
  ends.resize(std::min(ends.size(), most_loops));

  Places ahead;
  bool has_barrier = false;
  if (is_sequence(*common) && child_towards(*common, second).field != "alternative") {
    const std::size_t begin = child_towards(*common, first).position();
    const auto between = std::span(common->children).subspan(begin, child_towards(*common, second).position() - begin);
    has_barrier = std::ranges::any_of(between, is_block_barrier);
    if (!has_barrier && !convergence.all_pass(*between.back())) return {};
    if (!has_barrier) ahead = {between.back()};
  }
  std::vector<Places> choices;
  if (!ahead.empty()) choices.push_back(ahead);
  for (const Node* end : ends) choices.emplace_back(ahead).push_back(end);
  return choices;
}

Remedy remedy_of(const std::string& call, const std::string& name, const Places& places) {
  Remedy remedy{format("add `{}`", name)};
  for (const Node* place : places) {
    remedy.instruction += format("{} after {}", place == places.front() ? "" : " and", last_line_of(*place));
    remedy.patch.append(*place, call);
  }
  return remedy;
}

// Whether it may tell another thread, or an asynchronous unit, to go on.
bool may_signal(const Node& statement, const source::Code& code) {
  const auto names_signal = [](const Node& node) {
    const std::string_view text = node.is("call_expression")  ? simple_name(node)
                                  : node.is("string_content") ? node.text()
                                                              : "";
    return std::ranges::any_of(std::array{"sync", "arrive", "bar.", "barrier"}, [&](std::string_view word) {
      const std::size_t at = text.find(word);
      return at != std::string_view::npos && !text.substr(0, at).ends_with('a');  // not "async"
    });
  };
  return statement.any_below(names_signal) ||
         std::ranges::any_of(code.reachable_from(statement),
                             [&](const Node* callee) { return callee->any_below(names_signal); });
}

}  // namespace

std::vector<Remedy> barriers_for(const facts::Race& race, const LaunchRecord& launch, const Node& kernel,
                                 const source::Code& code) {
  const Places ones = statements_of(race.earlier.stack, code), others = statements_of(race.later.stack, code);
  if (ones.empty() || others.empty()) throw Refusal{"its lines cannot be found in the files that can be edited"};
  source::Values values(code, &kernel);
  const source::Launches launches = launches_of(values);
  const bool has_whole_rows = launches.keeps_warps_in_rows;

  // The run shows that other warps never take part only if the block has several, and can have no other shape.
  const auto is_fixed = [](const source::Range& extent) { return extent.value() && extent.bounds_need == 0; };
  const bool has_one_shape = launches.block && std::ranges::all_of(*launches.block, is_fixed);
  std::vector<std::string> barriers{"__syncthreads()"};
  if (race.reach == facts::Race::Reach::warp)
    barriers.insert(has_one_shape && launch.block.volume() > warp_size ? barriers.begin() : barriers.end(),
                    "__syncwarp()");

  std::vector<Remedy> remedies;
  for (const std::string& barrier : barriers) {
    // From the function in which the two stacks part, outwards.
    const std::size_t parting = std::ranges::mismatch(ones, others).in1 - ones.begin();
    for (std::size_t depth = std::min({parting + 1, ones.size(), others.size()}); depth-- > 0;) {
      const auto [first, second] = std::ranges::minmax(ones[depth], others[depth], {}, &Node::begin);
      if (first->enclosing("function_definition") != second->enclosing("function_definition")) continue;
      // What the launches say is not true of a function that other kernels may call.
      const bool is_for_warp = barrier == "__syncwarp()" && has_whole_rows && kernel.contains(*first);
      Convergence convergence(values, is_for_warp ? Convergence::Group::warp_in_a_row : Convergence::Group::block);
      for (const Places& places : choices_between(*first, *second, convergence))
        remedies.push_back(remedy_of(barrier + ';', barrier, places));
    }
  }
  if (remedies.empty())
    throw Refusal{"there is no place between the two accesses that every thread can be shown to reach"};
  return remedies;
}

// A fence waits for nobody. It goes as late as it can, so that one serves all the stores before the signal.
std::vector<Remedy> proxy_fences_for(const facts::Race& race, const source::Code& code) {
  const Places readers = statements_of(race.later.stack, code);
  const auto stops_it = [&](const Node& node) {
    const auto jumps = [](const Node& any) {
      return any.is("return_statement", "break_statement", "continue_statement");
    };
    return may_signal(node, code) || may_head_a_statement(node) || node.any_below(jumps) ||
           std::ranges::any_of(readers, [&](const Node* reader) { return node.contains(*reader); });
  };
  const std::string fence = race.buffer.space == Space::shared ? "fence.proxy.async.shared::cta" : "fence.proxy.async";
  std::vector<Remedy> remedies;
  for (const Node* place : statements_of(race.earlier.stack, code)) {
    while (!place->parent->is("function_definition", "lambda_expression") && !stops_it(*place->parent))
      place = place->parent;
    if (!place->parent->is("compound_statement")) continue;
    for (const Node* next : std::span(place->parent->children).subspan(place->position() + 1)) {
      if (stops_it(*next)) break;
      place = next;
    }
    // Other builds may be for an architecture that has no such fence, unless the copy is sure to be compiled with it.
    const Node* function = place->enclosing("function_definition");
    const bool is_beside_copy = !readers.empty() && function->contains(*readers.back()) &&
                                !is_conditional(*readers.back()) && readers.back()->text().starts_with("asm") &&
                                function->text().find("if constexpr") == std::string_view::npos;
    const std::string statement = format(R"(asm volatile("{};" ::: "memory");)", fence);
    remedies.push_back(remedy_of(is_beside_copy ? statement : format("#if __CUDA_ARCH__ >= 900\n{}\n#endif", statement),
                                 fence, {place}));
  }
  if (remedies.empty()) throw Refusal{"there is no place for the fence between the stores and the barrier"};
  return remedies;
}

}  // namespace bankshot::repair
