// Copies and fills.

#include <cstdint>
#include <utility>

#include "driver/copies.hpp"
#include "model/error.hpp"
#include "runtime/libcuda/call.hpp"

using namespace bankshot;
using namespace bankshot::runtime;

namespace {

// The stream of a call that has none: it uses the default stream, and may wait for it.
const auto blocking = reinterpret_cast<CUstream>(~std::uintptr_t{0});

CUresult submit(CUstream given, const auto& make) {
  CUstream stream = given == blocking ? nullptr : given;
  return in_stream(stream, [&](Context& context) { issue(context, stream, make(context), given == blocking); });
}

CUresult copy(void* to, const void* from, size_t bytes, Direction direction, CUstream stream) {
  return submit(stream, [&](Context& context) { return make_copy(context, to, from, bytes, direction); });
}

CUresult fill(CUdeviceptr to, size_t pitch, unsigned value, unsigned element_bytes, size_t width, size_t height,
              CUstream stream) {
  return submit(stream, [&](Context& context) {
    return make_fill(context, {pointer_to(to), pitch, value, element_bytes, width, height});
  });
}

Rows rows_of(CUmemorytype type, const void* host, CUdeviceptr device, size_t pitch, size_t rows, Extent origin) {
  if (type == CU_MEMORYTYPE_ARRAY) throw Error("the driver API's arrays are not supported");
  return {type == CU_MEMORYTYPE_HOST ? const_cast<void*>(host) : pointer_to(device), pitch, rows, origin,
          type == CU_MEMORYTYPE_DEVICE};
}

}  // namespace

CUresult cuMemcpyAsync(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream) {
  return copy(pointer_to(to), pointer_to(from), bytes, {}, stream);
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void* from, size_t bytes, CUstream stream) {
  return copy(pointer_to(to), from, bytes, {.to_device = true}, stream);
}

CUresult cuMemcpyDtoHAsync(void* to, CUdeviceptr from, size_t bytes, CUstream stream) {
  return copy(to, pointer_to(from), bytes, {.from_device = true}, stream);
}

CUresult cuMemcpyDtoDAsync(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream) {
  return copy(pointer_to(to), pointer_to(from), bytes, {true, true}, stream);
}

CUresult cuMemcpy2DAsync(const CUDA_MEMCPY2D* parameters, CUstream stream) {
  return submit(stream, [&](Context& context) {
    const CUDA_MEMCPY2D& box = pointee(parameters);
    return make_copy(
        context, rows_of(box.dstMemoryType, box.dstHost, box.dstDevice, box.dstPitch, 1, {box.dstXInBytes, box.dstY}),
        rows_of(box.srcMemoryType, box.srcHost, box.srcDevice, box.srcPitch, 1, {box.srcXInBytes, box.srcY}),
        {box.WidthInBytes, box.Height, 1});
  });
}

CUresult cuMemcpy3DAsync(const CUDA_MEMCPY3D* parameters, CUstream stream) {
  return submit(stream, [&](Context& context) {
    const CUDA_MEMCPY3D& box = pointee(parameters);
    return make_copy(context,
                     rows_of(box.dstMemoryType, box.dstHost, box.dstDevice, box.dstPitch, box.dstHeight,
                             {box.dstXInBytes, box.dstY, box.dstZ}),
                     rows_of(box.srcMemoryType, box.srcHost, box.srcDevice, box.srcPitch, box.srcHeight,
                             {box.srcXInBytes, box.srcY, box.srcZ}),
                     {box.WidthInBytes, box.Height, box.Depth});
  });
}

CUresult cuMemcpy(CUdeviceptr to, CUdeviceptr from, size_t bytes) { return cuMemcpyAsync(to, from, bytes, blocking); }
CUresult cuMemcpyHtoD(CUdeviceptr to, const void* from, size_t bytes) {
  return cuMemcpyHtoDAsync(to, from, bytes, blocking);
}
CUresult cuMemcpyDtoH(void* to, CUdeviceptr from, size_t bytes) { return cuMemcpyDtoHAsync(to, from, bytes, blocking); }
CUresult cuMemcpyDtoD(CUdeviceptr to, CUdeviceptr from, size_t bytes) {
  return cuMemcpyDtoDAsync(to, from, bytes, blocking);
}
CUresult cuMemcpy2D(const CUDA_MEMCPY2D* parameters) { return cuMemcpy2DAsync(parameters, blocking); }
CUresult cuMemcpy2DUnaligned(const CUDA_MEMCPY2D* parameters) { return cuMemcpy2DAsync(parameters, blocking); }
CUresult cuMemcpy3D(const CUDA_MEMCPY3D* parameters) { return cuMemcpy3DAsync(parameters, blocking); }

// The four fills for one size of element.
#define FILLS(bits, Value)                                                                                  \
  CUresult cuMemsetD2D##bits##Async(CUdeviceptr to, size_t pitch, Value value, size_t width, size_t height, \
                                    CUstream stream) {                                                      \
    return fill(to, pitch, value, sizeof value, width, height, stream);                                     \
  }                                                                                                         \
  CUresult cuMemsetD2D##bits##_v2(CUdeviceptr to, size_t pitch, Value value, size_t width, size_t height) { \
    return fill(to, pitch, value, sizeof value, width, height, blocking);                                   \
  }                                                                                                         \
  CUresult cuMemsetD##bits##Async(CUdeviceptr to, Value value, size_t count, CUstream stream) {             \
    return fill(to, 0, value, sizeof value, count, 1, stream);                                              \
  }                                                                                                         \
  CUresult cuMemsetD##bits##_v2(CUdeviceptr to, Value value, size_t count) {                                \
    return fill(to, 0, value, sizeof value, count, 1, blocking);                                            \
  }

FILLS(8, unsigned char)
FILLS(16, unsigned short)
FILLS(32, unsigned)
