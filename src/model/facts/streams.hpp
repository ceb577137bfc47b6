#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "model/facts/common.hpp"
#include "model/stack.hpp"

// Races between streams, and with the host.
namespace bankshot::facts {

struct StreamName {
  enum class Kind : std::uint8_t { legacy, per_thread, blocking, non_blocking, graph };

  Kind kind = Kind::legacy;
  int number = 0;  // in the order of creation

  bool is_default() const { return kind == Kind::legacy || kind == Kind::per_thread; }
};

// Bytes of an allocation.
struct Span {
  std::optional<Buffer> buffer{};
  std::int64_t offset = 0;
  std::uint64_t bytes = 0;
};

// Something that was put into a stream or a graph, and what it did to the bytes in question.
struct Deed {
  enum class Kind : std::uint8_t { launch, copy, fill, host_operator, allocation, free, host };

  Kind kind = Kind::launch;
  std::string name{};  // of a kernel or an operator
  HostStack call{};
  StreamName stream{};
  bool writes = false;
  Stack access{};  // in a kernel
};

struct UnorderedWork {
  Deed earlier{};  // in this run
  Deed later{};
  Span span{};
};

// A programmatic dependent launch uses what a launch in front of it may still be using.
struct EarlyAccess {
  Deed earlier{};
  Deed later{};
  Span span{};
  bool read_only_path = false;  // it does wait first, but by ld.global.nc, which ptxas moves
};

struct HostRace {
  Deed pending{};
  bool host_writes = false;
  Span span{};
};

}  // namespace bankshot::facts
