#pragma once

#include <array>
#include <cstddef>
#include <map>
#include <memory>
#include <set>
#include <string_view>
#include <vector>

#include "driver/handles.hpp"
#include "driver/work.hpp"
#include "machine/global_memory.hpp"

namespace bankshot::driver {

class Context;

struct MemoryPool {
  std::array<std::uint64_t, CU_MEMPOOL_ATTR_USED_MEM_HIGH + 1> attributes{0, 1, 1, 1};  // by CUmemPool_attribute
  MemoryKind kind = MemoryKind::device;

  void add_use(std::int64_t bytes);
};

// The program's memory, and the rules for which call may free what. `call` names an allocation in findings.
class Allocations {
 public:
  explicit Allocations(Context& context);

  // Null for no bytes.
  void* allocate(std::size_t bytes, MemoryKind kind, std::string_view call, unsigned flags = 0);
  void* allocate_in(CUstream stream, CUmemoryPool pool, std::size_t bytes, std::string_view call);
  Rows allocate_rows(Extent extent, std::string_view call);
  Allocate allocate_for_graph(std::size_t bytes);
  void register_host(void* address, std::size_t bytes, unsigned flags, std::string_view call);

  void free_in(CUstream stream, void* address);
  // These wait for the device.
  void free_device(void* address);
  void free_host(void* address, MemoryKind kind);

  // When an Allocate or a Free is issued. The memory goes when nothing holds it any more.
  void hand_over(const Allocate& allocate);
  std::shared_ptr<void> take_back(void* address);
  bool is_live(void* address) const { return entries_.contains(address); }

  void add_managed_variable(Region variable) { managed_variables_.insert(variable.begin); }
  bool is_managed(const machine::Allocation& allocation) const;
  bool is_shared_with_host(const machine::Allocation& allocation) const;
  // Of the pinned or registered memory that holds `address`.
  unsigned host_flags(const void* address) const;

  // What the program has allocated and not freed.
  std::vector<machine::Allocation> outstanding() const;
  bool any_freed() const { return any_freed_; }
  // A context that the program made has gone, and which allocations went with it is not known.
  void overlook_leaks() { overlooks_leaks_ = true; }
  // Frees all but what came from a pool, as a reset of the device does.
  void reset();

  Handles<CUmemoryPool, MemoryPool, CUDA_ERROR_INVALID_VALUE> pools;
  MemoryPool graph_pool;
  CUmemoryPool default_pool = pools.add({});
  CUmemoryPool current_pool = default_pool;
  CUmemoryPool pinned_pool = pools.add({.kind = MemoryKind::pinned});
  CUmemoryPool managed_pool = pools.add({.kind = MemoryKind::managed});

 private:
  struct Entry {
    std::shared_ptr<void> memory;
    MemoryKind kind = MemoryKind::device;
    unsigned flags = 0;
    bool pooled = false;
  };

  std::string next_name(std::string_view call);
  std::shared_ptr<void> take_memory(std::size_t bytes, MemoryKind kind, std::string_view call,
                                    std::function<void()> on_release = {});
  void release(void* address);
  [[noreturn]] void fail_free(const void* address, CUresult error = CUDA_ERROR_INVALID_VALUE);

  Context& context_;
  machine::GlobalMemory& memory_;
  std::map<void*, Entry> entries_;
  std::set<std::uint64_t> managed_variables_;
  std::map<std::string_view, std::uint64_t> calls_;
  bool any_freed_ = false;
  bool overlooks_leaks_ = false;
};

}  // namespace bankshot::driver
