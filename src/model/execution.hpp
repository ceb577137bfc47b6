#pragma once

#include <cstdint>

namespace bankshot {

// How a launch ended. A fault comes with a finding that says why; an assertion, a trap and an interrupt have none.
enum class Outcome : std::uint8_t {
  completed,  // perhaps with findings that do not stop a GPU either, such as a race
  illegal_address,
  misaligned_address,
  illegal_instruction,
  assertion,
  trap,
  deadlock,
  timed_out,
  interrupted,
  unsupported,
};

// Where a launch stands when the CPU threads return from it.
enum class Standing : std::uint8_t {
  ended,
  waiting,  // it did some work, and now polls memory that only the host or another launch could change
  stuck,    // it has done nothing since it last waited
};

// What cudaDeviceSetLimit sets.
struct Limits {
  std::uint64_t stack_bytes = 1024;
  std::uint64_t heap_bytes = 8 << 20;
  std::uint64_t printf_bytes = 8448 << 10;
};

}  // namespace bankshot
