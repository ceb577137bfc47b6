// cvt. A conversion is a short chain of steps, of which only one rounds; the common ones are a single step.
#include <vector>

#include "isa/floats.hpp"
#include "isa/integers.hpp"

namespace bankshot::isa {
namespace {

template <typename To, typename From>
To cast(From value) {
  return static_cast<To>(value);
}

template <typename T, Rounding Mode>
T round_to_whole(T value) {
  const T whole = Mode == Rounding::nearest ? std::nearbyint(value)
                  : Mode == Rounding::zero  ? std::trunc(value)
                  : Mode == Rounding::down  ? std::floor(value)
                                            : std::ceil(value);
  if constexpr (std::is_same_v<T, float>) return canonical(whole);
  return std::isnan(value) ? value + value : whole;  // makes a NaN quiet
}

// Toward zero, and saturating.
template <typename To, typename From>
To to_integer(From value) {
  using Limits = std::numeric_limits<To>;
  constexpr auto for_nan = static_cast<To>(sizeof(To) == 8 || sizeof(From) == 8 ? To{1} << (bits_in<To> - 1) : 0);
  constexpr From lowest = Limits::min(), beyond = From{2} * static_cast<From>((Limits::max() >> 1) + 1);
  const From floored = value > lowest ? value : lowest;
  const auto whole = static_cast<To>(floored < beyond ? floored : 0);
  return std::isnan(value) ? for_nan : value >= beyond ? Limits::max() : whole;
}

template <typename From>
float to_odd_single(From value) {
  const auto nearest = static_cast<float>(value);
  return round_to_odd(nearest, static_cast<long double>(value) - nearest);
}

float flush_single(float value) { return canonical(flush(value)); }
float to_flushed_single(double value) { return flush_result(static_cast<float>(value), static_cast<float>(2 * value)); }
float from_f16(uint32_t bits) { return canonical(F16::to_float(bits)); }
double double_from_f16(uint32_t bits) { return F16::to_float(bits); }
float from_bf16(uint32_t bits) { return Bf16::to_float(bits); }

// How an f32 becomes a narrower float.
struct Narrowing {
  uint32_t limit;      // the largest magnitude
  uint16_t relu_sign;  // the sign bit if negative results become zero
  Rounding rounding;
};

template <typename Format>
Narrowing take_narrowing(Decoder& decoder, Rounding rounding) {
  return {decoder.take("satfinite") ? Format::largest : Format::largest + 1,
          static_cast<uint16_t>(decoder.take("relu") ? Format::sign : 0), rounding};
}

template <typename Format>
uint32_t narrow(Narrowing modes, float value) {
  const uint32_t bits = Format::from_float(value, modes.limit);
  return (bits & modes.relu_sign) != 0 ? 0 : bits;
}

// The nearest is right, or one step off.
template <typename Format>
uint32_t narrow_directed(Narrowing modes, float value) {
  uint32_t bits = Format::from_float(value);
  const float nearest = std::abs(Format::to_float(bits));
  const bool away = modes.rounding == (std::signbit(value) ? Rounding::down : Rounding::up);
  if (away && nearest < std::abs(value)) ++bits;
  if (!away && nearest > std::abs(value)) --bits;
  return narrow<Format>(modes, Format::to_float(bits));
}

// Conversions from and to f64 keep what they can of a NaN.
template <typename Format>
uint32_t narrow_double(Narrowing modes, double value) {
  const float single = to_odd_single(value);
  if (std::isnan(value)) return Format::truncate_nan(single);
  return modes.rounding == Rounding::nearest ? narrow<Format>(modes, single) : narrow_directed<Format>(modes, single);
}

template <typename Format, auto Narrow = narrow<Format>>
uint32_t narrow_two(Narrowing modes, float upper, float lower) {
  return Narrow(modes, upper) << Format::width | Narrow(modes, lower);
}

template <typename To, typename From>
uint32_t convert_pair(Narrowing modes, uint32_t pair) {
  return narrow_two<To>(modes, From::to_float(pair >> From::width), From::to_float(pair));
}

// .rna is a sequence that ptxas makes, which treats a NaN as it does infinity.
template <bool Saturates>
uint32_t to_tf32_away(uint32_t bits) {
  const auto is_finite = [](uint32_t value) { return (value & f32_infinity) != f32_infinity; };
  const uint32_t rounded = (is_finite(bits) ? bits + 0x1000 : bits) & tf32_mask;
  return Saturates && !is_finite(rounded) ? rounded - 0x2000 : rounded;
}

uint32_t to_tf32(Narrowing modes, uint32_t bits) {
  const uint32_t magnitude = bits & ~f32_sign;
  if (magnitude > f32_infinity) return f32_nan & tf32_mask;
  if (modes.relu_sign != 0 && bits != magnitude) return 0;
  const uint32_t bias = modes.rounding == Rounding::nearest ? 0xfff + (bits >> 13 & 1) : 0;
  return (std::min(magnitude + bias, modes.limit) & tf32_mask) | (bits & f32_sign);
}

struct Packing {
  int bits;
  bool is_signed;
};

uint32_t pack_into(Packing packing, int32_t a, int32_t b, uint32_t rest) {
  const int32_t values = 1 << packing.bits, lowest = packing.is_signed ? -values / 2 : 0;
  const auto field = [&](int32_t value) -> uint32_t {
    return std::clamp(value, lowest, lowest + values - 1) & (values - 1);
  };
  return (rest << packing.bits | field(a)) << packing.bits | field(b);
}

// A conversion of one value, as it is being planned.
class Chain {
 public:
  Chain(Decoder& decoder, Type to, Type from) : decoder_(decoder), to_(to), from_(from), type_(from) {}

  void plan() {
    const auto whole = decoder_.take_choice({"rni", "rzi", "rmi", "rpi"});
    const Rounding rounding = take_rounding(decoder_);
    const bool flushes = decoder_.take("ftz"), saturates = decoder_.take("sat");
    if (!ptx::is_floating(from_) && !ptx::is_floating(to_)) return resize(saturates);

    widen_source();
    if (flushes && type_ == Type::f32 && to_ != Type::f16) add(hot_handler<flush_single>(), Type::f32);
    if (whole) make_whole(static_cast<Rounding>(*whole));
    if (!ptx::is_floating(to_)) return make_integer();
    if (to_ == Type::f32 || to_ == Type::f64) {
      if (flushes && from_ == Type::f64) add(hot_handler<to_flushed_single>(), Type::f32, 0, rounding);
      make_float(to_, rounding);
      if (saturates) saturate_float();
      if (steps_.empty()) resize_lane();
      return;
    }
    if (!ptx::is_floating(type_)) make_single_for_narrowing();
    if (saturates) saturate_float();
    if (to_ != Type::f16 && to_ != Type::bf16) Decoder::unsupported("its type is not implemented");
    to_ == Type::f16 ? make_half<F16>(rounding) : make_half<Bf16>(rounding);
  }

  void emit() const {
    std::optional<machine::Operand> value;
    for (const Step& step : steps_) {
      const auto source = value;
      if (&step == &steps_.back())
        decoder_.write(decoder_.operand(0), to_);
      else
        value = decoder_.write_temporary(step.result);
      if (source)
        decoder_.bind(*source, true, false);
      else
        decoder_.read(decoder_.operand(1), from_);
      set_rounding(decoder_.emit(step.run, step.modes), step.rounding);
    }
  }

 private:
  struct Step {
    Handler run;
    Type result;
    int64_t modes;
    Rounding rounding;
  };

  template <typename Decode>
  static void for_any_integer(Type type, Decode decode) {
    for_type<int8_t, uint8_t, int16_t, uint16_t, int32_t, uint32_t, int64_t, uint64_t>(type, decode);
  }

  template <typename Decode>
  static void for_word(Type type, Decode decode) {
    for_type<int32_t, uint32_t, int64_t, uint64_t>(type, decode);
  }

  void add(Handler run, Type result, int64_t modes = 0, Rounding rounding = Rounding::nearest) {
    steps_.push_back({run, result, modes, rounding});
    type_ = result;
  }

  // Exactly, to a type of at least 32 bits.
  void widen_source() {
    if (type_ == Type::f16 && to_ == Type::f64)
      add(apply_lanewise<double_from_f16>, to_);
    else if (type_ == Type::f16 || type_ == Type::bf16)
      add(type_ == Type::f16 ? hot_handler<from_f16>() : hot_handler<from_bf16>(), Type::f32);
    else if (ptx::bits_of(type_) < 32)
      extend_in_lane(type_);
  }

  void extend_in_lane(Type type) {
    for_type<int8_t, uint8_t, int16_t, uint16_t>(
        type, [&]<typename T>() { add(hot_handler<cast<int32_t, T>>(), Type::s32); });
  }

  void resize_lane() {
    const bool from_wide = ptx::bits_of(type_) == 64, to_wide = ptx::bits_of(to_) == 64;
    if (from_wide)
      add(to_wide ? apply_lanewise<cast<uint64_t, uint64_t>> : hot_handler<cast<uint32_t, uint64_t>>(), to_);
    else if (to_wide)
      add(ptx::is_signed(type_) ? hot_handler<cast<int64_t, int32_t>>() : hot_handler<cast<uint64_t, uint32_t>>(), to_);
    else
      add(hot_handler<cast<uint32_t, uint32_t>>(), to_);
  }

  void resize(bool saturates) {
    widen_source();
    if (saturates)
      return for_word(type_, [&]<typename From>() {
        for_any_integer(to_, [&]<typename To>() { add(apply_lanewise<clamp_to<To, From>>, to_); });
      });
    if ((ptx::bits_of(type_) == 64) != (ptx::bits_of(to_) == 64)) resize_lane();
    // The register may be wider than the type.
    if (ptx::bits_of(to_) < 32) extend_in_lane(to_);
    if (steps_.empty()) resize_lane();
  }

  void make_whole(Rounding rounding) {
    using enum Rounding;
    if (rounding == zero && !ptx::is_floating(to_)) return;
    for_type<float, double>(type_, [&]<typename T>() {
      const std::array handlers{hot_handler<round_to_whole<T, nearest>>(), hot_handler<round_to_whole<T, zero>>(),
                                hot_handler<round_to_whole<T, down>>(), hot_handler<round_to_whole<T, up>>()};
      add(handlers[static_cast<int>(rounding)], type_);
    });
  }

  void make_integer() {
    for_type<float, double>(type_, [&]<typename From>() {
      for_any_integer(to_, [&]<typename To>() { add(handler_hot_if<sizeof(To) == 4, to_integer<To, From>>(), to_); });
    });
  }

  void make_float(Type to, Rounding rounding) {
    if (type_ == to) return;
    for_type<float, double>(to, [&]<typename To>() {
      for_type<int32_t, uint32_t, int64_t, uint64_t, float, double>(type_, [&]<typename From>() {
        constexpr bool hot = sizeof(From) == 4 || std::is_floating_point_v<From>;
        if constexpr (!std::is_same_v<To, From>) add(handler_hot_if<hot, cast<To, From>>(), to, 0, rounding);
      });
    });
  }

  void saturate_float() {
    add(type_ == Type::f32 ? hot_handler<saturate<float>>() : apply_lanewise<saturate<double>>, type_);
  }

  void make_single_for_narrowing() {
    // An integer that is too long for f32 is also too large for f16.
    if (to_ == Type::f16 || ptx::bits_of(from_) < 32) return make_float(Type::f32, Rounding::nearest);
    for_word(type_, [&]<typename From>() { add(apply_lanewise<to_odd_single<From>>, Type::f32); });
  }

  template <typename Format>
  void make_half(Rounding rounding) {
    add(type_ == Type::f64              ? apply_lanewise<narrow_double<Format>>
        : rounding == Rounding::nearest ? hot_handler<narrow<Format>>()
                                        : apply_lanewise<narrow_directed<Format>>,
        to_, pack_modes(take_narrowing<Format>(decoder_, rounding)));
  }

  Decoder& decoder_;
  Type to_, from_;
  Type type_;  // of the value after the steps so far
  std::vector<Step> steps_;
};

template <typename Format>
void decode_to_pair(Decoder& decoder, Type from) {
  const Narrowing modes = take_narrowing<Format>(decoder, take_rounding(decoder));
  if (from == Type::f32 && modes.rounding == Rounding::nearest) {
    hot_lanewise<narrow_two<Format>>(decoder, modes);
  } else if constexpr (Format::width == 8) {
    if (from != Type::f16x2) Decoder::unsupported("its types are not implemented");
    lanewise<convert_pair<Format, F16>>(decoder, modes);
  } else if (from == Type::f32) {
    lanewise<narrow_two<Format, narrow_directed<Format>>>(decoder, modes);
  } else {
    Decoder::unsupported("its types are not implemented");
  }
}

template <typename From>
void decode_from_fp8(Decoder& decoder) {
  hot_lanewise<convert_pair<F16, From>>(decoder, take_narrowing<F16>(decoder, take_rounding(decoder)));
}

void decode_to_tf32(Decoder& decoder) {
  const bool saturates = decoder.take("satfinite");
  if (decoder.take("rna"))
    saturates ? lanewise<to_tf32_away<true>>(decoder) : hot_lanewise<to_tf32_away<false>>(decoder);
  else
    lanewise<to_tf32>(decoder, Narrowing{f32_infinity - saturates, decoder.take("relu"), take_rounding(decoder)});
}

void decode_cvt(Decoder& decoder) {
  const Type to = decoder.take_type(), from = decoder.take_type();
  if (to == Type::f16x2 && from == Type::e4m3x2) return decode_from_fp8<E4m3>(decoder);
  if (to == Type::f16x2 && from == Type::e5m2x2) return decode_from_fp8<E5m2>(decoder);
  if (to == Type::f16x2) return decode_to_pair<F16>(decoder, from);
  if (to == Type::bf16x2) return decode_to_pair<Bf16>(decoder, from);
  if (to == Type::e4m3x2) return decode_to_pair<E4m3>(decoder, from);
  if (to == Type::e5m2x2) return decode_to_pair<E5m2>(decoder, from);
  if (to == Type::tf32 && from == Type::f32) return decode_to_tf32(decoder);
  Chain chain(decoder, to, from);
  chain.plan();
  chain.emit();
}

// cvt.pack.sat.{u16, s16}.s32 d, a, b   cvt.pack.sat.{u2, s2, u4, s4, u8, s8}.s32.b32 d, a, b, c
void decode_pack(Decoder& decoder) {
  const int type = decoder.require_choice({"u2", "s2", "u4", "s4", "u8", "s8", "u16", "s16"});
  decoder.ignore({"sat", "s32"});
  decoder.write(decoder.operand(0), Type::b32);
  for (const int index : {1, 2}) decoder.read(decoder.operand(index), Type::s32);
  if (decoder.take("b32"))
    decoder.read(decoder.operand(3), Type::b32);
  else
    decoder.read_constant(0, Type::b32);
  decoder.emit(apply_lanewise<pack_into>, pack_modes(Packing{2 << type / 2, type % 2 == 1}));
}

constexpr auto entries = std::to_array<Entry>({
    {"cvt", decode_cvt},
    {"cvt.pack", decode_pack},
});

}  // namespace

Family conversion_family() { return entries; }

}  // namespace bankshot::isa
