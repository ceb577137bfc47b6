#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "driver/handles.hpp"
#include "driver/task.hpp"
#include "driver/user_objects.hpp"

namespace bankshot::driver {

class Context;

using NodeList = std::vector<CUgraphNode>;

struct Node {
  CUgraph graph = nullptr;
  Work work{};
  NodeList dependencies{};
  CUgraphNode original = nullptr;  // in the graph that this one is a clone of
  std::vector<void*> arguments{};  // lent out to whoever asks for a kernel's parameters
};

// A node of an executable graph.
struct Step {
  CUgraphNode node = nullptr;
  Work work{};
  std::vector<std::size_t> after{};  // earlier steps
  bool enabled = true;
  std::vector<Step> children{};  // of a child graph
};

struct ExecutableGraph {
  CUgraph source = nullptr;
  std::vector<Step> steps{};  // in an order that respects the dependencies
  unsigned long long flags = 0;
  TaskRef last_launch{};

  Step& step_of(CUgraphNode node);
};

class Graphs {
 public:
  explicit Graphs(Context& context) : context_(context) {}

  // A child graph is cloned, and then belongs to its node.
  CUgraphNode add_node(CUgraph graph, std::span<const CUgraphNode> dependencies, Work work);
  void remove_node(CUgraphNode node);
  // The work must be of the same kind.
  void replace_work(CUgraphNode node, Work work);
  void replace_work(CUgraphExec executable, CUgraphNode node, Work work);
  CUgraph clone(CUgraph graph);
  void destroy(CUgraph graph);

  CUgraphExec instantiate(CUgraph graph, unsigned long long flags);
  CUgraphExecUpdateResult update(CUgraphExec executable, CUgraph graph);
  void destroy(CUgraphExec executable);
  // `caller_frame` is that of the API function, where the program's part of the stack ends.
  void launch(CUgraphExec executable, CUstream stream, const void* caller_frame);

  Handles<CUgraph, NodeList, CUDA_ERROR_INVALID_VALUE> graphs;
  Handles<CUgraphNode, Node, CUDA_ERROR_INVALID_VALUE> nodes;
  Handles<CUgraphExec, ExecutableGraph, CUDA_ERROR_INVALID_VALUE> executables;
  UserObjects user_objects;

 private:
  void release(CUgraphNode node);
  bool has_memory_nodes(CUgraph graph);
  void share_user_objects(CUgraph graph, CUgraphExec executable);
  // Among nodes that are ready, the one that was added first comes first. Fails the call on a cycle.
  std::vector<Step> steps_of(CUgraph graph);
  TaskRef enqueue(const std::vector<Step>& steps, const TaskRef& entry, const void* caller_frame);

  Context& context_;
};

CUgraphNodeType type_of(const Work& work);

}  // namespace bankshot::driver
