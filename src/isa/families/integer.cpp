// Integer arithmetic and dot products.
#include "isa/integers.hpp"

namespace bankshot::isa {
namespace {

// clang-format off
template <typename T> T add(T a, T b) { return a + b; }
template <typename T> T subtract(T a, T b) { return a - b; }
template <typename T> T negate(T a) { return 0 - a; }
template <typename T> T multiply(T a, T b) { return a * b; }
template <typename T> T multiply_add(T a, T b, T c) { return a * b + c; }
template <typename T> T minimum(T a, T b) { return a < b ? a : b; }
template <typename T> T maximum(T a, T b) { return a > b ? a : b; }
template <typename T> T wrapping_add(T a, T b) { return static_cast<T>(add<std::make_unsigned_t<T>>(a, b)); }
template <typename T> T distance(T a, T b) { return subtract<std::make_unsigned_t<T>>(maximum(a, b), minimum(a, b)); }
template <typename T> T absolute(T a) { return distance<T>(a, 0); }
template <typename T> T add_distance(T a, T b, T c) { return wrapping_add(distance(a, b), c); }
template <typename T> T multiply_high_add(T a, T b, T c) { return wrapping_add(multiply_high(a, b), c); }
template <typename T> Wide<T> multiply_wide_add(T a, T b, Wide<T> c) { return wrapping_add(multiply_wide(a, b), c); }
template <typename T, T Choose(T, T)> T with_relu(T a, T b) { return maximum<T>(Choose(a, b), 0); }
// clang-format on

int32_t add_saturated(int32_t a, int32_t b) { return clamp_to<int32_t>(int64_t{a} + b); }
int32_t subtract_saturated(int32_t a, int32_t b) { return clamp_to<int32_t>(int64_t{a} - b); }

template <int32_t Multiply(int32_t, int32_t)>
int32_t multiply_add_saturated(int32_t a, int32_t b, int32_t c) {
  return add_saturated(Multiply(a, b), c);
}

template <typename T, int Shift>
T multiply_24(T a, T b) {
  return static_cast<T>(multiply_wide<T>(a << 8 >> 8, b << 8 >> 8) >> Shift);
}

template <typename T, int Shift>
T multiply_24_add(T a, T b, T c) {
  return wrapping_add(multiply_24<T, Shift>(a, b), c);
}

// A zero divisor gives all ones. Up to 32 bits the quotient is exact in a double, and CPUs divide those in vectors.
template <typename T>
T divide(T a, T b) {
  const T divisor = b == 0 || (std::is_signed_v<T> && b == T(-1)) ? 1 : b;
  const T quotient = sizeof(T) == 8 ? a / divisor : static_cast<T>(static_cast<double>(a) / divisor);
  return b == 0 ? T(-1) : b == divisor ? quotient : static_cast<T>(negate<machine::Lane<T>>(a));
}

template <typename T>
T remainder(T a, T b) {
  const auto product = multiply<machine::Lane<T>>(divide(a, b), b);
  return b == 0 ? T(-1) : static_cast<T>(a - product);
}

template <typename T, T Function(T, T)>
uint32_t in_halves(uint32_t a, uint32_t b) {
  const auto half = [&](int shift) { return static_cast<uint16_t>(Function(T(a >> shift), T(b >> shift))); };
  return uint32_t{half(16)} << 16 | half(0);
}

// `First` is the byte of b that goes with the first element of a.
template <typename A, typename B, int First>
uint32_t dot_product(uint32_t a, uint32_t b, uint32_t c) {
  const auto term = [&](int index) -> uint32_t { return field_of<A>(a, index) * field_of<B>(b, First + index); };
  if constexpr (sizeof(A) == 1) c += term(2) + term(3);
  return c + term(0) + term(1);
}

bool take_saturation(Decoder& decoder, Type type) { return type == Type::s32 && decoder.take("sat"); }

void decode_add(Decoder& decoder) {
  const Type type = decoder.take_type();
  if (take_saturation(decoder, type))
    lanewise<add_saturated>(decoder);
  else if (type == Type::u16x2 || type == Type::s16x2)
    lanewise<in_halves<uint16_t, add>>(decoder);
  else
    for_lane(type, [&]<typename T>() { hot_lanewise<add<T>>(decoder); });
}

void decode_sub(Decoder& decoder) {
  const Type type = decoder.take_type();
  if (take_saturation(decoder, type))
    lanewise<subtract_saturated>(decoder);
  else
    for_lane(type, [&]<typename T>() { hot_lanewise<subtract<T>>(decoder); });
}

void decode_neg(Decoder& decoder) {
  for_lane(decoder.take_type(), [&]<typename T>() { hot_lanewise<negate<T>>(decoder); });
}

void decode_abs(Decoder& decoder) {
  for_type<int16_t, int32_t, int64_t>(decoder.take_type(), [&]<typename T>() { hot_if_word<T, absolute<T>>(decoder); });
}

enum class Part : uint8_t { low, high, wide };

Part take_part(Decoder& decoder) { return static_cast<Part>(decoder.require_choice({"lo", "hi", "wide"})); }

template <typename Decode>
void for_widening(Type type, Decode decode) {
  for_type<int16_t, uint16_t, int32_t, uint32_t>(type, decode);
}

void decode_mul(Decoder& decoder) {
  const Type type = decoder.take_type();
  switch (take_part(decoder)) {
    case Part::low: return for_lane(type, [&]<typename T>() { hot_lanewise<multiply<T>>(decoder); });
    case Part::high: return for_integer(type, [&]<typename T>() { hot_if_word<T, multiply_high<T>>(decoder); });
    case Part::wide: return for_widening(type, [&]<typename T>() { hot_lanewise<multiply_wide<T>>(decoder); });
  }
}

void decode_mad(Decoder& decoder) {
  const Type type = decoder.take_type();
  const Part part = take_part(decoder);
  if (part == Part::low)
    for_lane(type, [&]<typename T>() { hot_lanewise<multiply_add<T>>(decoder); });
  else if (part == Part::wide)
    for_widening(type, [&]<typename T>() { hot_if_word<T, multiply_wide_add<T>>(decoder); });
  else if (take_saturation(decoder, type))
    lanewise<multiply_add_saturated<multiply_high>>(decoder);
  else
    for_integer(type, [&]<typename T>() { lanewise<multiply_high_add<T>>(decoder); });
}

void decode_mul24(Decoder& decoder) {
  const bool high = decoder.require_choice({"lo", "hi"}) == 1;
  for_type<int32_t, uint32_t>(decoder.take_type(), [&]<typename T>() {
    high ? lanewise<multiply_24<T, 16>>(decoder) : lanewise<multiply_24<T, 0>>(decoder);
  });
}

void decode_mad24(Decoder& decoder) {
  const bool high = decoder.require_choice({"lo", "hi"}) == 1;
  const Type type = decoder.take_type();
  if (high && take_saturation(decoder, type))
    lanewise<multiply_add_saturated<multiply_24<int32_t, 16>>>(decoder);
  else
    for_type<int32_t, uint32_t>(type, [&]<typename T>() {
      high ? lanewise<multiply_24_add<T, 16>>(decoder) : lanewise<multiply_24_add<T, 0>>(decoder);
    });
}

void decode_sad(Decoder& decoder) {
  for_integer(decoder.take_type(), [&]<typename T>() { lanewise<add_distance<T>>(decoder); });
}

void decode_div(Decoder& decoder) {
  for_integer(decoder.take_type(), [&]<typename T>() { hot_if_word<T, divide<T>>(decoder); });
}

void decode_rem(Decoder& decoder) {
  for_integer(decoder.take_type(), [&]<typename T>() { hot_if_word<T, remainder<T>>(decoder); });
}

template <bool Largest>
void decode_extreme(Decoder& decoder) {
  constexpr auto choose = []<typename T>(T) { return Largest ? maximum<T> : minimum<T>; };
  const Type type = decoder.take_type();
  if (type == Type::u16x2)
    lanewise<in_halves<uint16_t, choose(uint16_t{})>>(decoder);
  else if (type == Type::s16x2 && decoder.take("relu"))
    lanewise<in_halves<int16_t, with_relu<int16_t, choose(int16_t{})>>>(decoder);
  else if (type == Type::s16x2)
    lanewise<in_halves<int16_t, choose(int16_t{})>>(decoder);
  else if (type == Type::s32 && decoder.take("relu"))
    lanewise<with_relu<int32_t, choose(int32_t{})>>(decoder);
  else
    for_integer(type, [&]<typename T>() { hot_if_word<T, (Largest ? maximum<T> : minimum<T>)>(decoder); });
}

// Calls `decode.operator()<T>()` with the signed or the unsigned of two types, as the next type of the opcode says.
template <typename Signed, typename Decode>
void for_sign(Decoder& decoder, Decode decode) {
  if (decoder.require_choice({"s32", "u32"}) == 0)
    decode.template operator()<Signed>();
  else
    decode.template operator()<std::make_unsigned_t<Signed>>();
}

void decode_dp4a(Decoder& decoder) {
  for_sign<int8_t>(decoder, [&]<typename A>() {
    for_sign<int8_t>(decoder, [&]<typename B>() { hot_lanewise<dot_product<A, B, 0>>(decoder); });
  });
}

void decode_dp2a(Decoder& decoder) {
  const bool high = decoder.require_choice({"lo", "hi"}) == 1;
  for_sign<int16_t>(decoder, [&]<typename A>() {
    for_sign<int8_t>(decoder, [&]<typename B>() {
      high ? lanewise<dot_product<A, B, 2>>(decoder) : lanewise<dot_product<A, B, 0>>(decoder);
    });
  });
}

constexpr auto entries = std::to_array<Entry>({
    {"add", decode_add, Domain::integer},
    {"sub", decode_sub, Domain::integer},
    {"mul", decode_mul, Domain::integer},
    {"mad", decode_mad, Domain::integer},
    {"mul24", decode_mul24},
    {"mad24", decode_mad24},
    {"sad", decode_sad},
    {"div", decode_div, Domain::integer},
    {"rem", decode_rem},
    {"abs", decode_abs, Domain::integer},
    {"neg", decode_neg, Domain::integer},
    {"min", decode_extreme<false>, Domain::integer},
    {"max", decode_extreme<true>, Domain::integer},
    {"dp4a", decode_dp4a},
    {"dp2a", decode_dp2a},
});

}  // namespace

Family integer_family() { return entries; }

}  // namespace bankshot::isa
