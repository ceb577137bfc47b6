#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string_view>

#include "runtime/blas/operands.hpp"

// cuSPARSE's common calls, computed on the host. NVIDIA's library still makes and keeps the descriptors.
namespace bankshot::runtime::sparse {

using Handle = void*;
using Descriptor = const void*;

// What a call knows of its handle.
struct Call {
  Context& context;
  const char* name;
  cudaStream_t stream;
  bool scalars_on_device;

  blas::Scalar scalar(const void* address, cudaDataType type) const { return {address, type, scalars_on_device}; }
  void submit(std::function<void(Operands&)> work) const;
  // For a result on the host, the call waits.
  std::int64_t count(const std::function<std::int64_t(Operands&)>& work) const;
};

// Runs the body of a call, and gives its cusparseStatus_t.
int sparse_call(const char* name, Handle handle, const std::function<void(const Call&)>& body);

// No call needs a buffer, but programs allocate one of the size that they are told.
int give_buffer_size(std::size_t* bytes);

void* real_function(const char* name);

int call_real(const char* name, auto... arguments) {
  return reinterpret_cast<int (*)(decltype(arguments)...)>(real_function(name))(arguments...);
}

}  // namespace bankshot::runtime::sparse
