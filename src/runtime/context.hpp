#pragma once

#include <array>
#include <map>
#include <mutex>
#include <string>

#include "engine/device.hpp"
#include "report/journal.hpp"
#include "runtime/allocations.hpp"
#include "runtime/modules.hpp"
#include "runtime/streams.hpp"

namespace bankshot::runtime {

// What is set and read back, but changes nothing on a CPU.
struct Preferences {
  unsigned device_flags = 0;
  cudaFuncCache cache = cudaFuncCachePreferNone;
  std::size_t pending_launches = 2048;
  std::size_t l2_fetch_bytes = 64;
  std::size_t persisting_l2_bytes = 9600 << 10;
};

struct TextureObject {
  cudaResourceDesc resource;
  cudaTextureDesc sampling;
};

// The one device's primary context. It is made by the first call that needs it and never destroyed, since the program's
// static destructors still call the API.
class Context {
 public:
  static Context& get();
  // These exist from the start, and making them has no effect on the process.
  static std::recursive_mutex& mutex();
  static Modules& registered_modules();
  // Prints what kernels have printed, if any has run.
  static void flush_at_exit();

  // Does `work` now, or adds it to the graph that `stream` is being captured into.
  void submit(cudaStream_t stream, Work work);
  // Where the program waits for the device: kernels' output appears, and a fault fails this call and all later ones.
  void synchronize();
  void call_host(const HostCall& call);

  void finish_launch(const engine::LaunchResult& result, cudaError_t fault);
  void flush_output();
  cudaError_t fault() const { return fault_; }
  bool faulted() const { return fault_ != cudaSuccess; }
  cudaError_t sticky_error() const { return fault_seen_ ? fault_ : cudaSuccess; }
  void reset();

  const report::JournalWriter journal = report::JournalWriter::from_environment();
  engine::Device device{journal.options()};
  Modules& modules = registered_modules();
  Allocations allocations{device.memory()};
  Graphs graphs;
  Streams streams{graphs};
  std::map<cudaTextureObject_t, TextureObject> textures;
  Handles<cudaLibrary_t, Module*> libraries;
  Preferences preferences;

 private:
  Context();

  cudaError_t fault_ = cudaSuccess;
  bool fault_seen_ = false;
  std::string printed_;
  std::string complaints_;
};

// What cudaGetLastError returns.
cudaError_t& last_error();

// Ends the process with an `unsupported` finding, at the program's call unless `place` is given.
[[noreturn]] void refuse(const std::string& message, const SourceLocation& place = {});

// For a catch block: the error of a Failure, which becomes the last error. Anything else is what Bankshot cannot do,
// and ends the process with a message.
cudaError_t error_of_exception();

// Runs the body of an API call that still works after a kernel has faulted. Calls are serialised.
template <typename Body>
cudaError_t query(const Body& body) {
  const std::scoped_lock lock(Context::mutex());
  try {
    body(Context::get());
    return cudaSuccess;
  } catch (...) {
    return error_of_exception();
  }
}

// Runs the body of any other API call.
template <typename Body>
cudaError_t call(const Body& body) {
  return query([&](Context& context) {
    require(context.sticky_error() == cudaSuccess, context.sticky_error());
    body(context);
  });
}

// Runs the body of a driver call. The two APIs share their error codes, but the driver keeps no last error.
CUresult driver_call(const auto& body) {
  const cudaError_t last = last_error();
  const auto result = static_cast<CUresult>(query(body));
  last_error() = last;
  return result;
}

}  // namespace bankshot::runtime
