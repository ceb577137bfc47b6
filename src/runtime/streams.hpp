#pragma once

#include <chrono>
#include <map>
#include <memory>
#include <optional>
#include <thread>
#include <vector>

#include "runtime/graphs.hpp"

namespace bankshot::runtime {

struct Capture;

// Work is done as it is issued, so a stream holds nothing but its settings and its place in a capture.
struct Stream {
  unsigned flags = 0;
  int priority = 0;
  std::map<cudaStreamAttrID, cudaStreamAttrValue> attributes{};
  std::shared_ptr<Capture> capture{};
  NodeList frontier{};  // what the next captured node depends on
};

struct Event {
  using Clock = std::chrono::steady_clock;

  unsigned flags = 0;
  std::optional<Clock::time_point> time{};
  std::weak_ptr<Capture> capture{};  // in which it was last recorded
  NodeList frontier{};

  void record_now() { *this = {flags, Clock::now()}; }
};

struct Capture {
  cudaGraph_t graph = nullptr;
  cudaStreamCaptureMode mode = cudaStreamCaptureModeGlobal;
  std::thread::id thread = std::this_thread::get_id();
  std::vector<cudaStream_t> streams{};  // the one that began it is first
  bool spoiled = false;

  // Spoils the capture and fails the call.
  [[noreturn]] void fail(cudaError_t error);
};

class Streams {
 public:
  explicit Streams(Graphs& graphs) : graphs_(graphs) {}

  // Resolves the names of the default streams.
  cudaStream_t handle_of(cudaStream_t stream);
  Stream& operator[](cudaStream_t stream) { return streams_[handle_of(stream)]; }
  bool exists(cudaStream_t stream) { return streams_.contains(handle_of(stream)); }
  bool any_created() const { return streams_.size() > 1; }
  cudaStream_t create(Stream stream) { return streams_.add(std::move(stream)); }
  void destroy(cudaStream_t stream);

  // The capture that work issued to this stream goes into, if any. Fails the call if no work may be issued to it.
  Capture* capture_for(cudaStream_t stream);
  void add_to_capture(cudaStream_t stream, Work work);

  void begin_capture(cudaStream_t stream, cudaStreamCaptureMode mode, cudaGraph_t graph, NodeList frontier);
  cudaGraph_t end_capture(cudaStream_t stream);
  void record(cudaEvent_t event, cudaStream_t stream);
  void wait(cudaStream_t stream, cudaEvent_t event);

  // For calls that a capture forbids: those that wait for the device, and those such as cudaMalloc that are "unsafe".
  void forbid_capture();
  void forbid_strict_capture();

  void reset();

  Handles<cudaEvent_t, Event> events;
  // The two kinds of default stream differ only in captures, so beginning one is what tells which the program uses.
  bool default_is_per_thread = false;
  static inline thread_local cudaStreamCaptureMode thread_mode = cudaStreamCaptureModeGlobal;

 private:
  Graphs& graphs_;
  Handles<cudaStream_t, Stream> streams_;
  cudaStream_t legacy_ = streams_.add({});
  std::map<std::thread::id, cudaStream_t> per_thread_;
  std::vector<std::shared_ptr<Capture>> captures_;
};

}  // namespace bankshot::runtime
