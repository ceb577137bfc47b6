#pragma once

#include "isa/decoder.hpp"
#include "machine/warp.hpp"

namespace bankshot::isa {

// Takes the semantics and scope of an access, and says whether it is strong. All strong accesses are treated alike.
inline bool take_ordering(Decoder& decoder) {
  decoder.ignore({"weak", "cta", "cluster", "gpu", "sys", "mmio"});
  return decoder.take_choice({"volatile", "relaxed", "acquire", "release", "acq_rel"}).has_value();
}

// Takes the hints that only steer the L1 and L2 caches, with the operand at `policy_index` if they have one.
inline void take_cache_policy(Decoder& decoder, std::size_t policy_index) {
  if (decoder.take("L2::cache_hint") && policy_index < decoder.operand_count()) decoder.operand(policy_index);
  while (decoder.take_prefixed("L1::") || decoder.take_prefixed("L2::")) continue;
}

// Threads that pass data with flags or locks are ordered by them. Taking every strong access for such a flag may hide a
// race, but never invents one.
inline void note_acquire(Warp& warp) {
  if (SyncObserver* observer = warp.sync_observer())
    observer->on_pass(warp.index_in_cluster(), {SyncObject::Kind::flags});
}

inline void note_release(Warp& warp) {
  if (SyncObserver* observer = warp.sync_observer()) {
    observer->on_arrive(warp.index_in_cluster(), {SyncObject::Kind::flags});
    observer->on_complete({SyncObject::Kind::flags});
  }
}

}  // namespace bankshot::isa
