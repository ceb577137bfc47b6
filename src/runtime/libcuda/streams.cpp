// Streams and events.

#include "runtime/libcuda/call.hpp"

using namespace bankshot;
using namespace bankshot::runtime;

CUresult cuStreamCreateWithPriority(CUstream* stream, unsigned flags, int priority) {
  return in_context([&](Context& context) {
    require(stream != nullptr);
    *stream = context.streams.create(flags, priority);
  });
}

CUresult cuStreamCreate(CUstream* stream, unsigned flags) {
  return cuStreamCreateWithPriority(stream, flags, Streams::least_priority);
}

CUresult cuStreamDestroy(CUstream stream) {
  return in_stream(stream, [&](Context& context) { context.streams.destroy(stream); });
}

CUresult cuStreamGetFlags(CUstream stream, unsigned* flags) {
  return in_stream(stream, [&](Context& context) { pointee(flags) = context.streams[stream].flags; });
}

CUresult cuStreamGetPriority(CUstream stream, int* priority) {
  return in_stream(stream, [&](Context& context) { pointee(priority) = context.streams[stream].priority; });
}

CUresult cuStreamGetId(CUstream stream, unsigned long long* id) {
  return in_stream(stream, [&](Context& context) { pointee(id) = address_of(context.streams.handle_of(stream)); });
}

CUresult cuStreamGetDevice(CUstream stream, CUdevice* device) {
  return in_stream(stream, [&](Context&) { pointee(device) = 0; });
}

CUresult cuStreamGetCtx(CUstream stream, CUcontext* owner) {
  return in_stream(stream, [&](Context&) {
    CUcontext current = CurrentContexts::current();
    pointee(owner) = current != nullptr ? current : CurrentContexts::get().primary();
  });
}

CUresult cuStreamGetCtx_v2(CUstream stream, CUcontext* owner, CUgreenCtx* green) {
  if (green != nullptr) *green = nullptr;
  return cuStreamGetCtx(stream, owner);
}

CUresult cuStreamSynchronize(CUstream stream) {
  return in_stream(stream, [&](Context& context) { context.streams.synchronize(stream); });
}

CUresult cuStreamQuery(CUstream stream) {
  return in_stream(stream, [&](Context& context) { context.streams.query(stream); });
}

CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned flags) {
  return in_stream(stream, [&](Context& context) { context.streams.wait(stream, event, flags); });
}

CUresult cuLaunchHostFunc(CUstream stream, CUhostFn function, void* data) {
  return in_stream(stream, [&](Context& context) {
    require(function != nullptr);
    context.submit(stream, HostCall{function, data});
  });
}

CUresult cuStreamAddCallback(CUstream stream, CUstreamCallback callback, void* data, unsigned flags) {
  return in_stream(stream, [&](Context& context) {
    require(callback != nullptr && flags == 0);
    context.streams.add_callback(stream, {[=](CUresult status) { callback(stream, status, data); }});
  });
}

CUresult cuEventCreate(CUevent* event, unsigned flags) {
  return in_context([&](Context& context) {
    require(event != nullptr);
    *event = context.streams.create_event(flags);
  });
}

CUresult cuEventDestroy(CUevent event) {
  return attempt_unless_faulted([&](Context& context) { context.streams.events.remove(event); });
}

CUresult cuEventRecordWithFlags(CUevent event, CUstream stream, unsigned flags) {
  return in_stream(stream, [&](Context& context) { context.streams.record(event, stream, flags); });
}

CUresult cuEventRecord(CUevent event, CUstream stream) { return cuEventRecordWithFlags(event, stream, 0); }

CUresult cuEventSynchronize(CUevent event) {
  return attempt_unless_faulted([&](Context& context) { context.streams.synchronize(event); });
}

CUresult cuEventQuery(CUevent event) {
  return attempt_unless_faulted([&](Context& context) { context.streams.query(event); });
}

CUresult cuEventElapsedTime(float* milliseconds, CUevent start, CUevent stop) {
  return attempt_unless_faulted([&](Context& context) {
    require(milliseconds != nullptr);
    *milliseconds = context.streams.milliseconds_between(start, stop);
  });
}

// Its name before CUDA 13.
#undef cuEventElapsedTime
BANKSHOT_EXPORT CUresult cuEventElapsedTime(float* milliseconds, CUevent start, CUevent stop) {
  return cuEventElapsedTime_v2(milliseconds, start, stop);
}
