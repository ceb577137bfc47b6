#pragma once

#include <span>
#include <vector>

#include "runtime/handles.hpp"
#include "runtime/work.hpp"

namespace bankshot::runtime {

using NodeList = std::vector<cudaGraphNode_t>;

struct Node {
  cudaGraph_t graph = nullptr;
  Work work{};
  NodeList dependencies{};
  cudaGraphNode_t original = nullptr;  // in the graph that this one is a clone of
  std::vector<void*> arguments{};      // what cudaGraphKernelNodeGetParams lends out
};

// A node of an executable graph.
struct Step {
  cudaGraphNode_t node = nullptr;
  Work work{};
  std::size_t dependencies = 0;
  bool enabled = true;
  std::vector<Step> children{};  // of a child graph
};

struct ExecutableGraph {
  std::vector<Step> steps{};  // in an order that respects the dependencies
  unsigned long long flags = 0;

  Step& step_of(cudaGraphNode_t node);
};

class Graphs {
 public:
  // A child graph is cloned, and then belongs to its node.
  cudaGraphNode_t add_node(cudaGraph_t graph, std::span<const cudaGraphNode_t> dependencies, Work work);
  void remove_node(cudaGraphNode_t node);
  cudaGraph_t clone(cudaGraph_t graph);
  void destroy(cudaGraph_t graph);

  // Among nodes that are ready, the one that was added first comes first. Fails the call on a cycle.
  std::vector<Step> steps_of(cudaGraph_t graph);

  Handles<cudaGraph_t, NodeList, cudaErrorInvalidValue> graphs;
  Handles<cudaGraphNode_t, Node, cudaErrorInvalidValue> nodes;
  Handles<cudaGraphExec_t, ExecutableGraph, cudaErrorInvalidValue> executables;

 private:
  void release(cudaGraphNode_t node);
};

cudaGraphNodeType type_of(const Work& work);

}  // namespace bankshot::runtime
