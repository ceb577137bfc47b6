// tex, tld4 and txq, on texture objects of one or two dimensions.
#include "isa/lanewise.hpp"
#include "isa/sampler.hpp"
#include "isa/small_floats.hpp"
#include "machine/access.hpp"
#include "machine/block.hpp"
#include "machine/fault.hpp"

namespace bankshot::isa {
namespace {

using std::int32_t;
using std::uint32_t;
using std::uint64_t;

enum class Form : std::uint8_t { sample, fetch, gather };

struct Lookup {
  Form form;
  Type result;
  std::uint8_t channel;  // that is gathered
};

// The operands are the texture, two coordinates, two offsets, whether the texels are resident, and the results.
constexpr int first_coordinate = 1, first_offset = 3, resident = 5, first_result = 6;

// Calls `visit(texture, its lanes)` for each texture that the first operand names.
template <typename Visit>
void for_each_texture(const Warp& warp, const Instruction& instruction, LaneMask lanes, Visit visit) {
  const auto handle = reader<uint64_t>(warp, instruction.operands[0]);
  const auto& textures = warp.grid().device.textures;
  while (lanes != 0) {
    const int first = first_lane(lanes);
    const auto found = textures.find(handle(first));
    if (found == textures.end())
      machine::fail_illegal(warp, *instruction.site, first,
                            "uses a texture object that was never created, or was destroyed");
    const LaneMask alike = lanes & lanes_where([&](int lane) { return handle(lane) == found->first; });
    visit(found->second, alike);
    lanes &= ~alike;
  }
}

Texel narrowed(const Texel& texel, Type result) {
  if (result != Type::f16 && result != Type::f16x2) return texel;
  Texel halves;
  for (int channel = 0; channel < 4; ++channel) halves[channel] = F16::from_float(float_from_bits(texel[channel]));
  return result == Type::f16 ? halves : Texel{halves[0] | halves[1] << 16, halves[2] | halves[3] << 16};
}

void look_up(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  const auto lookup = modes_of<Lookup>(instruction);
  const auto pair = [&]<typename T>(int first, int lane, T /*type*/) {
    return std::array{reader<T>(warp, instruction.operands[first])(lane),
                      reader<T>(warp, instruction.operands[first + 1])(lane)};
  };
  for_each_texture(warp, instruction, lanes, [&](const Texture& texture, LaneMask own) {
    const uint64_t texel_bytes = texture.channels * texture.channel_bits / 8;
    const uint64_t bytes = (texture.height - 1) * texture.pitch_bytes + texture.width * texel_bytes;
    const Sampler sampler(texture, machine::locate_range(warp, *instruction.site, first_lane(own), Space::global,
                                                         texture.address, bytes, 1));
    for (const int lane : each_lane(own)) {
      const auto point = pair(first_coordinate, lane, float{});
      const auto index = pair(first_coordinate, lane, int32_t{}), offset = pair(first_offset, lane, int32_t{});
      const Texel texel = narrowed(lookup.form == Form::sample  ? sampler.sample(point, offset)
                                   : lookup.form == Form::fetch ? sampler.fetch(index, offset)
                                                                : sampler.gather(point, offset, lookup.channel),
                                   lookup.result);
      for (int result = first_result; result < instruction.operand_count; ++result)
        warp.row<uint32_t>(instruction.operands[result])[lane] = texel[result - first_result];
    }
    warp.worker().observer().on_bulk_access({instruction.site, Space::global, std::popcount(own) * texel_bytes});
  });
  warp.write_predicate(instruction.operands[resident], lanes, all_lanes);
  warp.block().work().touched_global = true;
}

// Binds the first one or two elements of a vector, and a zero for a second that is missing.
void read_two(Decoder& decoder, const ptx::Operand* vector, bool planar, Type type) {
  for (std::size_t axis = 0; axis < 2; ++axis) {
    if (vector == nullptr || (axis == 1 && !planar)) {
      decoder.read_constant(0, type);
      continue;
    }
    const bool whole = vector->kind != ptx::Operand::Kind::vector;
    if (axis >= (whole ? 1 : vector->elements.size()) ||
        decoder.read(whole ? *vector : vector->elements[axis], type) != 1)
      Decoder::unsupported("it needs one coordinate for each dimension");
  }
}

void decode_lookup(Decoder& decoder, std::optional<int> gathered) {
  // There is only one level of detail, so the operands that choose it change nothing.
  const std::size_t level_operands = decoder.take_choice({"base", "level", "grad"}).value_or(0);
  const auto geometry = decoder.take_choice({"1d", "2d"});
  if (!geometry) Decoder::unsupported("only 1D and 2D textures without layers are implemented");
  const int results = decoder.take_vector_size();
  const Type result = decoder.take_type(), coordinate = decoder.take_type();
  const Form form = gathered ? Form::gather : coordinate == Type::s32 ? Form::fetch : Form::sample;
  const Lookup lookup{form, result, static_cast<std::uint8_t>(gathered.value_or(0))};

  const ptx::Operand& place = decoder.operand(1);
  if (place.elements.size() != 2 || decoder.read(place.elements[0], Type::u64) != 1)
    Decoder::unsupported("it needs a texture object and coordinates");
  read_two(decoder, &place.elements[1], geometry == 1, coordinate);
  for (std::size_t index = 0; index < level_operands; ++index) decoder.operand(2 + index);
  const std::size_t offset = 2 + level_operands;
  const bool has_offset =
      offset < decoder.operand_count() && decoder.statement().operands[offset].kind == ptx::Operand::Kind::vector;
  read_two(decoder, has_offset ? &decoder.operand(offset) : nullptr, geometry == 1, Type::s32);

  const ptx::Operand& target = decoder.operand(0);
  const bool both = target.kind == ptx::Operand::Kind::pair;
  decoder.write(both ? target.elements[1] : ptx::Operand{.kind = ptx::Operand::Kind::name, .name = "_"}, Type::pred);
  if (results > 4 || decoder.write(both ? target.elements[0] : target, Type::b32) != results)
    Decoder::unsupported("its vector has the wrong size");
  decoder.add_site(AccessKind::texture, Space::global);
  decoder.emit(look_up, pack_modes(lookup));
}

void query(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  for_each_texture(warp, instruction, lanes, [&](const Texture& texture, LaneMask own) {
    const std::array<uint64_t, 4> answers{texture.width, texture.linear_memory ? 0 : texture.height, 0,
                                          texture.normalized_coordinates};
    for (const int lane : each_lane(own))
      warp.row<uint32_t>(instruction.operands[1])[lane] = answers[instruction.immediate];
  });
}

void decode_query(Decoder& decoder) {
  decoder.ignore({"b32"});
  const int question = decoder.require_choice({"width", "height", "depth", "normalized_coords"});
  const ptx::Operand& place = decoder.operand(1);
  if (place.elements.size() != 1 || decoder.read(place.elements[0], Type::u64) != 1)
    Decoder::unsupported("it needs a texture object");
  decoder.write(decoder.operand(0), Type::b32);
  decoder.add_site();
  decoder.emit(query, question);
}

constexpr auto entries = std::to_array<Entry>({
    {"tex", [](Decoder& decoder) { decode_lookup(decoder, std::nullopt); }},
    {"tld4", [](Decoder& decoder) { decode_lookup(decoder, decoder.require_choice({"r", "g", "b", "a"})); }},
    {"txq", decode_query},
});

}  // namespace

Family texture_family() { return entries; }

}  // namespace bankshot::isa
