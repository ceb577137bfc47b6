#pragma once

#include "show.cuh"

inline void streams() {
  cudaStream_t plain, urgent;
  unsigned flags = 0;
  int value = 0, calls = 0;
  unsigned long long id = 0, other_id = 0;
  SHOW(cudaStreamCreate(&plain)), SHOW(cudaStreamCreate(nullptr)), SHOW(cudaStreamCreateWithFlags(&urgent, 4));
  SHOW(cudaStreamCreateWithPriority(&urgent, cudaStreamNonBlocking, -100));
  SHOW(cudaStreamGetFlags(urgent, &flags)), SHOW(flags), SHOW(cudaStreamGetPriority(urgent, &value)), SHOW(value);
  SHOW(cudaStreamGetFlags(nullptr, &flags)), SHOW(flags), SHOW(cudaStreamGetDevice(plain, &value)), SHOW(value);
  SHOW(cudaStreamGetId(plain, &id)), SHOW(cudaStreamGetId(urgent, &other_id)), SHOW(id != other_id);
  SHOW(cudaStreamQuery(plain)), SHOW(cudaStreamSynchronize(cudaStreamLegacy));
  SHOW(cudaLaunchHostFunc(plain, count_call, &calls)), SHOW(cudaLaunchHostFunc(plain, nullptr, nullptr));
  const auto callback = [](cudaStream_t, cudaError_t status, void* sum) { *static_cast<int*>(sum) += 10 + status; };
  SHOW(cudaStreamAddCallback(plain, callback, &calls, 0)), SHOW(cudaStreamAddCallback(plain, callback, &calls, 1));
  SHOW(cudaStreamSynchronize(plain)), SHOW(calls);
  cudaStreamAttrValue attribute{};
  attribute.syncPolicy = cudaSyncPolicyYield;
  SHOW(cudaStreamSetAttribute(plain, cudaStreamAttributeSynchronizationPolicy, &attribute));
  attribute = {};
  SHOW(cudaStreamGetAttribute(plain, cudaStreamAttributeSynchronizationPolicy, &attribute)), SHOW(attribute.syncPolicy);
  SHOW(cudaStreamDestroy(plain)), SHOW(cudaStreamDestroy(nullptr)), SHOW(cudaStreamDestroy(cudaStreamPerThread));
}

inline void events() {
  cudaEvent_t start, stop, untimed;
  cudaStream_t first, second;
  cudaStreamCreate(&first), cudaStreamCreateWithFlags(&second, cudaStreamNonBlocking);
  float ms = 0;
  int* number = device_array<int>(1);
  SHOW(cudaEventCreate(&start)), SHOW(cudaEventCreate(&stop)), SHOW(cudaEventCreate(nullptr));
  SHOW(cudaEventCreateWithFlags(&untimed, 0x80)), SHOW(cudaEventCreateWithFlags(&untimed, cudaEventInterprocess));
  SHOW(cudaEventCreateWithFlags(&untimed, cudaEventDisableTiming));
  SHOW(cudaEventQuery(start)), SHOW(cudaEventSynchronize(start)), SHOW(cudaEventElapsedTime(&ms, start, stop));
  SHOW(cudaStreamWaitEvent(second, start)), SHOW(cudaEventRecord(start, first));
  append<<<1, 1, 0, first>>>(number, 1);
  SHOW(cudaEventRecord(untimed, first)), SHOW(cudaStreamWaitEvent(second, untimed));
  append<<<1, 1, 0, second>>>(number, 2);
  SHOW(cudaEventRecord(stop, second)), SHOW(cudaEventSynchronize(stop)), SHOW(fetch(number));
  SHOW(cudaEventElapsedTime(&ms, start, stop)), SHOW(ms > 0), SHOW(cudaEventElapsedTime(&ms, stop, start)),
      SHOW(ms < 0);
  SHOW(cudaEventElapsedTime(&ms, start, untimed)), SHOW(cudaEventElapsedTime(nullptr, start, stop));
  SHOW(cudaEventRecord(nullptr)), SHOW(cudaEventDestroy(nullptr)), SHOW(cudaStreamWaitEvent(first, nullptr));
  SHOW(cudaEventDestroy(start));
}
