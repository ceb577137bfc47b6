#include "inspect/tracer.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <functional>
#include <set>

#include "inspect/formula.hpp"
#include "inspect/origins.hpp"
#include "model/text.hpp"

namespace bankshot::inspect {
namespace {

using Kind = Node::Kind;

constexpr std::size_t most_steps = 200;

// "a, b and c"
std::string listed(const std::vector<std::string>& items) {
  std::string text;
  for (std::size_t index = 0; index < items.size(); ++index)
    text += (index == 0 ? "" : index + 1 == items.size() ? " and " : ", ") + items[index];
  return text;
}

// An integer member among the floats of a struct would pass for a tiny number, or for a NaN if it is negative.
bool is_integer_among_floats(const Node& root, ElementType type, std::uint64_t bits) {
  if (type != ElementType::f32 || is_floating(root.type) || root.kind < Kind::add || root.kind == Kind::function)
    return false;
  const int category = std::fpclassify(std::bit_cast<float>(static_cast<std::uint32_t>(bits)));
  return category == FP_SUBNORMAL || category == FP_NAN;
}

}  // namespace

Tracer::Tracer(const inquiry::Question& question, const machine::Grid& grid, const Arrays& arrays)
    : question_(question), grid_(grid), arrays_(arrays), first_bits_(bits_now()) {}

bool Tracer::wants(const machine::Cluster& cluster) const {
  return std::ranges::binary_search(question_.clusters, cluster.position());
}

std::uint64_t Tracer::address() const { return arrays_.views[arrays_.find(question_.array)].begin + question_.offset; }

std::uint64_t Tracer::bits_now() const {
  const ArrayView& view = arrays_.views[arrays_.find(question_.array)];
  std::uint64_t bits = 0;
  if (view.holds(address() + view.element_bytes() - 1))
    std::memcpy(&bits, reinterpret_cast<const void*>(address()), view.element_bytes());
  return bits;
}

void Tracer::on_tape(const Tape& tape, bool is_whole, const machine::Cluster& cluster) {
  const std::scoped_lock lock(mutex_);
  ran_out_of_room_ |= !is_whole;
  const std::optional<Tape::Write> write = tape.writer_of(address(), 1, the_end).write;
  if (!is_whole || !write) return;
  const Step& step = tape.steps[write->step];
  const int warps = cluster.shape().warps_per_block;
  const machine::Block& block = cluster.blocks()[step.warp / warps];
  const ElementType type = arrays_.views[arrays_.find(question_.array)].type;
  writers_[cluster.position()] = {GraphBuilder(graph_, tape, arrays_, grid_).build(address(), type, first_bits_),
                                  block.warps()[step.warp % warps].thread_index(write->lane), block.index(),
                                  &step.instruction->site->stack};
}

void Tracer::lend_types(Arrays& arrays) const {
  for (const Node& node : graph_.nodes)
    if (node.kind == Kind::input && is_floating(node.type) && arrays.views[node.array].type == ElementType::unknown)
      arrays.views[node.array].type = node.type;
}

// Each cluster that updates the element starts from what the one before it left.
NodeId Tracer::join_writers() {
  std::optional<NodeId> latest;
  for (const auto& [cluster, writer] : writers_) {
    if (latest && writer.root.before) graph_.children[*writer.root.before] = *latest;
    latest = writer.root.node;
  }
  return *latest;
}

std::string Tracer::summary_of(NodeId root, const std::optional<std::string>& formula) {
  const Node& bare = graph_.nodes[graph_.unconverted(root)];
  if (formula) {
    if (bare.kind == Kind::constant && bare.children != 0) return format("is the constant {}", *formula);
    if (bare.kind == Kind::constant) return format("is {}, which is computed from no element of any array", *formula);
    const bool is_copy = bare.kind == Kind::input;
    return format("is {}{}", !is_copy ? "" : &bare == &graph_.nodes[root] ? "a copy of " : "converted from ", *formula);
  }
  std::vector<std::string> inputs;
  inputs.reserve(graph_.inputs.size());
  for (auto& [array, bytes] : graph_.inputs) inputs.push_back(arrays_.views[array].set_of(bytes.ranges()));
  return inputs.empty() ? "is made from no element of any array" : "is made from " + listed(inputs);
}

void Tracer::add_notes(NodeId root, inquiry::Trace& trace) const {
  const std::vector<std::string> origins = notes_on_origins(root, graph_, arrays_, grid_.config.block);
  trace.notes.insert(trace.notes.end(), origins.begin(), origins.end());
  std::set<std::string> gaps;
  for (const Node& node : graph_.nodes) {
    if (node.kind == Kind::unwritten)
      gaps.insert(format("It uses memory that nothing had written, which {} read.", graph_.stages[node.stage].line()));
    if (node.kind == Kind::unseen)
      gaps.insert(format("The trace is incomplete: it cannot go back through `{}` on {}.", graph_.names[node.name],
                         graph_.stages[node.stage].line()));
  }
  trace.notes.insert(trace.notes.end(), gaps.begin(), gaps.end());
  if (graph_.is_cut)
    trace.notes.push_back(
        format("The trace is incomplete: it stops after {} numbers.", with_commas(Graph::most_nodes)));
  if (writers_.size() == 1) return;
  const bool update = writers_.rbegin()->second.root.before.has_value();
  trace.notes.push_back(format("{} blocks {}", writers_.size(),
                               update ? "update it, in any order." : "store it. On a GPU any of them may come last."));
}

// Each stage is listed once, below the first that draws on it.
void Tracer::add_steps(NodeId root, bool with_formulas, inquiry::Trace& trace) {
  auto formulas = with_formulas ? reductions_in(root, graph_, arrays_) : std::map<StageId, std::string>();
  std::vector<bool> is_placed(graph_.stages.size());
  const std::function<void(StageId, int, bool)> list = [&](StageId id, int depth, bool starts_branch) {
    Stage& stage = graph_.stages[id];
    inquiry::TraceStep step{.kind = stage.kind, .depth = depth, .starts_branch = starts_branch};
    std::vector<StageId> branches;
    for (const StageId earlier : stage.earlier) {
      if (is_placed[earlier])
        step.also_from.push_back(lead_of(*graph_.stages[earlier].stack));
      else
        branches.push_back(earlier);
      is_placed[earlier] = true;
    }
    if (id != 0) {
      step.stack = *stage.stack;
      step.operations = stage.operations;
      for (std::size_t thread = 0; thread < stage.threads.size(); ++thread)
        if (stage.threads[thread]) step.threads.push_back(static_cast<std::int64_t>(thread));
      if (stage.array != Arrays::none) step.global = {stage.array, stage.global.ranges()};
      step.shared = stage.shared.ranges();
      step.reads_global = stage.reads_global;
      step.values = stage.values.text();
      step.formula = formulas[id];
      trace.steps.push_back(std::move(step));
    }
    for (const StageId branch : branches)
      if (trace.steps.size() < most_steps) list(branch, depth + (branches.size() > 1 ? 1 : 0), branches.size() > 1);
  };
  list(0, 0, false);
  if (trace.steps.size() >= most_steps) trace.notes.push_back(format("Only {} steps are listed.", most_steps));
}

void Tracer::answer(inquiry::Answer& answer) {
  if (ran_out_of_room_) {
    answer.problem = format(
        "recording the blocks that store it takes more than {} MiB: give them less work, as with a smaller input",
        most_bytes >> 20);
    return;
  }
  if (writers_.empty()) {
    answer.problem =
        "other blocks stored it when the program ran again: make its input the same each time, or try --threads 1";
    return;
  }
  const int array = arrays_.find(question_.array);
  const ArrayView& view = arrays_.views[array];
  const Writer& last = writers_.rbegin()->second;
  const NodeId root = join_writers();
  const std::uint64_t bits = bits_now();
  if (Node& result = graph_.nodes[root]; !result.value) result.value = value_of(view.type, bits);
  work_out_atomics(graph_);

  const auto formula = graph_.is_cut ? std::nullopt : formula_of(root, graph_, arrays_);
  constexpr int digits = 7;
  inquiry::Trace& trace = answer.trace.emplace(inquiry::Trace{.element = view.element(address()),
                                                              .value = text_of(view.type, bits, digits),
                                                              .thread = last.thread,
                                                              .block = last.block,
                                                              .store = *last.stack,
                                                              .summary = summary_of(root, formula),
                                                              .output = {array, {{address(), view.element_bytes()}}}});
  for (auto& [input, bytes] : graph_.inputs) trace.inputs.push_back({input, bytes.ranges()});
  if (is_integer_among_floats(graph_.nodes[root], view.type, bits))
    trace.notes.push_back(format("It is shown as a float, but was computed as the integer {}: try --as 'int {}'.",
                                 static_cast<std::int32_t>(bits), view.name));
  add_notes(root, trace);
  add_steps(root, !formula, trace);
}

}  // namespace bankshot::inspect
