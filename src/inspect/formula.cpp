#include "inspect/formula.hpp"

#include <algorithm>
#include <set>
#include <tuple>
#include <unordered_map>
#include <utility>
#include <vector>

#include "model/library_paths.hpp"
#include "model/text.hpp"

namespace bankshot::inspect {
namespace {

using Kind = Node::Kind;
using Nodes = std::vector<NodeId>;

constexpr int deepest = 5;
constexpr std::size_t longest_formula = 240;
constexpr std::size_t most_groups = 6;
constexpr std::size_t least_folded = 3;
constexpr std::size_t least_reduction = 4;
constexpr std::size_t most_terms = 2'000'000;

bool is_sum(Kind kind) {
  return kind == Kind::add || kind == Kind::subtract || kind == Kind::multiply_add || kind == Kind::dot;
}
bool is_reduction(Kind kind) { return is_sum(kind) || kind == Kind::maximum || kind == Kind::minimum; }
bool are_akin(Kind one, Kind other) { return is_sum(one) ? is_sum(other) : one == other; }

struct Term {
  NodeId first = 0;
  std::optional<NodeId> second{};
  bool is_negative = false;
};

struct Phrase {
  std::string text;
  bool is_compound = false;

  std::string enclosed() const { return is_compound ? format("({})", text) : text; }
};

class Writer {
 public:
  Writer(const Graph& graph, const Arrays& arrays) : graph_(graph), arrays_(arrays) {}

  bool names_inputs = false;
  bool gave_up = false;          // some values go by their line
  std::size_t longest_fold = 0;  // of the terms of the outermost sum

  // The nodes stand for one another's place in a list, so their order is kept.
  Phrase describe(Nodes nodes, int depth) {
    for (NodeId& id : nodes) id = graph_.unconverted(id);
    if (std::ranges::count(nodes, nodes.front()) == std::ssize(nodes)) nodes.resize(1);
    const Node& first = node(nodes.front());
    const bool are_alike = std::ranges::all_of(nodes, [&](NodeId id) {
      return node(id).kind == first.kind && node(id).array == first.array &&
             (first.kind == Kind::constant || (node(id).children == first.children && node(id).name == first.name));
    });
    names_inputs |= are_alike && first.kind == Kind::input && depth == 1;
    if (are_alike && first.kind <= Kind::unwritten) return {describe_leaves(nodes)};
    if (!are_alike || depth > deepest || first.children == 0) return by_line(nodes);
    if (nodes.size() == 1 && is_reduction(first.kind)) return describe_reduction(nodes.front(), depth);
    return first.children > least_folded ? by_line(nodes) : describe_operation(nodes, depth);
  }

  // Nothing if there are too many.
  std::optional<std::vector<Term>> terms_of(NodeId root) const {
    const Kind family = node(root).kind;
    std::vector<Term> terms, rest{{root}};
    std::set<NodeId> seen;  // a maximum may take the same value many times
    for (std::size_t steps = 0; !rest.empty(); ++steps) {
      if (steps > 2 * most_terms) return std::nullopt;
      const NodeId id = graph_.unconverted(rest.back().first);
      const bool is_negative = rest.back().is_negative;
      rest.pop_back();
      const Node& own = node(id);
      const auto child = [&](std::uint32_t index) { return graph_.child(own, index); };
      const auto add_product = [&](std::uint32_t index) {
        const NodeId one = graph_.unconverted(child(index)), other = graph_.unconverted(child(index + 1));
        const bool is_padding = node(one).kind == Kind::constant && node(other).kind == Kind::constant &&
                                node(one).value.value_or(1) * node(other).value.value_or(1) == 0;
        if (!is_padding) terms.push_back({one, other, is_negative});
      };
      if (!is_sum(family) && !seen.insert(id).second) continue;
      if (own.children == 0 || !(are_akin(family, own.kind) || (is_sum(family) && is_part_of_sum(own.kind)))) {
        if (!is_neutral(own, family)) terms.push_back({id, std::nullopt, is_negative});
      } else if (own.kind == Kind::dot) {
        for (std::uint32_t index = own.children - 2; index < own.children; index -= 2) add_product(index);
        rest.push_back({child(0), {}, is_negative});
      } else if (own.kind == Kind::multiply || own.kind == Kind::multiply_add) {
        add_product(0);
        if (own.kind == Kind::multiply_add) rest.push_back({child(2), {}, is_negative});
      } else {
        for (std::uint32_t index = 0; index < own.children; ++index)
          rest.push_back({child(index),
                          {},
                          is_negative != (own.kind == Kind::negate || (own.kind == Kind::subtract && index == 1))});
      }
    }
    std::ranges::reverse(terms);
    return terms;
  }

 private:
  const Node& node(NodeId id) const { return graph_.nodes[id]; }
  static bool is_part_of_sum(Kind kind) { return kind == Kind::multiply || kind == Kind::negate; }
  static bool is_neutral(const Node& term, Kind family) {
    constexpr double infinity = std::numeric_limits<double>::infinity();
    return term.kind == Kind::constant && term.value == (is_sum(family)            ? 0
                                                         : family == Kind::maximum ? -infinity
                                                                                   : infinity);
  }

  std::string describe_leaves(const Nodes& nodes) const {
    const Node& first = node(nodes.front());
    if (first.kind == Kind::unwritten) return "unwritten memory";
    if (first.kind == Kind::input) {
      std::vector<std::uint64_t> addresses;
      addresses.reserve(nodes.size());
      for (const NodeId id : nodes) addresses.push_back(node(id).position);
      return arrays_.views[first.array].sequence_of(addresses);
    }
    const std::string& name = graph_.names[first.name];
    if (first.kind == Kind::parameter && !name.empty() && name.find('@') == std::string::npos) return name;
    const auto text = [&](NodeId id) { return text_of(node(id).value.value_or(0)); };
    return std::ranges::all_of(nodes, [&](NodeId id) { return text(id) == text(nodes.front()); }) ? text(nodes.front())
                                                                                                  : "constants";
  }

  Phrase by_line(const Nodes& nodes) {
    gave_up = true;
    std::set<int> lines;
    for (const NodeId id : nodes)
      if (const Stack* stack = graph_.stages[node(id).stage].stack;
          stack != nullptr && !is_generated(lead_of(*stack).file))
        lines.insert(lead_of(*stack).line);
    const Subscripts numbers(lines.begin(), lines.end());
    if (lines.empty()) return {nodes.size() == 1 ? "a value" : "values"};
    return {format("{} from line{} {}", nodes.size() == 1 ? "a value" : "values", lines.size() == 1 ? "" : "s",
                   index_list(numbers))};
  }

  Phrase describe_operation(const Nodes& nodes, int depth) {
    const Node& first = node(nodes.front());
    const bool had_given_up = std::exchange(gave_up, false);
    std::vector<Phrase> operands;
    for (std::uint32_t index = 0; index < first.children && !gave_up; ++index) {
      Nodes children;
      children.reserve(nodes.size());
      for (const NodeId id : nodes) children.push_back(graph_.child(node(id), index));
      operands.push_back(describe(std::move(children), depth + 1));
    }
    if (gave_up) return by_line(nodes);
    gave_up = had_given_up;

    const auto between = [&](std::string_view sign) -> Phrase {
      return {format("{} {} {}", operands.front().enclosed(), sign, operands[1].enclosed()), true};
    };
    if (first.kind == Kind::negate) return {"-" + operands.front().enclosed()};
    if (first.kind == Kind::multiply_add) return {format("{} + {}", between("*").text, operands[2].enclosed()), true};
    static const std::map<Kind, std::string_view> signs{
        {Kind::add, "+"}, {Kind::subtract, "-"}, {Kind::multiply, "*"}, {Kind::divide, "/"}};
    if (signs.contains(first.kind) && operands.size() == 2) return between(signs.at(first.kind));
    std::string list;
    for (const Phrase& operand : operands) list += (list.empty() ? "" : ", ") + operand.text;
    return {format("{}({})", graph_.names[first.name], list)};
  }

  // Terms that are alike in this are folded together. Inputs come first, in the order of the parameters.
  auto likeness_of(NodeId id) const {
    const Node& own = node(id);
    const bool is_input = own.kind == Kind::input;
    return std::tuple(!is_input, own.kind <= Kind::parameter, own.array,
                      own.kind < Kind::add ? own.kind : Kind::function,
                      is_input || own.kind == Kind::constant ? 0 : own.stage);
  }

  // By the factor that repeats least. Where that repeats too, as when a loop does not move on, round by round.
  void put_in_order(std::vector<Term>& group) const {
    using Key = std::pair<std::size_t, std::uint64_t>;  // the round and the position
    const auto keys_by = [&](bool second) {
      std::unordered_map<std::uint64_t, std::size_t> rounds;
      std::vector<std::pair<Key, Term>> keyed;
      keyed.reserve(group.size());
      for (const Term& term : group) {
        const std::uint64_t position = node(second ? *term.second : term.first).position;
        keyed.emplace_back(Key(rounds[position]++, position), term);
      }
      return std::pair(rounds.size(), std::move(keyed));
    };
    auto best = keys_by(false);
    if (group.front().second && best.first < group.size())
      if (auto other = keys_by(true); other.first > best.first) best = std::move(other);
    std::ranges::sort(best.second, {}, &std::pair<Key, Term>::first);
    std::ranges::transform(best.second, group.begin(), &std::pair<Key, Term>::second);
  }

  std::vector<std::vector<Term>> groups_of(std::vector<Term> terms) const {
    using Likeness = decltype(likeness_of(0));
    std::map<std::tuple<bool, Likeness, std::optional<Likeness>>, std::size_t> indices;
    std::vector<std::vector<Term>> groups;
    for (Term& term : terms) {
      if (term.second && likeness_of(*term.second) < likeness_of(term.first)) std::swap(term.first, *term.second);
      const auto second = term.second ? std::optional(likeness_of(*term.second)) : std::nullopt;
      const auto [entry, is_new] =
          indices.try_emplace({term.is_negative, likeness_of(term.first), second}, groups.size());
      (is_new ? groups.emplace_back() : groups[entry->second]).push_back(term);
    }
    for (std::vector<Term>& group : groups) put_in_order(group);
    std::ranges::stable_sort(groups, {},
                             [](const auto& group) { return std::pair(group.front().is_negative, ~group.size()); });
    return groups;
  }

  Phrase describe_terms(std::span<const Term> terms, Kind family, int depth) {
    Nodes firsts, seconds;
    for (const Term& term : terms) {
      firsts.push_back(term.first);
      if (term.second) seconds.push_back(*term.second);
    }
    if (depth == 0) longest_fold = std::max(longest_fold, terms.size());
    const Phrase first = describe(firsts, depth + 1);
    if (terms.size() == 1)
      return seconds.empty() ? first
                             : Phrase{format("{} * {}", first.enclosed(), describe(seconds, depth + 1).enclosed())};
    const std::string_view whole = is_sum(family) ? "sum" : family == Kind::maximum ? "maximum" : "minimum";
    if (seconds.empty()) {
      const std::string count = with_commas(terms.size());
      return {first.text.starts_with("values") ? format("the {} of {} {}", whole, count, first.text)
                                               : format("the {} of {} values, {}", whole, count, first.text),
              true};
    }
    if (firsts == seconds)
      return {format("the sum of {} of {}", counted(terms.size(), "square"), first.enclosed()), true};
    return {format("the sum of {} of {} and {}", counted(terms.size(), "product"), first.enclosed(),
                   describe(seconds, depth + 1).enclosed()),
            true};
  }

  Phrase describe_reduction(NodeId root, int depth) {
    const Kind family = node(root).kind;
    const auto terms = terms_of(root);
    if (!terms) return by_line({root});
    const std::vector<std::vector<Term>> groups = groups_of(*terms);
    if (groups.size() > most_groups) return by_line({root});
    if (groups.empty()) return {text_of(node(root).value.value_or(0))};

    std::vector<std::pair<bool, Phrase>> parts;
    for (const std::vector<Term>& group : groups) {
      const std::size_t size = group.size() < least_folded ? 1 : group.size();
      for (std::size_t start = 0; start < group.size(); start += size)
        parts.emplace_back(group.front().is_negative,
                           describe_terms(std::span(group).subspan(start, size), family, depth));
    }
    if (parts.size() == 1 && !parts.front().first) return parts.front().second;
    std::string text;
    for (const auto& [is_negative, part] : parts) {
      const std::string_view joint = !is_sum(family) ? ", " : is_negative ? " - " : " + ";
      text += format("{}{}", !text.empty() ? joint : is_negative ? "-" : "", part.enclosed());
    }
    return is_sum(family) ? Phrase{text, true}
                          : Phrase{format("{}({})", family == Kind::maximum ? "max" : "min", text)};
  }

  const Graph& graph_;
  const Arrays& arrays_;
};

}  // namespace

std::optional<std::string> formula_of(NodeId node, const Graph& graph, const Arrays& arrays) {
  Writer writer(graph, arrays);
  std::string text = writer.describe({node}, 0).text;
  return writer.gave_up || text.size() > longest_formula ? std::nullopt : std::optional(std::move(text));
}

std::map<StageId, std::string> reductions_in(NodeId root, const Graph& graph, const Arrays& arrays) {
  // A whole sum is one that goes into something other than a sum.
  std::map<StageId, std::set<std::pair<std::uint64_t, NodeId>>> earliest;
  constexpr std::size_t most_tried = 4;
  const auto offer = [&](NodeId id) {
    const Node& whole = graph.nodes[id];
    auto& candidates = earliest[whole.stage];
    candidates.emplace(whole.position, id);
    if (candidates.size() > most_tried) candidates.erase(std::prev(candidates.end()));
  };
  if (is_reduction(graph.nodes[graph.unconverted(root)].kind)) offer(graph.unconverted(root));
  for (const Node& user : graph.nodes) {
    for (std::uint32_t index = 0; index < user.children && user.kind != Kind::convert; ++index) {
      const NodeId id = graph.unconverted(graph.child(user, index));
      const bool is_factor = user.kind == Kind::dot ? index > 0 : user.kind == Kind::multiply_add && index < 2;
      if (is_reduction(graph.nodes[id].kind) && (is_factor || !are_akin(user.kind, graph.nodes[id].kind))) offer(id);
    }
  }

  std::map<StageId, std::string> reductions;
  for (const auto& [stage, candidates] : earliest) {
    for (const auto& [position, id] : candidates) {
      // Only a long sum of the inputs themselves says more than its line does.
      Writer writer(graph, arrays);
      const Phrase phrase = writer.describe({id}, 0);
      if (!writer.names_inputs || writer.longest_fold < least_reduction || phrase.text.size() > longest_formula)
        continue;
      reductions[stage] = phrase.text;
      break;
    }
  }
  return reductions;
}

}  // namespace bankshot::inspect
