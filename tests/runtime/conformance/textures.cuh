#pragma once

#include "show.cuh"

__global__ void sample(cudaTextureObject_t texture, float x, float y, float* value) {
  *value = tex2D<float>(texture, x, y);
}
__global__ void sample_row(cudaTextureObject_t texture, float x, float* value) { *value = tex1D<float>(texture, x); }
__global__ void sample_index(cudaTextureObject_t texture, int x, float* value) {
  *value = tex1Dfetch<float>(texture, x);
}

inline void textures() {
  const float texels[12] = {0, 1, 2, 3, 10, 11, 12, 13, 20, 21, 22, 23};
  float *value = device_array<float>(1), back[12] = {};
  const cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
  const cudaChannelFormatDesc triple = cudaCreateChannelDesc(8, 8, 8, 0, cudaChannelFormatKindUnsigned);
  cudaArray_t array, row;
  SHOW(cudaMallocArray(&array, &triple, 4, 3)), SHOW(cudaMallocArray(&array, &format, 0, 3));
  SHOW(cudaMallocArray(&array, &format, 1 << 20, 3));
  SHOW(cudaMallocArray(&array, &format, 4, 3)), SHOW(cudaMallocArray(&row, &format, 4));
  SHOW(cudaMemcpyToArray(array, 0, 0, texels, sizeof texels, to_device));
  SHOW(cudaMemcpy2DFromArray(back, 8, array, 4, 1, 8, 2, to_host)), SHOW(back[0]), SHOW(back[3]);
  SHOW(cudaMemcpyFromArray(back, array, 8, 0, 16, to_host)), SHOW(back[0]), SHOW(back[3]);
  SHOW(cudaMemcpy2DToArray(array, 4, 0, texels, 16, 16, 1, to_device));
  SHOW(cudaMemcpy2DToArray(array, 0, 0, texels, 16, 16, 1, to_host));
  SHOW(cudaMemcpy2DArrayToArray(row, 0, 0, array, 0, 2, 16, 1));
  cudaChannelFormatDesc found{};
  cudaExtent extent{};
  unsigned flags = 0;
  SHOW(cudaArrayGetInfo(&found, &extent, &flags, row)), SHOW(found.x), SHOW(extent.width), SHOW(extent.height);

  cudaTextureObject_t texture = 0;
  cudaResourceDesc resource{.resType = cudaResourceTypeArray, .res = {.array = {array}}};
  cudaTextureDesc sampling{.filterMode = cudaFilterModeLinear};
  const auto create = [&] { return cudaCreateTextureObject(&texture, &resource, &sampling, nullptr); };
  SHOW(create());
  sample<<<1, 1>>>(texture, 2, 1, value);
  SHOW(fetch(value));
  sample<<<1, 1>>>(texture, 5.5, 0.5, value);
  SHOW(fetch(value)), SHOW(cudaDestroyTextureObject(texture)), SHOW(cudaDestroyTextureObject(0));
  resource.res.array.array = row;
  SHOW(create());
  sample_row<<<1, 1>>>(texture, 1.5, value);
  SHOW(fetch(value));
  sampling.readMode = cudaReadModeNormalizedFloat;
  SHOW(create());

  float* linear = device_array<float>(1024);
  cudaMemcpy(linear, texels, sizeof texels, to_device);
  sampling = {};
  resource = {.resType = cudaResourceTypeLinear, .res = {.linear = {linear, format, sizeof texels}}};
  SHOW(create());
  sample_index<<<1, 1>>>(texture, 5, value);
  SHOW(fetch(value)), SHOW(cudaGetTextureObjectResourceDesc(&resource, texture)), SHOW(resource.res.linear.sizeInBytes);
  resource.res.linear.devPtr = linear + 1;
  SHOW(create());
  resource = {.resType = cudaResourceTypePitch2D, .res = {.pitch2D = {linear, format, 4, 2, 32}}};
  SHOW(create());
  sample<<<1, 1>>>(texture, 1, 1, value);
  SHOW(fetch(value));
  resource.res.pitch2D.pitchInBytes = 20;
  SHOW(create());
  resource.res.pitch2D = {linear, cudaCreateChannelDesc<int>(), 4, 2, 32};
  sampling.filterMode = cudaFilterModeLinear;
  SHOW(create()), SHOW(cudaFreeArray(array)), SHOW(cudaFreeArray(nullptr));
}
