#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "driver/context.hpp"
#include "driver/graphs.hpp"

namespace bankshot::driver {
namespace {

constexpr facts::StreamName in_graph{facts::StreamName::Kind::graph};

// A graph that is launched into a capture becomes a chain of its nodes there.
void capture_steps(Context& context, const std::vector<Step>& steps, CUstream stream) {
  for (const Step& step : steps) {
    if (!step.enabled) continue;
    if (!std::holds_alternative<ChildGraph>(step.work)) context.submit(stream, step.work);
    capture_steps(context, step.children, stream);
  }
}

}  // namespace

std::vector<Step> Graphs::steps_of(CUgraph graph) {
  std::map<CUgraphNode, NodeList> dependents;
  std::map<CUgraphNode, std::size_t> unmet, positions;
  std::set<CUgraphNode> ready;  // handles grow with age
  for (CUgraphNode node : graphs[graph]) {
    for (CUgraphNode dependency : nodes[node].dependencies) dependents[dependency].push_back(node);
    unmet[node] = nodes[node].dependencies.size();
    if (unmet[node] == 0) ready.insert(node);
  }

  std::vector<Step> steps;
  while (!ready.empty()) {
    CUgraphNode node = ready.extract(ready.begin()).value();
    positions[node] = steps.size();
    Step& step = steps.emplace_back(Step{node, nodes[node].work});
    for (CUgraphNode dependency : nodes[node].dependencies) step.after.push_back(positions.at(dependency));
    if (const auto* child = std::get_if<ChildGraph>(&step.work)) step.children = steps_of(child->graph);
    for (CUgraphNode dependent : dependents[node])
      if (--unmet[dependent] == 0) ready.insert(dependent);
  }
  require(steps.size() == unmet.size());
  return steps;
}

CUgraphExec Graphs::instantiate(CUgraph graph, unsigned long long flags) {
  if (has_memory_nodes(graph))
    for (const auto& [handle, executable] : executables) require(executable.source != graph, CUDA_ERROR_NOT_SUPPORTED);
  CUgraphExec executable = executables.add({graph, steps_of(graph), flags});
  share_user_objects(graph, executable);
  return executable;
}

void Graphs::share_user_objects(CUgraph graph, CUgraphExec executable) {
  user_objects.share(graph, executable);
  for (CUgraphNode node : graphs[graph])
    if (const auto* child = std::get_if<ChildGraph>(&nodes[node].work)) share_user_objects(child->graph, executable);
}

void Graphs::destroy(CUgraphExec executable) {
  user_objects.drop(executable, executables[executable].last_launch);
  executables.remove(executable);
}

CUgraphExecUpdateResult Graphs::update(CUgraphExec executable, CUgraph graph) {
  std::vector<Step>& steps = executables[executable].steps;
  std::vector<Step> new_steps = steps_of(graph);
  const auto edges = [](const Step& step) { return step.after.size(); };
  if (!std::ranges::equal(steps, new_steps, {}, edges, edges)) return CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED;
  const auto type = [](const Step& step) { return type_of(step.work); };
  if (!std::ranges::equal(steps, new_steps, {}, type, type)) return CU_GRAPH_EXEC_UPDATE_ERROR_NODE_TYPE_CHANGED;
  for (std::size_t index = 0; index < steps.size(); ++index) {
    new_steps[index].node = steps[index].node;
    new_steps[index].enabled = steps[index].enabled;
  }
  steps = std::move(new_steps);
  user_objects.drop(executable, executables[executable].last_launch);
  share_user_objects(graph, executable);
  return CU_GRAPH_EXEC_UPDATE_SUCCESS;
}

// Only the edges order the steps. Returns a task that follows them all.
TaskRef Graphs::enqueue(const std::vector<Step>& steps, const TaskRef& entry, const void* caller_frame) {
  Tasks tasks;
  for (const Step& step : steps) {
    Task task{.work = step.enabled ? step.work : Work{}, .stream = in_graph};
    for (const std::size_t earlier : step.after) task.after.push_back(tasks[earlier]);
    task.after.push_back(entry);
    if (!context_.checks.may_replay(task.work, caller_frame)) task.work = {};
    tasks.push_back(context_.enqueue(std::move(task)));
    if (step.enabled && !step.children.empty()) tasks.back() = enqueue(step.children, tasks.back(), caller_frame);
  }
  tasks.push_back(entry);
  return context_.queue.add({.after = std::move(tasks)});
}

void Graphs::launch(CUgraphExec handle, CUstream stream, const void* caller_frame) {
  ExecutableGraph& executable = executables[handle];
  if (context_.streams.capture_for(stream) != nullptr) return capture_steps(context_, executable.steps, stream);
  const bool frees_first = (executable.flags & CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH) != 0;
  for (const Step& step : executable.steps)
    if (const auto* allocate = std::get_if<Allocate>(&step.work))
      require(frees_first || !context_.allocations.is_live(allocate->memory.get()));

  // Launches of one executable graph follow one another, whatever their streams.
  Tasks before = context_.streams.in_front(stream);
  before.push_back(executable.last_launch);
  executable.last_launch = enqueue(executable.steps, context_.queue.add({.after = std::move(before)}), caller_frame);
  context_.streams.append(stream, executable.last_launch);
  context_.queue.advance();
}

}  // namespace bankshot::driver
