#include "driver/graphs.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <utility>

#include "driver/context.hpp"

namespace bankshot::driver {
namespace {

void replace(Work& work, Work replacement) {
  require(work.index() == replacement.index());
  // A kernel node's attributes are not among its parameters.
  if (auto* launch = std::get_if<KernelLaunch>(&replacement)) {
    const KernelLaunch& previous = std::get<KernelLaunch>(work);
    launch->config.cooperative = previous.config.cooperative;
    launch->config.programmatic = previous.config.programmatic;
    if (launch->config.cluster == Dim3{}) launch->config.cluster = previous.config.cluster;
  }
  work = std::move(replacement);
}

}  // namespace

Step& ExecutableGraph::step_of(CUgraphNode node) {
  const auto found = std::ranges::find(steps, node, &Step::node);
  require(found != steps.end());
  return *found;
}

CUgraphNode Graphs::add_node(CUgraph graph, std::span<const CUgraphNode> dependencies, Work work) {
  NodeList& members = graphs[graph];
  for (CUgraphNode dependency : dependencies) require(nodes[dependency].graph == graph);
  if (auto* child = std::get_if<ChildGraph>(&work)) child->graph = clone(child->graph);
  context_.checks.on_keep(work);
  return members.emplace_back(nodes.add({graph, std::move(work), {dependencies.begin(), dependencies.end()}}));
}

void Graphs::release(CUgraphNode node) {
  if (const auto* child = std::get_if<ChildGraph>(&nodes[node].work)) destroy(child->graph);
  nodes.remove(node);
}

void Graphs::remove_node(CUgraphNode node) {
  NodeList& members = graphs[nodes[node].graph];
  std::erase(members, node);
  for (CUgraphNode member : members) std::erase(nodes[member].dependencies, node);
  release(node);
}

void Graphs::replace_work(CUgraphNode node, Work work) {
  if (auto* child = std::get_if<ChildGraph>(&work)) child->graph = clone(child->graph);
  context_.checks.on_keep(work);
  replace(nodes[node].work, std::move(work));
}

void Graphs::replace_work(CUgraphExec executable, CUgraphNode node, Work work) {
  Step& step = executables[executable].step_of(node);
  context_.checks.on_keep(work);
  replace(step.work, std::move(work));
  if (const auto* child = std::get_if<ChildGraph>(&step.work)) step.children = steps_of(child->graph);
}

bool Graphs::has_memory_nodes(CUgraph graph) {
  return std::ranges::any_of(graphs[graph], [&](CUgraphNode node) {
    return std::holds_alternative<Allocate>(nodes[node].work) || std::holds_alternative<Free>(nodes[node].work);
  });
}

CUgraph Graphs::clone(CUgraph graph) {
  require(!has_memory_nodes(graph), CUDA_ERROR_NOT_SUPPORTED);
  const NodeList& originals = graphs[graph];
  CUgraph copy = graphs.add({});
  user_objects.share(graph, copy);
  std::map<CUgraphNode, CUgraphNode> copies;
  for (CUgraphNode original : originals) copies[original] = add_node(copy, {}, nodes[original].work);
  for (const auto& [original, node] : copies) {
    nodes[node].original = original;
    for (CUgraphNode dependency : nodes[original].dependencies)
      nodes[node].dependencies.push_back(copies.at(dependency));
  }
  return copy;
}

void Graphs::destroy(CUgraph graph) {
  for (CUgraphNode node : graphs[graph]) release(node);
  graphs.remove(graph);
  user_objects.drop(graph);
}

CUgraphNodeType type_of(const Work& work) {
  constexpr std::array<CUgraphNodeType, std::variant_size_v<Work>> types{
      CU_GRAPH_NODE_TYPE_EMPTY,     CU_GRAPH_NODE_TYPE_KERNEL,       CU_GRAPH_NODE_TYPE_MEMCPY,
      CU_GRAPH_NODE_TYPE_MEMSET,    CU_GRAPH_NODE_TYPE_HOST,         CU_GRAPH_NODE_TYPE_HOST,
      CU_GRAPH_NODE_TYPE_KERNEL,    CU_GRAPH_NODE_TYPE_EVENT_RECORD, CU_GRAPH_NODE_TYPE_WAIT_EVENT,
      CU_GRAPH_NODE_TYPE_MEM_ALLOC, CU_GRAPH_NODE_TYPE_MEM_FREE,     CU_GRAPH_NODE_TYPE_GRAPH};
  return types[work.index()];
}

}  // namespace bankshot::driver
