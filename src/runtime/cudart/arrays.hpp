#pragma once

#include <map>

#include "driver/handles.hpp"
#include "runtime/abi.hpp"

namespace bankshot::runtime {

// A cudaArray_t: rows of texels in device memory.
struct Array {
  cudaChannelFormatDesc format{};
  cudaExtent extent{};  // as given: the height of a 1D array is 0
  unsigned flags = 0;
  cudaPitchedPtr rows{};
};

struct TextureObject {
  cudaResourceDesc resource;
  cudaTextureDesc sampling;
};

inline Handles<cudaArray_const_t, Array>& arrays() {
  static Handles<cudaArray_const_t, Array> all;
  return all;
}

inline std::map<cudaTextureObject_t, TextureObject>& textures() {
  static std::map<cudaTextureObject_t, TextureObject> all;
  return all;
}

}  // namespace bankshot::runtime
