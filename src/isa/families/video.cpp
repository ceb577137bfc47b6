// The video instructions: scalar ones on a chosen part of each word, and SIMD ones on its two or four parts.
#include <cstdlib>
#include <functional>
#include <vector>

#include "isa/integers.hpp"

namespace bankshot::isa {
namespace {

using Operation = int64_t (*)(int64_t, int64_t);

int64_t add(int64_t a, int64_t b) { return a + b; }
int64_t subtract(int64_t a, int64_t b) { return a - b; }
int64_t average(int64_t a, int64_t b) { return (a + b + (a + b >= 0 ? 1 : 0)) >> 1; }
int64_t distance(int64_t a, int64_t b) { return std::abs(a - b); }
int64_t minimum(int64_t a, int64_t b) { return std::min(a, b); }
int64_t maximum(int64_t a, int64_t b) { return std::max(a, b); }

template <bool Left, bool Wraps>
int64_t shift(int64_t a, int64_t b) {
  const int64_t amount = Wraps ? b % 32 : std::min<int64_t>(b, 32);
  return Left ? a << amount : a >> amount;
}

template <typename Compare>
int64_t compare(int64_t a, int64_t b) {
  return Compare{}(a, b);
}

// A byte, a half or a whole word.
struct Field {
  int bits = 32;
  int position = 0;
  bool is_signed = false;

  int64_t values() const { return int64_t{1} << bits; }
  int64_t lowest() const { return is_signed ? -values() / 2 : 0; }
  int64_t clamp(int64_t value) const { return std::clamp(value, lowest(), lowest() + values() - 1); }
  int64_t read(uint64_t words) const {
    return static_cast<int64_t>(((words >> position) - lowest()) % values()) + lowest();
  }
  uint32_t merge(int64_t value, uint32_t word) const {
    const auto mask = static_cast<uint32_t>((values() - 1) << position);
    return (word & ~mask) | (value << position & mask);
  }
};

// One result, and where its two inputs are in b:a.
struct Part {
  Field d, a, b;
};

struct Video {
  Operation operation = nullptr;
  bool accumulates = false;  // results are added to c, not merged into it
  bool saturates = false;
  std::vector<Part> parts{};

  uint32_t operator()(uint64_t sources, uint32_t c) const {
    for (const Part& part : parts) {
      int64_t value = operation(part.a.read(sources), part.b.read(sources));
      // As on an H100, an unsigned whole word saturates only at zero.
      if (saturates) value = part.d.bits == 32 && !part.d.is_signed ? std::max<int64_t>(value, 0) : part.d.clamp(value);
      c = accumulates ? c + value : part.d.merge(value, c);
    }
    return c;
  }
};

struct MultiplyAdd {
  Part part;
  bool saturates, plus_one, negates_product, negates_c;
  int scale;

  uint32_t operator()(uint64_t sources, uint32_t c) const {
    const Field result{.is_signed = part.a.is_signed || part.b.is_signed || negates_product || negates_c};
    // Unlike the manual, ptxas takes whole words as signed.
    const auto word = [](int64_t value) -> int64_t { return static_cast<int32_t>(value); };
    const int64_t product = word(part.a.read(sources)) * word(part.b.read(sources));
    const int64_t sum = (negates_product ? -product : product) + (negates_c ? -word(c) : word(c)) + plus_one;
    const int64_t scaled = result.is_signed ? sum >> scale : static_cast<int64_t>(static_cast<uint64_t>(sum) >> scale);
    return saturates ? result.clamp(scaled) : scaled;
  }
};

template <typename Function>
void run(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  const auto word = [&](int index, int lane) -> uint32_t& {
    return warp.row<uint32_t>(instruction.operands[index])[lane];
  };
  for (const int lane : each_lane(lanes))
    word(0, lane) = instruction.detail_as<Function>()(uint64_t{word(2, lane)} << 32 | word(1, lane), word(3, lane));
}

template <typename Function>
void emit(Decoder& decoder, Function function) {
  const auto bare = [&](std::size_t index) {
    ptx::Operand operand = index < decoder.operand_count() || index < 3 ? decoder.operand(index) : ptx::Operand{};
    operand.name = operand.name.substr(0, operand.name.find('.'));
    operand.negated = false;
    return operand;
  };
  decoder.write(bare(0), Type::b32);
  for (const int index : {1, 2, 3}) decoder.read(bare(index), Type::b32);
  decoder.emit(run<Function>).detail = decoder.keep(std::move(function));
}

// What follows the dot in `a.b0123` or `d.h1`.
struct Selector {
  int bits;
  std::string_view digits;

  Selector(const ptx::Operand& operand, std::string_view otherwise) {
    const std::size_t dot = operand.name.find('.');
    const std::string_view text = dot == std::string_view::npos ? otherwise : operand.name.substr(dot + 1);
    bits = text.starts_with('b') ? 8 : text.starts_with('h') ? 16 : 32;
    digits = text.substr(text.empty() ? 0 : 1);
  }

  // The field that a digit names, counting digits from the right.
  Field field(std::size_t index, bool is_signed, int within) const {
    const int position = index < digits.size() ? (digits[digits.size() - 1 - index] - '0') * bits : -1;
    if (position < 0 || position >= within) Decoder::unsupported("a selector is malformed");
    return {bits, position, is_signed};
  }
};

struct Signs {
  bool d, a, b;
};

bool take_sign(Decoder& decoder) { return decoder.require_choice({"u32", "s32"}) == 1; }

Signs take_signs(Decoder& decoder) { return {take_sign(decoder), take_sign(decoder), take_sign(decoder)}; }

Part scalar_part(Decoder& decoder, Signs signs) {
  const auto field = [&](int index, bool is_signed) {
    return Selector(decoder.operand(index), "w0").field(0, is_signed, 32);
  };
  Part part{field(0, signs.d), field(1, signs.a), field(2, signs.b)};
  part.b.position += 32;
  return part;
}

std::vector<Part> simd_parts(Decoder& decoder, Signs signs, int ways) {
  const Selector d(decoder.operand(0), ways == 2 ? "h10" : "b3210"), a(decoder.operand(1), ways == 2 ? "h10" : "b3210"),
      b(decoder.operand(2), ways == 2 ? "h32" : "b7654");
  std::vector<Part> parts;
  for (std::size_t index = 0; index < d.digits.size(); ++index) {
    const Field result = d.field(index, signs.d, 32);
    const int way = result.position / result.bits;
    parts.push_back({result, a.field(way, signs.a, 64), b.field(way, signs.b, 64)});
  }
  return parts;
}

// ptxas emulates the scalar instructions, and some forms come out wrong. CUDA's intrinsics use none of them.
[[noreturn]] void refuse_form() { Decoder::unsupported("an H100 does not give the manual's result for this form"); }

void decode_video(Decoder& decoder, Operation operation, Signs signs, int ways) {
  Video video{operation, decoder.take("add"), decoder.take("sat"),
              ways == 1 ? std::vector{scalar_part(decoder, signs)} : simd_parts(decoder, signs, ways)};
  if (ways == 1 && (video.parts[0].d.bits != 32 || decoder.has("min") || decoder.has("max"))) refuse_form();
  emit(decoder, std::move(video));
}

template <Operation Function, int Ways>
void decode_arithmetic(Decoder& decoder) {
  decode_video(decoder, Function, take_signs(decoder), Ways);
}

template <bool Left>
void decode_shift(Decoder& decoder) {
  if (Left && decoder.has("sat")) refuse_form();
  const bool wraps = decoder.require_choice({"clamp", "wrap"}) == 1;
  decode_video(decoder, wraps ? shift<Left, true> : shift<Left, false>, take_signs(decoder), 1);
}

template <int Ways>
void decode_set(Decoder& decoder) {
  constexpr std::array<Operation, 6> tests{compare<std::equal_to<>>, compare<std::not_equal_to<>>,
                                           compare<std::less<>>,     compare<std::less_equal<>>,
                                           compare<std::greater<>>,  compare<std::greater_equal<>>};
  const Signs signs{false, take_sign(decoder), take_sign(decoder)};
  decode_video(decoder, tests[decoder.require_choice({"eq", "ne", "lt", "le", "gt", "ge"})], signs, Ways);
}

void decode_vmad(Decoder& decoder) {
  emit(decoder, MultiplyAdd{.part = scalar_part(decoder, take_signs(decoder)),
                            .saturates = decoder.take("sat"),
                            .plus_one = decoder.take("po"),
                            .negates_product = decoder.operand(1).negated != decoder.operand(2).negated,
                            .negates_c = decoder.operand(3).negated,
                            .scale = decoder.take("shr7")    ? 7
                                     : decoder.take("shr15") ? 15
                                                             : 0});
}

// clang-format off
constexpr auto entries = std::to_array<Entry>({
    {"vadd", decode_arithmetic<add, 1>}, {"vadd2", decode_arithmetic<add, 2>}, {"vadd4", decode_arithmetic<add, 4>},
    {"vsub", decode_arithmetic<subtract, 1>}, {"vsub2", decode_arithmetic<subtract, 2>},
    {"vsub4", decode_arithmetic<subtract, 4>},
    {"vabsdiff", decode_arithmetic<distance, 1>}, {"vabsdiff2", decode_arithmetic<distance, 2>},
    {"vabsdiff4", decode_arithmetic<distance, 4>},
    {"vmin", decode_arithmetic<minimum, 1>}, {"vmin2", decode_arithmetic<minimum, 2>},
    {"vmin4", decode_arithmetic<minimum, 4>},
    {"vmax", decode_arithmetic<maximum, 1>}, {"vmax2", decode_arithmetic<maximum, 2>},
    {"vmax4", decode_arithmetic<maximum, 4>},
    {"vavrg2", decode_arithmetic<average, 2>}, {"vavrg4", decode_arithmetic<average, 4>},
    {"vset", decode_set<1>}, {"vset2", decode_set<2>}, {"vset4", decode_set<4>},
    {"vshl", decode_shift<true>}, {"vshr", decode_shift<false>},
    {"vmad", decode_vmad},
});
// clang-format on

}  // namespace

Family video_family() { return entries; }

}  // namespace bankshot::isa
