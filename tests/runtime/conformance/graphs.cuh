#pragma once

#include "show.cuh"

inline int run(cudaGraphExec_t executable, int* number) {
  cudaMemset(number, 0, sizeof *number);
  SHOW(cudaGraphLaunch(executable, nullptr));
  return fetch(number);
}

inline size_t node_count(cudaGraph_t graph) {
  size_t count = 0;
  cudaGraphGetNodes(graph, nullptr, &count);
  return count;
}

inline void graphs() {
  int *number = device_array<int>(2), digit = 2, calls = 0, result = 0;
  void* arguments[] = {static_cast<void*>(&number), &digit};
  cudaKernelNodeParams kernel{reinterpret_cast<void*>(append), 1, 1, 0, arguments, nullptr};
  cudaGraph_t graph, copy, parent;
  cudaGraphNode_t first, second, fill, read, host, found, child;
  cudaGraphExec_t executable;
  SHOW(cudaGraphCreate(&graph, 1)), SHOW(cudaGraphCreate(&graph, 0));
  SHOW(cudaGraphAddKernelNode(&second, graph, nullptr, 0, &kernel));
  digit = 1;
  SHOW(cudaGraphAddKernelNode(&first, graph, nullptr, 0, &kernel));
  SHOW(cudaGraphAddDependencies(graph, &first, &second, nullptr, 1));
  SHOW(cudaGraphAddDependencies(graph, &first, &second, nullptr, 1));
  const cudaMemsetParams memset{.dst = number + 1, .value = 0x1234, .elementSize = 2, .width = 2, .height = 1};
  SHOW(cudaGraphAddMemsetNode(&fill, graph, &second, 1, &memset));
  SHOW(cudaGraphAddMemcpyNode1D(&read, graph, &fill, 1, &result, number + 1, 4, to_host));
  const cudaHostNodeParams call{count_call, &calls};
  SHOW(cudaGraphAddHostNode(&host, graph, &read, 1, &call));
  kernel.blockDim = 2000;
  SHOW(cudaGraphAddKernelNode(&found, graph, nullptr, 0, &kernel));
  kernel.blockDim = 1;

  size_t count = 0;
  cudaGraphNodeType type;
  SHOW(node_count(graph)), SHOW(cudaGraphGetEdges(graph, nullptr, nullptr, nullptr, &count)), SHOW(count);
  SHOW(cudaGraphGetRootNodes(graph, &found, &(count = 1))), SHOW(found == first);
  SHOW(cudaGraphNodeGetDependentNodes(fill, &found, nullptr, &count)), SHOW(found == read);
  SHOW(cudaGraphNodeGetDependencies(fill, &found, nullptr, &count)), SHOW(found == second);
  SHOW(cudaGraphNodeGetType(host, &type)), SHOW(type);
  cudaKernelNodeParams back{};
  SHOW(cudaGraphKernelNodeGetParams(second, &back)), SHOW(*static_cast<int*>(back.kernelParams[1]));
  SHOW(back.func == kernel.func), SHOW(cudaGraphKernelNodeGetParams(host, &back));

  SHOW(cudaGraphInstantiate(&executable, graph)), SHOW(run(executable, number)), SHOW(result), SHOW(calls);
  digit = 7;
  SHOW(cudaGraphKernelNodeSetParams(first, &kernel)), SHOW(run(executable, number));
  SHOW(cudaGraphExecKernelNodeSetParams(executable, second, &kernel)), SHOW(run(executable, number));
  SHOW(cudaGraphNodeSetEnabled(executable, first, 0)), SHOW(run(executable, number));
  SHOW(cudaGraphNodeSetEnabled(executable, first, 1));
  cudaGraphExecUpdateResultInfo update{};
  SHOW(cudaGraphExecUpdate(executable, graph, &update)), SHOW(update.result), SHOW(run(executable, number));

  SHOW(cudaGraphClone(&copy, graph)), SHOW(cudaGraphNodeFindInClone(&found, host, copy));
  SHOW(cudaGraphDestroyNode(found)), SHOW(node_count(copy));
  SHOW(cudaGraphExecUpdate(executable, copy, &update)), SHOW(update.result), SHOW(cudaGraphExecDestroy(executable));
  SHOW(cudaGraphCreate(&parent, 0)), SHOW(cudaGraphAddChildGraphNode(&child, parent, nullptr, 0, copy));
  SHOW(cudaGraphAddKernelNode(&found, parent, &child, 1, &kernel));
  SHOW(cudaGraphAddEmptyNode(&found, parent, &first, 1));
  SHOW(cudaGraphInstantiate(&executable, parent)), SHOW(cudaGraphDestroy(parent)), SHOW(run(executable, number));
  SHOW(cudaGraphAddDependencies(graph, &host, &first, nullptr, 1)), SHOW(cudaGraphInstantiate(&executable, graph));
  SHOW(cudaGraphDestroy(nullptr)), SHOW(cudaGraphLaunch(nullptr, nullptr));
}

inline int capture_status(cudaStream_t stream) {
  cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
  cudaStreamIsCapturing(stream, &status);
  return status;
}

inline void capture() {
  int *number = device_array<int>(1), *scratch = nullptr;
  cudaStream_t origin, side;
  cudaEvent_t fork, join;
  cudaGraph_t graph;
  cudaGraphExec_t executable;
  cudaStreamCreate(&origin), cudaStreamCreate(&side), cudaEventCreate(&fork), cudaEventCreate(&join);
  const auto begin = [&](cudaStreamCaptureMode mode = cudaStreamCaptureModeGlobal) {
    return cudaStreamBeginCapture(origin, mode);
  };
  const auto end = [&] { return cudaStreamEndCapture(origin, &graph); };

  SHOW(cudaStreamBeginCapture(cudaStreamLegacy, cudaStreamCaptureModeGlobal)), SHOW(end());
  SHOW(begin()), SHOW(begin()), SHOW(capture_status(origin));
  SHOW(cudaMallocAsync(&scratch, 4, origin)), SHOW(cudaMemsetAsync(scratch, 0, 4, origin));
  append<<<1, 1, 0, origin>>>(scratch, 1);
  SHOW(cudaEventRecord(fork, origin)), SHOW(cudaStreamWaitEvent(side, fork)), SHOW(capture_status(side));
  append<<<1, 1, 0, side>>>(scratch, 2);
  SHOW(cudaEventRecord(join, side)), SHOW(cudaStreamWaitEvent(origin, join));
  SHOW(cudaMemcpyAsync(number, scratch, 4, cudaMemcpyDeviceToDevice, origin)), SHOW(cudaFreeAsync(scratch, origin));
  SHOW(end()), SHOW(capture_status(side)), SHOW(node_count(graph)), SHOW(fetch(number));
  SHOW(cudaGraphInstantiate(&executable, graph)), SHOW(run(executable, number)), SHOW(run(executable, number));

  // What spoils a capture.
  SHOW(begin()), SHOW(cudaStreamSynchronize(origin)), SHOW(capture_status(origin));
  SHOW_LAUNCH(nothing<<<1, 1, 0, origin>>>());
  SHOW(end()), SHOW(graph == nullptr), SHOW(capture_status(origin));
  SHOW(begin()), SHOW(cudaStreamQuery(origin)), SHOW(end());
  SHOW(begin()), SHOW(cudaDeviceSynchronize()), SHOW(end());
  SHOW(begin()), SHOW(cudaMalloc(&scratch, 4)), SHOW(end());
  SHOW(begin(cudaStreamCaptureModeRelaxed)), SHOW(cudaMalloc(&scratch, 4)), SHOW(end());
  SHOW(begin()), SHOW(cudaFree(scratch)), SHOW(end());
  SHOW(begin()), SHOW(cudaMemcpyAsync(number, number, 4, cudaMemcpyDefault, cudaStreamLegacy)), SHOW(end());
  SHOW(begin()), SHOW(cudaStreamSynchronize(side)), SHOW(end());
  SHOW(begin()), SHOW(cudaEventRecord(fork, origin)), SHOW(cudaEventSynchronize(fork)), SHOW(end());
  SHOW(begin()), SHOW(cudaEventRecord(fork, origin)), SHOW(cudaStreamWaitEvent(side, fork));
  nothing<<<1, 1, 0, side>>>();
  SHOW(end()), SHOW(capture_status(side));
  SHOW(begin()), SHOW(cudaEventRecord(fork, origin)), SHOW(cudaStreamWaitEvent(side, fork));
  SHOW(cudaStreamEndCapture(side, &graph)), SHOW(end());
  SHOW(begin());
  SHOW_LAUNCH(nothing<<<1, 2000, 0, origin>>>());
  SHOW(end());
}
