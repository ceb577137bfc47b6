#pragma once

#include <optional>

#include "model/events.hpp"
#include "model/host_stack.hpp"

// A graph's copy reads or writes the program's own memory at each launch, long after the call that named it.
namespace bankshot::driver::graph_sources {

void watch(Region region);
// Where the program freed that memory, if it has since watch().
std::optional<HostStack> freed_by(Region region);
// Whether it was a local variable of a function that has returned, on this thread.
bool is_dead_stack(Region region, const void* caller_frame);

// For every block that the process gives to free(), on any thread.
void on_free(void* block);
void stop_watching();

}  // namespace bankshot::driver::graph_sources
