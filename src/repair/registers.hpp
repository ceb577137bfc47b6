#pragma once

#include "model/launch_record.hpp"
#include "source/code.hpp"

namespace bankshot::repair {

// Whether a patched kernel takes so many registers that a block which some input may ask for no longer launches.
bool loses_large_blocks(const LaunchRecord& before, const LaunchRecord& after, const source::Code& code);

}  // namespace bankshot::repair
