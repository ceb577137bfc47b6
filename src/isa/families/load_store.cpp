// ld, ldu and st. Their operands are the data's rows, then the address.
#include <atomic>

#include "isa/function_builder.hpp"
#include "isa/lanewise.hpp"
#include "isa/memory_order.hpp"
#include "isa/transfer.hpp"
#include "machine/access.hpp"
#include "machine/block.hpp"
#include "machine/follower.hpp"
#include "model/text.hpp"

namespace bankshot::isa {
namespace {

using machine::Pattern;
using std::uint32_t;
using std::uint64_t;

constexpr int max_elements = 8;  // of a vector

PerLane<uint64_t> addresses_of(const Warp& warp, const Instruction& instruction) {
  return machine::addresses_of(warp, instruction.all_operands().back(), instruction.immediate);
}

template <typename T>
void read_lanes(Warp& warp, std::span<const machine::Operand> rows, LaneMask lanes, const auto& pointer_of) {
  for (std::size_t element = 0; element < rows.size(); ++element) {
    auto& row = warp.row<T>(rows[element]);
    for (const int lane : each_lane(lanes))
      row[lane] = machine::to_lane(read_bytes<T>(pointer_of(lane) + element * sizeof(T)));
  }
}

template <typename T>
void write_lanes(Warp& warp, std::span<const machine::Operand> rows, LaneMask lanes, const auto& pointer_of) {
  for (std::size_t element = 0; element < rows.size(); ++element) {
    const auto value = reader<T>(warp, rows[element]);
    for_each_writer(lanes, [&](int lane) { reinterpret_cast<T*>(pointer_of(lane))[element] = value(lane); });
  }
}

// Any space, any width and any ordering.
template <typename T>
[[gnu::noinline]] void load_anywhere(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  const Site& site = *instruction.site;
  const machine::Located located = machine::locate(warp, site, addresses_of(warp, instruction), lanes);
  read_lanes<T>(warp, instruction.all_operands().first(instruction.operand_count - 1), lanes,
                [&](int lane) { return located.at[lane]; });
  if (site.strong) {
    std::atomic_thread_fence(std::memory_order_acquire);
    warp.spin().note_poll(located.global_lanes != 0);
  }
  machine::note_read(warp, site, located);
}

template <typename T>
[[gnu::noinline]] void store_anywhere(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  const Site& site = *instruction.site;
  const machine::Located located = machine::locate(warp, site, addresses_of(warp, instruction), lanes);
  const auto rows = instruction.all_operands().first(instruction.operand_count - 1);
  std::array<T, warp_size * max_elements> values;
  write_lanes<T>(warp, rows, lanes, [&](int lane) { return &values[lane * rows.size()]; });
  machine::note_writing(warp, site, located, values.data());
  if (site.strong) std::atomic_thread_fence(std::memory_order_release);
  write_lanes<T>(warp, rows, lanes, [&](int lane) { return located.at[lane]; });
  machine::note_written(warp, site, located);
}

[[gnu::noinline]] const Pattern* count_unpredicted(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  return warp.worker().patterns().count(warp, *instruction.site, instruction.site->space,
                                        addresses_of(warp, instruction), lanes);
}

// The common case: a weak access to shared memory by a 32-bit address, or to global memory.
template <Space Where, typename T, int Count, bool Avx512>
class Direct {
 public:
  static void load(Warp& warp, const Instruction& instruction, LaneMask lanes) {
    const Direct access(warp, instruction, lanes);
    if (access.pattern_ == nullptr) return load_anywhere<T>(warp, instruction, lanes);
    access.fetch(warp, instruction, lanes);
    warp.audience().tell<&SyncObserver::on_read>(machine::access_event(Where, false), access.event(warp));
  }

  static void store(Warp& warp, const Instruction& instruction, LaneMask lanes) {
    const Direct access(warp, instruction, lanes);
    if (access.pattern_ == nullptr) return store_anywhere<T>(warp, instruction, lanes);
    alignas(64) Joined<T, Count> values;
    join_rows<T, Count>(warp, instruction.operands, values);
    constexpr Event kind = machine::access_event(Where, true);
    warp.audience().tell<&SyncObserver::on_writing>(kind, access.event(warp),
                                                    reinterpret_cast<std::byte*>(values.data()));
    store_joined<T, Count>(values, access.origin_, *access.pattern_);
    warp.audience().tell<&SyncObserver::on_write>(kind, access.event(warp));
  }

 private:
  static constexpr bool shared = Where == Space::shared;
  using Address = std::conditional_t<shared, uint32_t, uint64_t>;

  Direct(Warp& warp, const Instruction& instruction, LaneMask lanes) {
    const auto& row = warp.row<Address>(instruction.operands[Count]);
    base_ = machine::pattern_base(static_cast<Address>(row[first_lane(lanes)] + instruction.immediate));
    origin_ = shared ? warp.shared_memory() + base_ : reinterpret_cast<std::byte*>(base_);
    machine::PatternCache& patterns = warp.worker().patterns();
    const Site& site = *instruction.site;
    const auto try_prediction = [&] {
      const bool right = !warp.traced() && matches(patterns.predicted(site), row, instruction.immediate - base_);
      return right ? patterns.count_predicted(site, Where, base_, lanes) : nullptr;
    };
    pattern_ = try_prediction();
    if (pattern_ == nullptr) [[unlikely]] {
      patterns.predict_otherwise(site);
      pattern_ = try_prediction();
      if (pattern_ == nullptr) pattern_ = count_unpredicted(warp, instruction, lanes);
    }
    if constexpr (!shared) {
      warp.block().work().touched_global = true;
      patterns.prefetch_next(site, base_);
    }
  }

  MemoryAccess event(const Warp& warp) const {
    return {*pattern_, shared ? warp.shared_origin() + base_ : base_, warp.index_in_cluster()};
  }

  static bool matches(const Pattern& pattern, const PerLane<Address>& row, Address shift) {
#ifdef __x86_64__
    if constexpr (Avx512 && shared) return matches_avx512(pattern, row, shift);
#endif
    return pattern.matches(row, shift);
  }

  void fetch(Warp& warp, const Instruction& instruction, LaneMask lanes) const {
#ifdef __x86_64__
    if constexpr (Avx512 && shared && sizeof(T) == 4 && Count == 1)
      if (pattern_->shape == Pattern::Shape::window)
        return permute_window(warp.row<T>(instruction.operands[0]), lanes, origin_, *pattern_);
#endif
    load_rows<T, Count>(warp, instruction.operands, lanes, origin_, *pattern_);
  }

  const Pattern* pattern_ = nullptr;
  std::byte* origin_;
  uint64_t base_;
};

template <Space Where, typename T, int Count>
Handler direct_handler(bool stores) {
  using Plain = Direct<Where, T, Count, false>;
  using Wide = Direct<Where, T, Count, true>;
  return stores ? machine::vectorised<Plain::store, Wide::store>() : machine::vectorised<Plain::load, Wide::load>();
}

// A kernel's parameter or a constant, named outright: the same for every lane, and known to be in bounds.
template <typename T>
void load_fixed(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  const auto* from = reinterpret_cast<const std::byte*>(instruction.immediate);
  for (const machine::Operand& row : instruction.all_operands()) {
    warp.write<T>(row, lanes, [value = read_bytes<T>(from)](int) { return value; });
    from += sizeof(T);
  }
}

// An argument or result of a call. A GPU passes these in registers, so they are no memory traffic.
template <typename T, bool Stores>
void pass_argument(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  const auto pointer_of = [&, address = warp.frame().stack_begin + instruction.immediate](int lane) {
    return warp.local_memory(lane, address);
  };
  if (warp.follower != nullptr) warp.follower->on_argument(warp, instruction, lanes);
  if (Stores)
    write_lanes<T>(warp, instruction.all_operands(), lanes, pointer_of);
  else
    read_lanes<T>(warp, instruction.all_operands(), lanes, pointer_of);
}

// Only the size of an element matters, and the sign of a narrow one that is loaded.
template <typename Decode>
void for_element(Type type, bool stores, Decode decode) {
  const bool extends = ptx::is_signed(type) && !stores;
  const int bytes = ptx::bytes_of(type);
  using enum ptx::Type;
  const Type element = bytes == 1 ? (extends ? s8 : u8) : bytes == 2 ? (extends ? s16 : u16) : bytes == 4 ? u32 : u64;
  for_type<std::int8_t, std::uint8_t, std::int16_t, std::uint16_t, uint32_t, uint64_t>(element, decode);
}

template <Space Where, typename T>
Handler direct_handler(int count, bool stores) {
  if constexpr (std::is_unsigned_v<T>)
    if (count == 1) return direct_handler<Where, T, 1>(stores);
  if constexpr (sizeof(T) >= 4)
    if (count == 2) return direct_handler<Where, T, 2>(stores);
  if constexpr (sizeof(T) == 4)
    if (count == 4) return direct_handler<Where, T, 4>(stores);
  return nullptr;
}

// False unless the address is a parameter or constant by name.
bool decode_named(Decoder& decoder, const ptx::Operand& address, Space space, Type type, uint32_t width, bool stores) {
  const ptx::Variable* variable = address.elements.empty() ? nullptr : decoder.find_variable(address.elements.front());
  if (variable == nullptr || variable->space != space || (space != Space::param && space != Space::constant))
    return false;
  const uint64_t offset = address.elements.front().literal.bits;
  if (!Region{0, variable->bytes}.holds(offset, width)) {
    if (space == Space::constant) return false;
    Decoder::unsupported(format("it is outside `{}`", variable->name));
  }
  const auto on_stack = decoder.function().stack_offset(*variable);
  const auto fixed = decoder.function().program().address_of(*variable);
  if (!on_stack && (!fixed || stores)) return false;
  for_element(type, stores, [&]<typename T>() {
    if (on_stack)
      decoder.emit(stores ? pass_argument<T, true> : pass_argument<T, false>,
                   static_cast<std::int64_t>(*on_stack + offset));
    else
      decoder.emit(sizeof(T) >= 4 ? machine::vectorised<load_fixed<machine::Lane<T>>>() : load_fixed<T>,
                   static_cast<std::int64_t>(*fixed + offset));
  });
  return true;
}

CacheHint take_cache_hint(Decoder& decoder, bool read_only) {
  const auto choice = decoder.take_choice({"ca", "cg", "cs", "lu", "cv", "wb", "wt"});
  return choice      ? static_cast<CacheHint>(*choice + static_cast<int>(CacheHint::ca))
         : read_only ? CacheHint::nc
                     : CacheHint::none;
}

template <bool Stores>
void decode_access(Decoder& decoder) {
  const bool read_only = decoder.take("nc");
  const CacheHint cache = take_cache_hint(decoder, read_only);
  const Ordering ordering = take_ordering(decoder, {.strong = cache == CacheHint::cv});
  const bool strong = ordering.strong;
  take_cache_policy(decoder, 2);
  const Space space = decoder.take_space();
  const int vector_size = decoder.take_vector_size();
  const Type type = decoder.take_type();
  const auto width = static_cast<uint32_t>(ptx::bytes_of(type) * vector_size);

  const int count = Stores ? decoder.read(decoder.operand(1), type) : decoder.write(decoder.operand(0), type);
  if (type == Type::pred || count > max_elements || count != vector_size * (type == Type::b128 ? 2 : 1))
    Decoder::unsupported("its data does not fit its type");
  const ptx::Operand& address = decoder.operand(Stores ? 0 : 1);
  if (decode_named(decoder, address, space, type, width, Stores)) return;

  const std::int64_t offset = decoder.read_address(address);
  const bool narrow = decoder.bound().back().lane_bytes == 4;
  Site& site = decoder.add_site(Stores ? AccessKind::store : AccessKind::load, space, width);
  site.cache = cache;
  site.read_only = read_only;
  ordering.describe(site);
  for_element(type, Stores, [&]<typename T>() {
    Handler run = nullptr;
    if (!strong && space == Space::shared && narrow) run = direct_handler<Space::shared, T>(count, Stores);
    if (!strong && space == Space::global && !narrow) run = direct_handler<Space::global, T>(count, Stores);
    decoder.emit(run != nullptr ? run : Stores ? store_anywhere<T> : load_anywhere<T>, offset);
  });
}

constexpr auto entries = std::to_array<Entry>({
    {"ld", decode_access<false>},
    {"ldu", decode_access<false>},
    {"st", decode_access<true>},
});

}  // namespace

Family load_store_family() { return entries; }

}  // namespace bankshot::isa
