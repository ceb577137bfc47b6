#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "model/execution.hpp"
#include "model/facts/common.hpp"
#include "model/finding.hpp"
#include "model/site.hpp"

namespace bankshot::machine {

class Warp;

// Thrown by an instruction that ends the launch.
struct Fault {
  Outcome outcome = Outcome::trap;
  std::optional<Finding> finding{};
};

facts::Thread thread_of(const Warp& warp, int lane);

// `address` is in `space`, which is not generic.
[[noreturn]] void fail_out_of_bounds(const Warp& warp, const Site& site, int lane, Space space, std::uint64_t address,
                                     std::uint64_t bytes);
[[noreturn]] void fail_misaligned(const Warp& warp, const Site& site, int lane, Space space, std::uint64_t address,
                                  std::uint64_t alignment);
// The thread gave an instruction a value that a GPU faults on: `problem` says what it did, as in "calls a null
// pointer".
[[noreturn]] void fail_illegal(const Warp& warp, const Site& site, int lane, const std::string& problem);
[[noreturn]] void fail_unsupported(const Site& site, const std::string& message);

}  // namespace bankshot::machine
