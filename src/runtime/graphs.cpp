#include "runtime/graphs.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <set>

namespace bankshot::runtime {

Step& ExecutableGraph::step_of(cudaGraphNode_t node) {
  const auto found = std::ranges::find(steps, node, &Step::node);
  require(found != steps.end());
  return *found;
}

cudaGraphNode_t Graphs::add_node(cudaGraph_t graph, std::span<const cudaGraphNode_t> dependencies, Work work) {
  NodeList& members = graphs[graph];
  for (cudaGraphNode_t dependency : dependencies) require(nodes[dependency].graph == graph);
  if (auto* child = std::get_if<ChildGraph>(&work)) child->graph = clone(child->graph);
  return members.emplace_back(nodes.add({graph, std::move(work), {dependencies.begin(), dependencies.end()}}));
}

void Graphs::release(cudaGraphNode_t node) {
  if (const auto* child = std::get_if<ChildGraph>(&nodes[node].work)) destroy(child->graph);
  nodes.remove(node);
}

void Graphs::remove_node(cudaGraphNode_t node) {
  NodeList& members = graphs[nodes[node].graph];
  std::erase(members, node);
  for (cudaGraphNode_t member : members) std::erase(nodes[member].dependencies, node);
  release(node);
}

cudaGraph_t Graphs::clone(cudaGraph_t graph) {
  const NodeList& originals = graphs[graph];
  cudaGraph_t copy = graphs.add({});
  std::map<cudaGraphNode_t, cudaGraphNode_t> copies;
  for (cudaGraphNode_t original : originals) copies[original] = add_node(copy, {}, nodes[original].work);
  for (const auto& [original, node] : copies) {
    nodes[node].original = original;
    for (cudaGraphNode_t dependency : nodes[original].dependencies)
      nodes[node].dependencies.push_back(copies.at(dependency));
  }
  return copy;
}

void Graphs::destroy(cudaGraph_t graph) {
  for (cudaGraphNode_t node : graphs[graph]) release(node);
  graphs.remove(graph);
}

std::vector<Step> Graphs::steps_of(cudaGraph_t graph) {
  std::map<cudaGraphNode_t, NodeList> dependents;
  std::map<cudaGraphNode_t, std::size_t> unmet;
  std::set<cudaGraphNode_t> ready;  // handles grow with age
  for (cudaGraphNode_t node : graphs[graph]) {
    for (cudaGraphNode_t dependency : nodes[node].dependencies) dependents[dependency].push_back(node);
    unmet[node] = nodes[node].dependencies.size();
    if (unmet[node] == 0) ready.insert(node);
  }

  std::vector<Step> steps;
  while (!ready.empty()) {
    cudaGraphNode_t node = ready.extract(ready.begin()).value();
    Step& step = steps.emplace_back(Step{node, nodes[node].work, nodes[node].dependencies.size()});
    if (const auto* child = std::get_if<ChildGraph>(&step.work)) step.children = steps_of(child->graph);
    for (cudaGraphNode_t dependent : dependents[node])
      if (--unmet[dependent] == 0) ready.insert(dependent);
  }
  require(steps.size() == unmet.size());
  return steps;
}

cudaGraphNodeType type_of(const Work& work) {
  constexpr std::array<cudaGraphNodeType, std::variant_size_v<Work>> types{
      cudaGraphNodeTypeEmpty,    cudaGraphNodeTypeKernel,  cudaGraphNodeTypeMemcpy,      cudaGraphNodeTypeMemset,
      cudaGraphNodeTypeHost,     cudaGraphNodeTypeKernel,  cudaGraphNodeTypeEventRecord, cudaGraphNodeTypeWaitEvent,
      cudaGraphNodeTypeMemAlloc, cudaGraphNodeTypeMemFree, cudaGraphNodeTypeGraph};
  return types[work.index()];
}

}  // namespace bankshot::runtime
