// What the start-up hook of Python calls. python/startup/_bankshot/stand_in.py is the other side.

#include <algorithm>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "driver/call.hpp"
#include "driver/jit_code.hpp"
#include "driver/operands.hpp"
#include "model/inquiry.hpp"
#include "report/excerpt.hpp"
#include "runtime/abi.hpp"
#include "runtime/python_hook.hpp"
#include "toolchain/cache.hpp"

namespace bankshot::runtime {

struct ForeignOperand {
  Strided bytes;
  std::uint64_t written;
  std::uint64_t computed_with;
};

BANKSHOT_EXPORT const char* bankshot_cache_folder() {
  static const std::string folder = toolchain::Cache::of_user().folder();
  return folder.c_str();
}

// This makes no context: a process that has only compiled may still fork.
BANKSHOT_EXPORT void bankshot_keep_ptx(const void* cubin, const char* ptx) {
  const std::scoped_lock lock(Context::mutex());
  keep_ptx(cubin, ptx);
}

BANKSHOT_EXPORT void bankshot_count_compilers(int change) { linked_compilers_at_work += change; }

BANKSHOT_EXPORT void bankshot_note(const char* text) { report::JournalWriter::from_environment().add_note(text); }

BANKSHOT_EXPORT void bankshot_refuse(const char* message) { refuse(message); }

// Whether `trace`, `show` or `explain` would like to know the arrays that kernels are given.
BANKSHOT_EXPORT bool bankshot_wants_arguments() {
  return !report::JournalWriter::from_environment().options().inquiry.empty();
}

// `shape` has the extents and then the strides, in elements.
BANKSHOT_EXPORT void bankshot_declare_argument(const char* kernel, const char* name, std::uint64_t address,
                                               const char* type, const std::int64_t* shape, std::size_t rank) {
  inquiry::declare_argument(kernel, {.name = name,
                                     .begin = address,
                                     .type = elements_named(type).type,
                                     .extents = {shape, shape + rank},
                                     .strides = {shape + rank, shape + 2 * rank}});
}

// Between these two, the thread may use device memory.
BANKSHOT_EXPORT CUresult bankshot_open_memory() {
  return attempt_unless_faulted([](Context& context) { context.guard.open(); });
}

BANKSHOT_EXPORT CUresult bankshot_close_memory() {
  return attempt([](Context& context) { context.guard.close(); });
}

// Puts a framework's operator into a stream, for the checks and the clock. It has been computed already, unless
// there is `compute`, which is called each time that its turn comes.
BANKSHOT_EXPORT CUresult bankshot_add_operator(CUstream stream, const char* name, const ForeignOperand* operands,
                                               std::size_t count, double flops, bool on_tensor_cores,
                                               void (*compute)()) {
  return attempt_unless_faulted([&](Context& context) {
    const auto run = [=, all = std::vector(operands, operands + count)](Operands& memory) {
      for (const auto& [bytes, written, computed_with] : all)
        if (written != 0)
          memory.write("its result", bytes);
        else if (computed_with != 0)
          memory.compute_with("its input", bytes);
        else
          memory.read("its input", bytes);
      memory.add_arithmetic(flops, on_tensor_cores);
      if (compute != nullptr) compute();
    };
    context.submit(stream, HostOperator{name, run, HostStack::here()});
  });
}

BANKSHOT_EXPORT CUresult bankshot_get_memory_use(std::uint64_t* now, std::uint64_t* peak) {
  return attempt([&](Context& context) {
    *now = context.device.memory().used();
    *peak = std::max(*now, peak_memory);
  });
}

BANKSHOT_EXPORT CUresult bankshot_forget_peak_memory() {
  return attempt([](Context& context) { peak_memory = context.device.memory().used(); });
}

// Writes the JSON report of what the journal has gained since it had `start` bytes.
BANKSHOT_EXPORT CUresult bankshot_write_report(std::uint64_t start, const char* path) {
  return attempt([&](Context& context) {
    context.queue.drain();
    report::write_excerpt(start, path);
  });
}

}  // namespace bankshot::runtime
