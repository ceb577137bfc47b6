#include "runtime/context.hpp"

#include <pthread.h>

#include <cstdio>
#include <new>

#include "model/error.hpp"
#include "runtime/call_site.hpp"

namespace bankshot::runtime {
namespace {

Context* instance = nullptr;
bool forked = false;  // as on a GPU, a child of a process that has used the device cannot

void write_out(std::string& text, std::FILE* stream) {
  std::fwrite(text.data(), 1, text.size(), stream);
  text.clear();
}

}  // namespace

Context::Context() {
  pthread_atfork(nullptr, nullptr, [] {
    forked = true;
    new (&mutex()) std::recursive_mutex;  // the thread that held it does not exist here
  });
}

Context& Context::get() {
  require(!forked, cudaErrorInitializationError);
  if (instance == nullptr) instance = new Context;
  return *instance;
}

std::recursive_mutex& Context::mutex() {
  static std::recursive_mutex mutex;
  return mutex;
}

Modules& Context::registered_modules() {
  static auto* modules = new Modules;
  return *modules;
}

void Context::flush_at_exit() {
  if (instance != nullptr && !forked) instance->flush_output();
}

void Context::submit(cudaStream_t stream, Work work) {
  if (streams.capture_for(stream) != nullptr) return streams.add_to_capture(stream, std::move(work));
  perform(*this, work);
}

void Context::synchronize() {
  flush_output();
  fault_seen_ = faulted();
  require(!faulted(), fault_);
}

void Context::call_host(const HostCall& call) {
  flush_output();
  // The function may wait for a thread that is about to call the API.
  mutex().unlock();
  call.fn(call.userData);
  mutex().lock();
}

void Context::finish_launch(const engine::LaunchResult& result, cudaError_t fault) {
  journal.add_launch(result.record);
  fault_ = fault;
  printed_ += result.printed;
  complaints_ += result.complaints;
  if (printed_.size() > device.limits().printf_bytes) flush_output();
}

void Context::flush_output() {
  write_out(printed_, stdout);
  write_out(complaints_, stderr);
}

void Context::reset() {
  flush_output();
  for (const auto& [handle, texture] : textures) device.destroy_texture(handle);
  textures.clear();
  streams.reset();
  graphs.executables.clear();
  allocations.reset();
  modules.reset();
  device.limits() = {};
  preferences = {};
  // After a fault, only a new process gets a working device.
  fault_seen_ = faulted();
  if (faulted()) fault_ = cudaErrorDevicesUnavailable;
}

cudaError_t& last_error() {
  static thread_local cudaError_t error = cudaSuccess;
  return error;
}

void refuse(const std::string& message, const SourceLocation& place) {
  Context::flush_at_exit();
  const auto journal = report::JournalWriter::from_environment();
  journal.refuse(message, place.file.empty() ? call_site(journal.options()) : place);
}

cudaError_t error_of_exception() {
  try {
    throw;
  } catch (const Failure& failure) {
    return last_error() = failure.error;
  } catch (const Error& error) {
    refuse(error.what(), error.place());
  } catch (const std::bad_alloc&) {
    refuse("this machine has run out of memory");
  } catch (const std::exception& error) {
    refuse(std::string("internal error: ") + error.what());
  }
}

}  // namespace bankshot::runtime
