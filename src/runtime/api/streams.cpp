// Streams, events and stream capture.

#include <algorithm>
#include <span>

#include "runtime/context.hpp"

using namespace bankshot::runtime;

namespace {

constexpr int least_priority = 0, greatest_priority = -5;

void wait_for(Context& context, const Event& event) {
  if (const auto capture = event.capture.lock()) capture->fail(cudaErrorCapturedEvent);
  context.synchronize();
}

cudaError_t begin_capture(cudaStream_t stream, cudaGraph_t graph, std::span<const cudaGraphNode_t> dependencies,
                          cudaStreamCaptureMode mode, bool per_thread) {
  return call([&](Context& context) {
    require(graph == nullptr || context.graphs.graphs.contains(graph));
    context.streams.default_is_per_thread = per_thread;
    context.streams.begin_capture(stream, mode, graph, {dependencies.begin(), dependencies.end()});
  });
}

}  // namespace

cudaError_t cudaStreamCreateWithPriority(cudaStream_t* stream, unsigned flags, int priority) {
  return call([&](Context& context) {
    require(stream != nullptr && (flags & ~cudaStreamNonBlocking) == 0);
    *stream = context.streams.create({flags, std::clamp(priority, greatest_priority, least_priority)});
  });
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags) {
  return cudaStreamCreateWithPriority(stream, flags, least_priority);
}

cudaError_t cudaStreamCreate(cudaStream_t* stream) { return cudaStreamCreateWithFlags(stream, cudaStreamDefault); }

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  return call([&](Context& context) { context.streams.destroy(stream); });
}

cudaError_t cudaDeviceGetStreamPriorityRange(int* least, int* greatest) {
  if (least != nullptr) *least = least_priority;
  if (greatest != nullptr) *greatest = greatest_priority;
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
  return call([&](Context& context) { pointee(value) = context.streams[stream].attributes[id]; });
}

cudaError_t cudaStreamSetAttribute(cudaStream_t stream, cudaStreamAttrID id, const cudaStreamAttrValue* value) {
  return call([&](Context& context) { context.streams[stream].attributes[id] = pointee(value); });
}

cudaError_t cudaStreamCopyAttributes(cudaStream_t to, cudaStream_t from) {
  return call([&](Context& context) { context.streams[to].attributes = context.streams[from].attributes; });
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  return call([&](Context& context) {
    if (Capture* capture = context.streams.capture_for(stream)) capture->fail(cudaErrorStreamCaptureUnsupported);
    context.streams.forbid_strict_capture();
    context.synchronize();
  });
}

cudaError_t cudaStreamQuery(cudaStream_t stream) { return cudaStreamSynchronize(stream); }

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags) {
  return call([&](Context& context) {
    if (flags == cudaEventWaitExternal) return context.submit(stream, EventWait{event});
    context.streams.wait(stream, event);
  });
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
    if (Capture* capture = context.streams.capture_for(stream)) capture->fail(cudaErrorStreamCaptureUnsupported);
    // Unlike a host function, it is called after a fault too, and is told of it.
    auto bound = [&, status = context.fault()] { callback(stream, status, data); };
    context.call_host({[](void* function) { (*static_cast<decltype(bound)*>(function))(); }, &bound});
  });
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags) {
  return call([&](Context& context) {
    require(event != nullptr && flags <= (cudaEventBlockingSync | cudaEventDisableTiming | cudaEventInterprocess));
    require((flags & cudaEventInterprocess) == 0 || (flags & cudaEventDisableTiming) != 0);
    *event = context.streams.events.add({flags});
  });
}

cudaError_t cudaEventCreate(cudaEvent_t* event) { return cudaEventCreateWithFlags(event, cudaEventDefault); }

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  return call([&](Context& context) { context.streams.events.remove(event); });
}

cudaError_t cudaEventRecordWithFlags(cudaEvent_t event, cudaStream_t stream, unsigned flags) {
  return call([&](Context& context) {
    if (flags == cudaEventRecordExternal) return context.submit(stream, EventRecord{event});
    context.streams.record(event, stream);
  });
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  return cudaEventRecordWithFlags(event, stream, cudaEventRecordDefault);
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  return call([&](Context& context) { wait_for(context, context.streams.events[event]); });
}

cudaError_t cudaEventQuery(cudaEvent_t event) { return cudaEventSynchronize(event); }

cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t stop) {
  return call([&](Context& context) {
    require(milliseconds != nullptr);
    const Event &first = context.streams.events[start], &last = context.streams.events[stop];
    require(first.time && last.time && ((first.flags | last.flags) & cudaEventDisableTiming) == 0,
            cudaErrorInvalidResourceHandle);
    *milliseconds = std::chrono::duration<float, std::milli>(*last.time - *first.time).count();
  });
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode mode) {
  return begin_capture(stream, nullptr, {}, mode, false);
}

BANKSHOT_EXPORT cudaError_t cudaStreamBeginCapture_ptsz(cudaStream_t stream, cudaStreamCaptureMode mode) {
  return begin_capture(stream, nullptr, {}, mode, true);
}

cudaError_t cudaStreamBeginCaptureToGraph(cudaStream_t stream, cudaGraph_t graph, const cudaGraphNode_t* dependencies,
                                          const cudaGraphEdgeData* /*edges*/, size_t count,
                                          cudaStreamCaptureMode mode) {
  return begin_capture(stream, graph, {dependencies, count}, mode, false);
}

BANKSHOT_EXPORT cudaError_t cudaStreamBeginCaptureToGraph_ptsz(cudaStream_t stream, cudaGraph_t graph,
                                                               const cudaGraphNode_t* dependencies,
                                                               const cudaGraphEdgeData* /*edges*/, size_t count,
                                                               cudaStreamCaptureMode mode) {
  return begin_capture(stream, graph, {dependencies, count}, mode, true);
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
    pointee(status) = cudaStreamCaptureStatusNone;
    if (stream.capture == nullptr) return;
    *status = stream.capture->spoiled ? cudaStreamCaptureStatusInvalidated : cudaStreamCaptureStatusActive;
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
  return query([&](Context&) { std::swap(pointee(mode), Streams::thread_mode); });
}
