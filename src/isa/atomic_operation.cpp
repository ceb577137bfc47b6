#include "isa/atomic_operation.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <utility>

#include "isa/floats.hpp"
#include "isa/lanewise.hpp"
#include "isa/small_floats.hpp"

namespace bankshot::isa {
namespace {

using Name = AtomicOperation::Name;
using std::uint64_t;

template <typename T>
uint64_t combine_integers(Name name, uint64_t old_bits, uint64_t value_bits, bool /*global*/) {
  const auto old = static_cast<T>(old_bits), value = static_cast<T>(value_bits);
  switch (name) {
    case Name::add: return old_bits + value_bits;
    case Name::min: return std::min(old, value);
    case Name::max: return std::max(old, value);
    case Name::inc: return old >= value ? 0 : old_bits + 1;
    case Name::dec: return old == 0 || old > value ? value_bits : old_bits - 1;
    case Name::bit_and: return old_bits & value_bits;
    case Name::bit_or: return old_bits | value_bits;
    case Name::bit_xor: return old_bits ^ value_bits;
    default: return value_bits;
  }
}

// The L2 cache's adder flushes subnormals. Shared memory has none: there the sum is a loop around compare-and-swap.
uint64_t add_floats(Name /*name*/, uint64_t old, uint64_t value, bool global) {
  const float a = float_from_bits(old), b = float_from_bits(value);
  return float_bits(canonical(global ? flush(flush(a) + flush(b)) : a + b));
}

// The two adders also differ in which NaN they pass on, and in whether they make it quiet.
uint64_t add_doubles(Name /*name*/, uint64_t old, uint64_t value, bool global) {
  const auto a = std::bit_cast<double>(old), b = std::bit_cast<double>(value);
  if (!std::isunordered(a, b)) return std::bit_cast<uint64_t>(a + b);
  return global ? (std::isnan(b) ? value : old) : (std::isnan(a) ? old : value) | uint64_t{1} << 51;
}

// Both halves of a pair; for a single half the upper one is never stored.
template <typename Half>
uint64_t combine_halves(Name name, uint64_t old, uint64_t value, bool /*global*/) {
  uint64_t result = 0;
  for (const int shift : {0, 16}) {
    const float a = Half::to_float(old >> shift), b = Half::to_float(value >> shift);
    const float combined = name == Name::add ? a + b : name == Name::min ? minimum(a, b) : maximum(a, b);
    result |= uint64_t{Half::from_float(combined)} << shift;
  }
  return result;
}

template <typename Bits>
uint64_t update(const AtomicOperation& operation, std::byte* element, bool global, uint64_t value, uint64_t swap) {
  const auto next = [&](Bits old) {
    if (operation.name == Name::cas) return old == static_cast<Bits>(value) ? static_cast<Bits>(swap) : old;
    return static_cast<Bits>(operation.combine(operation.name, old, value, global));
  };
  Bits& bits = *reinterpret_cast<Bits*>(element);
  if (!global) return std::exchange(bits, next(bits));  // no other CPU thread sees this block's memory
  const std::atomic_ref<Bits> shared_bits(bits);
  Bits old = shared_bits.load();
  while (next(old) != old && !shared_bits.compare_exchange_weak(old, next(old))) continue;
  return old;
}

}  // namespace

Name AtomicOperation::take_name(Decoder& decoder) {
  decoder.ignore({"noftz"});
  return static_cast<Name>(
      decoder.require_choice({"add", "min", "max", "inc", "dec", "and", "or", "xor", "exch", "cas"}));
}

AtomicOperation::AtomicOperation(Name operation, Type type) : name(operation), bytes(ptx::bytes_of(type)) {
  if (type == Type::f32 || type == Type::f64) {
    if (name != Name::add) Decoder::unsupported("floating-point numbers can only be added");
    combine = type == Type::f32 ? add_floats : add_doubles;
  } else if (type == Type::f16 || type == Type::f16x2) {
    combine = combine_halves<F16>;
  } else if (type == Type::bf16 || type == Type::bf16x2) {
    combine = combine_halves<Bf16>;
  } else if (type != Type::b128) {
    for_type<std::uint16_t, std::int32_t, std::uint32_t, std::int64_t, uint64_t>(
        type, [this]<typename T>() { combine = combine_integers<T>; });
  }
}

void AtomicOperation::keep_subnormals() {
  if (combine == add_floats)
    combine = [](Name add, uint64_t old, uint64_t value, bool /*global*/) {
      return add_floats(add, old, value, false);
    };
}

uint64_t AtomicOperation::apply(std::byte* element, bool global, uint64_t value, uint64_t swap) const {
  if (bytes == 4) return update<std::uint32_t>(*this, element, global, value, swap);
  return bytes == 8 ? update<uint64_t>(*this, element, global, value, swap)
                    : update<std::uint16_t>(*this, element, global, value, swap);
}

void AtomicOperation::apply_to_each(std::byte* elements, bool global, std::span<const std::byte> values) const {
  for (std::size_t offset = 0; offset < values.size(); offset += bytes) {
    uint64_t value = 0;
    std::memcpy(&value, &values[offset], bytes);
    apply(elements + offset, global, value);
  }
}

}  // namespace bankshot::isa
