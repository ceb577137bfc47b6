// What becomes of every call that is not supported.

#include <dlfcn.h>
#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "driver/call.hpp"
#include "model/text.hpp"
#include "runtime/abi.hpp"
#include "runtime/foreign_handles.hpp"
#include "runtime/python_hook.hpp"

namespace bankshot::runtime {
namespace {

constexpr std::array vendor_libraries{"libcublas",   "libcudnn",    "libcufft", "libcupti", "libcurand", "libcusolver",
                                      "libcusparse", "libcutensor", "libnccl",  "libnpp",   "libnvjpeg"};
// These only ask whether there is a driver, and do their work without one.
constexpr std::array compiler_libraries{"libnvrtc", "libnvJitLink", "libnvvm", "libnvfatbin"};

struct LibraryCall {
  std::string function;  // "cufftPlan1d"
  std::string library;   // "libcufft.so.12"
};

// Innermost first, without the stand-in's own.
std::vector<LibraryCall> calls_that_led_here() {
  Dl_info own{};
  dladdr(reinterpret_cast<void*>(calls_that_led_here), &own);
  std::vector<LibraryCall> calls;
  for (const void* address : HostStack::here().return_addresses)
    if (Dl_info info{}; dladdr(address, &info) != 0 && info.dli_fbase != own.dli_fbase)
      calls.push_back(
          {info.dli_sname != nullptr ? info.dli_sname : "", std::filesystem::path(info.dli_fname).filename()});
  return calls;
}

// The outermost call into one of those libraries.
std::optional<LibraryCall> call_into(std::span<const char* const> libraries) {
  std::optional<LibraryCall> outermost;
  for (const LibraryCall& call : calls_that_led_here())
    if (std::ranges::any_of(libraries, [&](const char* prefix) { return call.library.starts_with(prefix); }))
      outermost = call;
  return outermost;
}

std::string refusal_of(std::string_view name) {
  if (const auto call = call_into(vendor_libraries))
    return format("{} is in {}, which Bankshot cannot run",
                  call->function.empty() ? "a function that the program calls" : format("`{}`", call->function),
                  call->library);
  if (const std::vector<LibraryCall> calls = calls_that_led_here(); name == "cuGetExportTable" && !calls.empty())
    return format(
        "{} is stripped and has the CUDA runtime linked statically, so it cannot be run: build it under "
        "`bankshot build`, or link it with -cudart shared",
        calls.front().library);
  return format("`{}` is not supported", name);
}

int create_foreign_handle(void** handle) {
  return attempt([&](Context& context) { pointee(handle) = make_foreign_handle(context); });
}

}  // namespace

void* make_foreign_handle(Context& context) {
  constexpr std::size_t bytes = 1 << 24, spacing = 16;
  static auto* const pages = static_cast<char*>(mmap(nullptr, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  static std::size_t made = 0;
  context.checks.add_trap({address_of(pages), bytes}, [] { refuse(refusal_of("a call with this handle")); });
  return pages + made++ * spacing % (bytes / 2);
}

#define FOREIGN_HANDLE(library)                                                                \
  BANKSHOT_EXPORT int library##Create(void** handle) { return create_foreign_handle(handle); } \
  BANKSHOT_EXPORT int library##SetStream() { return 0; }                                       \
  BANKSHOT_EXPORT int library##Destroy() { return 0; }

FOREIGN_HANDLE(cublasXt)
FOREIGN_HANDLE(cudnn)
FOREIGN_HANDLE(cusolverDn)
FOREIGN_HANDLE(cusolverMg)
FOREIGN_HANDLE(cusolverRf)
FOREIGN_HANDLE(cusolverSp)
FOREIGN_HANDLE(cutensor)

// cuFFT's handle is a number, so each call that would make a plan of it has to refuse.
BANKSHOT_EXPORT int cufftCreate(int* handle) {
  return attempt([&](Context&) { pointee(handle) = 1; });
}
BANKSHOT_EXPORT int cufftSetAutoAllocation() { return 0; }
BANKSHOT_EXPORT int cufftSetStream() { return 0; }
BANKSHOT_EXPORT int cufftDestroy() { return 0; }

#define REFUSED(name) \
  BANKSHOT_EXPORT void name() { refuse(refusal_of(#name)); }

REFUSED(cufftMakePlan1d)
REFUSED(cufftMakePlan2d)
REFUSED(cufftMakePlan3d)
REFUSED(cufftMakePlanMany)
REFUSED(cufftMakePlanMany64)
REFUSED(cufftXtMakePlanMany)

// Every function that has no implementation leads here.
BANKSHOT_EXPORT __attribute__((noreturn)) void bankshot_refuse_call(const char* name) { refuse(refusal_of(name)); }

}  // namespace bankshot::runtime

// The driver's private interface, which Bankshot does not have.
CUresult cuGetExportTable(const void** /*table*/, const CUuuid* /*id*/) {
  using namespace bankshot::runtime;
  if (linked_compilers_at_work > 0 || call_into(compiler_libraries)) return CUDA_ERROR_NOT_SUPPORTED;
  bankshot_refuse_call(__func__);
}
