// Streams, events and stream capture.

#include <bit>
#include <utility>

#include "runtime/cudart/call.hpp"

using namespace bankshot::runtime;

namespace {

CUstreamAttrValue& attribute_of(Context& context, cudaStream_t stream, cudaStreamAttrID id) {
  return context.streams[stream].attributes[static_cast<CUstreamAttrID>(id)];
}

}  // namespace

cudaError_t cudaStreamCreateWithPriority(cudaStream_t* stream, unsigned flags, int priority) {
  return call([&](Context& context) {
    require(stream != nullptr);
    *stream = context.streams.create(flags, priority);
  });
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags) {
  return cudaStreamCreateWithPriority(stream, flags, Streams::least_priority);
}

cudaError_t cudaStreamCreate(cudaStream_t* stream) { return cudaStreamCreateWithFlags(stream, cudaStreamDefault); }

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  return call([&](Context& context) { context.streams.destroy(stream); });
}

cudaError_t cudaDeviceGetStreamPriorityRange(int* least, int* greatest) {
  if (least != nullptr) *least = Streams::least_priority;
  if (greatest != nullptr) *greatest = Streams::greatest_priority;
  return cudaSuccess;
}

cudaError_t cudaStreamGetPriority(cudaStream_t stream, int* priority) {
  return call([&](Context& context) { pointee(priority) = context.streams[stream].priority; });
}

cudaError_t cudaStreamGetFlags(cudaStream_t stream, unsigned* flags) {
  return call([&](Context& context) { pointee(flags) = context.streams[stream].flags; });
}

cudaError_t cudaStreamGetId(cudaStream_t stream, unsigned long long* id) {
  return call([&](Context& context) { pointee(id) = address_of(context.streams.handle_of(stream)); });
}

cudaError_t cudaStreamGetDevice(cudaStream_t /*stream*/, int* device) { return cudaGetDevice(device); }

cudaError_t cudaStreamGetAttribute(cudaStream_t stream, cudaStreamAttrID id, cudaStreamAttrValue* value) {
  return call([&](Context& context) {
    pointee(value) = std::bit_cast<cudaStreamAttrValue>(attribute_of(context, stream, id));
  });
}

cudaError_t cudaStreamSetAttribute(cudaStream_t stream, cudaStreamAttrID id, const cudaStreamAttrValue* value) {
  return call(
      [&](Context& context) { attribute_of(context, stream, id) = std::bit_cast<CUstreamAttrValue>(pointee(value)); });
}

cudaError_t cudaStreamCopyAttributes(cudaStream_t to, cudaStream_t from) {
  return call([&](Context& context) { context.streams[to].attributes = context.streams[from].attributes; });
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  return call([&](Context& context) { context.streams.synchronize(stream); });
}

cudaError_t cudaStreamQuery(cudaStream_t stream) {
  return call([&](Context& context) { context.streams.query(stream); });
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags) {
  return call([&](Context& context) { context.streams.wait(stream, event, flags); });
}

cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function, void* data) {
  return call([&](Context& context) {
    require(function != nullptr);
    context.submit(stream, HostCall{function, data});
  });
}

cudaError_t cudaStreamAddCallback(cudaStream_t stream, cudaStreamCallback_t callback, void* data, unsigned flags) {
  return call([&](Context& context) {
    require(callback != nullptr && flags == 0);
    context.streams.add_callback(stream,
                                 {[=](CUresult status) { callback(stream, static_cast<cudaError_t>(status), data); }});
  });
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags) {
  return call([&](Context& context) {
    require(event != nullptr);
    *event = context.streams.create_event(flags);
  });
}

cudaError_t cudaEventCreate(cudaEvent_t* event) { return cudaEventCreateWithFlags(event, cudaEventDefault); }

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  return call([&](Context& context) { context.streams.events.remove(event); });
}

cudaError_t cudaEventRecordWithFlags(cudaEvent_t event, cudaStream_t stream, unsigned flags) {
  return call([&](Context& context) { context.streams.record(event, stream, flags); });
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  return cudaEventRecordWithFlags(event, stream, cudaEventRecordDefault);
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  return call_unbound([&](Context& context) { context.streams.synchronize(event); });
}

cudaError_t cudaEventQuery(cudaEvent_t event) {
  return call_unbound([&](Context& context) { context.streams.query(event); });
}

cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t stop) {
  return call_unbound([&](Context& context) {
    require(milliseconds != nullptr);
    *milliseconds = context.streams.milliseconds_between(start, stop);
  });
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode mode) {
  return cudaStreamBeginCaptureToGraph(stream, nullptr, nullptr, nullptr, 0, mode);
}

cudaError_t cudaStreamBeginCaptureToGraph(cudaStream_t stream, cudaGraph_t graph, const cudaGraphNode_t* dependencies,
                                          const cudaGraphEdgeData* /*edges*/, size_t count,
                                          cudaStreamCaptureMode mode) {
  return call([&](Context& context) {
    context.streams.begin_capture(stream, static_cast<CUstreamCaptureMode>(mode), graph,
                                  {dependencies, dependencies + count});
  });
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* result) {
  return call([&](Context& context) {
    cudaGraph_t ignored = nullptr;
    cudaGraph_t& graph = result != nullptr ? *result : ignored;
    graph = nullptr;
    graph = context.streams.end_capture(stream);
  });
}

cudaError_t cudaStreamGetCaptureInfo(cudaStream_t handle, cudaStreamCaptureStatus* status, unsigned long long* id,
                                     cudaGraph_t* graph, const cudaGraphNode_t** dependencies,
                                     const cudaGraphEdgeData** edges, size_t* count) {
  return call([&](Context& context) {
    const Stream& stream = context.streams[handle];
    pointee(status) = static_cast<cudaStreamCaptureStatus>(context.streams.capture_status(handle));
    if (stream.capture == nullptr) return;
    if (id != nullptr) *id = address_of(stream.capture->graph);
    if (graph != nullptr) *graph = stream.capture->graph;
    if (dependencies != nullptr) *dependencies = stream.frontier.data();
    if (edges != nullptr) *edges = nullptr;
    if (count != nullptr) *count = stream.frontier.size();
  });
}

// The name that CUDA 12's headers give it.
BANKSHOT_EXPORT cudaError_t cudaStreamGetCaptureInfo_v2(cudaStream_t stream, cudaStreamCaptureStatus* status,
                                                        unsigned long long* id, cudaGraph_t* graph,
                                                        const cudaGraphNode_t** dependencies, size_t* count) {
  return cudaStreamGetCaptureInfo(stream, status, id, graph, dependencies, nullptr, count);
}

cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus* status) {
  return cudaStreamGetCaptureInfo(stream, status);
}

cudaError_t cudaStreamUpdateCaptureDependencies(cudaStream_t handle, cudaGraphNode_t* dependencies,
                                                const cudaGraphEdgeData* /*edges*/, size_t count, unsigned flags) {
  return call([&](Context& context) {
    require(context.streams.capture_for(handle) != nullptr, cudaErrorIllegalState);
    const NodeList given(dependencies, dependencies + count);  // may point into the frontier
    NodeList& frontier = context.streams[handle].frontier;
    if (flags == cudaStreamSetCaptureDependencies) frontier.clear();
    frontier.insert(frontier.end(), given.begin(), given.end());
  });
}

BANKSHOT_FOR_CUDA12_WITH_PTSZ(cudaStreamUpdateCaptureDependencies);
BANKSHOT_EXPORT cudaError_t cudaStreamUpdateCaptureDependencies_cuda12(cudaStream_t stream,
                                                                       cudaGraphNode_t* dependencies, size_t count,
                                                                       unsigned flags) {
  return cudaStreamUpdateCaptureDependencies(stream, dependencies, nullptr, count, flags);
}

cudaError_t cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode* mode) {
  return query([&](Context&) {
    const auto wanted = static_cast<CUstreamCaptureMode>(pointee(mode));
    *mode = static_cast<cudaStreamCaptureMode>(std::exchange(Streams::thread_mode, wanted));
  });
}
