#pragma once

#include <atomic>
#include <cstdint>

// What the rest of the stand-in shares with the start-up hook of Python.
namespace bankshot::runtime {

// How many calls of the start-up hook are in a compiler that is linked into a framework's own library. It asks whether
// there is a driver, and does its work without one.
inline std::atomic<int> linked_compilers_at_work = 0;

// The most device memory that was in use after a cudaMalloc, for PyTorch's statistics.
inline std::uint64_t peak_memory = 0;

}  // namespace bankshot::runtime
