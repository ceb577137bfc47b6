#pragma once

#include <cstdint>
#include <string>

#include "model/dim3.hpp"
#include "model/facts/streams.hpp"

// What host code gets wrong in its calls.
namespace bankshot::facts {

struct InvalidLaunch {
  enum class Problem : std::uint8_t {
    no_kernel,
    no_stream,
    no_arguments,
    empty_grid,
    long_grid,
    empty_block,
    long_block,
    too_many_threads,
    past_launch_bounds,
    other_block_required,
    too_many_registers,
    shared_memory_without_opting_in,
    too_much_shared_memory,
    other_cluster_required,
    cluster_required,
    empty_cluster,
    no_clusters,
    large_cluster,
    past_cluster_bounds,
    uneven_clusters,
    not_all_resident,
  };

  Problem problem = Problem::no_kernel;
  Dim3 shape{};  // the grid, block or cluster at fault
  std::uint64_t limit = 0;
  Dim3 against{};            // the shape that it is held against
  std::uint64_t amount = 0;  // of registers or shared bytes
  std::string kernel{};
  SourceLocation declared{};
  std::string device{};
  std::string error{};
};

// A copy, fill or free that failed, in a program that never looked.
struct FailedCall {
  enum class Problem : std::uint8_t {
    null_pointer,
    wider_than_pitch,
    past_the_end,
    freed,
    not_on_device,
    not_allocated,
    not_the_start,
    other_kind,
  };

  Deed::Kind call = Deed::Kind::copy;
  Problem problem = Problem::null_pointer;
  bool in_source = false;
  Span span{};
  std::string error{};
};

// A failed assert or a trap, in a program that never looked.
struct UnreadAbort {
  std::string kernel{};
  bool assertion = false;
  std::string error{};
};

// Work that runs on the host in the device's place needs memory that is not there.
struct StrayOperand {
  Deed::Kind kind = Deed::Kind::host_operator;
  std::string name{};
  std::string operand{};  // "A"
  Span span{};
};

// A framework's operator computes with bytes that nothing has written.
struct UnwrittenOperand {
  std::string name{};
  Span first{};
};

struct HostUsesDeviceMemory {
  bool writes = false;
  Span span{};
};

// A copy in a graph, whose host memory has gone since it was captured.
struct DanglingCopy {
  bool in_source = false;
  bool on_stack = false;
  HostStack freed_by{};
  HostStack launch{};
};

struct EscapedCapture {
  Deed escaped{};
  Deed reader{};
  HostStack capture{};
  Span span{};
};

// What one line allocated and the program never freed.
struct Leak {
  std::string first{};  // "cudaMalloc #3"
  std::uint64_t allocations = 0;
  std::uint64_t bytes = 0;
};

}  // namespace bankshot::facts
