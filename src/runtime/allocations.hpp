#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <string_view>
#include <unordered_map>

#include "machine/global_memory.hpp"
#include "runtime/handles.hpp"
#include "runtime/work.hpp"

namespace bankshot::runtime {

struct MemoryPool {
  std::array<std::uint64_t, cudaMemPoolAttrUsedMemHigh + 1> attributes{0, 1, 1, 1};  // by cudaMemPoolAttr

  void add_use(std::int64_t bytes);
};

// A cudaArray_t: rows of texels in device memory.
struct Array {
  cudaChannelFormatDesc format{};
  cudaExtent extent{};  // as given: the height of a 1D array is 0
  unsigned flags = 0;
  cudaPitchedPtr rows{};
};

// The program's memory, and the rules for which call may free what.
class Allocations {
 public:
  explicit Allocations(machine::GlobalMemory& memory) : memory_(memory) { reset(); }

  // `call` names the allocation in findings. Null for no bytes.
  void* allocate(std::size_t bytes, machine::MemoryKind kind, std::string_view call, unsigned flags = 0);
  void* allocate_from(cudaMemPool_t pool, std::size_t bytes);
  cudaPitchedPtr allocate_rows(std::size_t width, std::size_t height, std::size_t depth, std::string_view call);
  void register_host(void* address, std::size_t bytes, unsigned flags);

  GraphAllocation allocate_for_graph(const cudaMemAllocNodeParams& parameters);
  // Keeps a graph's allocation until it is freed, even if the graph goes first.
  void hold(const std::shared_ptr<void>& memory) { held_[memory.get()] = memory; }

  void free_device(void* address);
  void free_host(void* address, machine::MemoryKind kind);

  // Of the pinned or registered memory that holds `address`.
  unsigned host_flags(const void* address) const;

  // Whether the host could be writing to memory that a kernel reads.
  bool any_shared_with_host() const;

  // Frees everything, as cudaDeviceReset does.
  void reset();

  Handles<cudaArray_const_t, Array> arrays;
  Handles<cudaMemPool_t, MemoryPool, cudaErrorInvalidValue> pools;
  MemoryPool graph_pool;
  cudaMemPool_t default_pool = nullptr;
  cudaMemPool_t current_pool = nullptr;

 private:
  struct Entry {
    machine::MemoryKind kind;
    std::size_t bytes;
    unsigned flags = 0;
    cudaMemPool_t pool = nullptr;
  };

  std::string next_name(std::string_view call);
  void release(void* address);

  machine::GlobalMemory& memory_;
  std::unordered_map<void*, Entry> entries_;
  std::unordered_map<void*, std::shared_ptr<void>> held_;
  std::unordered_map<std::string_view, std::uint64_t> calls_;
};

}  // namespace bankshot::runtime
