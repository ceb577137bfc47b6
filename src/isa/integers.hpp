#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "isa/lanewise.hpp"

// What the integer families share.
namespace bankshot::isa {

using std::int16_t;
using std::int32_t;
using std::int64_t;
using std::int8_t;
using std::uint16_t;
using std::uint32_t;
using std::uint64_t;
using std::uint8_t;

template <typename T>
inline constexpr uint32_t bits_in = 8 * sizeof(T);

template <typename T, typename Signed, typename Unsigned>
using SignedLike = std::conditional_t<std::is_signed_v<T>, Signed, Unsigned>;

// Twice as wide as T, which has at least 16 bits.
template <typename T>
using Wide = std::conditional_t<
    sizeof(T) == 2, SignedLike<T, int32_t, uint32_t>,
    std::conditional_t<sizeof(T) == 4, SignedLike<T, int64_t, uint64_t>, SignedLike<T, __int128_t, __uint128_t>>>;

template <typename T>
Wide<T> multiply_wide(T a, T b) {
  return Wide<T>{a} * b;
}

template <typename T>
T multiply_high(T a, T b) {
  return static_cast<T>(multiply_wide(a, b) >> bits_in<T>);
}

template <typename To, typename From>
To clamp_to(From value) {
  using Limits = std::numeric_limits<To>;
  return std::cmp_less(value, Limits::min())      ? Limits::min()
         : std::cmp_greater(value, Limits::max()) ? Limits::max()
                                                  : static_cast<To>(value);
}

// Field `index` of a word that is made of Ts, extended to 32 bits.
template <typename T>
int32_t field_of(uint32_t word, uint32_t index) {
  using Word = SignedLike<T, int32_t, uint32_t>;
  return static_cast<Word>(word << (32 - bits_in<T> * (index + 1))) >> (32 - bits_in<T>);
}

template <typename Decode>
void for_integer(Type type, Decode decode) {
  for_type<int16_t, uint16_t, int32_t, uint32_t, int64_t, uint64_t>(type, decode);
}

// For operations whose low bits depend neither on the sign nor on higher bits: T is the whole lane.
template <typename Decode>
void for_lane(Type type, Decode decode) {
  if (ptx::bits_of(type) == 64)
    decode.template operator()<uint64_t>();
  else
    decode.template operator()<uint32_t>();
}

// Inner loops are made of 32-bit operations.
template <typename T, auto Function>
void hot_if_word(Decoder& decoder) {
  if constexpr (sizeof(T) == 4)
    hot_lanewise<Function>(decoder);
  else
    lanewise<Function>(decoder);
}

}  // namespace bankshot::isa
