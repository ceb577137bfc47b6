// mov, and the conversions between address spaces.
#include "isa/lanewise.hpp"
#include "isa/parameter_addresses.hpp"
#include "machine/block.hpp"

namespace bankshot::isa {
namespace {

using std::uint32_t;
using std::uint64_t;

template <typename T>
T copy(T value) {
  return value;
}

void copy_predicate(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  warp.write_predicate(instruction.operands[0], lanes, warp.predicate(instruction.operands[1]));
}

void copy_halves(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  for (const int half : {0, 1})
    warp.write<uint64_t>(instruction.operands[half], lanes, reader<uint64_t>(warp, instruction.operands[2 + half]));
}

template <typename Whole, int Parts>
constexpr Whole part_mask = std::numeric_limits<Whole>::max() >> (8 * sizeof(Whole) - 8 * sizeof(Whole) / Parts);

template <typename Whole, int Parts>
void pack(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  std::array<const uint32_t*, Parts> parts;
  for (int part = 0; part < Parts; ++part) parts[part] = warp.row<uint32_t>(instruction.operands[1 + part]).data();
  warp.write<Whole>(instruction.operands[0], lanes, [parts](int lane) {
    Whole whole = 0;
    for (int part = 0; part < Parts; ++part)
      whole |= (parts[part][lane] & part_mask<Whole, Parts>) << 8 * sizeof(Whole) / Parts * part;
    return whole;
  });
}

template <typename Whole, int Parts>
void unpack(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  const machine::Row<Whole> whole = warp.row<Whole>(instruction.operands[Parts]);
  for (int part = 0; part < Parts; ++part)
    warp.write<uint32_t>(instruction.operands[part], lanes, [&](int lane) {
      return static_cast<uint32_t>(whole[lane] >> 8 * sizeof(Whole) / Parts * part & part_mask<Whole, Parts>);
    });
}

void pack_words(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  for (const int half : {0, 1}) {
    const auto low = reader<uint32_t>(warp, instruction.operands[2 + 2 * half]),
               high = reader<uint32_t>(warp, instruction.operands[3 + 2 * half]);
    warp.write<uint64_t>(instruction.operands[half], lanes,
                         [&](int lane) { return uint64_t{high(lane)} << 32 | low(lane); });
  }
}

void unpack_words(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  for (int word = 0; word < 4; ++word) {
    const auto half = reader<uint64_t>(warp, instruction.operands[4 + word / 2]);
    warp.write<uint32_t>(instruction.operands[word], lanes,
                         [&](int lane) { return static_cast<uint32_t>(half(lane) >> word % 2 * 32); });
  }
}

void decode_packing(Decoder& decoder, Type type) {
  const bool packs = decoder.operand(1).kind == ptx::Operand::Kind::vector;
  const std::size_t parts = decoder.operand(packs ? 1 : 0).elements.size();
  if (parts != 2 && parts != 4) Decoder::unsupported("it needs two or four parts");
  const bool halves = type == Type::b128 && parts == 2;
  const Type part = halves ? Type::b64 : Type::b32;
  decoder.write(decoder.operand(0), packs ? type : part);
  decoder.read(decoder.operand(1), packs ? part : type);
  if (type == Type::b128) {
    decoder.emit(halves ? copy_halves : packs ? pack_words : unpack_words);
    return;
  }
  for_type<std::uint16_t, uint32_t, uint64_t>(type, [&]<typename T>() {
    if (parts == 4)
      decoder.emit(packs ? pack<T, 4> : unpack<T, 4>);
    else
      decoder.emit(packs ? machine::vectorised<pack<T, 2>>() : machine::vectorised<unpack<T, 2>>());
  });
}

void decode_mov(Decoder& decoder) {
  const Type type = decoder.take_type();
  const auto is_vector = [&](int index) { return decoder.operand(index).elements.size() > 1; };
  if (is_vector(0) || is_vector(1)) return decode_packing(decoder, type);
  if (decoder.write(decoder.operand(0), type) + decoder.read(decoder.operand(1), type) != (type == Type::b128 ? 4 : 2))
    Decoder::unsupported("vector registers cannot be moved whole");
  decoder.emit(type == Type::pred         ? copy_predicate
               : type == Type::b128       ? copy_halves
               : ptx::bits_of(type) == 64 ? machine::vectorised<apply_lanewise<copy<uint64_t>>>()
                                          : machine::vectorised<apply_lanewise<copy<uint32_t>>>());
}

struct Window {
  uint64_t start;
};

uint64_t move_by(Window window, uint64_t address) { return address + window.start; }

uint64_t widen_parameter_address(Window parameters, uint64_t address) {
  return address < machine::window_bytes ? address + parameters.start : address;
}

void decode_cvta(Decoder& decoder) {
  const bool to_space = decoder.take("to");
  const Space space = decoder.take_space();
  const uint64_t start = machine::window_of(space);
  if (decoder.take_type() != Type::u64) Decoder::unsupported("generic addresses have 64 bits");
  if (space == Space::param && !to_space)
    hot_lanewise<widen_parameter_address>(decoder, Window{start_of_parameters(decoder.function())});
  else
    hot_lanewise<move_by>(decoder, Window{to_space ? 0 - start : start});
}

struct SpaceTest {
  Space space;
  bool own_block_only;
};

Space exact_space_of(const machine::DeviceState& device, uint64_t address) {
  const auto allocation = device.memory.find(address);
  if (!allocation) return machine::space_of(address);
  if (allocation->kind == machine::MemoryKind::internal) return Space::param;
  return device.constants.contains(allocation->region.begin) ? Space::constant : Space::global;
}

void test_space(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  const auto [space, own_block_only] = modes_of<SpaceTest>(instruction);
  const auto address = reader<uint64_t>(warp, instruction.operands[1]);
  LaneMask inside = 0;
  for (const int lane : each_lane(lanes)) {
    const bool own_block = static_cast<uint32_t>(address(lane)) >> machine::rank_shift == 0;
    const Space found = exact_space_of(warp.grid().device, address(lane));
    // A kernel's parameters lie within the global window.
    const bool holds = found == space || (found == Space::param && space == Space::global);
    inside |= holds && (own_block || !own_block_only) ? lane_bit(lane) : 0;
  }
  warp.write_predicate(instruction.operands[0], lanes, inside);
}

void decode_isspacep(Decoder& decoder) {
  const bool own_block_only = decoder.has("shared") || decoder.has("shared::cta");
  decoder.write(decoder.operand(0), Type::pred);
  decoder.read(decoder.operand(1), Type::u64);
  decoder.emit(test_space, pack_modes(SpaceTest{decoder.take_space(), own_block_only}));
}

// A generic address has the shared one in its low half, so one handler serves both.
template <typename T>
void map_to_rank(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  const auto address = reader<T>(warp, instruction.operands[1]);
  const auto rank = reader<uint32_t>(warp, instruction.operands[2]);
  const uint32_t own = warp.block().rank();
  warp.write<T>(instruction.operands[0], lanes, [&](int lane) {
    const auto shared = static_cast<uint32_t>(address(lane));
    return address(lane) - shared + machine::in_rank(shared, rank(lane), own);
  });
}

void decode_mapa(Decoder& decoder) {
  decoder.take_space();
  const Type type = decoder.take_type();
  decoder.write(decoder.operand(0), type);
  decoder.read(decoder.operand(1), type);
  decoder.read(decoder.operand(2), Type::u32);
  for_type<uint32_t, uint64_t>(type, [&]<typename T>() { decoder.emit(map_to_rank<T>); });
}

void get_rank(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  const auto address = reader<uint32_t>(warp, instruction.operands[1]);
  warp.write<int>(instruction.operands[0], lanes,
                  [&](int lane) { return machine::rank_of(address(lane), warp.block().rank()); });
}

void decode_getctarank(Decoder& decoder) {
  decoder.take_space();
  decoder.take_type();
  decoder.write(decoder.operand(0), Type::u32);
  decoder.read(decoder.operand(1), Type::u32);
  decoder.emit(get_rank);
}

constexpr auto entries = std::to_array<Entry>({
    {"mov", decode_mov},
    {"cvta", decode_cvta},
    {"isspacep", decode_isspacep},
    {"mapa", decode_mapa},
    {"getctarank", decode_getctarank},
});

}  // namespace

Family movement_family() { return entries; }

}  // namespace bankshot::isa
