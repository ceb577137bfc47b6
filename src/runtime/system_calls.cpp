// Host code that hands pinned or managed memory to the system reads or writes it too, but a closed page then raises no
// signal. So these calls tell the checks first.

#include <dlfcn.h>
#include <sys/types.h>

#include <atomic>
#include <cstddef>

#include "driver/checks/checks.hpp"
#include "runtime/abi.hpp"

namespace {

template <typename Result, typename Signature, typename... Arguments>
Result pass_on(std::atomic<Signature*>& next, const char* name, Arguments... arguments) {
  if (next == nullptr) next = reinterpret_cast<Signature*>(dlsym(RTLD_NEXT, name));
  return next.load()(arguments...);
}

}  // namespace

// The headers of the C library may define these names inline, so each has another in C++.
#define BANKSHOT_SYSTEM_CALL(Result, name, parameters, bytes, writes, ...) \
  BANKSHOT_EXPORT Result watched_##name parameters __asm__(#name);         \
  Result watched_##name parameters {                                       \
    static std::atomic<decltype(watched_##name)*> next = nullptr;          \
    bankshot::driver::Checks::on_system_call(memory, bytes, writes);       \
    return pass_on<Result>(next, #name, __VA_ARGS__);                      \
  }

// clang-format off
BANKSHOT_SYSTEM_CALL(ssize_t, read, (int file, void* memory, size_t size), size, true, file, memory, size)
BANKSHOT_SYSTEM_CALL(ssize_t, write, (int file, const void* memory, size_t size), size, false, file, memory, size)
BANKSHOT_SYSTEM_CALL(ssize_t, pread, (int file, void* memory, size_t size, off_t at), size, true, file, memory, size, at)
BANKSHOT_SYSTEM_CALL(ssize_t, pread64, (int file, void* memory, size_t size, off_t at), size, true, file, memory, size, at)
BANKSHOT_SYSTEM_CALL(ssize_t, recv, (int file, void* memory, size_t size, int flags), size, true, file, memory, size, flags)
BANKSHOT_SYSTEM_CALL(ssize_t, send, (int file, const void* memory, size_t size, int flags), size, false, file, memory, size, flags)
BANKSHOT_SYSTEM_CALL(ssize_t, pwrite, (int file, const void* memory, size_t size, off_t at), size, false, file, memory, size, at)
BANKSHOT_SYSTEM_CALL(ssize_t, pwrite64, (int file, const void* memory, size_t size, off_t at), size, false, file, memory, size, at)
BANKSHOT_SYSTEM_CALL(size_t, fread, (void* memory, size_t size, size_t count, void* file), size * count, true, memory, size, count, file)
BANKSHOT_SYSTEM_CALL(size_t, fwrite, (const void* memory, size_t size, size_t count, void* file), size * count, false, memory, size, count, file)
// clang-format on
