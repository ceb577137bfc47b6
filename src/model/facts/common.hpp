#pragma once

#include <cstdint>
#include <string>

#include "model/dim3.hpp"
#include "model/host_stack.hpp"
#include "model/site.hpp"

// The facts of a finding are a plain aggregate that owns its data, since they travel through the journal. These are
// the parts that many share.
namespace bankshot::facts {

struct Thread {
  Dim3 index{};
  Dim3 block{};
};

// "thread (5,0,0) of block (1,0,0)"
inline std::string name_of(const Thread& thread) {
  return "thread " + to_string(thread.index) + " of block " + to_string(thread.block);
}

// A shared array, a thread's local memory, or an allocation.
struct Buffer {
  Space space = Space::global;
  std::string name{};  // "tile"; of an allocation, "cudaMalloc #3" or "`table`"
  std::uint64_t bytes = 0;
  bool dynamic = false;  // shared memory that the launch sizes
  bool freed = false;
  HostStack made_by{};
};

}  // namespace bankshot::facts
