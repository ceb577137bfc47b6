#pragma once

#include <cstdint>
#include <string>

#include "model/facts/common.hpp"
#include "model/stack.hpp"

namespace bankshot::facts {

// Two accesses of one launch that should be ordered, and are not.
struct Race {
  // The smallest group that holds both threads.
  enum class Reach : std::uint8_t { warp, block, cluster, grid };

  enum class Cause : std::uint8_t {
    no_barrier,           // for that reach
    one_store,            // lanes of one instruction store different values to the same bytes
    no_fence,             // before the write of a flag, at `via`
    relaxed_flag,         // the reader's, with no fence after it
    relaxed_arrival,      // the writer's, at `via`
    not_gathered,         // another thread than that of `earlier` signals, without having waited for it
    narrow_fence,         // the fence or the flag at `via` is for fewer threads
    narrow_atomic,        // so is one of the two accesses
    not_waited_for,       // `earlier` is asynchronous
    old_phase,            // the wait at `via` can pass on a phase that was over before
    no_proxy_fence,       // `later` is by an asynchronous unit
    read_only_path,       // one is an ld.global.nc
    not_initialised,      // `earlier` is the mbarrier.init
    block_exited,         // `later` is in the shared memory of the block of `earlier`, which has no place
    block_not_started,    // likewise
    barrier_shared,       // both come to a named barrier for phases of their own, but could meet in one
    registers_in_flight,  // of the wgmma `earlier`; the wait at `via` does not cover it

    // The memory model forbids these, but they work on all current GPUs.
    no_acquire,
    no_fence_after_read,
    never_read,  // of two stores
    seeds_swap,
    value_dropped,
    no_proxy_fence_tolerated,  // after a read or cp.async, or before cuda::memcpy_async
    read_only_then_written,
    initialised_without_fence,
    source_gone,  // the block may exit while the bulk copy `later` reads its shared memory
    restricted,   // they are ordered, but both go through `pointer`, whose declaration is the place of the finding
  };

  struct Access {
    Stack stack{};
    Thread thread{};
    AccessKind kind = AccessKind::none;
    Completion completion = Completion::at_once;
    bool strong = false;
    bool is_volatile = false;
    bool read_only = false;
  };

  Cause cause = Cause::no_barrier;
  Reach reach = Reach::block;
  Access earlier{};  // in this run. Between clusters, where that is chance, it is the write
  Access later{};    // the place of the finding
  Stack via{};
  Buffer buffer{};
  std::uint64_t offset = 0;
  bool in_next_turn = false;    // `later` is a store that its warp has made before, so the two may span a loop's end
  bool across_barrier = false;  // a `__syncthreads()` that ran stands between their lines, so they must span it
  bool has_signals = false;     // the kernel has flags, named barriers or mbarriers for threads that are so far apart
  std::string pointer{};
};

constexpr bool is_tolerated(Race::Cause cause) { return cause >= Race::Cause::no_acquire; }

}  // namespace bankshot::facts
