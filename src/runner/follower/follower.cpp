// Preloaded into every process that descends from Bankshot. A child that is given an environment of its own, as by
// `env -i` or Python's subprocess, would otherwise miss the stand-in and run unseen.
//
// exec may be called between vfork and exec, so nothing here takes a lock or uses the heap after the library is loaded.
#include <alloca.h>
#include <dlfcn.h>
#include <spawn.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <span>
#include <string_view>

#include "variables.hpp"

namespace bankshot::runner {
namespace {

using Vector = char* const*;  // ends with a null pointer

struct Variable {
  std::string_view prefix;  // "NAME="
  std::string_view value;
};

std::array<Variable, 16> inherited;
std::size_t inherited_count = 0;
char* wrapper = nullptr;

struct {
  decltype(&::execve) execve;
  decltype(&::execvpe) execvpe;
  decltype(&::fexecve) fexecve;
  decltype(&::posix_spawn) posix_spawn;
  decltype(&::posix_spawnp) posix_spawnp;
  decltype(&::system) system;
  decltype(&::popen) popen;
} real;

template <typename Function>
void find_next(Function& function, const char* name) {
  function = reinterpret_cast<Function>(dlsym(RTLD_NEXT, name));
}

// Also called on first use, since another library's constructor may start a process.
__attribute__((constructor)) void prepare() {
  if (real.popen != nullptr) return;
  find_next(real.execve, "execve");
  find_next(real.execvpe, "execvpe");
  find_next(real.fexecve, "fexecve");
  find_next(real.posix_spawn, "posix_spawn");
  find_next(real.posix_spawnp, "posix_spawnp");
  find_next(real.system, "system");
  find_next(real.popen, "popen");
  if (const char* program = std::getenv(wrapper_variable)) wrapper = strdup(program);

  const char* lines = std::getenv(inheritance_variable);
  char* own = nullptr;
  if (lines == nullptr || asprintf(&own, "%s=%s", inheritance_variable, lines) < 0) return;
  const auto add = [](const char* begin, const char* end) {
    const char* value = std::find(begin, end, '=') + 1;
    if (value <= end && inherited_count < inherited.size())
      inherited[inherited_count++] = {{begin, value}, {value, end}};
  };
  const char* const end = own + std::strlen(own);
  add(own, end);
  for (const char* line = std::strchr(own, '=') + 1; line < end; line = std::find(line, end, '\n') + 1)
    add(line, std::find(line, end, '\n'));
}

std::span<char* const> elements_of(Vector vector) {
  std::size_t count = 0;
  while (vector != nullptr && vector[count] != nullptr) ++count;
  return {vector, count};
}

// Calls `start` with a copy of the environment that has what it lacked.
auto with_inheritance(Vector environment, auto start) {
  prepare();
  const std::span given = elements_of(environment);
  auto** const entries = static_cast<char**>(alloca((given.size() + inherited_count + 1) * sizeof(char*)));
  char** end = std::ranges::copy(given, entries).out;
  for (const auto& [prefix, value] : std::span(inherited.data(), inherited_count)) {
    char** const entry = std::find_if(entries, end, [&](std::string_view text) { return text.starts_with(prefix); });
    const std::string_view old = entry == end ? "" : *entry + prefix.size();
    if (entry != end && (!is_search_list(prefix) || old.find(value) != std::string_view::npos)) continue;
    if (entry == end) ++end;
    char* out = *entry = static_cast<char*>(alloca(prefix.size() + value.size() + old.size() + 2));
    for (const std::string_view part : {prefix, value, std::string_view(old.empty() ? "" : ":"), old})
      out = std::ranges::copy(part, out).out;
    *out = '\0';
  }
  *end = nullptr;
  return start(entries);
}

bool is_build_tool(const char* path, bool searches_path) {
  const char* slash = std::strrchr(path, '/');
  std::string_view name = slash != nullptr ? slash + 1 : path;
  name = name.substr(0, name.find_last_not_of("-0123456789") + 1);  // as in g++-12
  name.remove_prefix(name.rfind('-') + 1);                          // as in x86_64-linux-gnu-ld
  constexpr auto tools = std::to_array<std::string_view>(
      {"nvcc", "ar", "ld", "ld.bfd", "ld.gold", "ld.lld", "ld.mold", "c++", "cc", "g++", "gcc", "clang++", "clang"});
  // A caller that tries each folder of PATH in turn must still see the misses.
  return std::ranges::count(tools, name) != 0 && ((searches_path && slash == nullptr) || access(path, X_OK) == 0);
}

// Calls `start` with the path, arguments and environment that the child is to have.
int follow(const char* path, bool searches_path, Vector arguments, Vector environment, auto start) {
  return with_inheritance(environment, [&](Vector whole) {
    const std::span given = elements_of(arguments);
    if (wrapper == nullptr || given.empty() || !is_build_tool(path, searches_path))
      return start(path, arguments, whole);
    const std::array first{wrapper, const_cast<char*>(wrapper_flag), const_cast<char*>(path)};
    auto** const words = static_cast<char**>(alloca((first.size() + given.size()) * sizeof(char*)));
    *std::ranges::copy(given.subspan(1), std::ranges::copy(first, words).out).out = nullptr;
    return start(wrapper, words, whole);
  });
}

// For the execl family: calls `start` with the arguments as a vector, which leaves `rest` just past their end.
int with_listed(const char* first, va_list& rest, auto start) {
  va_list counting;
  va_copy(counting, rest);
  std::size_t count = 1;
  for (const char* word = first; word != nullptr; word = va_arg(counting, const char*)) ++count;
  va_end(counting);
  auto** const words = static_cast<char**>(alloca(count * sizeof(char*)));
  words[0] = const_cast<char*>(first);
  for (std::size_t i = 1; i < count; ++i) words[i] = va_arg(rest, char*);
  return start(words);
}

// system and popen pass on the process's own environment, by a way that cannot be replaced.
void restore_own_environment() {
  const std::span before = elements_of(environ);
  with_inheritance(environ, [&](Vector whole) {
    const std::span after = elements_of(whole);
    auto** const missing = static_cast<char**>(alloca((after.size() + 1) * sizeof(char*)));
    const auto is_new = [&](char* entry) { return std::ranges::count(before, entry) == 0; };
    for (char* entry : std::span(missing, std::ranges::copy_if(after, missing, is_new).out)) putenv(strdup(entry));
  });
}

}  // namespace
}  // namespace bankshot::runner

using namespace bankshot::runner;

#pragma GCC visibility push(default)
extern "C" {

int execve(const char* path, Vector arguments, Vector environment) noexcept {
  return follow(path, false, arguments, environment, [](auto... child) { return real.execve(child...); });
}

int execvpe(const char* file, Vector arguments, Vector environment) noexcept {
  return follow(file, true, arguments, environment, [](auto... child) { return real.execvpe(child...); });
}

int fexecve(int file, Vector arguments, Vector environment) noexcept {
  return with_inheritance(environment, [&](Vector whole) { return real.fexecve(file, arguments, whole); });
}

int execv(const char* path, Vector arguments) noexcept { return execve(path, arguments, environ); }

int execvp(const char* file, Vector arguments) noexcept { return execvpe(file, arguments, environ); }

int execl(const char* path, const char* first, ...) noexcept {
  va_list rest;
  va_start(rest, first);
  const int result = with_listed(first, rest, [&](Vector arguments) { return execve(path, arguments, environ); });
  va_end(rest);
  return result;
}

int execlp(const char* file, const char* first, ...) noexcept {
  va_list rest;
  va_start(rest, first);
  const int result = with_listed(first, rest, [&](Vector arguments) { return execvpe(file, arguments, environ); });
  va_end(rest);
  return result;
}

int execle(const char* path, const char* first, ...) noexcept {
  va_list rest;
  va_start(rest, first);
  const int result =
      with_listed(first, rest, [&](Vector arguments) { return execve(path, arguments, va_arg(rest, Vector)); });
  va_end(rest);
  return result;
}

int posix_spawn(pid_t* child, const char* path, const posix_spawn_file_actions_t* actions,
                const posix_spawnattr_t* attributes, Vector arguments, Vector environment) {
  return follow(path, false, arguments, environment, [&](const char* program, auto... vectors) {
    return real.posix_spawn(child, program, actions, attributes, vectors...);
  });
}

int posix_spawnp(pid_t* child, const char* file, const posix_spawn_file_actions_t* actions,
                 const posix_spawnattr_t* attributes, Vector arguments, Vector environment) {
  return follow(file, true, arguments, environment, [&](const char* program, auto... vectors) {
    return real.posix_spawnp(child, program, actions, attributes, vectors...);
  });
}

int system(const char* command) {
  restore_own_environment();
  return real.system(command);
}

FILE* popen(const char* command, const char* mode) {
  restore_own_environment();
  return real.popen(command, mode);
}
}
#pragma GCC visibility pop
