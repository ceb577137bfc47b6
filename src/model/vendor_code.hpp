#pragma once

#include "model/stack.hpp"

// NVIDIA's own headers count on a few things that the memory model does not promise, and their users cannot mend those.
namespace bankshot {

// In a kernel of CUB's or Thrust's, and not in a functor of the user's that it calls.
bool is_in_cub_kernel(const Stack& stack);
// In a shuffle, a reduction or a scan of cooperative groups.
bool is_in_group_collective(const Stack& stack);
// In `cuda::memcpy_async`, which chooses a bulk copy by itself, and has no proxy fence.
bool is_in_memcpy_async(const Stack& stack);

}  // namespace bankshot
