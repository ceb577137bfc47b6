#include "runtime/streams.hpp"

#include <algorithm>
#include <set>

namespace bankshot::runtime {
namespace {

// Whether each of `wanted` is in `frontier` or comes before it.
bool all_lead_to(Graphs& graphs, NodeList frontier, const NodeList& wanted) {
  std::set<cudaGraphNode_t> reached;
  while (!frontier.empty()) {
    const Node& node = graphs.nodes[frontier.back()];
    const bool fresh = reached.insert(frontier.back()).second;
    frontier.pop_back();
    if (fresh) frontier.insert(frontier.end(), node.dependencies.begin(), node.dependencies.end());
  }
  return std::ranges::all_of(wanted, [&](cudaGraphNode_t node) { return reached.contains(node); });
}

}  // namespace

void Capture::fail(cudaError_t error) {
  spoiled = true;
  throw Failure{error};
}

cudaStream_t Streams::handle_of(cudaStream_t stream) {
  if (stream == nullptr) stream = default_is_per_thread ? cudaStreamPerThread : cudaStreamLegacy;
  if (stream == cudaStreamLegacy) return legacy_;
  if (stream != cudaStreamPerThread) return stream;
  cudaStream_t& own = per_thread_[std::this_thread::get_id()];
  if (own == nullptr) own = create({});
  return own;
}

void Streams::destroy(cudaStream_t stream) {
  const std::shared_ptr<Capture> capture = streams_[stream].capture;
  if (capture != nullptr && capture->streams.front() == stream) {
    for (cudaStream_t member : capture->streams) streams_[member].capture = nullptr;
    std::erase(captures_, capture);
  }
  if (capture != nullptr) std::erase(capture->streams, stream);
  streams_.remove(stream);
}

Capture* Streams::capture_for(cudaStream_t stream) {
  if (handle_of(stream) == legacy_)
    for (const std::shared_ptr<Capture>& capture : captures_)
      for (cudaStream_t member : capture->streams)
        if ((streams_[member].flags & cudaStreamNonBlocking) == 0) capture->fail(cudaErrorStreamCaptureImplicit);
  Capture* capture = (*this)[stream].capture.get();
  require(capture == nullptr || !capture->spoiled, cudaErrorStreamCaptureInvalidated);
  return capture;
}

void Streams::add_to_capture(cudaStream_t handle, Work work) {
  Stream& stream = (*this)[handle];
  stream.frontier = {graphs_.add_node(stream.capture->graph, stream.frontier, std::move(work))};
}

void Streams::begin_capture(cudaStream_t handle, cudaStreamCaptureMode mode, cudaGraph_t graph, NodeList frontier) {
  require(mode >= cudaStreamCaptureModeGlobal && mode <= cudaStreamCaptureModeRelaxed);
  require(handle_of(handle) != legacy_, cudaErrorStreamCaptureUnsupported);
  Stream& stream = (*this)[handle];
  require(stream.capture == nullptr, cudaErrorIllegalState);
  stream.capture = captures_.emplace_back(std::make_shared<Capture>(Capture{
      .graph = graph != nullptr ? graph : graphs_.graphs.add({}), .mode = mode, .streams = {handle_of(handle)}}));
  stream.frontier = std::move(frontier);
}

cudaGraph_t Streams::end_capture(cudaStream_t handle) {
  const Stream& origin = (*this)[handle];
  const std::shared_ptr<Capture> capture = origin.capture;
  require(capture != nullptr, cudaErrorIllegalState);
  if (capture->streams.front() != handle_of(handle)) capture->fail(cudaErrorStreamCaptureUnmatched);
  require(capture->mode == cudaStreamCaptureModeRelaxed || capture->thread == std::this_thread::get_id(),
          cudaErrorStreamCaptureWrongThread);

  NodeList ends;
  for (cudaStream_t member : capture->streams) {
    Stream& stream = streams_[member];
    ends.insert(ends.end(), stream.frontier.begin(), stream.frontier.end());
    stream.capture = nullptr;
  }
  std::erase(captures_, capture);
  require(!capture->spoiled, cudaErrorStreamCaptureInvalidated);
  require(all_lead_to(graphs_, origin.frontier, ends), cudaErrorStreamCaptureUnjoined);
  return capture->graph;
}

void Streams::record(cudaEvent_t handle, cudaStream_t stream) {
  Event& event = events[handle];
  if (capture_for(stream) == nullptr) return event.record_now();
  event = {event.flags, std::nullopt, (*this)[stream].capture, (*this)[stream].frontier};
}

void Streams::wait(cudaStream_t handle, cudaEvent_t event_handle) {
  const Event& event = events[event_handle];
  Capture* own = capture_for(handle);
  const std::shared_ptr<Capture> capture = event.capture.lock();
  if (capture == nullptr) {
    if (own != nullptr && event.time) own->fail(cudaErrorStreamCaptureIsolation);
    return;
  }

  Stream& stream = (*this)[handle];
  if (own == nullptr) {
    if (handle_of(handle) == legacy_) capture->fail(cudaErrorStreamCaptureImplicit);
    capture->streams.push_back(handle_of(handle));
    stream.capture = capture;
    stream.frontier.clear();
  } else if (own != capture.get()) {
    own->fail(cudaErrorStreamCaptureMerge);
  }
  for (cudaGraphNode_t node : event.frontier)
    if (std::ranges::count(stream.frontier, node) == 0) stream.frontier.push_back(node);
}

void Streams::forbid_capture() {
  if (!captures_.empty()) captures_.front()->fail(cudaErrorStreamCaptureUnsupported);
}

void Streams::forbid_strict_capture() {
  if (thread_mode == cudaStreamCaptureModeRelaxed) return;
  for (const std::shared_ptr<Capture>& capture : captures_) {
    const bool forbids = capture->thread == std::this_thread::get_id()
                             ? capture->mode != cudaStreamCaptureModeRelaxed
                             : capture->mode == cudaStreamCaptureModeGlobal && thread_mode == capture->mode;
    if (forbids) capture->fail(cudaErrorStreamCaptureUnsupported);
  }
}

void Streams::reset() {
  events.clear();
  streams_.clear();
  per_thread_.clear();
  captures_.clear();
  legacy_ = create({});
}

}  // namespace bankshot::runtime
