#include <algorithm>
#include <set>
#include <utility>

#include "driver/context.hpp"
#include "driver/streams.hpp"

namespace bankshot::driver {
namespace {

// Whether each of `wanted` is in `frontier` or comes before it.
bool all_lead_to(Graphs& graphs, NodeList frontier, const NodeList& wanted) {
  std::set<CUgraphNode> reached;
  while (!frontier.empty()) {
    const Node& node = graphs.nodes[frontier.back()];
    const bool fresh = reached.insert(frontier.back()).second;
    frontier.pop_back();
    if (fresh) frontier.insert(frontier.end(), node.dependencies.begin(), node.dependencies.end());
  }
  return std::ranges::all_of(wanted, [&](CUgraphNode node) { return reached.contains(node); });
}

}  // namespace

void Capture::fail(CUresult error) {
  spoiled = true;
  throw Failure{error};
}

// One that the legacy stream would have to wait for.
Capture* Streams::blocking_capture() {
  for (const std::shared_ptr<Capture>& capture : captures_)
    if (std::ranges::any_of(capture->streams, [&](CUstream member) { return streams_[member].blocks(); }))
      return capture.get();
  return nullptr;
}

Capture* Streams::capture_for(CUstream stream) {
  if (Capture* other = blocking_capture(); other != nullptr && handle_of(stream) == legacy_)
    other->fail(CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
  Capture* capture = (*this)[stream].capture.get();
  require(capture == nullptr || !capture->spoiled, CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
  return capture;
}

CUstreamCaptureStatus Streams::capture_status(CUstream stream) {
  require(handle_of(stream) != legacy_ || blocking_capture() == nullptr, CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
  const Capture* capture = (*this)[stream].capture.get();
  if (capture == nullptr) return CU_STREAM_CAPTURE_STATUS_NONE;
  return capture->spoiled ? CU_STREAM_CAPTURE_STATUS_INVALIDATED : CU_STREAM_CAPTURE_STATUS_ACTIVE;
}

const Capture* Streams::own_capture() const {
  for (const std::shared_ptr<Capture>& capture : captures_)
    if (capture->thread == std::this_thread::get_id()) return capture.get();
  return nullptr;
}

void Streams::add_to_capture(CUstream handle, Work work) {
  Stream& stream = (*this)[handle];
  stream.frontier = {context_.graphs.add_node(stream.capture->graph, stream.frontier, std::move(work))};
}

void Streams::begin_capture(CUstream handle, CUstreamCaptureMode mode, CUgraph graph, NodeList frontier) {
  require(mode >= CU_STREAM_CAPTURE_MODE_GLOBAL && mode <= CU_STREAM_CAPTURE_MODE_RELAXED);
  require(graph == nullptr || context_.graphs.graphs.contains(graph));
  require(handle_of(handle) != legacy_, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
  Stream& stream = (*this)[handle];
  require(stream.capture == nullptr, CUDA_ERROR_ILLEGAL_STATE);
  stream.capture = captures_.emplace_back(
      std::make_shared<Capture>(Capture{.graph = graph != nullptr ? graph : context_.graphs.graphs.add({}),
                                        .mode = mode,
                                        .streams = {handle_of(handle)}}));
  stream.frontier = std::move(frontier);
}

CUgraph Streams::end_capture(CUstream handle) {
  const Stream& origin = (*this)[handle];
  const std::shared_ptr<Capture> capture = origin.capture;
  require(capture != nullptr, CUDA_ERROR_ILLEGAL_STATE);
  if (capture->streams.front() != handle_of(handle)) capture->fail(CUDA_ERROR_STREAM_CAPTURE_UNMATCHED);
  require(capture->mode == CU_STREAM_CAPTURE_MODE_RELAXED || capture->thread == std::this_thread::get_id(),
          CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD);

  NodeList ends;
  for (CUstream member : capture->streams) {
    Stream& stream = streams_[member];
    ends.insert(ends.end(), stream.frontier.begin(), stream.frontier.end());
    stream.capture = nullptr;
  }
  std::erase(captures_, capture);
  require(!capture->spoiled, CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
  require(all_lead_to(context_.graphs, origin.frontier, ends), CUDA_ERROR_STREAM_CAPTURE_UNJOINED);
  return capture->graph;
}

// A stream that waits for a captured event becomes part of that capture.
void Streams::join_capture(CUstream handle, const std::shared_ptr<Capture>& capture, const NodeList& frontier) {
  Stream& stream = (*this)[handle];
  if (stream.capture == nullptr) {
    if (handle_of(handle) == legacy_) capture->fail(CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
    capture->streams.push_back(handle_of(handle));
    stream.capture = capture;
    stream.frontier.clear();
  } else if (stream.capture != capture) {
    stream.capture->fail(CUDA_ERROR_STREAM_CAPTURE_MERGE);
  }
  for (CUgraphNode node : frontier)
    if (std::ranges::count(stream.frontier, node) == 0) stream.frontier.push_back(node);
}

void Streams::forbid_capture() {
  if (!captures_.empty()) captures_.front()->fail(CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
}

void Streams::forbid_strict_capture() {
  if (thread_mode == CU_STREAM_CAPTURE_MODE_RELAXED) return;
  for (const std::shared_ptr<Capture>& capture : captures_) {
    const bool forbids = capture->thread == std::this_thread::get_id()
                             ? capture->mode != CU_STREAM_CAPTURE_MODE_RELAXED
                             : capture->mode == CU_STREAM_CAPTURE_MODE_GLOBAL && thread_mode == capture->mode;
    if (forbids) capture->fail(CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
  }
}

}  // namespace bankshot::driver
