#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "driver/status.hpp"
#include "model/host_stack.hpp"
#include "model/kernel_info.hpp"

namespace bankshot::engine {
class Kernel;
}

// What can be put into a stream or a graph. `call` is where the program did so.
namespace bankshot::driver {

class Operands;

struct KernelLaunch {
  CUfunction function = nullptr;
  engine::Kernel* kernel = nullptr;
  LaunchConfig config{};
  std::vector<std::byte> parameters{};
  HostStack call{};
};

// Of a box: bytes in a row, rows in a layer, layers.
struct Extent {
  std::size_t x = 0, y = 0, z = 0;

  bool empty() const { return x == 0 || y == 0 || z == 0; }
};

// One side of a copy.
struct Rows {
  void* data = nullptr;
  std::size_t pitch = 0;
  std::size_t rows_per_layer = 1;
  Extent origin{};
  bool on_device = false;  // the call says so; otherwise it may be the program's own memory

  std::byte* row(std::size_t y, std::size_t z) const {
    return static_cast<std::byte*>(data) + ((origin.z + z) * rows_per_layer + origin.y + y) * pitch + origin.x;
  }
};

struct Copy {
  Rows to{};
  Rows from{};
  Extent extent{};
  HostStack call{};
  std::shared_ptr<std::vector<std::byte>> staging{};  // holds `from`, if the program's own memory had to be read early
};

struct Fill {
  void* to = nullptr;
  std::size_t pitch = 0;
  unsigned value = 0;
  unsigned element_bytes = 1;
  std::size_t width = 0;  // in elements
  std::size_t height = 1;
  HostStack call{};
};

struct HostCall {
  CUhostFn function = nullptr;
  void* data = nullptr;
};

// Unlike a host function, it is called after a fault too, and is told of it.
struct Callback {
  std::function<void(CUresult)> function;
};

// What is computed on the host in place of a vendor's kernel. It declares the memory it uses, before using it.
struct HostOperator {
  std::string name{};
  std::function<void(Operands&)> run{};
  HostStack call{};
};

struct EventRecord {
  CUevent event;
};

struct EventWait {
  CUevent event;
};

// A graph's allocation keeps its address from launch to launch, so its memory lives as long as a graph refers to it.
struct Allocate {
  std::shared_ptr<void> memory{};
  std::size_t bytes = 0;
  HostStack call{};
};

struct Free {
  void* address = nullptr;
  HostStack call{};
  std::shared_ptr<void> memory{};  // from when it is issued until its turn comes
};

struct ChildGraph {
  CUgraph graph;
};

using Work = std::variant<std::monostate, KernelLaunch, Copy, Fill, HostCall, Callback, HostOperator, EventRecord,
                          EventWait, Allocate, Free, ChildGraph>;

}  // namespace bankshot::driver
