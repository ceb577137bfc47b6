#pragma once

#include <map>
#include <memory>
#include <thread>
#include <vector>

#include "driver/graphs.hpp"

namespace bankshot::driver {

struct Capture;

struct Stream {
  unsigned flags = 0;
  int priority = 0;
  facts::StreamName name{};
  std::map<CUstreamAttrID, CUstreamAttrValue> attributes{};
  TaskRef last{};

  std::shared_ptr<Capture> capture{};
  NodeList frontier{};  // what the next captured node depends on

  // Whether it and the legacy default stream wait for one another.
  bool blocks() const { return (flags & CU_STREAM_NON_BLOCKING) == 0; }
};

struct Event {
  unsigned flags = 0;
  TaskRef recorded{};
  std::weak_ptr<Capture> capture{};  // in which it was last recorded
  NodeList frontier{};
};

struct Capture {
  CUgraph graph = nullptr;
  CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_GLOBAL;
  std::shared_ptr<const HostStack> call = std::make_shared<HostStack>(HostStack::here());
  std::thread::id thread = std::this_thread::get_id();
  std::vector<CUstream> streams{};  // the one that began it is first
  bool spoiled = false;

  // Spoils the capture and fails the call.
  [[noreturn]] void fail(CUresult error);
};

// Streams, events, and the capture of streams into graphs.
class Streams {
 public:
  static constexpr int least_priority = 0, greatest_priority = -5;

  explicit Streams(Context& context) : context_(context) { reset(); }

  CUstream create(unsigned flags, int priority);
  void destroy(CUstream stream);
  // Resolves the names of the default streams.
  CUstream handle_of(CUstream stream);
  Stream& operator[](CUstream stream) { return streams_[handle_of(stream)]; }
  bool exists(CUstream stream) { return streams_.contains(handle_of(stream)); }

  // What work issued to the stream now would have to wait for.
  Tasks in_front(CUstream stream);
  bool is_idle(CUstream stream);
  void append(CUstream stream, const TaskRef& task);
  void add_callback(CUstream stream, Callback callback);
  void synchronize(CUstream stream);
  void query(CUstream stream);

  CUevent create_event(unsigned flags);
  void record(CUevent event, CUstream stream, unsigned flags = 0);
  void wait(CUstream stream, CUevent event, unsigned flags);
  void synchronize(CUevent event);
  void query(CUevent event);
  float milliseconds_between(CUevent start, CUevent stop);

  // The capture that work issued to this stream goes into, if any. Fails the call if no work may be issued to it.
  Capture* capture_for(CUstream stream);
  CUstreamCaptureStatus capture_status(CUstream stream);
  // One that this thread began; null if there is none.
  const Capture* own_capture() const;
  void add_to_capture(CUstream stream, Work work);
  void begin_capture(CUstream stream, CUstreamCaptureMode mode, CUgraph graph, NodeList frontier);
  CUgraph end_capture(CUstream stream);
  // For calls that a capture forbids: those that wait for the device, and those such as cudaMalloc that are "unsafe".
  void forbid_capture();
  void forbid_strict_capture();

  void reset();

  Handles<CUevent, Event> events;
  // True during a call through a name that ends in _ptsz or _ptds.
  static inline thread_local bool default_is_per_thread = false;
  static inline thread_local CUstreamCaptureMode thread_mode = CU_STREAM_CAPTURE_MODE_GLOBAL;

 private:
  Tasks waitable(CUstream stream);
  Tasks waitable(CUevent event);
  Capture* blocking_capture();
  void join_capture(CUstream stream, const std::shared_ptr<Capture>& capture, const NodeList& frontier);

  Context& context_;
  Handles<CUstream, Stream> streams_;
  CUstream legacy_ = nullptr;
  std::map<CUstream, TaskRef> since_legacy_;  // the last work of the blocking streams, if after the legacy stream's
  std::map<std::thread::id, CUstream> per_thread_;
  std::vector<std::shared_ptr<Capture>> captures_;
  int created_ = 0;
};

}  // namespace bankshot::driver
