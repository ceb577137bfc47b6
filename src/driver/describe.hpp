#pragma once

#include "driver/work.hpp"
#include "machine/global_memory.hpp"
#include "model/facts/streams.hpp"

// The driver's things, as the facts of a finding.
namespace bankshot::driver {

// With the allocation that the bytes are in, or were most likely meant to be in.
facts::Span span_of(const machine::GlobalMemory& memory, Region region);
// What the work is, and where it was issued.
facts::Deed deed_of(const Work& work);

}  // namespace bankshot::driver
