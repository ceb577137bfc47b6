// What the library knows of a GPU, and its scratch memory there.
#pragma once

#include <cuda_runtime_api.h>

#include <array>
#include <cstddef>

namespace bankshot::kernels {

constexpr int max_cluster_blocks = 8;

struct Device {
  int major = 0;  // of the compute capability
  int sms = 0;
  int shared_bytes = 0;  // the most that a block may ask for
  int l2_bytes = 0;
  // How many clusters of each size run at once, one block to an SM. A cluster cannot span two GPCs, and they differ.
  std::array<int, max_cluster_blocks + 1> clusters{};

  bool is_hopper() const { return major == 9; }
};

// Queried once per device. Refuses one older than sm_80.
const Device& current_device();

// Memory of the current device that belongs to the work enqueued on a stream during this object's life.
class Scratch {
 public:
  Scratch(std::size_t bytes, cudaStream_t stream);
  ~Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;

  void* data() const { return data_; }

 private:
  void* data_ = nullptr;
  cudaStream_t stream_;
};

}  // namespace bankshot::kernels
