// tensormap.replace and tensormap.cp_fenceproxy, with which a kernel makes tensor maps of its own.
#include "isa/tensor_map.hpp"

#include <algorithm>

#include "isa/bulk_transfer.hpp"
#include "isa/memory_order.hpp"

namespace bankshot::isa {
namespace {

using std::uint32_t;
using std::uint64_t;

struct Field {
  std::string_view name;
  bool per_axis;
  void (*set)(TensorMap& map, int axis, uint64_t value);
};

void set_element(TensorMap& map, int /*axis*/, uint64_t code) {
  using enum TensorMap::Element;
  constexpr std::array elements{u8, u16, u32, s32, u64, s64, f16, f32, f32_ftz, f64, bf16, tf32, tf32_ftz};
  map.element = elements[code % elements.size()];
  map.element_bytes = code < elements.size() ? ptx::bytes_of(element_types[static_cast<int>(map.element)]) : 0;
  map.stride_bytes[0] = map.element_bytes;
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
  for (const int lane : each_lane(lanes)) {
    TensorMap& target = locate_map(warp, *instruction.site, lane, map.in(warp, instruction, lane));
    // Triton starts from zeros, and leaves out the fields whose code is 0.
    if (target.magic == 0) target = {.rank = 1, .stride_bytes = {1}};
    field->set(target, axis, value.lane_bytes == 8 ? warp.row<uint64_t>(value)[lane] : warp.row<uint32_t>(value)[lane]);
  }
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
    {"tensormap.replace", decode_replace},
    {"tensormap.cp_fenceproxy", decode_copy_map},
});

}  // namespace

Family tensor_map_family() { return entries; }

}  // namespace bankshot::isa
