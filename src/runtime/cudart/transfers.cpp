// Copies and fills: linear, pitched, to and from symbols and arrays.

#include <algorithm>
#include <utility>

#include "runtime/cudart/arrays.hpp"
#include "runtime/cudart/call.hpp"
#include "runtime/cudart/copies.hpp"
#include "runtime/cudart/registry.hpp"

using namespace bankshot::runtime;

namespace {

// The stream of a call that has none: it uses the default stream, and may wait for it.
const auto blocking = reinterpret_cast<cudaStream_t>(~std::uintptr_t{0});

void submit(Context& context, cudaStream_t stream, auto work) {
  issue(context, stream == blocking ? nullptr : stream, std::move(work), stream == blocking);
}

// A rectangle of an array, whose x is in bytes.
void* array_bytes(cudaArray_const_t array, size_t x, size_t y, size_t width, size_t height) {
  const cudaPitchedPtr& rows = arrays()[array].rows;
  require(x + width <= rows.xsize && y + height <= rows.ysize);
  return static_cast<std::byte*>(rows.ptr) + y * rows.pitch + x;
}

// A run of an array's bytes that goes on from row to row. Its rows have no gaps between them.
void* array_run(cudaArray_const_t array, size_t x, size_t y, size_t bytes) {
  return array_bytes(array, x, y, std::min<size_t>(bytes, 1), 1);
}

size_t pitch_of(cudaArray_const_t array) { return arrays()[array].rows.pitch; }

}  // namespace

cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes, cudaMemcpyKind kind, cudaStream_t stream) {
  return call([&](Context& context) { submit(context, stream, copy_of(context, to, from, bytes, kind)); });
}

cudaError_t cudaMemcpy(void* to, const void* from, size_t bytes, cudaMemcpyKind kind) {
  return cudaMemcpyAsync(to, from, bytes, kind, blocking);
}

cudaError_t cudaMemcpyPeerAsync(void* to, int to_device, const void* from, int from_device, size_t bytes,
                                cudaStream_t stream) {
  if (to_device != 0 || from_device != 0) return last_error() = cudaErrorInvalidDevice;
  return cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToDevice, stream);
}

cudaError_t cudaMemcpyPeer(void* to, int to_device, const void* from, int from_device, size_t bytes) {
  return cudaMemcpyPeerAsync(to, to_device, from, from_device, bytes, blocking);
}

cudaError_t cudaMemcpy2DAsync(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width,
                              size_t height, cudaMemcpyKind kind, cudaStream_t stream) {
  return call([&](Context& context) {
    submit(context, stream, copy_of(context, to, to_pitch, from, from_pitch, width, height, kind));
  });
}

cudaError_t cudaMemcpy2D(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width, size_t height,
                         cudaMemcpyKind kind) {
  return cudaMemcpy2DAsync(to, to_pitch, from, from_pitch, width, height, kind, blocking);
}

cudaError_t cudaMemcpy3DAsync(const cudaMemcpy3DParms* parameters, cudaStream_t stream) {
  return call([&](Context& context) { submit(context, stream, copy_of(context, pointee(parameters))); });
}

cudaError_t cudaMemcpy3D(const cudaMemcpy3DParms* parameters) { return cudaMemcpy3DAsync(parameters, blocking); }

cudaError_t cudaMemcpyToSymbolAsync(const void* symbol, const void* from, size_t bytes, size_t offset,
                                    cudaMemcpyKind kind, cudaStream_t stream) {
  return call(
      [&](Context& context) { submit(context, stream, copy_to_symbol(context, symbol, from, bytes, offset, kind)); });
}

cudaError_t cudaMemcpyToSymbol(const void* symbol, const void* from, size_t bytes, size_t offset, cudaMemcpyKind kind) {
  return cudaMemcpyToSymbolAsync(symbol, from, bytes, offset, kind, blocking);
}

cudaError_t cudaMemcpyFromSymbolAsync(void* to, const void* symbol, size_t bytes, size_t offset, cudaMemcpyKind kind,
                                      cudaStream_t stream) {
  return call(
      [&](Context& context) { submit(context, stream, copy_from_symbol(context, to, symbol, bytes, offset, kind)); });
}

cudaError_t cudaMemcpyFromSymbol(void* to, const void* symbol, size_t bytes, size_t offset, cudaMemcpyKind kind) {
  return cudaMemcpyFromSymbolAsync(to, symbol, bytes, offset, kind, blocking);
}

cudaError_t cudaGetSymbolAddress(void** address, const void* symbol) {
  return call([&](Context& context) {
    pointee(address) = reinterpret_cast<void*>(Registry::get().variable(context, symbol).begin);
  });
}

cudaError_t cudaGetSymbolSize(size_t* bytes, const void* symbol) {
  return call([&](Context& context) { pointee(bytes) = Registry::get().variable(context, symbol).bytes; });
}

cudaError_t cudaMemcpy2DToArrayAsync(cudaArray_t array, size_t x, size_t y, const void* from, size_t pitch,
                                     size_t width, size_t height, cudaMemcpyKind kind, cudaStream_t stream) {
  return call([&](Context& context) {
    require_direction(kind, cudaMemcpyHostToDevice);
    void* to = array_bytes(array, x, y, width, height);
    submit(context, stream, copy_of(context, to, pitch_of(array), from, pitch, width, height, kind));
  });
}

cudaError_t cudaMemcpy2DToArray(cudaArray_t array, size_t x, size_t y, const void* from, size_t pitch, size_t width,
                                size_t height, cudaMemcpyKind kind) {
  return cudaMemcpy2DToArrayAsync(array, x, y, from, pitch, width, height, kind, blocking);
}

cudaError_t cudaMemcpy2DFromArrayAsync(void* to, size_t pitch, cudaArray_const_t array, size_t x, size_t y,
                                       size_t width, size_t height, cudaMemcpyKind kind, cudaStream_t stream) {
  return call([&](Context& context) {
    require_direction(kind, cudaMemcpyDeviceToHost);
    const void* from = array_bytes(array, x, y, width, height);
    submit(context, stream, copy_of(context, to, pitch, from, pitch_of(array), width, height, kind));
  });
}

cudaError_t cudaMemcpy2DFromArray(void* to, size_t pitch, cudaArray_const_t array, size_t x, size_t y, size_t width,
                                  size_t height, cudaMemcpyKind kind) {
  return cudaMemcpy2DFromArrayAsync(to, pitch, array, x, y, width, height, kind, blocking);
}

cudaError_t cudaMemcpy2DArrayToArray(cudaArray_t to_array, size_t to_x, size_t to_y, cudaArray_const_t from_array,
                                     size_t from_x, size_t from_y, size_t width, size_t height, cudaMemcpyKind kind) {
  return call([&](Context& context) {
    require_direction(kind, cudaMemcpyDeviceToDevice);
    submit(context, blocking,
           copy_of(context, array_bytes(to_array, to_x, to_y, width, height), pitch_of(to_array),
                   array_bytes(from_array, from_x, from_y, width, height), pitch_of(from_array), width, height, kind));
  });
}

cudaError_t cudaMemcpyToArrayAsync(cudaArray_t array, size_t x, size_t y, const void* from, size_t bytes,
                                   cudaMemcpyKind kind, cudaStream_t stream) {
  return call([&](Context& context) {
    require_direction(kind, cudaMemcpyHostToDevice);
    submit(context, stream, copy_of(context, array_run(array, x, y, bytes), from, bytes, kind));
  });
}

cudaError_t cudaMemcpyToArray(cudaArray_t array, size_t x, size_t y, const void* from, size_t bytes,
                              cudaMemcpyKind kind) {
  return cudaMemcpyToArrayAsync(array, x, y, from, bytes, kind, blocking);
}

cudaError_t cudaMemcpyFromArrayAsync(void* to, cudaArray_const_t array, size_t x, size_t y, size_t bytes,
                                     cudaMemcpyKind kind, cudaStream_t stream) {
  return call([&](Context& context) {
    require_direction(kind, cudaMemcpyDeviceToHost);
    submit(context, stream, copy_of(context, to, array_run(array, x, y, bytes), bytes, kind));
  });
}

cudaError_t cudaMemcpyFromArray(void* to, cudaArray_const_t array, size_t x, size_t y, size_t bytes,
                                cudaMemcpyKind kind) {
  return cudaMemcpyFromArrayAsync(to, array, x, y, bytes, kind, blocking);
}

cudaError_t cudaMemcpyArrayToArray(cudaArray_t to_array, size_t to_x, size_t to_y, cudaArray_const_t from_array,
                                   size_t from_x, size_t from_y, size_t bytes, cudaMemcpyKind kind) {
  return call([&](Context& context) {
    require_direction(kind, cudaMemcpyDeviceToDevice);
    submit(context, blocking,
           copy_of(context, array_run(to_array, to_x, to_y, bytes), array_run(from_array, from_x, from_y, bytes), bytes,
                   kind));
  });
}

cudaError_t cudaMemset2DAsync(void* to, size_t pitch, int value, size_t width, size_t height, cudaStream_t stream) {
  return call([&](Context& context) {
    submit(context, stream, make_fill(context, {to, pitch, static_cast<unsigned char>(value), 1, width, height}));
  });
}

cudaError_t cudaMemset2D(void* to, size_t pitch, int value, size_t width, size_t height) {
  return cudaMemset2DAsync(to, pitch, value, width, height, blocking);
}

cudaError_t cudaMemsetAsync(void* to, int value, size_t bytes, cudaStream_t stream) {
  return cudaMemset2DAsync(to, bytes, value, bytes, 1, stream);
}

cudaError_t cudaMemset(void* to, int value, size_t bytes) { return cudaMemsetAsync(to, value, bytes, blocking); }

cudaError_t cudaMemset3DAsync(cudaPitchedPtr to, int value, cudaExtent extent, cudaStream_t stream) {
  cudaError_t error = cudaSuccess;
  for (size_t z = 0; z < extent.depth && error == cudaSuccess; ++z)
    error = cudaMemset2DAsync(static_cast<std::byte*>(to.ptr) + z * to.ysize * to.pitch, to.pitch, value, extent.width,
                              extent.height, stream);
  return error;
}

cudaError_t cudaMemset3D(cudaPitchedPtr to, int value, cudaExtent extent) {
  return cudaMemset3DAsync(to, value, extent, blocking);
}
