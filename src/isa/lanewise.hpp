#pragma once

#include <cstdint>
#include <cstring>
#include <tuple>
#include <type_traits>
#include <utility>

#include "isa/decoder.hpp"
#include "machine/simd.hpp"
#include "machine/warp.hpp"

// For instructions that mean the same function in every lane. The function is all that a family writes:
//
//   template <typename T> T add(T a, T b) { return a + b; }
//   hot_lanewise<add<float>>(decoder);
//
// Its result and parameters are the operands, in order; a bool is a predicate. A first parameter of class type is not
// an operand but the statement's modes. It is called for inactive lanes too, so it must accept any bits.
namespace bankshot::isa {

template <typename Modes>
std::int64_t pack_modes(const Modes& modes) {
  static_assert(sizeof(Modes) <= sizeof(std::int64_t) && std::is_trivially_copyable_v<Modes>);
  std::int64_t packed = 0;
  std::memcpy(&packed, &modes, sizeof(Modes));
  return packed;
}

template <typename Modes>
Modes modes_of(const Instruction& instruction) {
  Modes modes;
  std::memcpy(static_cast<void*>(&modes), &instruction.immediate, sizeof(Modes));
  return modes;
}

template <typename T>
constexpr Type type_of() {
  using enum ptx::Type;
  if constexpr (std::is_same_v<T, bool>) return pred;
  if constexpr (std::is_floating_point_v<T>) return sizeof(T) == 4 ? f32 : f64;
  if constexpr (std::is_signed_v<T>) return sizeof(T) == 1 ? s8 : sizeof(T) == 2 ? s16 : sizeof(T) == 4 ? s32 : s64;
  return sizeof(T) == 1 ? u8 : sizeof(T) == 2 ? u16 : sizeof(T) == 4 ? u32 : u64;
}

// A function from a lane to its value of an operand.
template <typename T>
auto reader(const Warp& warp, const machine::Operand& operand) {
  if constexpr (std::is_same_v<T, bool>)
    return [mask = warp.predicate(operand)](int lane) { return (mask & machine::lane_bits[lane]) != 0; };
  else
    return [row = warp.row<T>(operand).data()](int lane) { return machine::from_lane<T>(row[lane]); };
}

// The lanes for which `holds(lane)`.
template <typename Holds>
LaneMask lanes_where(Holds holds) {
  LaneMask mask = 0;
  for (int lane = 0; lane < warp_size; ++lane) mask |= machine::lane_bits[lane] & (holds(lane) ? all_lanes : 0);
  return mask;
}

namespace detail {

template <typename Result, typename... Arguments>
struct Operands {
  static void bind(Decoder& decoder) {
    int bound = decoder.write(decoder.operand(0), type_of<Result>());
    std::size_t next = 1;
    ((bound += decoder.read(decoder.operand(next++), type_of<Arguments>())), ...);
    if (bound != 1 + sizeof...(Arguments)) Decoder::unsupported("an operand must not be a vector");
  }

  template <auto Function, std::size_t... Index, typename... Modes>
  static void run(Warp& warp, const Instruction& instruction, LaneMask lanes, std::index_sequence<Index...>,
                  Modes... modes) {
    const auto value_of = [modes..., ... read = reader<Arguments>(warp, instruction.operands[Index + 1])](int lane) {
      return Function(modes..., read(lane)...);
    };
    if constexpr (std::is_same_v<Result, bool>)
      warp.write_predicate(instruction.operands[0], lanes, lanes_where(value_of));
    else
      warp.write<Result>(instruction.operands[0], lanes, value_of);
  }
};

template <auto Function>
struct Signature;

template <typename Result, typename First, typename... Rest, Result (*Function)(First, Rest...)>
struct Signature<Function> {
  static constexpr bool has_modes = std::is_class_v<First>;
  using Bound = std::conditional_t<has_modes, Operands<Result, Rest...>, Operands<Result, First, Rest...>>;

  static void run(Warp& warp, const Instruction& instruction, LaneMask lanes) {
    if constexpr (has_modes)
      Bound::template run<Function>(warp, instruction, lanes, std::index_sequence_for<Rest...>{},
                                    modes_of<First>(instruction));
    else
      Bound::template run<Function>(warp, instruction, lanes, std::index_sequence_for<First, Rest...>{});
  }
};

}  // namespace detail

// The handler alone, for an entry that binds the operands itself.
template <auto Function>
void apply_lanewise(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  detail::Signature<Function>::run(warp, instruction, lanes);
}

template <auto Function>
Handler hot_handler() {
  return machine::vectorised<apply_lanewise<Function>>();
}

template <bool Hot, auto Function>
Handler handler_hot_if() {
  if constexpr (Hot)
    return hot_handler<Function>();
  else
    return apply_lanewise<Function>;
}

template <auto Function, typename Modes = std::int64_t>
Instruction& lanewise(Decoder& decoder, Modes modes = {}) {
  detail::Signature<Function>::Bound::bind(decoder);
  return decoder.emit(apply_lanewise<Function>, pack_modes(modes));
}

// The same with SIMD, for what inner loops are made of: it takes three times as long to compile.
template <auto Function, typename Modes = std::int64_t>
Instruction& hot_lanewise(Decoder& decoder, Modes modes = {}) {
  detail::Signature<Function>::Bound::bind(decoder);
  return decoder.emit(hot_handler<Function>(), pack_modes(modes));
}

// Calls `decode.operator()<T>()` for the one of `Types` that `type` is; .b32 is taken for .u32, and so on.
template <typename... Types, typename Decode>
void for_type(Type type, Decode decode) {
  if (type >= Type::b8 && type <= Type::b64)
    type = static_cast<Type>(static_cast<int>(type) - static_cast<int>(Type::b8) + static_cast<int>(Type::u8));
  const bool found = ((type == type_of<Types>() && (decode.template operator()<Types>(), true)) || ...);
  if (!found) Decoder::unsupported("its type is not implemented");
}

}  // namespace bankshot::isa
