// Comparison and selection.
#include <algorithm>

#include "isa/floats.hpp"
#include "isa/integers.hpp"

namespace bankshot::isa {
namespace {

// Two values stand in exactly one of these relations, and an operator is the set of those in which it holds.
constexpr uint32_t less = 1, equal = 2, greater = 4, unordered = 8;

constexpr auto operators = std::to_array<std::pair<std::string_view, uint32_t>>({
    {"eq", equal},
    {"ne", less | greater},
    {"lt", less},
    {"le", less | equal},
    {"gt", greater},
    {"ge", greater | equal},
    {"lo", less},
    {"ls", less | equal},
    {"hi", greater},
    {"hs", greater | equal},
    {"equ", unordered | equal},
    {"neu", unordered | less | greater},
    {"ltu", unordered | less},
    {"leu", unordered | less | equal},
    {"gtu", unordered | greater},
    {"geu", unordered | greater | equal},
    {"num", less | equal | greater},
    {"nan", unordered},
});

struct Test {
  uint32_t relations;
  uint16_t shift = 0;          // to the half of a pair that is compared
  uint16_t flushes_below = 0;  // the bits of the smallest half that .ftz leaves alone
};

template <typename T>
bool compare(Test test, T a, T b) {
  // Sums in place of choices, so that the lanes vectorise.
  const uint32_t order = (a < b) * less | (a == b) * equal | (a > b) * greater;
  return (test.relations & (order | (std::is_floating_point_v<T> && order == 0) * unordered)) != 0;
}

bool compare_flushed(Test test, float a, float b) { return compare(test, flush(a), flush(b)); }

template <typename Format>
bool compare_halves(Test test, uint32_t a, uint32_t b) {
  const auto value = [&](uint32_t bits) {
    return Format::to_float((bits & Format::nan) < test.flushes_below ? 0 : bits);
  };
  return compare(test, value(a >> test.shift), value(b >> test.shift));
}

template <typename T>
T select(T a, T b, bool condition) {
  return condition ? a : b;
}

template <typename T, typename Condition, bool Flushes = false>
T select_by_sign(T a, T b, Condition c) {
  if constexpr (Flushes) c = flush(c);
  return c >= 0 ? a : b;
}

struct Truth {
  uint32_t low, high;  // what `set` writes for each of its two predicates
};

uint32_t truth_value(Truth truth, bool low, bool high) { return (low ? truth.low : 0) | (high ? truth.high : 0); }

enum class Logic : uint8_t { conjunction, disjunction, difference };

struct Combination {
  Logic logic;
  bool negates_second;
};

// p = first op c, q = second op c
void combine(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  const auto [logic, negates_second] = modes_of<Combination>(instruction);
  const LaneMask c = warp.predicate(instruction.operands[4]);
  for (const int index : {0, 1}) {
    const LaneMask t = warp.predicate(instruction.operands[2 + index]) ^ (index == 1 && negates_second ? all_lanes : 0);
    warp.write_predicate(instruction.operands[index], lanes,
                         logic == Logic::conjunction   ? t & c
                         : logic == Logic::disjunction ? t | c
                                                       : t ^ c);
  }
}

// What set and setp have in common: `CmpOp{.BoolOp}{.ftz}.type a, b{, c}`.
class Comparison {
 public:
  Comparison(Decoder& decoder, Type type)
      : decoder_(decoder),
        type_(type),
        flushes_(decoder.take("ftz")),
        logic_(decoder.take_choice({"and", "or", "xor"})) {
    const auto* found = std::ranges::find_if(operators, [&](const auto& entry) { return decoder.take(entry.first); });
    if (found == operators.end()) Decoder::unsupported("its comparison is missing or unknown");
    relations_ = found->second;
  }

  bool of_pairs() const { return type_ == Type::f16x2 || type_ == Type::bf16x2; }
  bool is_plain() const { return !logic_ && !of_pairs(); }

  // Compares a with b, into the predicate that the caller has bound.
  void emit_test(uint16_t shift = 0) const {
    for (const int index : {1, 2}) decoder_.read(decoder_.operand(index), type_);
    decoder_.emit(handler(),
                  pack_modes(Test{relations_, shift, flushes_ ? uint16_t{F16::smallest_normal} : uint16_t{0}}));
  }

  // The whole of it, into the two predicates that `bind_results` binds.
  template <typename BindResults>
  void emit(BindResults bind_results) const {
    const machine::Operand first = decoder_.write_temporary(Type::pred);
    emit_test();
    const machine::Operand second = of_pairs() ? decoder_.write_temporary(Type::pred) : first;
    if (of_pairs()) emit_test(16);

    bind_results();
    for (const machine::Operand& result : {first, second}) decoder_.bind(result, true, false);
    if (logic_)
      decoder_.read(decoder_.operand(3), Type::pred);
    else
      decoder_.read_constant(1, Type::pred);
    decoder_.emit(combine, pack_modes(Combination{static_cast<Logic>(logic_.value_or(0)), !of_pairs()}));
  }

 private:
  Handler handler() const {
    if (type_ == Type::f16 || type_ == Type::f16x2) return hot_handler<compare_halves<F16>>();
    if (type_ == Type::bf16 || type_ == Type::bf16x2) return apply_lanewise<compare_halves<Bf16>>;
    if (type_ == Type::f32 && flushes_) return hot_handler<compare_flushed>();
    Handler chosen = nullptr;
    for_type<int16_t, uint16_t, int32_t, uint32_t, int64_t, uint64_t, float, double>(
        type_, [&]<typename T>() { chosen = hot_handler<compare<T>>(); });
    return chosen;
  }

  Decoder& decoder_;
  Type type_;
  bool flushes_;
  std::optional<int> logic_;
  uint32_t relations_;
};

void decode_setp(Decoder& decoder) {
  const Comparison comparison(decoder, decoder.take_type());
  const ptx::Operand& results = decoder.operand(0);
  if (!comparison.is_plain() || results.kind == ptx::Operand::Kind::pair)
    return comparison.emit([&] { decoder.write_with_predicate(results, Type::pred); });
  decoder.write(results, Type::pred);
  comparison.emit_test();
}

uint32_t true_as(Type type) {
  switch (type) {
    case Type::f32: return float_bits(1);
    case Type::f16:
    case Type::f16x2: return F16::one;
    case Type::bf16:
    case Type::bf16x2: return Bf16::one;
    default: return ptx::bits_of(type) == 16 ? 0xffff : ~0U;
  }
}

void decode_set(Decoder& decoder) {
  const Type type = decoder.take_type();
  const Comparison comparison(decoder, decoder.take_type());
  std::array<machine::Operand, 2> predicates;
  comparison.emit([&] { std::ranges::generate(predicates, [&] { return decoder.write_temporary(Type::pred); }); });

  decoder.write(decoder.operand(0), type);
  for (const machine::Operand& predicate : predicates) decoder.bind(predicate, true, false);
  const uint32_t truth = true_as(type);
  decoder.emit(hot_handler<truth_value>(),
               pack_modes(comparison.of_pairs() ? Truth{truth & 0xffff, truth << 16} : Truth{truth, 0}));
}

void bind_choice(Decoder& decoder, Type type, Type condition) {
  decoder.write(decoder.operand(0), type);
  for (const int index : {1, 2}) decoder.read(decoder.operand(index), type);
  decoder.read(decoder.operand(3), condition);
}

void decode_selp(Decoder& decoder) {
  const Type type = decoder.take_type();
  bind_choice(decoder, type, Type::pred);
  for_lane(type, [&]<typename T>() { decoder.emit(hot_handler<select<T>>()); });
}

void decode_slct(Decoder& decoder) {
  const Type type = decoder.take_type();
  const bool by_integer = decoder.require_choice({"s32", "f32"}) == 0;
  bind_choice(decoder, type, by_integer ? Type::s32 : Type::f32);
  for_lane(type, [&]<typename T>() {
    decoder.emit(by_integer            ? apply_lanewise<select_by_sign<T, int32_t>>
                 : decoder.take("ftz") ? apply_lanewise<select_by_sign<T, float, true>>
                                       : apply_lanewise<select_by_sign<T, float>>);
  });
}

struct Classes {
  uint32_t set;  // of what std::fpclassify gives
};

template <typename T>
bool is_in(Classes classes, T a) {
  return (classes.set >> std::fpclassify(a) & 1) != 0;
}

void decode_testp(Decoder& decoder) {
  // Zero counts as normal.
  constexpr uint32_t normal = 1 << FP_NORMAL | 1 << FP_ZERO, subnormal = 1 << FP_SUBNORMAL, infinite = 1 << FP_INFINITE,
                     nan = 1 << FP_NAN;
  constexpr std::array sets{normal | subnormal, infinite, ~nan, nan, normal, subnormal};
  const Classes classes{
      sets[decoder.require_choice({"finite", "infinite", "number", "notanumber", "normal", "subnormal"})]};
  for_type<float, double>(decoder.take_type(), [&]<typename T>() { lanewise<is_in<T>>(decoder, classes); });
}

constexpr auto entries = std::to_array<Entry>({
    {"setp", decode_setp},
    {"set", decode_set},
    {"selp", decode_selp},
    {"slct", decode_slct},
    {"testp", decode_testp},
});

}  // namespace

Family comparison_family() { return entries; }

}  // namespace bankshot::isa
