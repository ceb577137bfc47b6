#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <variant>
#include <vector>

#include "model/kernel_info.hpp"
#include "runtime/abi.hpp"

namespace bankshot::runtime {

class Context;

struct KernelLaunch {
  const void* host_stub = nullptr;
  LaunchConfig config{};
  std::vector<std::byte> parameters{};
  SourceLocation caller{};  // only for a kernel that is itself in a library, such as Thrust
};

// In bytes, between pitched pointers: arrays have been resolved to their memory.
using Copy = cudaMemcpy3DParms;
using Fill = cudaMemsetParams;
using HostCall = cudaHostNodeParams;

// What the stand-in computes on the host in place of a vendor's kernel.
struct LibraryCall {
  std::function<void(Context&)> run;
};

struct EventRecord {
  cudaEvent_t event;
};

struct EventWait {
  cudaEvent_t event;
};

// A graph's allocation keeps its address from launch to launch, so it lives as long as a graph refers to it.
struct GraphAllocation {
  std::shared_ptr<void> memory;
  cudaMemAllocNodeParams parameters;
};

struct GraphFree {
  void* address;
};

struct ChildGraph {
  cudaGraph_t graph;
};

// Whatever can be put into a stream or a graph.
using Work = std::variant<std::monostate, KernelLaunch, Copy, Fill, HostCall, LibraryCall, EventRecord, EventWait,
                          GraphAllocation, GraphFree, ChildGraph>;

// Does it now, unless a kernel has faulted.
void perform(Context& context, const Work& work);

}  // namespace bankshot::runtime
