#include "runtime/sparse/library.hpp"

#include <dlfcn.h>

#include <map>
#include <memory>
#include <utility>

#include "driver/current.hpp"
#include "runtime/blas/handles.hpp"
#include "runtime/foreign_handles.hpp"

namespace bankshot::runtime::sparse {
namespace {

constexpr int not_initialized = 1, invalid_value = 3, execution_failed = 6;

std::map<Handle, blas::Settings>& handles() {
  static std::map<Handle, blas::Settings> all;
  return all;
}

int with_handle(Handle handle, const auto& body) {
  switch (attempt([&](Context& context) {
    require(handles().contains(handle), CUDA_ERROR_NOT_INITIALIZED);
    body(context, handles()[handle]);
  })) {
    case CUDA_SUCCESS: return 0;
    case CUDA_ERROR_NOT_INITIALIZED: return not_initialized;
    case CUDA_ERROR_INVALID_VALUE: return invalid_value;
    default: return execution_failed;
  }
}

}  // namespace

void Call::submit(std::function<void(Operands&)> work) const {
  blas::submit_operator(context, stream, name, std::move(work));
}

std::int64_t Call::count(const std::function<std::int64_t(Operands&)>& work) const {
  const auto result = std::make_shared<std::int64_t>();
  submit([=](Operands& operands) { *result = work(operands); });
  context.streams.synchronize(stream);
  return *result;
}

int sparse_call(const char* name, Handle handle, const std::function<void(const Call&)>& body) {
  return with_handle(handle, [&](Context& context, const blas::Settings& settings) {
    require(context.sticky_error() == CUDA_SUCCESS, CUDA_ERROR_LAUNCH_FAILED);
    CurrentContexts::get().bind_primary();
    body({context, name, settings.stream, settings.scalars_on_device != 0});
  });
}

int give_buffer_size(std::size_t* bytes) {
  constexpr std::size_t token = 16;
  if (bytes == nullptr) return invalid_value;
  *bytes = token;
  return 0;
}

void* real_function(const char* name) {
  void* library = dlopen("libcusparse.so.12", RTLD_LAZY | RTLD_NOLOAD);
  void* function = library != nullptr ? dlsym(library, name) : nullptr;
  if (function == nullptr) refuse("only the cuSPARSE of CUDA 12 and 13, as a shared library, is supported");
  return function;
}

BANKSHOT_EXPORT int cusparseCreate(Handle* handle) {
  const auto create = [&](Context& context) { handles()[pointee(handle) = make_foreign_handle(context)] = {}; };
  return attempt(create) == CUDA_SUCCESS ? 0 : invalid_value;
}
BANKSHOT_EXPORT int cusparseDestroy(Handle handle) {
  return with_handle(handle, [&](Context&, blas::Settings&) { handles().erase(handle); });
}
BANKSHOT_EXPORT int cusparseSetStream(Handle handle, cudaStream_t stream) {
  return with_handle(handle, [&](Context&, blas::Settings& settings) { settings.stream = stream; });
}
BANKSHOT_EXPORT int cusparseGetStream(Handle handle, cudaStream_t* stream) {
  return with_handle(handle, [&](Context&, blas::Settings& settings) { pointee(stream) = settings.stream; });
}
BANKSHOT_EXPORT int cusparseSetPointerMode(Handle handle, int mode) {
  return with_handle(handle, [&](Context&, blas::Settings& settings) { settings.scalars_on_device = mode; });
}
BANKSHOT_EXPORT int cusparseGetPointerMode(Handle handle, int* mode) {
  return with_handle(handle, [&](Context&, blas::Settings& settings) { pointee(mode) = settings.scalars_on_device; });
}

}  // namespace bankshot::runtime::sparse
