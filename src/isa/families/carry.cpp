// Extended-precision integer arithmetic, which chains instructions through the carry flag.
#include "isa/integers.hpp"

namespace bankshot::isa {
namespace {

enum class Operation : uint8_t { add, subtract, multiply_low, multiply_high };

struct Link {
  Operation operation;
  bool reads_carry;
  bool writes_carry;
};

// As in the hardware, a subtraction adds the complement, so the flag that it leaves means "no borrow".
template <typename T>
void add_with_carry(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  using Bits = std::make_unsigned_t<T>;
  const auto link = modes_of<Link>(instruction);
  const auto operand = [&](int index, int lane) { return warp.row<Bits>(instruction.operands[index])[lane]; };
  const auto addends = [&](int lane) -> std::pair<Bits, Bits> {
    const Bits a = operand(1, lane), b = operand(2, lane);
    switch (link.operation) {
      case Operation::add: return {a, b};
      case Operation::subtract: return {a, ~b};
      case Operation::multiply_low: return {a * b, operand(3, lane)};
      default: return {multiply_high<T>(a, b), operand(3, lane)};
    }
  };

  const LaneMask carry_in = link.reads_carry ? warp.carry : link.operation == Operation::subtract ? all_lanes : 0;
  LaneMask carry_out = 0;
  for (const int lane : each_lane(lanes)) {
    const auto [a, b] = addends(lane);
    const Wide<Bits> sum = Wide<Bits>{a} + b + has_lane(carry_in, lane);
    warp.row<Bits>(instruction.operands[0])[lane] = static_cast<Bits>(sum);
    carry_out |= static_cast<LaneMask>(sum >> bits_in<T>) << lane;
  }
  if (link.writes_carry) warp.carry = (warp.carry & ~lanes) | carry_out;
}

template <Operation Kind, bool ReadsCarry>
void decode_link(Decoder& decoder) {
  const Type type = decoder.take_type();
  decoder.write(decoder.operand(0), type);
  for (int index = 1; index <= (Kind >= Operation::multiply_low ? 3 : 2); ++index)
    decoder.read(decoder.operand(index), type);
  const Link link{Kind, ReadsCarry, !ReadsCarry || decoder.take("cc")};
  for_type<int32_t, uint32_t, int64_t, uint64_t>(
      type, [&]<typename T>() { decoder.emit(add_with_carry<T>, pack_modes(link)); });
}

constexpr auto entries = std::to_array<Entry>({
    {"add.cc", decode_link<Operation::add, false>},
    {"addc", decode_link<Operation::add, true>},
    {"sub.cc", decode_link<Operation::subtract, false>},
    {"subc", decode_link<Operation::subtract, true>},
    {"mad.lo.cc", decode_link<Operation::multiply_low, false>},
    {"mad.hi.cc", decode_link<Operation::multiply_high, false>},
    {"madc.lo", decode_link<Operation::multiply_low, true>},
    {"madc.hi", decode_link<Operation::multiply_high, true>},
});

}  // namespace

Family carry_family() { return entries; }

}  // namespace bankshot::isa
