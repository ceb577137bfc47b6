// atom and red. Their operands are the results, the values, for cas the replacements, then the address.
#include <cstring>
#include <mutex>

#include "isa/atomic_operation.hpp"
#include "isa/lanewise.hpp"
#include "isa/memory_order.hpp"
#include "isa/transfer.hpp"
#include "machine/access.hpp"
#include "machine/flows.hpp"
#include "machine/follower.hpp"

namespace bankshot::isa {
namespace {

using Name = AtomicOperation::Name;
using std::uint64_t;

struct Atomic {
  AtomicOperation operation;
  int rows;  // of each of the results, values and replacements
};

uint64_t get(const Warp& warp, const machine::Operand& operand, int lane) {
  return operand.lane_bytes == 8 ? warp.row<uint64_t>(operand)[lane] : warp.row<std::uint32_t>(operand)[lane];
}

void set(const Warp& warp, const machine::Operand& operand, int lane, uint64_t bits) {
  if (operand.lane_bytes == 8)
    warp.row<uint64_t>(operand)[lane] = bits;
  else
    warp.row<std::uint32_t>(operand)[lane] = static_cast<std::uint32_t>(bits);
}

// exch and cas of 16 bytes.
void swap_wide(const Warp& warp, const Instruction& instruction, Name name, int lane, std::byte* target) {
  static std::mutex mutex;
  using Wide = std::array<uint64_t, 2>;
  const auto wide = [&](int first) {
    return Wide{get(warp, instruction.operands[first], lane), get(warp, instruction.operands[first + 1], lane)};
  };
  const std::scoped_lock lock(mutex);
  Wide& bits = *reinterpret_cast<Wide*>(target);
  const Wide old = bits;
  if (name == Name::exch || old == wide(2)) bits = wide(name == Name::exch ? 2 : 4);
  for (const int half : {0, 1}) set(warp, instruction.operands[half], lane, old[half]);
}

bool holds_non_finite(const std::byte* element, machine::NumberFormat format) {
  const int bits = format.bits() * format.elements;
  const uint64_t held = bits == 16   ? read_bytes<std::uint16_t>(element)
                        : bits == 32 ? read_bytes<std::uint32_t>(element)
                                     : read_bytes<uint64_t>(element);
  return (~held & format.exponent_mask()) == 0 ||
         (format.elements == 2 && (~held >> format.bits() & format.exponent_mask()) == 0);
}

void run_atomic(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  const auto& [operation, rows] = instruction.detail_as<Atomic>();
  const machine::Operand* operands = instruction.operands;
  const machine::Flow& flow = warp.grid().program.flows->of(instruction);
  const auto addresses = machine::addresses_of(warp, instruction.all_operands().back(), instruction.immediate);
  const machine::Located located = machine::locate(warp, *instruction.site, addresses, lanes);
  // A locked instruction would wait for each miss in turn.
  for (const int lane : each_lane(located.global_lanes)) __builtin_prefetch(located.at[lane], 1);
  machine::note_writing(warp, *instruction.site, located, nullptr);
  for (const int lane : each_lane(lanes)) {
    if (operation.bytes == 16) {
      swap_wide(warp, instruction, operation.name, lane, located.at[lane]);
      continue;
    }
    for (int row = 0; row < rows; ++row) {
      const uint64_t swap = operation.name == Name::cas ? get(warp, operands[2 * rows + row], lane) : 0;
      std::byte* element = located.at[lane] + row * operation.bytes;
      const bool global = has_lane(located.global_lanes, lane);
      const uint64_t value = get(warp, operands[rows + row], lane), old = operation.apply(element, global, value, swap);
      set(warp, operands[row], lane, old);
      if (flow.place != nullptr && holds_non_finite(element, flow.result) && warp.follower != nullptr) [[unlikely]]
        warp.follower->on_non_finite_sum(warp, instruction, {lane, old, value, element, !global});
    }
  }
  machine::note_written(warp, *instruction.site, located);
}

void run_polling_atomic(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  run_atomic(warp, instruction, lanes);
  warp.spin().note_poll(instruction.site->space != Space::shared);
}

template <bool HasResult>
void decode_atomic(Decoder& decoder) {
  const Ordering ordering = take_ordering(decoder, {.strong = true});
  const Space space = decoder.take_space();
  const int vector_size = decoder.take_vector_size();
  const Type type = decoder.take_type();
  const AtomicOperation operation(decoder, type);
  const bool swaps = operation.name == Name::cas || operation.name == Name::exch;
  if (type == Type::b128 && !swaps) Decoder::unsupported("16 bytes can only be swapped");

  const std::size_t address = HasResult ? 1 : 0;
  const std::size_t inputs = operation.name == Name::cas ? 2 : 1;
  const int rows = vector_size * (type == Type::b128 ? 2 : 1);
  if (HasResult && decoder.operand(0).name != "_")
    decoder.write(decoder.operand(0), type);
  else
    for (int element = 0; element < vector_size; ++element)
      decoder.write({.kind = ptx::Operand::Kind::name, .name = "_"}, type);
  for (std::size_t input = 1; input <= inputs; ++input) decoder.read(decoder.operand(address + input), type);
  if (decoder.bound().size() != rows * (inputs + 1)) Decoder::unsupported("its data does not fit its type");
  take_cache_policy(decoder, address + inputs + 1);

  const std::int64_t offset = decoder.read_address(decoder.operand(address));
  Site& site = decoder.add_site(AccessKind::atomic, space, operation.bytes * vector_size);
  ordering.describe(site);
  site.use.polled = HasResult;
  decoder.emit(HasResult ? run_polling_atomic : run_atomic, offset).detail = decoder.keep(Atomic{operation, rows});
}

constexpr auto entries = std::to_array<Entry>({
    {"atom", decode_atomic<true>},
    {"red", decode_atomic<false>},
});

}  // namespace

Family atomic_family() { return entries; }

}  // namespace bankshot::isa
