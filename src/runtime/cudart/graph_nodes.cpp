// Each kind of graph node: adding it, reading it, and changing it in a graph or in an executable graph.

#include <functional>
#include <utility>

#include "model/error.hpp"
#include "runtime/cudart/call.hpp"
#include "runtime/cudart/copies.hpp"
#include "runtime/cudart/registry.hpp"

using namespace bankshot;
using namespace bankshot::runtime;

namespace {

// Checks a call's parameters and turns them into work.
using Maker = std::function<Work(Context&)>;

template <typename Parameters>  // cudaKernelNodeParams, or its V2
Maker kernel(const Parameters* parameters) {
  return [=](Context& context) {
    const auto& [host_stub, grid, block, shared_bytes, arguments, extra] = pointee(parameters);
    LaunchRequest request = Registry::get().request(context, host_stub, grid, block, arguments, shared_bytes);
    request.extra = extra;
    request.bad_shape = CUDA_ERROR_INVALID_VALUE;
    return make_launch(context, request);
  };
}

Maker copy(const cudaMemcpy3DParms* parameters) {
  return [=](Context& context) { return copy_of(context, pointee(parameters)); };
}

Maker copy(void* to, const void* from, size_t bytes, cudaMemcpyKind kind) {
  return [=](Context& context) { return copy_of(context, to, from, bytes, kind); };
}

Maker to_symbol(const void* symbol, const void* from, size_t bytes, size_t offset, cudaMemcpyKind kind) {
  return [=](Context& context) { return copy_to_symbol(context, symbol, from, bytes, offset, kind); };
}

Maker from_symbol(void* to, const void* symbol, size_t bytes, size_t offset, cudaMemcpyKind kind) {
  return [=](Context& context) { return copy_from_symbol(context, to, symbol, bytes, offset, kind); };
}

template <typename Parameters>  // cudaMemsetParams, or its V2
Maker fill(const Parameters* parameters) {
  return [=](Context& context) {
    const auto& [to, pitch, value, element_bytes, width, height] = pointee(parameters);
    return make_fill(context, Fill{to, pitch, value, element_bytes, width, height});
  };
}

template <typename Parameters>  // cudaHostNodeParams, or its V2
Maker host(const Parameters* parameters) {
  return [=](Context&) {
    require(pointee(parameters).fn != nullptr);
    return HostCall{parameters->fn, parameters->userData};
  };
}

template <typename Parameters>  // cudaMemAllocNodeParams, or its V2
Maker allocation(Parameters* parameters) {
  return [=](Context& context) {
    auto& [pool, access, access_count, bytes, address] = pointee(parameters);
    Allocate work = context.allocations.allocate_for_graph(bytes);
    address = work.memory.get();
    return work;
  };
}

Maker just(const Work& work) {
  return [=](Context&) { return work; };
}

Maker any(cudaGraphNodeParams* parameters) {
  return [=](Context& context) -> Work {
    switch (pointee(parameters).type) {
      case cudaGraphNodeTypeKernel: return kernel(&parameters->kernel)(context);
      case cudaGraphNodeTypeMemcpy: return copy(&parameters->memcpy.copyParams)(context);
      case cudaGraphNodeTypeMemset: return fill(&parameters->memset)(context);
      case cudaGraphNodeTypeHost: return host(&parameters->host)(context);
      case cudaGraphNodeTypeMemAlloc: return allocation(&parameters->alloc)(context);
      case cudaGraphNodeTypeMemFree: return Free{parameters->free.dptr, HostStack::here()};
      case cudaGraphNodeTypeGraph: return ChildGraph{parameters->graph.graph};
      case cudaGraphNodeTypeWaitEvent: return EventWait{parameters->eventWait.event};
      case cudaGraphNodeTypeEventRecord: return EventRecord{parameters->eventRecord.event};
      case cudaGraphNodeTypeEmpty: return {};
      default: throw Error("conditional and semaphore nodes in graphs are not supported");
    }
  };
}

cudaError_t add(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after, size_t count,
                const Maker& make) {
  return call([&](Context& context) {
    require(node != nullptr && (after != nullptr || count == 0));
    *node = context.graphs.add_node(graph, {after, count}, make(context));
  });
}

cudaError_t set(cudaGraphNode_t node, const Maker& make) {
  return call([&](Context& context) { context.graphs.replace_work(node, make(context)); });
}

cudaError_t set(cudaGraphExec_t executable, cudaGraphNode_t node, const Maker& make) {
  return call([&](Context& context) { context.graphs.replace_work(executable, node, make(context)); });
}

template <typename Kind>
Kind& work_of(Context& context, cudaGraphNode_t node) {
  return pointee(std::get_if<Kind>(&context.graphs.nodes[node].work));
}

template <typename Kind, typename Result, typename Part>
cudaError_t get(cudaGraphNode_t node, Result* result, Part part) {
  return call([&](Context& context) { pointee(result) = std::invoke(part, work_of<Kind>(context, node)); });
}

}  // namespace

#define NEW_NODE cudaGraphNode_t *node, cudaGraph_t graph, const cudaGraphNode_t *after, size_t count

cudaError_t cudaGraphAddNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                             const cudaGraphEdgeData* /*edges*/, size_t count, cudaGraphNodeParams* parameters) {
  return add(node, graph, after, count, any(parameters));
}
BANKSHOT_FOR_CUDA12(cudaGraphAddNode);
BANKSHOT_EXPORT cudaError_t cudaGraphAddNode_cuda12(NEW_NODE, cudaGraphNodeParams* parameters) {
  return add(node, graph, after, count, any(parameters));
}
cudaError_t cudaGraphNodeSetParams(cudaGraphNode_t node, cudaGraphNodeParams* parameters) {
  return set(node, any(parameters));
}
cudaError_t cudaGraphExecNodeSetParams(cudaGraphExec_t executable, cudaGraphNode_t node,
                                       cudaGraphNodeParams* parameters) {
  return set(executable, node, any(parameters));
}
cudaError_t cudaGraphNodeGetType(cudaGraphNode_t node, cudaGraphNodeType* type) {
  return call([&](Context& context) {
    pointee(type) = static_cast<cudaGraphNodeType>(type_of(context.graphs.nodes[node].work));
  });
}
cudaError_t cudaGraphNodeSetEnabled(cudaGraphExec_t executable, cudaGraphNode_t node, unsigned enabled) {
  return call([&](Context& context) { context.graphs.executables[executable].step_of(node).enabled = enabled != 0; });
}
cudaError_t cudaGraphNodeGetEnabled(cudaGraphExec_t executable, cudaGraphNode_t node, unsigned* enabled) {
  return call(
      [&](Context& context) { pointee(enabled) = context.graphs.executables[executable].step_of(node).enabled; });
}
cudaError_t cudaGraphAddEmptyNode(NEW_NODE) { return add(node, graph, after, count, just({})); }

cudaError_t cudaGraphAddKernelNode(NEW_NODE, const cudaKernelNodeParams* parameters) {
  return add(node, graph, after, count, kernel(parameters));
}
cudaError_t cudaGraphKernelNodeSetParams(cudaGraphNode_t node, const cudaKernelNodeParams* parameters) {
  return set(node, kernel(parameters));
}
cudaError_t cudaGraphExecKernelNodeSetParams(cudaGraphExec_t executable, cudaGraphNode_t node,
                                             const cudaKernelNodeParams* parameters) {
  return set(executable, node, kernel(parameters));
}
cudaError_t cudaGraphKernelNodeGetParams(cudaGraphNode_t node, cudaKernelNodeParams* parameters) {
  return call([&](Context& context) {
    KernelLaunch& launch = work_of<KernelLaunch>(context, node);
    const LaunchConfig& config = launch.config;
    std::vector<void*>& arguments = context.graphs.nodes[node].arguments;
    arguments.clear();
    for (const Parameter& parameter : engine::Device::info(*launch.kernel).parameters)
      arguments.push_back(launch.parameters.data() + parameter.offset);
    const auto extent = [](Dim3 value) { return dim3(value.x, value.y, value.z); };
    pointee(parameters) = {const_cast<void*>(Registry::get().kernel_of(launch.function)),
                           extent(config.grid),
                           extent(config.block),
                           config.dynamic_shared_bytes,
                           arguments.data(),
                           nullptr};
  });
}
cudaError_t cudaGraphKernelNodeSetAttribute(cudaGraphNode_t node, cudaKernelNodeAttrID id,
                                            const cudaKernelNodeAttrValue* value) {
  return call([&](Context& context) {
    LaunchConfig& config = work_of<KernelLaunch>(context, node).config;
    if (id == cudaLaunchAttributeCooperative) config.cooperative = pointee(value).cooperative != 0;
    if (id != cudaLaunchAttributeClusterDimension) return;
    const auto [x, y, z] = pointee(value).clusterDim;
    require(x * y * z != 0 && config.grid.x % x == 0 && config.grid.y % y == 0 && config.grid.z % z == 0,
            cudaErrorInvalidClusterSize);
    config.cluster = {x, y, z};
  });
}

cudaError_t cudaGraphAddMemcpyNode(NEW_NODE, const cudaMemcpy3DParms* parameters) {
  return add(node, graph, after, count, copy(parameters));
}
cudaError_t cudaGraphMemcpyNodeSetParams(cudaGraphNode_t node, const cudaMemcpy3DParms* parameters) {
  return set(node, copy(parameters));
}
cudaError_t cudaGraphExecMemcpyNodeSetParams(cudaGraphExec_t executable, cudaGraphNode_t node,
                                             const cudaMemcpy3DParms* parameters) {
  return set(executable, node, copy(parameters));
}
cudaError_t cudaGraphMemcpyNodeGetParams(cudaGraphNode_t node, cudaMemcpy3DParms* parameters) {
  return get<Copy>(node, parameters, parameters_of);
}

cudaError_t cudaGraphAddMemcpyNode1D(NEW_NODE, void* to, const void* from, size_t bytes, cudaMemcpyKind kind) {
  return add(node, graph, after, count, copy(to, from, bytes, kind));
}
cudaError_t cudaGraphMemcpyNodeSetParams1D(cudaGraphNode_t node, void* to, const void* from, size_t bytes,
                                           cudaMemcpyKind kind) {
  return set(node, copy(to, from, bytes, kind));
}
cudaError_t cudaGraphExecMemcpyNodeSetParams1D(cudaGraphExec_t executable, cudaGraphNode_t node, void* to,
                                               const void* from, size_t bytes, cudaMemcpyKind kind) {
  return set(executable, node, copy(to, from, bytes, kind));
}

cudaError_t cudaGraphAddMemcpyNodeToSymbol(NEW_NODE, const void* symbol, const void* from, size_t bytes, size_t offset,
                                           cudaMemcpyKind kind) {
  return add(node, graph, after, count, to_symbol(symbol, from, bytes, offset, kind));
}
cudaError_t cudaGraphMemcpyNodeSetParamsToSymbol(cudaGraphNode_t node, const void* symbol, const void* from,
                                                 size_t bytes, size_t offset, cudaMemcpyKind kind) {
  return set(node, to_symbol(symbol, from, bytes, offset, kind));
}
cudaError_t cudaGraphExecMemcpyNodeSetParamsToSymbol(cudaGraphExec_t executable, cudaGraphNode_t node,
                                                     const void* symbol, const void* from, size_t bytes, size_t offset,
                                                     cudaMemcpyKind kind) {
  return set(executable, node, to_symbol(symbol, from, bytes, offset, kind));
}

cudaError_t cudaGraphAddMemcpyNodeFromSymbol(NEW_NODE, void* to, const void* symbol, size_t bytes, size_t offset,
                                             cudaMemcpyKind kind) {
  return add(node, graph, after, count, from_symbol(to, symbol, bytes, offset, kind));
}
cudaError_t cudaGraphMemcpyNodeSetParamsFromSymbol(cudaGraphNode_t node, void* to, const void* symbol, size_t bytes,
                                                   size_t offset, cudaMemcpyKind kind) {
  return set(node, from_symbol(to, symbol, bytes, offset, kind));
}
cudaError_t cudaGraphExecMemcpyNodeSetParamsFromSymbol(cudaGraphExec_t executable, cudaGraphNode_t node, void* to,
                                                       const void* symbol, size_t bytes, size_t offset,
                                                       cudaMemcpyKind kind) {
  return set(executable, node, from_symbol(to, symbol, bytes, offset, kind));
}

cudaError_t cudaGraphAddMemsetNode(NEW_NODE, const cudaMemsetParams* parameters) {
  return add(node, graph, after, count, fill(parameters));
}
cudaError_t cudaGraphMemsetNodeSetParams(cudaGraphNode_t node, const cudaMemsetParams* parameters) {
  return set(node, fill(parameters));
}
cudaError_t cudaGraphExecMemsetNodeSetParams(cudaGraphExec_t executable, cudaGraphNode_t node,
                                             const cudaMemsetParams* parameters) {
  return set(executable, node, fill(parameters));
}
cudaError_t cudaGraphMemsetNodeGetParams(cudaGraphNode_t node, cudaMemsetParams* parameters) {
  return get<Fill>(node, parameters, [](const Fill& work) {
    return cudaMemsetParams{work.to, work.pitch, work.value, work.element_bytes, work.width, work.height};
  });
}

cudaError_t cudaGraphAddHostNode(NEW_NODE, const cudaHostNodeParams* parameters) {
  return add(node, graph, after, count, host(parameters));
}
cudaError_t cudaGraphHostNodeSetParams(cudaGraphNode_t node, const cudaHostNodeParams* parameters) {
  return set(node, host(parameters));
}
cudaError_t cudaGraphExecHostNodeSetParams(cudaGraphExec_t executable, cudaGraphNode_t node,
                                           const cudaHostNodeParams* parameters) {
  return set(executable, node, host(parameters));
}
cudaError_t cudaGraphHostNodeGetParams(cudaGraphNode_t node, cudaHostNodeParams* parameters) {
  return get<HostCall>(node, parameters,
                       [](const HostCall& work) { return cudaHostNodeParams{work.function, work.data}; });
}

cudaError_t cudaGraphAddEventRecordNode(NEW_NODE, cudaEvent_t event) {
  return add(node, graph, after, count, just(EventRecord{event}));
}
cudaError_t cudaGraphEventRecordNodeSetEvent(cudaGraphNode_t node, cudaEvent_t event) {
  return set(node, just(EventRecord{event}));
}
cudaError_t cudaGraphExecEventRecordNodeSetEvent(cudaGraphExec_t executable, cudaGraphNode_t node, cudaEvent_t event) {
  return set(executable, node, just(EventRecord{event}));
}
cudaError_t cudaGraphEventRecordNodeGetEvent(cudaGraphNode_t node, cudaEvent_t* event) {
  return get<EventRecord>(node, event, &EventRecord::event);
}

cudaError_t cudaGraphAddEventWaitNode(NEW_NODE, cudaEvent_t event) {
  return add(node, graph, after, count, just(EventWait{event}));
}
cudaError_t cudaGraphEventWaitNodeSetEvent(cudaGraphNode_t node, cudaEvent_t event) {
  return set(node, just(EventWait{event}));
}
cudaError_t cudaGraphExecEventWaitNodeSetEvent(cudaGraphExec_t executable, cudaGraphNode_t node, cudaEvent_t event) {
  return set(executable, node, just(EventWait{event}));
}
cudaError_t cudaGraphEventWaitNodeGetEvent(cudaGraphNode_t node, cudaEvent_t* event) {
  return get<EventWait>(node, event, &EventWait::event);
}

cudaError_t cudaGraphAddChildGraphNode(NEW_NODE, cudaGraph_t child) {
  return add(node, graph, after, count, just(ChildGraph{child}));
}
cudaError_t cudaGraphExecChildGraphNodeSetParams(cudaGraphExec_t executable, cudaGraphNode_t node, cudaGraph_t child) {
  return set(executable, node, just(ChildGraph{child}));
}
cudaError_t cudaGraphChildGraphNodeGetGraph(cudaGraphNode_t node, cudaGraph_t* child) {
  return get<ChildGraph>(node, child, &ChildGraph::graph);
}

cudaError_t cudaGraphAddMemAllocNode(NEW_NODE, cudaMemAllocNodeParams* parameters) {
  return add(node, graph, after, count, allocation(parameters));
}
cudaError_t cudaGraphMemAllocNodeGetParams(cudaGraphNode_t node, cudaMemAllocNodeParams* parameters) {
  return get<Allocate>(node, parameters, [](const Allocate& work) {
    cudaMemPoolProps pool{};
    pool.allocType = cudaMemAllocationTypePinned;
    pool.location.type = cudaMemLocationTypeDevice;
    return cudaMemAllocNodeParams{pool, nullptr, 0, work.bytes, work.memory.get()};
  });
}

cudaError_t cudaGraphAddMemFreeNode(NEW_NODE, void* address) {
  return add(node, graph, after, count, just(Free{address, HostStack::here()}));
}
cudaError_t cudaGraphMemFreeNodeGetParams(cudaGraphNode_t node, void* address) {
  return get<Free>(node, static_cast<void**>(address), &Free::address);
}
