#include "model/python_interpreter.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "model/library_paths.hpp"

namespace bankshot::python {
namespace {

struct Object;
struct Thread;

template <typename Signature>
struct Import {
  explicit Import(const char* name) : function(reinterpret_cast<Signature*>(dlsym(RTLD_DEFAULT, name))) {}
  auto operator()(auto... arguments) const { return function(arguments...); }

  Signature* function;
};

struct Api {
  Import<int()> is_running{"Py_IsInitialized"};
  Import<Thread*()> own_thread{"PyGILState_GetThisThreadState"};
  Import<int()> lock{"PyGILState_Ensure"};
  Import<void(int)> unlock{"PyGILState_Release"};
  Import<int()> holds_lock{"PyGILState_Check"};
  Import<Thread*()> leave{"PyEval_SaveThread"};
  Import<void(Thread*)> come_back{"PyEval_RestoreThread"};
  Import<int()> stop_collector{"PyGC_Disable"};  // the newest of these, from 3.10
  Import<int()> start_collector{"PyGC_Enable"};
  Import<void(Object**, Object**, Object**)> take_exception{"PyErr_Fetch"};
  Import<void(Object*, Object*, Object*)> restore_exception{"PyErr_Restore"};
  Import<Object*(Thread*)> top_frame{"PyThreadState_GetFrame"};
  Import<Object*(Object*)> caller_of{"PyFrame_GetBack"};
  Import<Object*(Object*)> code_of{"PyFrame_GetCode"};
  Import<int(Object*)> line_of{"PyFrame_GetLineNumber"};
  Import<Object*(Object*, const char*)> attribute{"PyObject_GetAttrString"};
  Import<const char*(Object*, long*)> utf8{"PyUnicode_AsUTF8AndSize"};
  Import<void(Object*)> drop{"Py_DecRef"};
};

// Null unless this thread belongs to a live interpreter.
const Api* api_of_thread() {
  static const Api api;
  return api.stop_collector.function != nullptr && api.is_running() != 0 && api.own_thread() != nullptr ? &api
                                                                                                        : nullptr;
}

// Holds the interpreter's lock, and keeps the program's finalisers from running in the middle of an API call.
class Visit {
 public:
  explicit Visit(const Api& api) : api_(api), lock_state_(api.lock()), collected_(api.stop_collector() != 0) {
    api.take_exception(&type_, &value_, &traceback_);
  }
  Visit(const Visit&) = delete;
  Visit& operator=(const Visit&) = delete;
  ~Visit() {
    api_.restore_exception(type_, value_, traceback_);
    if (collected_) api_.start_collector();
    api_.unlock(lock_state_);
  }

 private:
  const Api& api_;
  int lock_state_;
  bool collected_;
  Object *type_ = nullptr, *value_ = nullptr, *traceback_ = nullptr;
};

std::string text_of(const Api& api, Object* code, const char* name) {
  Object* value = api.attribute(code, name);
  const char* utf8 = value != nullptr ? api.utf8(value, nullptr) : nullptr;
  std::string text = utf8 != nullptr ? utf8 : "";
  api.drop(value);
  return text;
}

// There is one for each place, so that its address can stand for the place as a return address does.
const Frame& frame_of(const Api& api, Object* frame) {
  static std::map<std::tuple<std::string, int, std::string>, Frame> frames;  // guarded by the interpreter's lock
  Object* code = api.code_of(frame);
  const auto [entry, is_new] =
      frames.try_emplace({text_of(api, code, "co_filename"), api.line_of(frame), text_of(api, code, "co_name")});
  api.drop(code);
  if (const auto& [file, line, function] = entry->first; is_new) {
    const std::string path = std::filesystem::path(file).lexically_normal();
    entry->second = {.source = {path, line}, .function = function, .library = is_library(path, {})};
  }
  return entry->second;
}

const void* file_of(const void* code) {
  Dl_info info{};
  return dladdr(code, &info) != 0 ? info.dli_fbase : nullptr;
}

bool is_interpreters(const Api& api, const void* code) {
  static const void* const interpreter = file_of(reinterpret_cast<const void*>(api.lock.function));
  static std::map<const void*, bool> known;  // dladdr searches all of a library's symbols
  const auto [entry, is_new] = known.try_emplace(code);
  if (is_new) entry->second = file_of(code) == interpreter;
  return entry->second;
}

}  // namespace

bool is_this_process() {
  static const bool found = dlsym(RTLD_DEFAULT, "Py_IsInitialized") != nullptr;
  return found;
}

void add_frames(HostStack& stack) {
  const Api* api = api_of_thread();
  if (api == nullptr) return;
  const Visit visit(*api);
  auto& addresses = stack.return_addresses;
  addresses.erase(std::ranges::find_if(addresses, [&](const void* code) { return is_interpreters(*api, code); }),
                  addresses.end());
  std::vector<const Frame*> places;
  for (Object* frame = api->top_frame(api->own_thread()); frame != nullptr;) {
    places.push_back(&frame_of(*api, frame));
    api->drop(std::exchange(frame, api->caller_of(frame)));
  }
  for (const Frame* place : places) {
    // Frameworks make functions with exec(). Such code is the user's only under `python -c`.
    const bool is_made_up = place->source.file == "<string>" && place->source.file != places.back()->source.file;
    if (place->library || is_made_up) continue;
    addresses.push_back(place);
    stack.frames.push_back(*place);
  }
}

void while_unlocked(const std::function<void()>& wait) {
  const Api* api = api_of_thread();
  Thread* thread = api != nullptr && api->holds_lock() != 0 ? api->leave() : nullptr;
  wait();
  if (thread != nullptr) api->come_back(thread);
}

}  // namespace bankshot::python
