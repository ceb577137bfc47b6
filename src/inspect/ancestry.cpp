#include "inspect/ancestry.hpp"

#include <algorithm>
#include <utility>

namespace bankshot::inspect {
namespace {

using machine::Flow;
using machine::Operand;
using Kind = Source::Kind;
using Role = Flow::Role;

constexpr int deepest_lookahead = 3;

values::Placement placement_of(const Tape& tape, const Step& step, const Access& access) {
  return {*step.instruction, tape.flow_of(step), access.width, access.piece};
}

// The bytes that stay together with this one.
int rest_of_element(const Flow& flow, const Access& access, int byte) {
  const int size = access.piece.transposed ? 2 : flow.element_bytes;
  return size - byte % size;
}

bool go_to(Bytes& bytes, int operand, int byte, int at_most) {
  bytes.spot.operand = operand;
  bytes.spot.byte = byte;
  bytes.count = std::min(bytes.count, at_most);
  return true;
}

bool end_as(Kind kind, Source& source) {
  source.kind = kind;
  return false;
}

bool end_as_constant(Bytes& bytes, Source& source, int at_most) {
  bytes.count = std::min(bytes.count, at_most);
  return end_as(Kind::constant, source);
}

// Byte `byte` of an operand of `size` bytes, beyond which there are zeros or copies of the sign.
bool go_within(Bytes& bytes, Source& source, int operand, int byte, int size) {
  if (byte < 0) return end_as_constant(bytes, source, -byte);
  return byte < size ? go_to(bytes, operand, byte, size - byte) : end_as(Kind::constant, source);
}

}  // namespace

Spot register_of(const Tape& tape, const Step& step, const Access& access, int lane, int byte) {
  const values::RegisterByte place = values::place_of(placement_of(tape, step, access), lane, byte);
  return {static_cast<int>(place.operand - step.instruction->operands), place.lane, place.byte};
}

const machine::Origin& Ancestry::origin_of(const Step& step) const {
  return tape_.program.flows->origins[step.instruction->flow];
}

const Opcode& Ancestry::opcode_of(const Step& step) {
  return opcodes_.try_emplace(step.instruction->flow, origin_of(step).opcode).first->second;
}

const std::optional<MatrixProduct>& Ancestry::product_of(const Step& step) {
  const auto [entry, is_new] = products_.try_emplace(step.instruction->flow);
  if (is_new) entry->second = MatrixProduct::of(*step.instruction, tape_.flow_of(step), origin_of(step));
  return entry->second;
}

bool Ancestry::is_fixed(const Step& step, int operand, int lane) const {
  return !tape_.versions[tape_.maker_of(tape_.operand_of(step, operand), lane)].from_data;
}

Source Ancestry::source_of(const Bytes& bytes) {
  hops_.clear();
  return walk(bytes, 0);
}

Source Ancestry::walk(Bytes bytes, int depth) {
  Source source;
  while (bytes.spot.location != 0 ? through_memory(bytes, source) : through_register(bytes, source, depth)) {
  }
  source.count = bytes.count;
  source.step = bytes.step;
  source.spot = bytes.spot;
  return source;
}

bool Ancestry::through_register(Bytes& bytes, Source& source, int depth) {
  const Step& reader = tape_.steps[bytes.step];
  source.whole_register = tape_.bits_read(reader, bytes.spot.operand, bytes.spot.lane);
  source.bits = source.whole_register >> 8 * bytes.spot.byte;
  const Version& version =
      tape_.versions[tape_.maker_of(tape_.operand_of(reader, bytes.spot.operand), bytes.spot.lane)];
  if (version.step == 0) return end_as(Kind::constant, source);

  bytes.step = version.step;
  bytes.spot.operand = version.operand;
  const Flow& flow = tape_.flow_of(tape_.steps[bytes.step]);
  if (flow.is_pure()) return through_move(bytes, source, depth);
  if (flow.role <= Role::exchanges) return through_load(bytes, source);
  return end_as(flow.role == Role::multiplies_shared ? Kind::computed : Kind::unseen, source);
}

bool Ancestry::through_load(Bytes& bytes, Source& source) {
  const Step& step = tape_.steps[bytes.step];
  const Flow& flow = tape_.flow_of(step);
  const Spot spot = bytes.spot;
  if (spot.byte >= flow.element_bytes) return end_as(Kind::constant, source);
  const auto arrive = [&](Location location, int lane, int at_most) {
    hops_.push_back({Hop::Kind::load, bytes.step, spot.lane, location});
    source.loaded_by = step.instruction->site;
    bytes.spot = {.location = location};
    bytes.count = std::min(bytes.count, at_most);
    bytes.before = moment_of(bytes.step, flow.role == Role::loads ? 0 : lane);
    return true;
  };
  if (step.instruction->site == nullptr && step.records == 0)
    return arrive(step.instruction->immediate + spot.operand * flow.element_bytes + spot.byte, 0,
                  flow.element_bytes - spot.byte);

  for (std::uint32_t record = step.first_record; record < step.first_record + step.records; ++record) {
    const Access& access = tape_.accesses[record];
    const auto byte = values::access_byte_of(placement_of(tape_, step, access),
                                             {step.instruction->operands + spot.operand, spot.lane, spot.byte});
    if (byte && has_lane(access.lanes, byte->lane))
      return arrive(access.at(byte->lane) + byte->byte, byte->lane,
                    std::min<int>(rest_of_element(flow, access, spot.byte), access.width - byte->byte));
  }
  return end_as(Kind::unseen, source);
}

bool Ancestry::through_memory(Bytes& bytes, Source& source) {
  const Location location = bytes.spot.location;
  const auto [write, count] = tape_.writer_of(location, bytes.count, bytes.before);
  bytes.count = count;
  if (!write) return end_as(space_at(location) == Space::global ? Kind::input : Kind::unwritten, source);

  const Step& step = tape_.steps[write->step];
  const int byte = static_cast<int>(location - tape_.bytes_of(*write).begin);
  bytes.step = write->step;
  bytes.before = moment_of(write->step);
  const Role role = tape_.flow_of(step).role;
  if (role == Role::updates || origin_of(step).opcode.starts_with("cp.reduce")) {
    bytes.spot = {.lane = write->lane, .byte = byte, .location = location};
    source.record = write->record;
    return end_as(Kind::updated, source);
  }
  if (step.holds == Step::Records::copies) {
    const Location from = tape_.copies[write->record].from;
    if (from == Copy::unseen) return end_as(Kind::unseen, source);
    if (from == Copy::filling) return end_as(Kind::constant, source);
    hops_.push_back({Hop::Kind::copy, write->step, write->lane, location, from + byte});
    source.loaded_by = nullptr;
    bytes.spot.location = from + byte;
    return true;
  }
  const Access& access = tape_.accesses[write->record];
  bytes.spot = register_of(tape_, step, access, write->lane, byte);
  if (role == Role::exchanges) bytes.spot.operand += tape_.flow_of(step).data_count;
  bytes.count = std::min(bytes.count, rest_of_element(tape_.flow_of(step), access, byte));
  hops_.push_back({Hop::Kind::store, write->step, bytes.spot.lane, location});
  return true;
}

// `bytes` are of a result.
bool Ancestry::through_move(Bytes& bytes, Source& source, int depth) {
  const Step& step = tape_.steps[bytes.step];
  const machine::Instruction& instruction = *step.instruction;
  const auto [operand, lane, byte, location] = bytes.spot;
  // The decoder's own helpers widen, narrow and negate predicates.
  if (instruction.flow == 0)
    return go_within(bytes, source, 1, byte, std::max<int>(instruction.operands[1].lane_bytes, 1));

  const Opcode& opcode = opcode_of(step);
  const std::string_view name = opcode.name();
  const int size = opcode.result().bytes;
  if (name == "cvt") {
    // Only the last step of a conversion has the formats of its opcode.
    const machine::Instruction& next = (&instruction)[1];
    const bool goes_on = next.flow != 0 && next.ptx_line == instruction.ptx_line && next.operand_count == 2 &&
                         tape_.program.flows->origins[next.flow].opcode == origin_of(step).opcode &&
                         next.operands[1].offset == instruction.operands[0].offset;
    if (goes_on) return go_within(bytes, source, 1, byte, opcode.input().bytes);
    if (tape_.flow_of(step).role == Role::moves && !opcode.has("sat"))
      return go_within(bytes, source, 1, byte, std::min(size, opcode.input().bytes));
  } else if (name == "mov") {
    const int results = std::ranges::count(instruction.all_operands(), true, &Operand::written);
    const int part = size / (instruction.operand_count - results), position = operand * (size / results) + byte;
    if (byte >= size / results) return end_as(Kind::constant, source);
    return go_to(bytes, results + position / part, position % part, part - position % part);
  } else if (name == "selp") {
    const int chosen = tape_.bits_read(step, 3, lane) != 0 ? 1 : 2;
    // A constant that data chose depends on that data.
    if (!is_fixed(step, chosen, lane) || is_fixed(step, 3, lane)) return go_to(bytes, chosen, byte, bytes.count);
  } else if (name == "shfl") {
    return through_shuffle(bytes, source);
  } else if (name == "movmatrix") {
    hops_.push_back({Hop::Kind::shuffle, bytes.step, lane});
    const values::RegisterByte mirror = values::transposed({nullptr, lane, byte});
    bytes.spot.lane = mirror.lane;
    return go_to(bytes, 1, mirror.byte, 2 - byte % 2);
  } else if (tape_.flow_of(step).role == Role::moves && instruction.operands[0].lane_bytes != 0) {
    return through_logic(bytes, source, depth);
  }
  return end_as(Kind::computed, source);
}

// The operands are the result, a predicate, the value, the lane or the distance, and the bounds.
bool Ancestry::through_shuffle(Bytes& bytes, Source& source) {
  if (bytes.spot.operand != 0) return end_as(Kind::constant, source);
  const Step& step = tape_.steps[bytes.step];
  const Opcode& opcode = opcode_of(step);
  const int lane = bytes.spot.lane;
  const auto field = [&](int operand, int shift) {
    return static_cast<int>(tape_.bits_read(step, operand, lane) >> shift) & (warp_size - 1);
  };
  const int distance = field(3, 0), segment = field(4, 8);
  const int first = lane & segment, bound = first | (field(4, 0) & ~segment);
  const int wanted = opcode.has("up")     ? lane - distance
                     : opcode.has("down") ? lane + distance
                     : opcode.has("bfly") ? lane ^ distance
                                          : first | (distance & ~segment);
  bytes.spot.lane = (opcode.has("up") ? wanted >= bound : wanted <= bound) ? wanted : lane;
  if (!has_lane(step.lanes, bytes.spot.lane)) return end_as(Kind::unseen, source);
  hops_.push_back({Hop::Kind::shuffle, bytes.step, bytes.spot.lane});
  return go_to(bytes, 2, bytes.spot.byte, bytes.count);
}

// Shifts, masks and permutations that move whole bytes.
bool Ancestry::through_logic(Bytes& bytes, Source& source, int depth) {
  const Step& step = tape_.steps[bytes.step];
  const Opcode& opcode = opcode_of(step);
  const std::string_view name = opcode.name();
  const int size = opcode.result().bytes, lane = bytes.spot.lane, byte = bytes.spot.byte;
  const auto value = [&](int operand) { return tape_.bits_read(step, operand, lane); };
  const auto is_in_bytes = [&](int operand) { return is_fixed(step, operand, lane) && value(operand) % 8 == 0; };
  const auto in_bytes = [&](int operand) { return static_cast<int>(std::min<std::uint64_t>(value(operand) / 8, 8)); };

  if ((name == "shl" || name == "shr") && is_in_bytes(2))
    return go_within(bytes, source, 1, name == "shl" ? byte - in_bytes(2) : byte + in_bytes(2), size);
  if (name == "bfe" && is_in_bytes(2) && is_in_bytes(3))
    return go_within(bytes, source, 1, byte + in_bytes(2), std::min(size, in_bytes(2) + in_bytes(3)));
  if (name == "prmt" && opcode.words().size() == 2 && is_fixed(step, 3, lane)) {
    const int choice = static_cast<int>(value(3) >> 4 * byte) & 0xf;
    return choice >= 8 ? end_as_constant(bytes, source, 1) : go_to(bytes, 1 + choice / 4, choice % 4, 1);
  }
  for (const int mask : {1, 2}) {
    if (name != "and" && name != "or" && name != "xor") break;
    const std::uint64_t bits = value(mask) >> 8 * byte & 0xff;
    if (name == "and" && is_fixed(step, mask, lane) && (bits == 0 || bits == 0xff))
      return bits == 0 ? end_as_constant(bytes, source, 1) : go_to(bytes, 3 - mask, byte, 1);
    if (name == "and" || bits != 0 || depth == deepest_lookahead) continue;
    // A zero that is joined to a byte leaves it as it is, unless that zero is data.
    const std::size_t hops = hops_.size();
    const bool is_filler = walk({bytes.step, {mask, lane, byte}, 1}, depth + 1).kind == Kind::constant;
    hops_.resize(hops);
    if (is_filler) return go_to(bytes, 3 - mask, byte, 1);
  }
  return end_as(Kind::computed, source);
}

}  // namespace bankshot::inspect
