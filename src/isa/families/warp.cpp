// Instructions across the lanes of a warp. The last operand of each collective is its member mask, which may differ
// from lane to lane when several tiles of a warp run it at once.
#include <algorithm>

#include "isa/lanewise.hpp"
#include "machine/follower.hpp"

namespace bankshot::isa {
namespace {

using std::uint32_t;

// A function from a lane to the lanes that it acts with.
auto members_of(const Warp& warp, const Instruction& instruction, LaneMask lanes) {
  return
      [masks = warp.row<LaneMask>(instruction.all_operands().back()), lanes](int lane) { return masks[lane] & lanes; };
}

void emit_collective(Decoder& decoder, Handler action, std::int64_t immediate = 0) {
  decoder.require_choice({"sync"});
  decoder.emit_collective(action, &decoder.operand(decoder.operand_count() - 1), immediate);
}

enum class Shuffle : std::uint8_t { up, down, butterfly, index };

template <Shuffle Mode>
void shuffle(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  const auto values = warp.row<uint32_t>(instruction.operands[2]);
  const auto b = reader<int>(warp, instruction.operands[3]), c = reader<int>(warp, instruction.operands[4]);
  PerLane<int> sources;
  const LaneMask in_range = lanes_where([&](int lane) {
    const int distance = b(lane) & 31, segment = c(lane) >> 8 & 31;
    const int first = lane & segment, bound = first | (c(lane) & 31 & ~segment);
    const int source = Mode == Shuffle::up          ? lane - distance
                       : Mode == Shuffle::down      ? lane + distance
                       : Mode == Shuffle::butterfly ? lane ^ distance
                                                    : first | (distance & ~segment);
    const bool valid = Mode == Shuffle::up ? source >= bound : source <= bound;
    sources[lane] = valid ? source : lane;
    return valid;
  });
  const auto& masks = warp.row<LaneMask>(instruction.all_operands().back());
  const LaneMask absent = lanes & lanes_where([&](int lane) { return !has_lane(masks[lane] & lanes, sources[lane]); });
  if (absent != 0 && warp.follower != nullptr) [[unlikely]]
    warp.follower->on_absent_sources(warp, instruction, absent, sources);
  // A lane that does not take part gives zero.
  warp.write<uint32_t>(instruction.operands[0], lanes,
                       [&](int lane) { return values[sources[lane]] & (0 - (lanes >> sources[lane] & 1)); });
  warp.write_predicate(instruction.operands[1], lanes, in_range);
}

void decode_shfl(Decoder& decoder) {
  using enum Shuffle;
  using machine::vectorised;
  const std::array handlers{vectorised<shuffle<up>>(), vectorised<shuffle<down>>(), vectorised<shuffle<butterfly>>(),
                            vectorised<shuffle<index>>()};
  decoder.require_choice({"b32"});
  decoder.write_with_predicate(decoder.operand(0), Type::b32);
  for (const int input : {1, 2, 3}) decoder.read(decoder.operand(input), Type::b32);
  emit_collective(decoder, handlers[decoder.require_choice({"up", "down", "bfly", "idx"})]);
}

enum class Vote : std::uint8_t { all, any, uniform, ballot };

void vote(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  const auto members = members_of(warp, instruction, lanes);
  const LaneMask ayes = warp.predicate(instruction.operands[1]);
  const auto mode = static_cast<Vote>(instruction.immediate);
  if (mode == Vote::ballot)
    return warp.write<LaneMask>(instruction.operands[0], lanes, [&](int lane) { return ayes & members(lane); });
  warp.write_predicate(instruction.operands[0], lanes, lanes_where([&](int lane) {
                         const bool all = (members(lane) & ~ayes) == 0, any = (members(lane) & ayes) != 0;
                         return mode == Vote::all ? all : mode == Vote::any ? any : all || !any;
                       }));
}

void decode_vote(Decoder& decoder) {
  const int mode = decoder.require_choice({"all", "any", "uni", "ballot"});
  decoder.take_type();
  decoder.write(decoder.operand(0), static_cast<Vote>(mode) == Vote::ballot ? Type::b32 : Type::pred);
  decoder.read(decoder.operand(1), Type::pred);
  emit_collective(decoder, vote, mode);
}

template <typename T, bool All>
void match(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  const auto members = members_of(warp, instruction, lanes);
  const auto values = warp.row<T>(instruction.operands[2]);
  LaneMask unanimous = 0;
  for (const int lane : each_lane(lanes)) {
    const LaneMask alike = members(lane) & lanes_where([&](int other) { return values[other] == values[lane]; });
    unanimous |= alike == members(lane) ? lane_bit(lane) : 0;
    warp.row<LaneMask>(instruction.operands[0])[lane] = All && alike != members(lane) ? 0 : alike;
  }
  warp.write_predicate(instruction.operands[1], lanes, unanimous);
}

void decode_match(Decoder& decoder) {
  const bool all = decoder.require_choice({"any", "all"}) == 1;
  const Type type = decoder.take_type();
  decoder.write_with_predicate(decoder.operand(0), Type::b32);
  decoder.read(decoder.operand(1), type);
  for_type<uint32_t, std::uint64_t>(
      type, [&]<typename T>() { emit_collective(decoder, all ? match<T, true> : match<T, false>); });
}

template <typename T>
T reduce_pair(std::int64_t operation, T a, T b) {
  const auto sum = static_cast<T>(static_cast<uint32_t>(a) + static_cast<uint32_t>(b));
  return std::array<T, 6>{sum, std::min(a, b), std::max(a, b), a & b, a | b, a ^ b}[operation];
}

template <typename T>
void reduce(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  const auto members = members_of(warp, instruction, lanes);
  const auto value = reader<T>(warp, instruction.operands[1]);
  for (LaneMask rest = lanes; rest != 0;) {
    const LaneMask group = members(first_lane(rest)) | lane_bit(first_lane(rest));
    T result = value(first_lane(group));
    for (const int lane : each_lane(group & (group - 1)))
      result = reduce_pair(instruction.immediate, result, value(lane));
    warp.write<T>(instruction.operands[0], group & rest, [result](int) { return result; });
    rest &= ~group;
  }
}

void decode_redux(Decoder& decoder) {
  const int operation = decoder.require_choice({"add", "min", "max", "and", "or", "xor"});
  const Type type = decoder.take_type();
  decoder.write(decoder.operand(0), type);
  decoder.read(decoder.operand(1), type);
  for_type<std::int32_t, uint32_t>(type, [&]<typename T>() { emit_collective(decoder, reduce<T>, operation); });
}

void elect(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  const auto members = members_of(warp, instruction, lanes);
  warp.write<int>(instruction.operands[0], lanes, [&](int lane) { return first_lane(members(lane)); });
  warp.write_predicate(instruction.operands[1], lanes,
                       lanes_where([&](int lane) { return first_lane(members(lane)) == lane; }));
}

void decode_elect(Decoder& decoder) {
  decoder.program().info.reads_lane_index = true;
  decoder.write_with_predicate(decoder.operand(0), Type::b32);
  emit_collective(decoder, elect);
}

void decode_activemask(Decoder& decoder) {
  decoder.require_choice({"b32"});
  decoder.write(decoder.operand(0), Type::b32);
  decoder.emit([](Warp& warp, const Instruction& instruction, LaneMask lanes) {
    warp.write<LaneMask>(instruction.operands[0], lanes, [lanes](int) { return lanes; });
  });
}

// Lanes that have exited count as having come, as they do at a block's barrier.
void synchronise(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  const auto members = members_of(warp, instruction, lanes);
  for (LaneMask rest = lanes; rest != 0;) {
    const LaneMask tile = members(first_lane(rest)) | lane_bit(first_lane(rest));
    warp.audience().tell_sync<&SyncObserver::on_warp_sync>(
        warp.actor(instruction.site, tile == warp.live() ? all_lanes : tile));
    rest &= ~tile;
  }
}

void decode_warp_barrier(Decoder& decoder) {
  const ptx::Operand& mask = decoder.operand(0);
  decoder.add_site().counts_threads =
      mask.kind != ptx::Operand::Kind::literal || static_cast<LaneMask>(mask.literal.bits) != all_lanes;
  emit_collective(decoder, synchronise);
}

constexpr auto entries = std::to_array<Entry>({
    {"shfl", decode_shfl},
    {"vote", decode_vote},
    {"match", decode_match},
    {"redux", decode_redux},
    {"elect", decode_elect},
    {"activemask", decode_activemask},
    {"bar.warp", decode_warp_barrier},
});

}  // namespace

Family warp_family() { return entries; }

}  // namespace bankshot::isa
