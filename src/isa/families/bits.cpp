// Counting and finding bits, bit fields and byte permutation.
#include <bit>

#include "isa/integers.hpp"

namespace bankshot::isa {
namespace {

constexpr uint32_t not_found = ~0U;

template <typename T>
T low_bits(uint32_t count) {
  return count >= bits_in<T> ? ~T{0} : (T{1} << count) - 1;
}

// clang-format off
template <typename T> uint32_t count_ones(T a) { return std::popcount(a); }
template <typename T> uint32_t count_leading_zeros(T a) { return std::countl_zero(a); }
// clang-format on

template <typename T>
T reverse(T a) {
  T mask = ~T{0};
#pragma GCC unroll 6
  for (uint32_t step = bits_in<T> / 2; step > 0; step /= 2) {
    mask ^= mask << step;
    a = (a >> step & mask) | (a & mask) << step;
  }
  return a;
}

// The highest bit that is not a sign bit.
template <typename T, bool AsShiftAmount>
uint32_t find_highest(T a) {
  const uint32_t zeros = count_leading_zeros<std::make_unsigned_t<T>>(std::cmp_less(a, 0) ? ~a : a);
  return zeros == bits_in<T> ? not_found : AsShiftAmount ? zeros : bits_in<T> - 1 - zeros;
}

uint32_t find_nth_set(uint32_t mask, uint32_t base, int32_t offset) {
  if (offset == 0) return base < 32 && (mask >> base & 1) != 0 ? base : not_found;
  const int step = offset > 0 ? 1 : -1;
  for (uint32_t position = base; position < 32; position += step) {
    if ((mask >> position & 1) != 0) offset -= step;
    if (offset == 0) return position;
  }
  return not_found;
}

// The manual keeps the low byte of a position or length; the code that ptxas makes for 64 bits does not.
template <typename T>
constexpr uint32_t count_mask = sizeof(T) == 4 ? 0xff : ~0U;

template <typename T>
T extract_field(T a, uint32_t position, uint32_t length) {
  using Bits = std::make_unsigned_t<T>;
  position &= count_mask<T>;
  length &= count_mask<T>;
  const Bits mask = low_bits<Bits>(length);
  const Bits shifted = position < bits_in<T> ? a >> position : std::cmp_less(a, 0) ? ~Bits{0} : 0;
  const bool negative = std::is_signed_v<T> && (shifted & (mask ^ mask >> 1)) != 0;
  return static_cast<T>(negative ? shifted | ~mask : shifted & mask);
}

template <typename T>
T insert_field(T field, T base, uint32_t position, uint32_t length) {
  position &= count_mask<T>;
  if (position >= bits_in<T>) return base;
  const T mask = low_bits<T>(length & count_mask<T>) << position;
  return (base & ~mask) | (field << position & mask);
}

struct Range {
  bool wraps;

  uint32_t limit(uint32_t count) const { return wraps ? count % 32 : std::min(count, 32U); }
};

template <typename T>
T extend(Range range, T a, uint32_t length) {
  return extract_field(a, 0, range.limit(length));
}

uint32_t make_mask(Range range, uint32_t position, uint32_t length) {
  return insert_field(~0U, 0U, range.limit(position), range.limit(length));
}

// Each nibble of `selectors` picks a byte of b:a, or with its top bit set that byte's sign.
uint32_t permute(uint32_t a, uint32_t b, uint32_t selectors) {
  const auto byte = [&](int index) {
    const uint32_t selector = selectors >> 4 * index;
    const auto top = static_cast<int32_t>(((selector & 4) != 0 ? b : a) << (~selector & 3) * 8);
    return (static_cast<uint32_t>((selector & 8) != 0 ? top >> 31 : top) >> 24) << 8 * index;
  };
  return byte(0) | byte(1) | byte(2) | byte(3);
}

struct PermuteMode {
  std::array<uint16_t, 4> selectors;  // for each value of the low two bits of c
};

constexpr auto permute_modes = std::to_array<PermuteMode>({
    {{0x3210, 0x4321, 0x5432, 0x6543}},  // f4e: forward 4 extract
    {{0x5670, 0x6701, 0x7012, 0x0123}},  // b4e: backward 4 extract
    {{0x0000, 0x1111, 0x2222, 0x3333}},  // rc8: replicate 8
    {{0x3210, 0x3211, 0x3222, 0x3333}},  // ecl: edge clamp left
    {{0x0000, 0x1110, 0x2210, 0x3210}},  // ecr: edge clamp right
    {{0x1010, 0x3232, 0x1010, 0x3232}},  // rc16: replicate 16
});

uint32_t permute_in_mode(PermuteMode mode, uint32_t a, uint32_t b, uint32_t c) {
  return permute(a, b, mode.selectors[c % 4]);
}

template <typename Decode>
void for_bits(Decoder& decoder, Decode decode) {
  for_type<uint32_t, uint64_t>(decoder.take_type(), decode);
}

template <typename Decode>
void for_numbers(Decoder& decoder, Decode decode) {
  for_type<int32_t, uint32_t, int64_t, uint64_t>(decoder.take_type(), decode);
}

Range take_range(Decoder& decoder) { return {decoder.require_choice({"clamp", "wrap"}) == 1}; }

void decode_popc(Decoder& decoder) {
  for_bits(decoder, [&]<typename T>() { hot_lanewise<count_ones<T>>(decoder); });
}

void decode_clz(Decoder& decoder) {
  for_bits(decoder, [&]<typename T>() { lanewise<count_leading_zeros<T>>(decoder); });
}

void decode_brev(Decoder& decoder) {
  for_bits(decoder, [&]<typename T>() { hot_if_word<T, reverse<T>>(decoder); });
}

void decode_bfind(Decoder& decoder) {
  for_numbers(decoder, [&]<typename T>() {
    decoder.take("shiftamt") ? lanewise<find_highest<T, true>>(decoder) : lanewise<find_highest<T, false>>(decoder);
  });
}

void decode_fns(Decoder& decoder) { lanewise<find_nth_set>(decoder); }

void decode_bfe(Decoder& decoder) {
  for_numbers(decoder, [&]<typename T>() { hot_if_word<T, extract_field<T>>(decoder); });
}

void decode_bfi(Decoder& decoder) {
  for_bits(decoder, [&]<typename T>() { hot_if_word<T, insert_field<T>>(decoder); });
}

void decode_szext(Decoder& decoder) {
  for_type<int32_t, uint32_t>(decoder.take_type(),
                              [&]<typename T>() { lanewise<extend<T>>(decoder, take_range(decoder)); });
}

void decode_bmsk(Decoder& decoder) {
  decoder.require_choice({"b32"});
  lanewise<make_mask>(decoder, take_range(decoder));
}

void decode_prmt(Decoder& decoder) {
  decoder.require_choice({"b32"});
  const auto mode = decoder.take_choice({"f4e", "b4e", "rc8", "ecl", "ecr", "rc16"});
  mode ? lanewise<permute_in_mode>(decoder, permute_modes[*mode]) : hot_lanewise<permute>(decoder);
}

constexpr auto entries = std::to_array<Entry>({
    {"popc", decode_popc},
    {"clz", decode_clz},
    {"brev", decode_brev},
    {"bfind", decode_bfind},
    {"fns.b32", decode_fns},
    {"bfe", decode_bfe},
    {"bfi", decode_bfi},
    {"szext", decode_szext},
    {"bmsk", decode_bmsk},
    {"prmt", decode_prmt},
});

}  // namespace

Family bits_family() { return entries; }

}  // namespace bankshot::isa
