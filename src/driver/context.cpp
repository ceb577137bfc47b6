#include "driver/context.hpp"

#include <pthread.h>

#include <cstdio>
#include <new>
#include <utility>

#include "report/backlog.hpp"

namespace bankshot::driver {
namespace {

Context* instance = nullptr;
bool forked = false;  // as on a GPU, a child of a process that has used the device cannot

void write_out(std::string& text, std::FILE* stream) {
  if (!text.empty()) std::fwrite(text.data(), 1, text.size(), stream);
  text.clear();
}

// This runs after the program's own exit handlers and static destructors.
__attribute__((destructor)) void finish_at_exit() {
  // The process may be exiting while another thread runs a kernel.
  const std::unique_lock lock(Context::mutex(), std::try_to_lock);
  if (lock && Context::existing() != nullptr) instance->finish();
}

}  // namespace

Context::Context() {
  device.memory().add_observer(*this);
  report::declare_crashes();
  pthread_atfork(nullptr, nullptr, [] {
    forked = true;
    new (&mutex()) CallMutex;  // the thread that held it does not exist here
    instance->checks.on_fork();
  });
}

Context& Context::get() {
  require(!forked, CUDA_ERROR_NOT_INITIALIZED);
  if (instance == nullptr) instance = new Context;
  return *instance;
}

Context* Context::existing() { return forked ? nullptr : instance; }

CallMutex& Context::mutex() {
  static CallMutex mutex;
  return mutex;
}

TaskRef Context::submit(CUstream stream, Work work) {
  if (streams.capture_for(stream) != nullptr) {
    streams.add_to_capture(stream, std::move(work));
    return nullptr;
  }
  Task issued{.work = std::move(work), .stream = streams[stream].name, .after = streams.in_front(stream)};
  if (const Capture* capture = streams.own_capture()) issued.capture_missed = capture->call;
  const TaskRef task = enqueue(std::move(issued));
  streams.append(stream, task);
  queue.advance();
  return task;
}

TaskRef Context::enqueue(Task task) {
  if (const auto* allocate = std::get_if<Allocate>(&task.work)) allocations.hand_over(*allocate);
  if (auto* free = std::get_if<Free>(&task.work)) free->memory = allocations.take_back(free->address);
  if (const auto* wait = std::get_if<EventWait>(&task.work)) task.after.push_back(streams.events[wait->event].recorded);
  const auto* record = std::get_if<EventRecord>(&task.work);
  Event* event = record != nullptr ? &streams.events[record->event] : nullptr;
  TaskRef queued = queue.add(std::move(task));
  if (event != nullptr) *event = {event->flags, queued};
  return queued;
}

void Context::on_allocate(Region /*region*/, MemoryKind kind) {
  if (kind == MemoryKind::heap) has_used_heap_ = true;
}

void Context::after_waiting() {
  flush_output();
  fault_seen_ = faulted();
  require(!faulted(), fault_);
}

void Context::wait_for(const Tasks& tasks) {
  require(!in_host_function, CUDA_ERROR_NOT_PERMITTED);
  queue.wait_for(tasks);
  after_waiting();
}

void Context::synchronize() {
  require(!in_host_function, CUDA_ERROR_NOT_PERMITTED);
  queue.wait_for_all();
  after_waiting();
}

void Context::poll(const Tasks& tasks) {
  require(queue.poll(tasks), CUDA_ERROR_NOT_READY);
  after_waiting();
}

std::size_t& Context::limit_at(CUlimit limit) {
  switch (limit) {
    case CU_LIMIT_STACK_SIZE: return device.limits().stack_bytes;
    case CU_LIMIT_PRINTF_FIFO_SIZE: return device.limits().printf_bytes;
    case CU_LIMIT_MALLOC_HEAP_SIZE: return device.limits().heap_bytes;
    case CU_LIMIT_DEV_RUNTIME_PENDING_LAUNCH_COUNT: return settings.pending_launches;
    case CU_LIMIT_MAX_L2_FETCH_GRANULARITY: return settings.l2_fetch_bytes;
    case CU_LIMIT_PERSISTING_L2_CACHE_SIZE:
      require(device.profile().has_persisting_l2(), CUDA_ERROR_UNSUPPORTED_LIMIT);
      return settings.persisting_l2_bytes;
    case CU_LIMIT_DEV_RUNTIME_SYNC_DEPTH:
      require(device.profile().compute_capability < 90, CUDA_ERROR_UNSUPPORTED_LIMIT);
      return settings.sync_depth;
    default: throw Failure{CUDA_ERROR_INVALID_VALUE};
  }
}

void Context::set_limit(CUlimit limit, std::size_t value) {
  constexpr std::size_t max_stack_bytes = 512 << 10;
  require(limit != CU_LIMIT_STACK_SIZE || value <= max_stack_bytes);
  require(limit != CU_LIMIT_MALLOC_HEAP_SIZE || !has_used_heap_);
  require(limit != CU_LIMIT_PRINTF_FIFO_SIZE || !has_printed_);
  limit_at(limit) = value;
}

void Context::add_output(const std::string& printed, const std::string& complaints) {
  has_printed_ |= !printed.empty();
  printed_ += printed;
  complaints_ += complaints;
  if (printed_.size() > device.limits().printf_bytes) flush_output();
}

void Context::flush_output() {
  write_out(printed_, stdout);
  write_out(complaints_, stderr);
}

void Context::reset() {
  queue.drain();
  checks.on_host_after_all();
  flush_output();
  streams.reset();
  graphs.executables.clear();
  allocations.reset();
  modules.reset();
  device.limits() = {};
  has_used_heap_ = has_printed_ = false;
  settings = {};
  // After a fault, only a new process gets a working device.
  fault_seen_ = faulted();
  if (faulted()) fault_ = CUDA_ERROR_DEVICE_UNAVAILABLE;
}

void Context::finish() {
  queue.drain();
  checks.on_host_after_all();
  flush_output();
  checks.on_exit();
}

}  // namespace bankshot::driver
