#include "driver/streams.hpp"

#include <algorithm>
#include <utility>

#include "driver/context.hpp"

namespace bankshot::driver {

using Kind = facts::StreamName::Kind;

CUstream Streams::create(unsigned flags, int priority) {
  require((flags & ~CU_STREAM_NON_BLOCKING) == 0);
  return streams_.add({flags,
                       std::clamp(priority, greatest_priority, least_priority),
                       {flags == CU_STREAM_NON_BLOCKING ? Kind::non_blocking : Kind::blocking, ++created_}});
}

CUstream Streams::handle_of(CUstream stream) {
  if (stream == nullptr) stream = default_is_per_thread ? CU_STREAM_PER_THREAD : CU_STREAM_LEGACY;
  if (stream == CU_STREAM_LEGACY) return legacy_;
  if (stream != CU_STREAM_PER_THREAD) return stream;
  CUstream& own = per_thread_[std::this_thread::get_id()];
  if (own == nullptr) own = streams_.add({.name = {Kind::per_thread, static_cast<int>(per_thread_.size())}});
  return own;
}

void Streams::destroy(CUstream stream) {
  const std::shared_ptr<Capture> capture = streams_[stream].capture;
  if (capture != nullptr && capture->streams.front() == stream) {
    for (CUstream member : capture->streams) streams_[member].capture = nullptr;
    std::erase(captures_, capture);
  }
  if (capture != nullptr) std::erase(capture->streams, stream);
  streams_.remove(stream);
  // The legacy stream still waits for its work. That of all destroyed streams shares one entry.
  if (auto entry = since_legacy_.extract(stream)) {
    TaskRef& orphans = since_legacy_[nullptr];
    orphans = context_.queue.add({.after = {orphans, entry.mapped()}});
    context_.queue.advance();
  }
}

Tasks Streams::in_front(CUstream handle) {
  const Stream& stream = (*this)[handle];
  Tasks tasks{stream.last};
  if (stream.name.kind == Kind::legacy)
    for (const auto& [other, last] : since_legacy_) tasks.push_back(last);
  else if (stream.blocks())
    tasks.push_back(streams_[legacy_].last);
  std::erase(tasks, nullptr);
  return tasks;
}

bool Streams::is_idle(CUstream stream) {
  return std::ranges::all_of(in_front(stream), [](const TaskRef& task) { return task->done; });
}

void Streams::append(CUstream handle, const TaskRef& task) {
  Stream& stream = (*this)[handle];
  stream.last = task;
  if (stream.name.kind == Kind::legacy)
    since_legacy_.clear();
  else if (stream.blocks())
    since_legacy_[handle_of(handle)] = task;
}

void Streams::add_callback(CUstream stream, Callback callback) {
  if (Capture* capture = capture_for(stream)) capture->fail(CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
  context_.submit(stream, std::move(callback));
}

Tasks Streams::waitable(CUstream stream) {
  if (Capture* capture = capture_for(stream)) capture->fail(CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
  forbid_strict_capture();
  return in_front(stream);
}

void Streams::synchronize(CUstream stream) { context_.wait_for(waitable(stream)); }
void Streams::query(CUstream stream) { context_.poll(waitable(stream)); }

CUevent Streams::create_event(unsigned flags) {
  require(flags <= (CU_EVENT_BLOCKING_SYNC | CU_EVENT_DISABLE_TIMING | CU_EVENT_INTERPROCESS));
  require((flags & CU_EVENT_INTERPROCESS) == 0 || (flags & CU_EVENT_DISABLE_TIMING) != 0);
  return events.add({flags});
}

void Streams::record(CUevent handle, CUstream stream, unsigned flags) {
  Event& event = events[handle];
  if (capture_for(stream) != nullptr && flags != CU_EVENT_RECORD_EXTERNAL)
    event = {event.flags, nullptr, (*this)[stream].capture, (*this)[stream].frontier};
  else
    context_.submit(stream, EventRecord{handle});
}

void Streams::wait(CUstream stream, CUevent handle, unsigned flags) {
  const Event& event = events[handle];
  Capture* own = capture_for(stream);
  if (own != nullptr && flags == CU_EVENT_WAIT_EXTERNAL) return add_to_capture(stream, EventWait{handle});
  if (const std::shared_ptr<Capture> capture = event.capture.lock())
    return join_capture(stream, capture, event.frontier);
  if (event.recorded == nullptr) return;
  if (own != nullptr) own->fail(CUDA_ERROR_STREAM_CAPTURE_ISOLATION);
  context_.submit(stream, EventWait{handle});
}

Tasks Streams::waitable(CUevent handle) {
  const Event& event = events[handle];
  if (const auto capture = event.capture.lock()) capture->fail(CUDA_ERROR_CAPTURED_EVENT);
  forbid_strict_capture();
  return event.recorded != nullptr ? Tasks{event.recorded} : Tasks{};
}

void Streams::synchronize(CUevent event) { context_.wait_for(waitable(event)); }
void Streams::query(CUevent event) { context_.poll(waitable(event)); }

float Streams::milliseconds_between(CUevent start, CUevent stop) {
  const Event &first = events[start], &last = events[stop];
  require(first.recorded && last.recorded && ((first.flags | last.flags) & CU_EVENT_DISABLE_TIMING) == 0,
          CUDA_ERROR_INVALID_HANDLE);
  require(context_.queue.poll({first.recorded, last.recorded}), CUDA_ERROR_NOT_READY);
  return static_cast<float>(1e3 * (last.recorded->end_seconds - first.recorded->end_seconds));
}

void Streams::reset() {
  events.clear();
  streams_.clear();
  since_legacy_.clear();
  per_thread_.clear();
  captures_.clear();
  legacy_ = streams_.add({.name = {Kind::legacy}});
}

}  // namespace bankshot::driver
