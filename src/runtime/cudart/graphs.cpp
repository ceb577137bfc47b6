// Graphs as a whole: their shape, instantiation and launch.

#include <algorithm>
#include <array>
#include <fstream>
#include <utility>

#include "runtime/cudart/call.hpp"

using namespace bankshot::runtime;

namespace {

// With no room given, only the count; otherwise as many as fit, and nulls after them.
void hand_out(const NodeList& nodes, cudaGraphNode_t* room, size_t* count, cudaGraphEdgeData* edges = nullptr) {
  const size_t capacity = std::exchange(pointee(count), nodes.size());
  if (room == nullptr) return;
  *count = std::min(capacity, nodes.size());
  std::fill(std::copy_n(nodes.begin(), *count, room), room + capacity, nullptr);
  if (edges != nullptr) std::fill_n(edges, capacity, cudaGraphEdgeData{});
}

NodeList nodes_where(Graphs& graphs, cudaGraph_t graph, const auto& wanted) {
  NodeList found;
  for (cudaGraphNode_t node : graphs.graphs[graph])
    if (wanted(graphs.nodes[node])) found.push_back(node);
  return found;
}

NodeList& dependencies_of(Graphs& graphs, cudaGraph_t graph, cudaGraphNode_t from, cudaGraphNode_t to) {
  require(from != to && graphs.nodes[from].graph == graph && graphs.nodes[to].graph == graph);
  return graphs.nodes[to].dependencies;
}

std::uint64_t& memory_attribute(Context& context, cudaGraphMemAttributeType attribute) {
  constexpr std::array of_pool{cudaMemPoolAttrUsedMemCurrent, cudaMemPoolAttrUsedMemHigh,
                               cudaMemPoolAttrReservedMemCurrent, cudaMemPoolAttrReservedMemHigh};
  require(attribute < of_pool.size());
  return context.allocations.graph_pool.attributes[of_pool[attribute]];
}

}  // namespace

cudaError_t cudaGraphCreate(cudaGraph_t* graph, unsigned flags) {
  return call([&](Context& context) {
    require(graph != nullptr && flags == 0);
    *graph = context.graphs.graphs.add({});
  });
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
  return call([&](Context& context) { context.graphs.destroy(graph); });
}

cudaError_t cudaGraphClone(cudaGraph_t* copy, cudaGraph_t graph) {
  return call([&](Context& context) { pointee(copy) = context.graphs.clone(graph); });
}

cudaError_t cudaGraphNodeFindInClone(cudaGraphNode_t* result, cudaGraphNode_t original, cudaGraph_t copy) {
  return call([&](Context& context) {
    const NodeList found =
        nodes_where(context.graphs, copy, [&](const Node& node) { return node.original == original; });
    require(original != nullptr && !found.empty());
    pointee(result) = found.front();
  });
}

cudaError_t cudaGraphDestroyNode(cudaGraphNode_t node) {
  return call([&](Context& context) { context.graphs.remove_node(node); });
}

cudaError_t cudaGraphGetNodes(cudaGraph_t graph, cudaGraphNode_t* nodes, size_t* count) {
  return call([&](Context& context) { hand_out(context.graphs.graphs[graph], nodes, count); });
}

cudaError_t cudaGraphGetRootNodes(cudaGraph_t graph, cudaGraphNode_t* nodes, size_t* count) {
  const auto is_root = [](const Node& node) { return node.dependencies.empty(); };
  return call([&](Context& context) { hand_out(nodes_where(context.graphs, graph, is_root), nodes, count); });
}

cudaError_t cudaGraphGetEdges(cudaGraph_t graph, cudaGraphNode_t* from, cudaGraphNode_t* to, cudaGraphEdgeData* edges,
                              size_t* count) {
  return call([&](Context& context) {
    NodeList sources, targets;
    for (cudaGraphNode_t node : context.graphs.graphs[graph])
      for (cudaGraphNode_t dependency : context.graphs.nodes[node].dependencies) {
        sources.push_back(dependency);
        targets.push_back(node);
      }
    size_t capacity = pointee(count);
    hand_out(sources, from, &capacity);
    hand_out(targets, to, count, edges);
  });
}

cudaError_t cudaGraphNodeGetDependencies(cudaGraphNode_t node, cudaGraphNode_t* nodes, cudaGraphEdgeData* edges,
                                         size_t* count) {
  return call([&](Context& context) { hand_out(context.graphs.nodes[node].dependencies, nodes, count, edges); });
}

cudaError_t cudaGraphNodeGetDependentNodes(cudaGraphNode_t node, cudaGraphNode_t* nodes, cudaGraphEdgeData* edges,
                                           size_t* count) {
  const auto depends = [&](const Node& other) { return std::ranges::count(other.dependencies, node) != 0; };
  return call([&](Context& context) {
    hand_out(nodes_where(context.graphs, context.graphs.nodes[node].graph, depends), nodes, count, edges);
  });
}

cudaError_t cudaGraphAddDependencies(cudaGraph_t graph, const cudaGraphNode_t* from, const cudaGraphNode_t* to,
                                     const cudaGraphEdgeData* /*edges*/, size_t count) {
  return call([&](Context& context) {
    for (size_t i = 0; i < count; ++i) {
      NodeList& dependencies = dependencies_of(context.graphs, graph, from[i], to[i]);
      require(std::ranges::count(dependencies, from[i]) == 0);
      dependencies.push_back(from[i]);
    }
  });
}

cudaError_t cudaGraphRemoveDependencies(cudaGraph_t graph, const cudaGraphNode_t* from, const cudaGraphNode_t* to,
                                        const cudaGraphEdgeData* /*edges*/, size_t count) {
  return call([&](Context& context) {
    for (size_t i = 0; i < count; ++i)
      require(std::erase(dependencies_of(context.graphs, graph, from[i], to[i]), from[i]) != 0);
  });
}

// In CUDA 12 these five have no edge data.
BANKSHOT_FOR_CUDA12(cudaGraphGetEdges);
BANKSHOT_EXPORT cudaError_t cudaGraphGetEdges_cuda12(cudaGraph_t graph, cudaGraphNode_t* from, cudaGraphNode_t* to,
                                                     size_t* count) {
  return cudaGraphGetEdges(graph, from, to, nullptr, count);
}

BANKSHOT_FOR_CUDA12(cudaGraphNodeGetDependencies);
BANKSHOT_EXPORT cudaError_t cudaGraphNodeGetDependencies_cuda12(cudaGraphNode_t node, cudaGraphNode_t* nodes,
                                                                size_t* count) {
  return cudaGraphNodeGetDependencies(node, nodes, nullptr, count);
}

BANKSHOT_FOR_CUDA12(cudaGraphNodeGetDependentNodes);
BANKSHOT_EXPORT cudaError_t cudaGraphNodeGetDependentNodes_cuda12(cudaGraphNode_t node, cudaGraphNode_t* nodes,
                                                                  size_t* count) {
  return cudaGraphNodeGetDependentNodes(node, nodes, nullptr, count);
}

BANKSHOT_FOR_CUDA12(cudaGraphAddDependencies);
BANKSHOT_EXPORT cudaError_t cudaGraphAddDependencies_cuda12(cudaGraph_t graph, const cudaGraphNode_t* from,
                                                            const cudaGraphNode_t* to, size_t count) {
  return cudaGraphAddDependencies(graph, from, to, nullptr, count);
}

BANKSHOT_FOR_CUDA12(cudaGraphRemoveDependencies);
BANKSHOT_EXPORT cudaError_t cudaGraphRemoveDependencies_cuda12(cudaGraph_t graph, const cudaGraphNode_t* from,
                                                               const cudaGraphNode_t* to, size_t count) {
  return cudaGraphRemoveDependencies(graph, from, to, nullptr, count);
}

cudaError_t cudaGraphDebugDotPrint(cudaGraph_t graph, const char* path, unsigned /*flags*/) {
  return call([&](Context& context) {
    std::ofstream file(&pointee(path));
    file << "digraph dot {\n";
    for (cudaGraphNode_t node : context.graphs.graphs[graph]) {
      file << address_of(node) << ";\n";
      for (cudaGraphNode_t dependency : context.graphs.nodes[node].dependencies)
        file << address_of(dependency) << " -> " << address_of(node) << ";\n";
    }
    require(!(file << "}\n").flush().fail(), cudaErrorOperatingSystem);
  });
}

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t* executable, cudaGraph_t graph, unsigned long long flags) {
  return call([&](Context& context) {
    require(executable != nullptr);
    *executable = context.graphs.instantiate(graph, flags);
  });
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t* executable, cudaGraph_t graph, unsigned long long flags) {
  return cudaGraphInstantiateWithFlags(executable, graph, flags);
}

cudaError_t cudaGraphInstantiateWithParams(cudaGraphExec_t* executable, cudaGraph_t graph,
                                           cudaGraphInstantiateParams* parameters) {
  if (parameters == nullptr) return last_error() = cudaErrorInvalidValue;
  const cudaError_t error = cudaGraphInstantiateWithFlags(executable, graph, parameters->flags);
  parameters->errNode_out = nullptr;
  parameters->result_out = error == cudaSuccess ? cudaGraphInstantiateSuccess : cudaGraphInstantiateError;
  return error;
}

cudaError_t cudaGraphExecGetFlags(cudaGraphExec_t executable, unsigned long long* flags) {
  return call([&](Context& context) { pointee(flags) = context.graphs.executables[executable].flags; });
}

cudaError_t cudaGraphExecUpdate(cudaGraphExec_t executable, cudaGraph_t graph, cudaGraphExecUpdateResultInfo* info) {
  return call([&](Context& context) {
    require(info != nullptr);
    *info = {static_cast<cudaGraphExecUpdateResult>(context.graphs.update(executable, graph)), nullptr, nullptr};
    require(info->result == cudaGraphExecUpdateSuccess, cudaErrorGraphExecUpdateFailure);
  });
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable) {
  return call([&](Context& context) { context.graphs.destroy(executable); });
}

cudaError_t cudaGraphUpload(cudaGraphExec_t executable, cudaStream_t /*stream*/) {
  return call([&](Context& context) { require(context.graphs.executables.contains(executable)); });
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t stream) {
  const void* frame = __builtin_frame_address(0);
  return call([&](Context& context) { context.graphs.launch(executable, stream, frame); });
}

cudaError_t cudaDeviceGetGraphMemAttribute(int device, cudaGraphMemAttributeType attribute, void* value) {
  return call([&](Context& context) {
    require_device(device);
    pointee(static_cast<std::uint64_t*>(value)) = memory_attribute(context, attribute);
  });
}

// Only the high-water marks can be set, and only to 0.
cudaError_t cudaDeviceSetGraphMemAttribute(int device, cudaGraphMemAttributeType attribute, void* value) {
  return call([&](Context& context) {
    require_device(device);
    require(attribute == cudaGraphMemAttrUsedMemHigh || attribute == cudaGraphMemAttrReservedMemHigh);
    require(pointee(static_cast<std::uint64_t*>(value)) == 0);
    memory_attribute(context, attribute) = 0;
  });
}

// Graphs keep no memory beyond their allocations.
cudaError_t cudaDeviceGraphMemTrim(int device) { return cudaInitDevice(device, 0, 0); }
