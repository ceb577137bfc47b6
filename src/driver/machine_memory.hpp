#pragma once

#include "model/events.hpp"

// The device may have more memory than this machine. These throw Error before the system would kill the process.
namespace bankshot::driver {

// For bytes that are about to be written.
void require_room_for(Region region);
// For kernels, whose writes are not known ahead. It looks at most ten times a second.
void watch_machine_memory();

}  // namespace bankshot::driver
