#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "model/lowering.hpp"
#include "model/source_location.hpp"
#include "model/stack.hpp"

namespace bankshot {

enum class Space : std::uint8_t { generic, global, shared, local, constant, param };

enum class AccessKind : std::uint8_t {
  none,  // a branch, a barrier, arithmetic
  load,
  store,
  atomic,
  matrix_load,   // ldmatrix: each of the first 8, 16 or 32 lanes gives the address of a 16-byte row
  matrix_store,  // stmatrix, likewise
  async_load,    // the global side of cp.async
  async_store,   // the shared side of cp.async
  mbarrier,      // any operation on an mbarrier object
  bulk_load,     // TMA or wgmma reads; bulk kinds have no addresses per lane
  bulk_store,
  texture,
};

constexpr bool writes(AccessKind kind) {
  return kind == AccessKind::store || kind == AccessKind::atomic || kind == AccessKind::matrix_store ||
         kind == AccessKind::async_store || kind == AccessKind::bulk_store;
}

// The cache operator of an access; `nc` is the read-only path.
enum class CacheHint : std::uint8_t { none, ca, cg, cs, lu, cv, wb, wt, nc };

// The threads that an atomic or a fence is meant for.
enum class Scope : std::uint8_t { block, cluster, device, system };

// What says that an access is over.
enum class Completion : std::uint8_t { at_once, copy_group, bulk_group, wgmma_group, mbarrier };

enum class Fence : std::uint8_t { none, memory, async_proxy, mbarrier_init };

// What the code around an access does with its value.
struct ValueUse {
  bool polled = false;      // it may be a flag: an atomic returns it, or it is loaded to decide whether to go on
  bool seeds_swap = false;  // it is loaded as the first guess of a compare-and-swap
  bool read_ahead = false;  // it is loaded for a later turn of a loop, or for nothing
  bool reduced = false;     // it is stored after lanes exchanged and added it, each in an order of its own
  std::optional<std::uint64_t> constant{};  // the bits that it always stores
};

// One place in a kernel that events come from. An instruction with two accesses, such as cp.async, has two sites.
struct Site {
  std::uint32_t id = 0;     // its index in KernelInfo::sites
  SourceLocation source{};  // the innermost frame in the user's own files
  Stack stack{};
  std::uint32_t route = 0;  // the same for the sites of a kernel whose stacks hold the same lines of the user's
  std::string opcode{};     // as in the PTX: "ld.shared.v4.f32"
  std::string function{};   // the PTX function that holds it
  int unit = 0;             // which PTX text of the module
  int ptx_line = 0;

  AccessKind kind = AccessKind::none;
  Space space = Space::generic;  // as written; an event has the space that a generic address turned out to be in
  std::uint32_t width = 0;       // bytes per lane
  CacheHint cache = CacheHint::none;
  bool for_tensor_cores = false;  // wmma or wgmma, which lay out the lanes themselves
  Completion completion = Completion::at_once;
  bool async_proxy = false;  // TMA or wgmma makes the access, on a way of its own to memory
  bool read_only = false;    // ld.global.nc, whatever its other hints
  bool strong = false;       // volatile, relaxed, acquire, release or atomic
  bool is_volatile = false;
  bool acquires = false;  // these two and the scope describe fences and barriers too
  bool releases = false;
  Scope scope = Scope::device;
  Fence fence = Fence::none;
  bool counts_threads = false;  // it is a barrier for a given number of them
  ValueUse use{};

  // From binary::SassMap.
  Lowering lowering{};
  bool ordered = false;  // it is in an UnrolledLoop, whose events must arrive in the order of the program
};

}  // namespace bankshot
