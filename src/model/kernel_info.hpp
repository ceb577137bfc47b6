#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "model/dim3.hpp"
#include "model/site.hpp"

namespace bankshot {

// A `__shared__` variable. Arrays lie further apart than on a GPU, so that an overrun is caught, but in the same banks.
struct SharedArray {
  std::string symbol{};  // as in the PTX
  std::string name{};    // as declared: "tile"
  std::uint32_t address = 0;
  std::uint32_t bytes = 0;
  bool dynamic = false;
};

struct Parameter {
  std::uint32_t offset = 0;
  std::uint32_t bytes = 0;
};

// What ptxas gave the kernel.
struct KernelResources {
  int registers = 0;  // 0 when there is no cubin to say
  std::uint32_t static_shared_bytes = 0;
  std::uint32_t local_bytes = 0;     // per thread
  std::uint32_t constant_bytes = 0;  // the __constant__ variables of its module
  int barriers = 1;                  // named barriers per block
};

// A register of a wgmma that another instruction can touch before the wgmma has been waited for. These are sites.
struct EarlyTouch {
  std::uint32_t wgmma = 0;
  std::uint32_t touch = 0;
  std::optional<std::uint32_t> wait{};  // one on the way, which leaves the wgmma's group pending
  bool writes = false;
};

// What is known of a kernel before it runs.
struct KernelInfo {
  std::string symbol{};
  std::string name{};  // demangled, without the return type and parameters: "matmul<16, 0>"
  SourceLocation source{};
  int target = 0;  // 90 for sm_90 and sm_90a
  std::vector<Parameter> parameters{};
  KernelResources resources{};

  std::optional<Dim3> max_block{};       // __launch_bounds__
  std::optional<Dim3> required_block{};  // .reqntid
  std::optional<Dim3> required_cluster{};
  std::optional<int> max_cluster_blocks{};  // .maxclusterrank
  bool explicit_cluster = false;            // it must be launched in clusters

  std::vector<SharedArray> shared_arrays{};  // by address; the dynamic one is last, and sized by the launch
  std::deque<Site> sites{};
  std::vector<UnrolledLoop> unrolled_loops{};
  std::vector<EarlyTouch> early_touches{};
  Spills spills{};

  // Which ways of telling threads apart the code uses at all.
  std::array<bool, 3> reads_thread_index{};
  std::array<bool, 3> reads_block_index{};
  bool reads_lane_index = false;  // %laneid, %warpid or a lane mask
};

struct LaunchConfig {
  Dim3 grid{};
  Dim3 block{};
  Dim3 cluster{};  // in blocks
  std::uint32_t dynamic_shared_bytes = 0;
  bool cooperative = false;
  bool programmatic = false;  // it may start before the launch ahead of it in its stream has ended
  int shared_carveout = -1;   // cudaFuncAttributePreferredSharedMemoryCarveout
};

}  // namespace bankshot
