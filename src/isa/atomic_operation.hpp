#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "isa/decoder.hpp"

namespace bankshot::isa {

// The read-modify-write of atom and red, on one element.
struct AtomicOperation {
  enum class Name : std::uint8_t { add, min, max, inc, dec, bit_and, bit_or, bit_xor, exch, cas };

  static Name take_name(Decoder& decoder);
  AtomicOperation(Name operation, Type type);
  AtomicOperation(Decoder& decoder, Type type) : AtomicOperation(take_name(decoder), type) {}

  // In global memory too, as TMA's sums do.
  void keep_subnormals();

  // Returns the old bits. `swap` is for cas only.
  std::uint64_t apply(std::byte* element, bool global, std::uint64_t value, std::uint64_t swap = 0) const;
  void apply_to_each(std::byte* elements, bool global, std::span<const std::byte> values) const;

  using Combine = std::uint64_t (*)(Name name, std::uint64_t old, std::uint64_t value, bool global);

  Name name;
  int bytes;
  Combine combine = nullptr;
};

}  // namespace bankshot::isa
