// What the stand-in does to the process that it is loaded into, apart from answering its calls.

#include <dlfcn.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>

#include "driver/checks/graph_sources.hpp"
#include "driver/context.hpp"
#include "runtime/abi.hpp"
#include "runtime/error_texts.hpp"
#include "runtime/per_thread.hpp"

namespace bankshot::runtime {

PerThreadDefault::PerThreadDefault() { Streams::default_is_per_thread = true; }
PerThreadDefault::~PerThreadDefault() { Streams::default_is_per_thread = false; }

}  // namespace bankshot::runtime

const char* bankshot::driver::name_of_error(CUresult error) {
  const runtime::ErrorText* text = find_text(runtime::runtime_error_texts(), error);
  return text != nullptr ? text->name : "an unknown error";
}

// The program's exit handlers and static destructors may still launch kernels, so no static object of the stand-in is
// ever destroyed, nor any of the main thread's own. The linker sends the stand-in's registrations here.
extern "C" int __wrap___cxa_atexit(void (* /*destroy*/)(void*), void* /*object*/, void* /*library*/) { return 0; }

extern "C" int __real___cxa_thread_atexit(void (*destroy)(void*), void* object, void* library);
extern "C" int __wrap___cxa_thread_atexit(void (*destroy)(void*), void* object, void* library) {
  const bool is_main_thread = syscall(SYS_gettid) == getpid();  // gettid() came only with glibc 2.30
  return is_main_thread ? 0 : __real___cxa_thread_atexit(destroy, object, library);
}

// The one way to learn that memory which a graph copies from has gone.
BANKSHOT_EXPORT void free(void* block) noexcept {
  using Free = void(void*);
  static std::atomic<Free*> next = nullptr;
  static std::atomic_flag asked;
  // dlsym may free, and that block is then lost.
  if (next == nullptr && !asked.test_and_set()) next = reinterpret_cast<Free*>(dlsym(RTLD_NEXT, "free"));
  bankshot::driver::graph_sources::on_free(block);
  if (Free* real = next) real(block);
}
