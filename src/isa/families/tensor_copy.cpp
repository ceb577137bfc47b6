// Copies of a box between a tensor in global memory and shared memory, and the tensor maps that describe them.
#include <algorithm>
#include <cstring>
#include <vector>

#include "isa/atomic_operation.hpp"
#include "isa/bulk_transfer.hpp"
#include "isa/lanewise.hpp"
#include "isa/memory_order.hpp"
#include "isa/small_floats.hpp"
#include "machine/fault.hpp"
#include "model/tensor_map.hpp"
#include "model/text.hpp"

namespace bankshot::isa {
namespace {

using std::int64_t;
using std::uint32_t;
using std::uint64_t;
using Element = TensorMap::Element;

constexpr uint32_t map_bytes = 128, map_alignment = 64, box_alignment = 128;
constexpr uint32_t max_box = 256, max_row_bytes = max_box * sizeof(uint64_t);
constexpr std::uint16_t nan_fill = 0x7ff7;  // repeated, it is a NaN in every format

// In the order of Element.
constexpr std::array element_types{Type::u8,  Type::u16, Type::u32,  Type::s32, Type::u64, Type::s64, Type::f16,
                                   Type::f32, Type::f64, Type::bf16, Type::f32, Type::f32, Type::f32};

// The operands are the address in shared memory, the map, the coordinates, and those of a delivery.
struct BoxCopy {
  int rank = 1;
  Delivery delivery{};  // a store's target is its source
  BoundAddress map{};
  std::optional<AtomicOperation::Name> reduction{};
  const Site* global_site = nullptr;
  const Site* map_site = nullptr;
};

TensorMap& locate_map(Warp& warp, const Site& site, int lane, uint64_t address) {
  return *reinterpret_cast<TensorMap*>(
      machine::locate_range(warp, site, lane, site.space, address, map_bytes, map_alignment));
}

// A kernel can write a map, so nothing in it is taken on trust.
bool is_valid(const TensorMap& map) {
  const auto element = static_cast<std::size_t>(map.element);
  bool valid = map.magic == TensorMap::valid_magic && element < element_types.size() &&
               map.element_bytes == ptx::bytes_of(element_types[element]) && map.rank <= TensorMap::max_rank;
  for (int axis = 0; valid && axis < map.rank; ++axis)
    valid = map.box[axis] >= 1 && map.box[axis] <= max_box && map.element_stride[axis] >= 1;
  const uint32_t row_bytes = map.box[0] * map.element_bytes;
  return valid && row_bytes % bulk_granule == 0 &&
         (map.swizzle_bytes == 0 || (std::has_single_bit(map.swizzle_bytes) && row_bytes <= map.swizzle_bytes));
}

// One lane's box: rows of elements along the first axis.
class Box {
 public:
  Box(Warp& warp, const Instruction& instruction, int lane)
      : warp_(warp),
        site_(*instruction.site),
        copy_(instruction.detail_as<BoxCopy>()),
        lane_(lane),
        map_(locate_map(warp, *copy_.map_site, lane, copy_.map.in(warp, instruction, lane))) {
    if (!is_valid(map_)) fail("uses a tensor map that is not one, or not a valid one");
    if (map_.rank != copy_.rank)
      fail(format("gives {} to a tensor map of rank {}", counted(copy_.rank, "coordinate"), map_.rank));
    for (int axis = 0; axis < map_.rank; ++axis) {
      corner_[axis] = reader<std::int32_t>(warp, instruction.operands[2 + axis])(lane);
      if (axis > 0) rows_ *= steps(axis);
    }
    if (corner_[0] * map_.element_bytes % bulk_granule != 0)
      fail(format("starts a box at element {} of its rows, which is not a multiple of 16 bytes", corner_[0]));

    const auto clipped_bytes = [&](int64_t end) {
      return static_cast<uint32_t>(std::clamp<int64_t>(end - corner_[0], 0, map_.box[0]) * map_.element_bytes);
    };
    inside_.begin = clipped_bytes(0);
    inside_.bytes = clipped_bytes(static_cast<uint32_t>(map_.extent[0] - 1) + int64_t{1}) - inside_.begin;
  }

  void load(const Recipient& recipient) {
    std::byte* memory = locate_shared(recipient.target);
    for_each_row([&](uint32_t start, const std::byte* global) {
      alignas(16) std::array<std::byte, max_row_bytes> row;
      if (global == nullptr || inside_.bytes != row_bytes())
        std::fill_n(reinterpret_cast<std::uint16_t*>(row.data()), row_bytes() / 2, map_.fill_nan ? nan_fill : 0);
      if (global != nullptr) read_elements(&row[inside_.begin], global);
      for (uint32_t chunk = 0; chunk < row_bytes(); chunk += bulk_granule)
        std::memcpy(memory + swizzled(start + chunk), &row[chunk], bulk_granule);
    });
    complete_write(warp_, site_, lane_, shared_ranges(memory), recipient.mbarrier);
  }

  void store(uint64_t source) {
    if (std::ranges::min(corner_) < 0) fail("stores a box that starts at a negative coordinate");
    // A store is clipped only in whole granules, so it also writes the padding after a row that ends within one.
    inside_.bytes = machine::round_up(inside_.bytes, bulk_granule);
    const std::optional<AtomicOperation> reduction = copy_.reduction ? std::optional(find_reduction()) : std::nullopt;
    const std::byte* memory = locate_shared(source);
    for_each_row([&](uint32_t start, std::byte* global) {
      if (global == nullptr) return;
      alignas(16) std::array<std::byte, max_row_bytes> row;
      for (uint32_t chunk = 0; chunk < row_bytes(); chunk += bulk_granule)
        std::memcpy(&row[chunk], memory + swizzled(start + chunk), bulk_granule);
      if (reduction)
        reduction->apply_to_each(global, true, std::span(row).first(inside_.bytes));
      else
        std::memcpy(global, row.data(), inside_.bytes);
    });
    note_bulk_read(warp_, site_, lane_, shared_ranges(memory));
  }

  // Once, however many blocks got a copy.
  void count_global_bytes() const { count_bulk_bytes(warp_, *copy_.global_site, Space::global, global_bytes_); }

 private:
  [[noreturn]] void fail(const std::string& problem) const { machine::fail_illegal(warp_, site_, lane_, problem); }

  uint32_t steps(int axis) const {
    return (map_.box[axis] + map_.element_stride[axis] - 1) / map_.element_stride[axis];
  }
  uint32_t row_bytes() const { return map_.box[0] * map_.element_bytes; }
  uint32_t pitch() const { return std::max<uint32_t>(row_bytes(), map_.swizzle_bytes); }

  // Bits 7-9 of an address flip bits 4-6, or as many of them as lie within a swizzled row.
  uint32_t swizzled(uint32_t address) const {
    return map_.swizzle_bytes == 0 ? address : address ^ (address >> 3 & (map_.swizzle_bytes - bulk_granule));
  }

  // Returns the start of the shared memory that the box is in.
  std::byte* locate_shared(uint64_t address) {
    start_ = address & machine::shared_offset_mask;
    return machine::locate_range(warp_, site_, lane_, Space::shared, address, rows_ * pitch(), box_alignment) - start_;
  }

  std::vector<ByteRange> shared_ranges(const std::byte* memory) const {
    const uint32_t origin = warp_.cluster().shared_offset(memory);
    if (row_bytes() == pitch()) return {{origin + start_, static_cast<uint32_t>(rows_ * pitch())}};
    std::vector<ByteRange> ranges;
    for (uint32_t row = 0; row < rows_; ++row)
      for (uint32_t chunk = 0; chunk < row_bytes(); chunk += bulk_granule)
        ranges.push_back({origin + swizzled(start_ + row * pitch() + chunk), bulk_granule});
    return ranges;
  }

  // `visit(where the row starts in shared memory, the part of it that is inside the tensor or null)`.
  template <typename Visit>
  void for_each_row(Visit visit) {
    global_bytes_ = 0;
    std::array<uint32_t, TensorMap::max_rank> step{};
    for (uint32_t row = 0; row < rows_; ++row) {
      bool inside = inside_.bytes != 0;
      uint64_t address = map_.address + corner_[0] * map_.element_bytes + inside_.begin;
      for (int axis = 1; axis < map_.rank; ++axis) {
        const auto coordinate = static_cast<uint64_t>(corner_[axis] + step[axis] * map_.element_stride[axis]);
        inside &= coordinate < map_.extent[axis];
        address += coordinate * map_.stride_bytes[axis];
      }
      global_bytes_ += inside ? inside_.bytes : 0;
      visit(start_ + row * pitch(), inside ? machine::locate_range(warp_, *copy_.global_site, lane_, Space::global,
                                                                   address, inside_.bytes, bulk_granule)
                                           : nullptr);
      for (int axis = 1; axis < map_.rank && ++step[axis] == steps(axis); ++axis) step[axis] = 0;
    }
  }

  void read_elements(std::byte* row, const std::byte* global) const {
    std::memcpy(row, global, inside_.bytes);
    if (map_.element != Element::tf32 && map_.element != Element::tf32_ftz) return;
    for (uint32_t& bits : std::span(reinterpret_cast<uint32_t*>(row), inside_.bytes / sizeof(uint32_t)))
      bits = SmallFloat<8, 10>::from_float(float_from_bits(bits)) << 13;
  }

  AtomicOperation find_reduction() const {
    using enum AtomicOperation::Name;
    const Type type = element_types[static_cast<int>(map_.element)];
    const AtomicOperation::Name name = *copy_.reduction;
    const bool wide_integer = !ptx::is_floating(type) && map_.element_bytes >= 4;
    const bool possible = name == add                  ? type != Type::s64 && (wide_integer || ptx::is_floating(type))
                          : name == min || name == max ? wide_integer || type == Type::f16 || type == Type::bf16
                          : name == inc || name == dec ? type == Type::u32
                                                       : wide_integer;
    if (!possible) fail(format("reduces a tensor of .{} in a way that its type does not allow", ptx::name_of(type)));
    AtomicOperation reduction(name, type);
    if (map_.element != Element::f32_ftz && map_.element != Element::tf32_ftz) reduction.keep_subnormals();
    return reduction;
  }

  Warp& warp_;
  const Site& site_;
  const BoxCopy& copy_;
  int lane_;
  TensorMap map_;
  std::array<int64_t, TensorMap::max_rank> corner_{};
  uint64_t rows_ = 1;
  ByteRange inside_{};  // of each row
  uint32_t start_ = 0;  // in shared memory
  uint64_t global_bytes_ = 0;
};

void load_box(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  for (const int lane : each_lane(lanes)) {
    Box box(warp, instruction, lane);
    Recipients storage;
    for (const Recipient& recipient :
         find_recipients(warp, instruction, lane, instruction.detail_as<BoxCopy>().delivery, storage))
      box.load(recipient);
    box.count_global_bytes();
  }
}

void store_box(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  for (const int lane : each_lane(lanes)) {
    Box box(warp, instruction, lane);
    box.store(instruction.detail_as<BoxCopy>().delivery.target.in(warp, instruction, lane));
    box.count_global_bytes();
  }
}

template <bool Reduces>
void decode_copy(Decoder& decoder) {
  decoder.ignore({"tile"});
  if (decoder.take_prefixed("im2col")) Decoder::unsupported("only tiled tensor maps are implemented");
  BoxCopy copy{.rank = 1 + decoder.require_choice({"1d", "2d", "3d", "4d", "5d"})};
  const bool loads = decoder.take_space() == Space::shared;
  if (decoder.take_space() != (loads ? Space::global : Space::shared) || (Reduces && loads))
    Decoder::unsupported("its spaces are not implemented");
  if (Reduces) copy.reduction = AtomicOperation::take_name(decoder);

  copy.delivery.target = {0, decoder.read_address(decoder.operand(loads ? 0 : 1))};
  const ptx::Operand& tensor = decoder.operand(loads ? 1 : 0);
  copy.map = {1, decoder.read_address(tensor)};
  if (tensor.elements.size() != 2 || decoder.read(tensor.elements[1], Type::s32) != copy.rank)
    Decoder::unsupported("it needs one coordinate for each dimension");
  if (!loads) decoder.require_choice({"bulk_group"});
  take_cache_policy(decoder, loads ? bind_delivery(decoder, copy.delivery, 2, 2 + copy.rank) : 2);

  decoder.add_site(loads ? AccessKind::bulk_store : AccessKind::bulk_load, Space::shared);
  copy.global_site = &decoder.add_site(loads ? AccessKind::bulk_load : AccessKind::bulk_store, Space::global);
  copy.map_site = &decoder.add_site();
  decoder.emit(loads ? load_box : store_box).detail = decoder.keep(copy);
}

struct Field {
  std::string_view name;
  bool per_axis;
  void (*set)(TensorMap& map, int axis, uint64_t value);
};

void set_element(TensorMap& map, int /*axis*/, uint64_t code) {
  using enum Element;
  constexpr std::array elements{u8, u16, u32, s32, u64, s64, f16, f32, f32_ftz, f64, bf16, tf32, tf32_ftz};
  map.element = elements[code % elements.size()];
  map.element_bytes = code < elements.size() ? ptx::bytes_of(element_types[static_cast<int>(map.element)]) : 0;
}

constexpr auto fields = std::to_array<Field>({
    {"global_address", false, [](TensorMap& map, int, uint64_t value) { map.address = value; }},
    {"rank", false, [](TensorMap& map, int, uint64_t value) { map.rank = value + 1; }},
    {"box_dim", true, [](TensorMap& map, int axis, uint64_t value) { map.box[axis] = value; }},
    {"global_dim", true, [](TensorMap& map, int axis, uint64_t value) { map.extent[axis] = value; }},
    {"global_stride", true,
     [](TensorMap& map, int axis, uint64_t value) { map.stride_bytes[(axis + 1) % TensorMap::max_rank] = value; }},
    {"element_stride", true, [](TensorMap& map, int axis, uint64_t value) { map.element_stride[axis] = value; }},
    {"elemtype", false, set_element},
    {"interleave_layout", false, [](TensorMap&, int, uint64_t) {}},
    {"swizzle_mode", false,
     [](TensorMap& map, int, uint64_t mode) { map.swizzle_bytes = mode == 0 ? 0 : 16 << mode % 4; }},
    {"fill_mode", false, [](TensorMap& map, int, uint64_t mode) { map.fill_nan = mode != 0; }},
});

struct Replacement {
  const Field* field;
  int axis;
  BoundAddress map;
};

void replace(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  const auto& [field, axis, map] = instruction.detail_as<Replacement>();
  const machine::Operand& value = instruction.operands[1];
  for (const int lane : each_lane(lanes))
    field->set(locate_map(warp, *instruction.site, lane, map.in(warp, instruction, lane)), axis,
               value.lane_bytes == 8 ? warp.row<uint64_t>(value)[lane] : warp.row<uint32_t>(value)[lane]);
}

void decode_replace(Decoder& decoder) {
  decoder.ignore({"tile", "b1024"});
  const Field* field = std::ranges::find_if(fields, [&](const Field& one) { return decoder.take(one.name); });
  if (field == fields.end()) Decoder::unsupported("its field is not implemented");
  const uint64_t axis = field->per_axis ? Decoder::literal(decoder.operand(1)) : 0;
  if (axis >= TensorMap::max_rank) Decoder::unsupported("a tensor has at most 5 dimensions");
  const ptx::Operand& value = decoder.operand(field->per_axis ? 2 : 1);
  if (field->name == "interleave_layout" && Decoder::literal(value) != 0)
    Decoder::unsupported("interleaved tensor maps are not implemented");

  const BoundAddress map{0, decoder.read_address(decoder.operand(0))};
  if (decoder.read(value, decoder.take_type()) != 1) Decoder::unsupported("its value must not be a vector");
  decoder.add_site(AccessKind::bulk_store, decoder.take_space());
  decoder.emit(replace).detail = decoder.keep(Replacement{field, static_cast<int>(axis), map});
}

struct MapCopy {
  BoundAddress target, source;
  const Site* source_site;
};

void copy_map(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  const auto& [target, source, source_site] = instruction.detail_as<MapCopy>();
  const int lane = first_lane(lanes);
  locate_map(warp, *instruction.site, lane, target.in(warp, instruction, lane)) =
      locate_map(warp, *source_site, lane, source.in(warp, instruction, lane));
}

void decode_copy_map(Decoder& decoder) {
  take_ordering(decoder);
  decoder.ignore({"global", "shared::cta", "tensormap::generic", "sync", "aligned"});
  if (Decoder::literal(decoder.operand(2)) != map_bytes) Decoder::unsupported("a tensor map has 128 bytes");
  decoder.add_site(AccessKind::bulk_store, Space::global);
  const MapCopy copy{{0, decoder.read_address(decoder.operand(0))},
                     {1, decoder.read_address(decoder.operand(1))},
                     &decoder.add_site(AccessKind::bulk_load, Space::shared)};
  decoder.emit_collective(copy_map, nullptr).detail = decoder.keep(copy);
}

constexpr auto entries = std::to_array<Entry>({
    {"cp.async.bulk.tensor", decode_copy<false>},
    {"cp.reduce.async.bulk.tensor", decode_copy<true>},
    {"tensormap.replace", decode_replace},
    {"tensormap.cp_fenceproxy", decode_copy_map},
});

}  // namespace

Family tensor_copy_family() { return entries; }

}  // namespace bankshot::isa
