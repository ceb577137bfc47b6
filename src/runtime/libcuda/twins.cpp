// Graphs, captures and pools. Most of these calls are the runtime's under another name, with types of the same layout.

#include <bit>

#include "driver/launch.hpp"
#include "runtime/cudart/call.hpp"

using namespace bankshot;
using namespace bankshot::runtime;

namespace {

// The driver API keeps no last error.
template <typename... Parameters>
CUresult twin(cudaError_t (*function)(Parameters...), auto... arguments) {
  const cudaError_t last = last_error();
  // NOLINTNEXTLINE(bugprone-bitwise-pointer-cast): the two APIs' handles and structs are the same under other names
  const cudaError_t result = function(std::bit_cast<Parameters>(arguments)...);
  last_error() = last;
  return code_of(result);
}

KernelLaunch launch_of(Context& context, const CUDA_KERNEL_NODE_PARAMS& node) {
  return make_launch(context, {node.func != nullptr ? node.func : reinterpret_cast<CUfunction>(node.kern),
                               {node.gridDimX, node.gridDimY, node.gridDimZ},
                               {node.blockDimX, node.blockDimY, node.blockDimZ},
                               node.sharedMemBytes,
                               node.kernelParams,
                               node.extra});
}

}  // namespace

#define NEW_NODE CUgraphNode *node, CUgraph graph, const CUgraphNode *after, size_t count

CUresult cuGraphAddKernelNode(NEW_NODE, const CUDA_KERNEL_NODE_PARAMS* parameters) {
  return attempt_unless_faulted([&](Context& context) {
    require(node != nullptr && (after != nullptr || count == 0));
    *node = context.graphs.add_node(graph, {after, count}, launch_of(context, pointee(parameters)));
  });
}
CUresult cuGraphKernelNodeSetParams(CUgraphNode node, const CUDA_KERNEL_NODE_PARAMS* parameters) {
  return attempt_unless_faulted(
      [&](Context& context) { context.graphs.replace_work(node, launch_of(context, pointee(parameters))); });
}
CUresult cuGraphExecKernelNodeSetParams(CUgraphExec executable, CUgraphNode node,
                                        const CUDA_KERNEL_NODE_PARAMS* parameters) {
  return attempt_unless_faulted([&](Context& context) {
    context.graphs.replace_work(executable, node, launch_of(context, pointee(parameters)));
  });
}

CUresult cuGraphAddEmptyNode(NEW_NODE) { return twin(cudaGraphAddEmptyNode, node, graph, after, count); }
CUresult cuGraphAddHostNode(NEW_NODE, const CUDA_HOST_NODE_PARAMS* parameters) {
  return twin(cudaGraphAddHostNode, node, graph, after, count, parameters);
}
CUresult cuGraphAddMemsetNode(NEW_NODE, const CUDA_MEMSET_NODE_PARAMS* parameters, CUcontext /*context*/) {
  return twin(cudaGraphAddMemsetNode, node, graph, after, count, parameters);
}
CUresult cuGraphAddChildGraphNode(NEW_NODE, CUgraph child) {
  return twin(cudaGraphAddChildGraphNode, node, graph, after, count, child);
}
CUresult cuGraphAddEventRecordNode(NEW_NODE, CUevent event) {
  return twin(cudaGraphAddEventRecordNode, node, graph, after, count, event);
}
CUresult cuGraphAddEventWaitNode(NEW_NODE, CUevent event) {
  return twin(cudaGraphAddEventWaitNode, node, graph, after, count, event);
}
CUresult cuGraphAddDependencies(CUgraph graph, const CUgraphNode* from, const CUgraphNode* to,
                                const CUgraphEdgeData* edges, size_t count) {
  return twin(cudaGraphAddDependencies, graph, from, to, edges, count);
}
CUresult cuGraphCreate(CUgraph* graph, unsigned flags) { return twin(cudaGraphCreate, graph, flags); }
CUresult cuGraphClone(CUgraph* copy, CUgraph graph) { return twin(cudaGraphClone, copy, graph); }
CUresult cuGraphDestroy(CUgraph graph) { return twin(cudaGraphDestroy, graph); }
CUresult cuGraphDestroyNode(CUgraphNode node) { return twin(cudaGraphDestroyNode, node); }
CUresult cuGraphGetNodes(CUgraph graph, CUgraphNode* nodes, size_t* count) {
  return twin(cudaGraphGetNodes, graph, nodes, count);
}
CUresult cuGraphGetRootNodes(CUgraph graph, CUgraphNode* nodes, size_t* count) {
  return twin(cudaGraphGetRootNodes, graph, nodes, count);
}
CUresult cuGraphGetEdges(CUgraph graph, CUgraphNode* from, CUgraphNode* to, CUgraphEdgeData* edges, size_t* count) {
  return twin(cudaGraphGetEdges, graph, from, to, edges, count);
}
CUresult cuGraphRemoveDependencies(CUgraph graph, const CUgraphNode* from, const CUgraphNode* to,
                                   const CUgraphEdgeData* edges, size_t count) {
  return twin(cudaGraphRemoveDependencies, graph, from, to, edges, count);
}
CUresult cuGraphNodeGetDependencies(CUgraphNode node, CUgraphNode* nodes, CUgraphEdgeData* edges, size_t* count) {
  return twin(cudaGraphNodeGetDependencies, node, nodes, edges, count);
}
CUresult cuGraphNodeGetDependentNodes(CUgraphNode node, CUgraphNode* nodes, CUgraphEdgeData* edges, size_t* count) {
  return twin(cudaGraphNodeGetDependentNodes, node, nodes, edges, count);
}
CUresult cuGraphNodeFindInClone(CUgraphNode* copy, CUgraphNode node, CUgraph clone) {
  return twin(cudaGraphNodeFindInClone, copy, node, clone);
}
CUresult cuGraphChildGraphNodeGetGraph(CUgraphNode node, CUgraph* child) {
  return twin(cudaGraphChildGraphNodeGetGraph, node, child);
}
CUresult cuGraphNodeGetEnabled(CUgraphExec executable, CUgraphNode node, unsigned* is_enabled) {
  return twin(cudaGraphNodeGetEnabled, executable, node, is_enabled);
}
CUresult cuGraphNodeSetEnabled(CUgraphExec executable, CUgraphNode node, unsigned is_enabled) {
  return twin(cudaGraphNodeSetEnabled, executable, node, is_enabled);
}
CUresult cuGraphExecGetFlags(CUgraphExec executable, cuuint64_t* flags) {
  return twin(cudaGraphExecGetFlags, executable, flags);
}
CUresult cuGraphNodeGetType(CUgraphNode node, CUgraphNodeType* type) { return twin(cudaGraphNodeGetType, node, type); }
CUresult cuGraphDebugDotPrint(CUgraph graph, const char* path, unsigned flags) {
  return twin(cudaGraphDebugDotPrint, graph, path, flags);
}
CUresult cuGraphInstantiateWithFlags(CUgraphExec* executable, CUgraph graph, unsigned long long flags) {
  return twin(cudaGraphInstantiateWithFlags, executable, graph, flags);
}
CUresult cuGraphInstantiateWithParams(CUgraphExec* executable, CUgraph graph,
                                      CUDA_GRAPH_INSTANTIATE_PARAMS* parameters) {
  return twin(cudaGraphInstantiateWithParams, executable, graph, parameters);
}
CUresult cuGraphExecUpdate(CUgraphExec executable, CUgraph graph, CUgraphExecUpdateResultInfo* info) {
  return twin(cudaGraphExecUpdate, executable, graph, info);
}
CUresult cuGraphExecDestroy(CUgraphExec executable) { return twin(cudaGraphExecDestroy, executable); }
CUresult cuGraphUpload(CUgraphExec executable, CUstream stream) { return twin(cudaGraphUpload, executable, stream); }
CUresult cuGraphLaunch(CUgraphExec executable, CUstream stream) { return twin(cudaGraphLaunch, executable, stream); }

CUresult cuUserObjectCreate(CUuserObject* object, void* data, CUhostFn destroy, unsigned references, unsigned flags) {
  return twin(cudaUserObjectCreate, object, data, destroy, references, flags);
}
CUresult cuUserObjectRetain(CUuserObject object, unsigned references) {
  return twin(cudaUserObjectRetain, object, references);
}
CUresult cuUserObjectRelease(CUuserObject object, unsigned references) {
  return twin(cudaUserObjectRelease, object, references);
}
CUresult cuGraphRetainUserObject(CUgraph graph, CUuserObject object, unsigned references, unsigned flags) {
  return twin(cudaGraphRetainUserObject, graph, object, references, flags);
}
CUresult cuGraphReleaseUserObject(CUgraph graph, CUuserObject object, unsigned references) {
  return twin(cudaGraphReleaseUserObject, graph, object, references);
}

CUresult cuStreamBeginCapture(CUstream stream, CUstreamCaptureMode mode) {
  return twin(cudaStreamBeginCapture, stream, mode);
}
CUresult cuStreamBeginCaptureToGraph(CUstream stream, CUgraph graph, const CUgraphNode* after,
                                     const CUgraphEdgeData* edges, size_t count, CUstreamCaptureMode mode) {
  return twin(cudaStreamBeginCaptureToGraph, stream, graph, after, edges, count, mode);
}
CUresult cuStreamEndCapture(CUstream stream, CUgraph* graph) { return twin(cudaStreamEndCapture, stream, graph); }
CUresult cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus* status) {
  return twin(cudaStreamIsCapturing, stream, status);
}
CUresult cuStreamGetCaptureInfo(CUstream stream, CUstreamCaptureStatus* status, cuuint64_t* id, CUgraph* graph,
                                const CUgraphNode** after, const CUgraphEdgeData** edges, size_t* count) {
  return twin(cudaStreamGetCaptureInfo, stream, status, id, graph, after, edges, count);
}
CUresult cuStreamUpdateCaptureDependencies(CUstream stream, CUgraphNode* after, const CUgraphEdgeData* edges,
                                           size_t count, unsigned flags) {
  return twin(cudaStreamUpdateCaptureDependencies, stream, after, edges, count, flags);
}
CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode* mode) {
  return twin(cudaThreadExchangeStreamCaptureMode, mode);
}
CUresult cuStreamGetAttribute(CUstream stream, CUstreamAttrID id, CUstreamAttrValue* value) {
  return twin(cudaStreamGetAttribute, stream, id, value);
}
CUresult cuStreamSetAttribute(CUstream stream, CUstreamAttrID id, const CUstreamAttrValue* value) {
  return twin(cudaStreamSetAttribute, stream, id, value);
}
CUresult cuStreamAttachMemAsync(CUstream stream, CUdeviceptr address, size_t bytes, unsigned flags) {
  return twin(cudaStreamAttachMemAsync, stream, address, bytes, flags);
}

CUresult cuDeviceGetDefaultMemPool(CUmemoryPool* pool, CUdevice device) {
  return twin(cudaDeviceGetDefaultMemPool, pool, device);
}
CUresult cuDeviceGetMemPool(CUmemoryPool* pool, CUdevice device) { return twin(cudaDeviceGetMemPool, pool, device); }
CUresult cuMemGetDefaultMemPool(CUmemoryPool* pool, CUmemLocation* location, CUmemAllocationType type) {
  return twin(cudaMemGetDefaultMemPool, pool, location, type);
}
CUresult cuMemGetMemPool(CUmemoryPool* pool, CUmemLocation* location, CUmemAllocationType type) {
  return twin(cudaMemGetMemPool, pool, location, type);
}
CUresult cuDeviceSetMemPool(CUdevice device, CUmemoryPool pool) { return twin(cudaDeviceSetMemPool, device, pool); }
CUresult cuMemPoolCreate(CUmemoryPool* pool, const CUmemPoolProps* properties) {
  return twin(cudaMemPoolCreate, pool, properties);
}
CUresult cuMemPoolDestroy(CUmemoryPool pool) { return twin(cudaMemPoolDestroy, pool); }
CUresult cuMemPoolTrimTo(CUmemoryPool pool, size_t bytes) { return twin(cudaMemPoolTrimTo, pool, bytes); }
CUresult cuMemPoolSetAccess(CUmemoryPool pool, const CUmemAccessDesc* access, size_t count) {
  return twin(cudaMemPoolSetAccess, pool, access, count);
}
CUresult cuMemPoolGetAccess(CUmemAccess_flags* flags, CUmemoryPool pool, CUmemLocation* location) {
  return twin(cudaMemPoolGetAccess, flags, pool, location);
}
CUresult cuMemPoolGetAttribute(CUmemoryPool pool, CUmemPool_attribute attribute, void* value) {
  return twin(cudaMemPoolGetAttribute, pool, attribute, value);
}
CUresult cuMemPoolSetAttribute(CUmemoryPool pool, CUmemPool_attribute attribute, void* value) {
  return twin(cudaMemPoolSetAttribute, pool, attribute, value);
}

CUresult cuMemPrefetchAsync(CUdeviceptr address, size_t bytes, CUmemLocation location, unsigned flags,
                            CUstream stream) {
  return twin(cudaMemPrefetchAsync, address, bytes, location, flags, stream);
}
CUresult cuMemAdvise(CUdeviceptr address, size_t bytes, CUmem_advise advice, CUmemLocation location) {
  return twin(cudaMemAdvise, address, bytes, advice, location);
}

// The forms that these had before CUDA 13, with no data on edges.
#undef cuStreamUpdateCaptureDependencies
#undef cuGraphAddDependencies
#undef cuGraphGetEdges
BANKSHOT_EXPORT CUresult cuStreamGetCaptureInfo_v2(CUstream stream, CUstreamCaptureStatus* status, cuuint64_t* id,
                                                   CUgraph* graph, const CUgraphNode** after, size_t* count) {
  return cuStreamGetCaptureInfo(stream, status, id, graph, after, nullptr, count);
}
BANKSHOT_EXPORT CUresult cuStreamUpdateCaptureDependencies(CUstream stream, CUgraphNode* after, size_t count,
                                                           unsigned flags) {
  return cuStreamUpdateCaptureDependencies_v2(stream, after, nullptr, count, flags);
}
BANKSHOT_EXPORT CUresult cuGraphAddDependencies(CUgraph graph, const CUgraphNode* from, const CUgraphNode* to,
                                                size_t count) {
  return cuGraphAddDependencies_v2(graph, from, to, nullptr, count);
}
BANKSHOT_EXPORT CUresult cuGraphGetEdges(CUgraph graph, CUgraphNode* from, CUgraphNode* to, size_t* count) {
  return cuGraphGetEdges_v2(graph, from, to, nullptr, count);
}
