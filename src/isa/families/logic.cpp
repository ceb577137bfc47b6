// Logic, on words and on predicates, and shifts.
#include <functional>

#include "isa/integers.hpp"

namespace bankshot::isa {
namespace {

template <typename T, typename Operation>
T bitwise(T a, T b) {
  return Operation{}(a, b);
}

template <typename Operation>
void on_predicates(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  const machine::Operand* operands = instruction.operands;
  warp.write_predicate(operands[0], lanes, Operation{}(warp.predicate(operands[1]), warp.predicate(operands[2])));
}

template <typename T>
T is_zero(T a) {
  return a == 0;
}

struct TruthTable {
  uint32_t rows;  // bit 4a + 2b + c is the result
};

uint32_t look_up(TruthTable table, uint32_t a, uint32_t b, uint32_t c) {
  const auto choose = [](uint32_t mask, uint32_t set, uint32_t clear) { return (mask & set) | (~mask & clear); };
  const auto by_c = [&](int row) { return choose(c, 0 - (table.rows >> (row + 1) & 1), 0 - (table.rows >> row & 1)); };
  return choose(a, choose(b, by_c(6), by_c(4)), choose(b, by_c(2), by_c(0)));
}

// p = (d != 0) op q
template <typename Operation>
bool test_result(uint32_t d, bool q) {
  return Operation{}(d != 0, q);
}

// Amounts beyond the width shift everything out.
template <typename T>
T shift_left(T a, uint32_t amount) {
  const T wide_amount = amount;
  return wide_amount < bits_in<T> ? a << wide_amount : 0;
}

template <typename T>
T shift_right(T a, uint32_t amount) {
  const machine::Lane<T> wide_amount = amount, last = bits_in<T> - 1;
  if constexpr (std::is_signed_v<T>) return a >> (wide_amount < last ? wide_amount : last);
  return wide_amount <= last ? a >> wide_amount : 0;
}

struct Funnel {
  uint32_t amount_mask;  // all ones for .clamp
};

template <bool Left>
uint32_t funnel_shift(Funnel funnel, uint32_t low, uint32_t high, uint32_t amount) {
  amount = std::min(amount & funnel.amount_mask, 32U);
  return shift_left(high, Left ? amount : 32 - amount) | shift_right(low, Left ? 32 - amount : amount);
}

template <typename Operation>
void decode_binary(Decoder& decoder) {
  const Type type = decoder.take_type();
  if (type != Type::pred) return for_lane(type, [&]<typename T>() { hot_lanewise<bitwise<T, Operation>>(decoder); });
  decoder.write(decoder.operand(0), type);
  for (const int index : {1, 2}) decoder.read(decoder.operand(index), type);
  decoder.emit(on_predicates<Operation>);
}

void decode_not(Decoder& decoder) {
  const Type type = decoder.take_type();
  decoder.write(decoder.operand(0), type);
  decoder.read(decoder.operand(1), type);
  decoder.read_constant(~uint64_t{0}, type);
  if (type == Type::pred)
    decoder.emit(on_predicates<std::bit_xor<>>);
  else
    for_lane(type, [&]<typename T>() { decoder.emit(hot_handler<bitwise<T, std::bit_xor<>>>()); });
}

void decode_cnot(Decoder& decoder) {
  for_type<uint16_t, uint32_t, uint64_t>(decoder.take_type(), [&]<typename T>() { lanewise<is_zero<T>>(decoder); });
}

// lop3.b32 d, a, b, c, table   or   lop3.{and, or}.b32 d|p, a, b, c, table, q
void decode_lop3(Decoder& decoder) {
  decoder.require_choice({"b32"});
  const TruthTable table{static_cast<uint32_t>(Decoder::literal(decoder.operand(4)))};
  const auto combination = decoder.take_choice({"and", "or"});
  if (!combination) return void(hot_lanewise<look_up>(decoder, table));

  const ptx::Operand& results = decoder.operand(0);
  if (results.kind != ptx::Operand::Kind::pair) Decoder::unsupported("it needs a predicate to write");
  const machine::Operand word = decoder.write_temporary(Type::b32);
  for (const int index : {1, 2, 3}) decoder.read(decoder.operand(index), Type::b32);
  decoder.emit(hot_handler<look_up>(), pack_modes(table));

  decoder.write(results.elements[0], Type::b32);
  decoder.bind(word, true, false);
  decoder.read_constant(0, Type::b32);
  decoder.emit(hot_handler<bitwise<uint32_t, std::bit_or<>>>());

  decoder.write(results.elements[1], Type::pred);
  decoder.bind(word, true, false);
  decoder.read(decoder.operand(5), Type::pred);
  decoder.emit(*combination == 0 ? apply_lanewise<test_result<std::logical_and<>>>
                                 : apply_lanewise<test_result<std::logical_or<>>>);
}

void decode_shl(Decoder& decoder) {
  for_lane(decoder.take_type(), [&]<typename T>() { hot_lanewise<shift_left<T>>(decoder); });
}

void decode_shr(Decoder& decoder) {
  for_integer(decoder.take_type(), [&]<typename T>() { hot_lanewise<shift_right<T>>(decoder); });
}

template <bool Left>
void decode_shf(Decoder& decoder) {
  decoder.require_choice({"b32"});
  hot_lanewise<funnel_shift<Left>>(decoder, Funnel{decoder.require_choice({"wrap", "clamp"}) == 0 ? 31 : ~0U});
}

constexpr auto entries = std::to_array<Entry>({
    {"and", decode_binary<std::bit_and<>>},
    {"or", decode_binary<std::bit_or<>>},
    {"xor", decode_binary<std::bit_xor<>>},
    {"not", decode_not},
    {"cnot", decode_cnot},
    {"lop3", decode_lop3},
    {"shl", decode_shl},
    {"shr", decode_shr},
    {"shf.l", decode_shf<true>},
    {"shf.r", decode_shf<false>},
});

}  // namespace

Family logic_family() { return entries; }

}  // namespace bankshot::isa
