#pragma once

#include <cstdint>

#include "isa/decoder.hpp"
#include "machine/warp.hpp"

// commit_group and wait_group. The operations themselves are over at once, so these only inform the observers.
namespace bankshot::isa {

template <AsyncQueue Queue>
void commit_group(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  warp.audience().tell_sync<&SyncObserver::on_commit>(warp.actor(instruction.site, lanes), Queue);
}

// The immediate is how many groups may stay pending.
template <AsyncQueue Queue, bool OnlyRead = false>
void wait_group(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  warp.audience().tell_sync<&SyncObserver::on_wait>(warp.actor(instruction.site, lanes), Queue,
                                                    static_cast<int>(instruction.immediate), OnlyRead);
}

inline std::int64_t read_pending_groups(Decoder& decoder) {
  return static_cast<std::uint16_t>(Decoder::literal(decoder.operand(0)));
}

}  // namespace bankshot::isa
