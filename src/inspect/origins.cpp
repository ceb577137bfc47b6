#include "inspect/origins.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "inspect/formula.hpp"
#include "model/text.hpp"

namespace bankshot::inspect {
namespace {

using Kind = Node::Kind;

constexpr int most_tried = 64;

double rounded_to(ElementType type, double value) {
  if (type == ElementType::f32) return static_cast<float>(value);
  if ((type != ElementType::f16 && type != ElementType::bf16) || value == 0 || !std::isfinite(value)) return value;
  const auto [fraction_bits, highest_exponent] = type == ElementType::f16 ? std::pair(10, 15) : std::pair(7, 127);
  const int unit = std::max(std::ilogb(value), 1 - highest_exponent) - fraction_bits;
  const double rounded = std::ldexp(std::nearbyint(std::ldexp(value, -unit)), unit);
  return std::ilogb(rounded) > highest_exponent ? std::copysign(INFINITY, value) : rounded;
}

bool is_nan(const Node& node) { return node.value && std::isnan(*node.value); }
bool is_infinite(const Node& node) { return node.value && std::isinf(*node.value); }
bool is_computed(const Node& node) { return node.kind >= Kind::add && node.children != 0; }
std::string value_in(const Node& node) { return node.value ? text_of(*node.value) : "an unknown value"; }

class Historian {
 public:
  Historian(const Graph& graph, const Arrays& arrays, Dim3 block) : graph_(graph), arrays_(arrays), block_(block) {}

  std::vector<std::string> notes_on(NodeId root) const {
    const Node& result = graph_.nodes[root];
    if (!is_nan(result) && !is_infinite(result)) {
      if (const Node& bare = graph_.nodes[graph_.unconverted(root)]; bare.kind == Kind::constant && bare.children != 0)
        return {choice_of(bare)};
      return hidden_origin();
    }
    const Node& origin = origin_of(result);
    std::vector<std::string> notes{describe("The", origin, is_nan(result))};
    // Most NaNs are made from an infinity. One that is a mask needs no explaining.
    for (std::uint32_t index = 0; index < origin.children && is_computed(origin) && notes.size() == 1; ++index)
      if (const Node& operand = child(origin, index); is_infinite(operand) && origin_of(operand).kind != Kind::constant)
        notes.push_back(describe("That", origin_of(operand), false));
    return notes;
  }

 private:
  const Node& child(const Node& node, std::uint32_t index) const { return graph_.nodes[graph_.child(node, index)]; }
  std::string line_of(const Node& node) const { return graph_.stages[node.stage].line(); }

  // Follows a NaN, or else an infinity, back to what first had it.
  const Node& origin_of(const Node& start) const {
    const auto has_it = is_nan(start) ? is_nan : is_infinite;
    const Node* origin = &start;
    // What has no value of its own may have it.
    for (std::vector<const Node*> rest{&start}; !rest.empty();) {
      const Node& node = *rest.back();
      rest.pop_back();
      if (node.value) {
        origin = &node;
        rest.clear();
      }
      for (std::uint32_t index = is_computed(node) ? node.children : 0; index-- > 0;)
        if (const Node& operand = child(node, index); operand.value ? has_it(operand) : is_computed(operand))
          rest.push_back(&operand);
    }
    return *origin;
  }

  std::string operation_of(const Node& node) const {
    if (node.kind == Kind::dot) {
      for (std::uint32_t index = 1; index + 1 < node.children; index += 2)
        if (is_infinite(child(node, index)) || is_infinite(child(node, index + 1)))
          return format("a product of matrices with {} times {}", value_in(child(node, index)),
                        value_in(child(node, index + 1)));
      return "a product of matrices";
    }
    const auto operand = [&](std::uint32_t index) { return value_in(child(node, index)); };
    static const std::map<Kind, std::string_view> between{
        {Kind::add, "plus"}, {Kind::subtract, "minus"}, {Kind::multiply, "times"}, {Kind::divide, "divided by"}};
    if (between.contains(node.kind) && node.children == 2)
      return format("{} {} {}", operand(0), between.at(node.kind), operand(1));
    if (node.kind == Kind::multiply_add) return format("{} times {} plus {}", operand(0), operand(1), operand(2));
    if (node.kind == Kind::convert) return format("converting {} to {}", operand(0), name_of(node.type));
    static const std::map<std::string_view, std::string_view> before{{"rcp", "1 divided by"},
                                                                     {"sqrt", "the square root of"},
                                                                     {"rsqrt", "the reciprocal square root of"},
                                                                     {"lg2", "the logarithm of"},
                                                                     {"ex2", "2 to the power of"}};
    const std::string& name = graph_.names[node.name];
    std::string text = before.contains(name) ? std::string(before.at(name)) : name + " of";
    for (std::uint32_t index = 0; index < node.children; ++index)
      text += format("{} {}", index == 0 ? "" : " and", operand(index));
    return text;
  }

  // "a[5] - 9, which is -4"
  std::string operand_of(const Node& node, std::uint32_t index) const {
    const std::string value = value_in(child(node, index));
    const std::string formula = formula_of(graph_.child(node, index), graph_, arrays_).value_or(value);
    constexpr std::size_t longest = 80;
    return formula == value || formula.size() > longest ? value : format("{} ({})", value, formula);
  }

  std::string choice_of(const Node& constant) const {
    const Node& test = child(constant, 0);
    const bool compares = graph_.names[test.name] == "setp" && test.children >= 2;
    return format("A branch may have chosen that {}, as one in a function such as `powf` does: {} had {}.",
                  value_in(constant), line_of(test),
                  compares ? format("compared {} with {}", operand_of(test, 0), operand_of(test, 1)) : "tested data");
  }

  std::string describe(std::string_view article, const Node& origin, bool of_nan) const {
    const std::string it = format("{} {}", article, of_nan ? "NaN" : "infinity");
    if (origin.kind == Kind::input)
      return format("{} was in {} already.", it, arrays_.views[origin.array].element(origin.position));
    if (const std::string& name = graph_.names[origin.name]; origin.kind == Kind::parameter)
      return name.empty() ? format("{} was in constant memory already.", it)
                          : format("{} came from the host, as the parameter `{}`.", it, name);
    if (origin.kind == Kind::constant && origin.children != 0) return choice_of(origin);
    if (origin.kind == Kind::constant)
      return format("{} is a constant that {} uses, or that a function there returns, as `logf` does for 0.", it,
                    line_of(origin));
    if (!is_computed(origin)) return format("{} came through {}, where the trace ends.", it, line_of(origin));
    bool is_sure = true;
    for (std::uint32_t index = 0; index < origin.children; ++index)
      is_sure &= child(origin, index).value.has_value() || child(origin, index).kind == Kind::negate;
    return format("{} arose on {}{}, in thread {}: {}.", it, line_of(origin), is_sure ? "" : " or before",
                  to_string(block_.index_of(origin.thread)), operation_of(origin));
  }

  // The operand that is no number although the result is one, and what the node does with it.
  std::pair<const Node*, std::string_view> hidden_by(const Node& node) const {
    if (!is_computed(node) || !node.value || !std::isfinite(*node.value)) return {};
    const std::string& name = graph_.names[node.name];
    const Node &first = child(node, 0), &last = child(node, node.children - 1);
    if ((node.kind == Kind::divide || name == "rcp" || name == "rsqrt") && is_infinite(last))
      return {&last, "divides by it"};
    if (name == "cvt" && (is_nan(first) || is_infinite(first))) return {&first, "converts it to a number"};
    if (name == "setp" && (is_nan(first) || is_nan(last))) return {is_nan(first) ? &first : &last, "compares it"};
    return {};
  }

  // Of the one that is nearest to the result.
  std::vector<std::string> hidden_origin() const {
    int tried = 0;
    for (const Node& node : graph_.nodes) {
      const auto [operand, deed] = hidden_by(node);
      if (operand == nullptr) continue;
      if (const Node& origin = origin_of(*operand); origin.kind != Kind::constant || is_nan(origin))
        return {format("{} Then {} {}.", describe(is_nan(*operand) ? "A" : "An", origin, is_nan(*operand)),
                       line_of(node), deed)};
      if (++tried == most_tried) break;
    }
    return {};
  }

  const Graph& graph_;
  const Arrays& arrays_;
  Dim3 block_;
};

}  // namespace

// Thousands of atomics make a chain, so this keeps its own stack.
void work_out_atomics(Graph& graph) {
  std::vector<bool> is_seen(graph.nodes.size());
  const auto is_wanted = [&](NodeId id) {
    const Node& node = graph.nodes[id];
    return !is_seen[id] && !node.value && node.kind == Kind::add && node.children == 2 && is_floating(node.type);
  };
  std::vector<NodeId> chain;
  for (NodeId start = 0; start < graph.nodes.size(); ++start) {
    for (NodeId id = start; is_wanted(id); id = graph.child(graph.nodes[id], 0)) {
      is_seen[id] = true;
      chain.push_back(id);
    }
    for (; !chain.empty(); chain.pop_back()) {
      Node& sum = graph.nodes[chain.back()];
      const auto &before = graph.nodes[graph.child(sum, 0)].value, &term = graph.nodes[graph.child(sum, 1)].value;
      if (before && term) sum.value = rounded_to(sum.type, *before + *term);
    }
  }
}

std::vector<std::string> notes_on_origins(NodeId root, const Graph& graph, const Arrays& arrays, Dim3 block) {
  return Historian(graph, arrays, block).notes_on(root);
}

}  // namespace bankshot::inspect
