// Copies of a box between a tensor in global memory and shared memory.
#include <algorithm>
#include <cstring>
#include <vector>

#include "isa/atomic_operation.hpp"
#include "isa/bulk_transfer.hpp"
#include "isa/lanewise.hpp"
#include "isa/memory_order.hpp"
#include "isa/small_floats.hpp"
#include "isa/tensor_map.hpp"
#include "machine/addresses.hpp"
#include "machine/fault.hpp"
#include "machine/follower.hpp"
#include "model/facts/faults.hpp"
#include "model/text.hpp"

namespace bankshot::isa {
namespace {

using std::int64_t;
using std::uint32_t;
using std::uint64_t;
using Element = TensorMap::Element;

constexpr uint32_t box_alignment = 128, max_row_bytes = TensorMap::max_box * sizeof(uint64_t);
constexpr std::uint16_t nan_fill = 0x7ff7;  // repeated, it is a NaN in every format

// The operands are the address in shared memory, the map, the coordinates, the offsets of an im2col load, and those of
// a delivery.
struct BoxCopy {
  int rank = 1;
  bool im2col = false;
  int offsets = 0;
  Delivery delivery{};  // a store's target is its source
  BoundAddress map{};
  std::optional<AtomicOperation::Name> reduction{};
  const Site* global_site = nullptr;
  const Site* map_site = nullptr;
};

// A kernel can write a map, so nothing in it is taken on trust.
bool is_valid(const TensorMap& map) {
  const auto element = static_cast<std::size_t>(map.element);
  bool valid = map.magic == TensorMap::valid_magic && element < element_types.size() &&
               map.element_bytes == ptx::bytes_of(element_types[element]) && map.rank <= TensorMap::max_rank;
  for (int axis = 0; valid && axis < map.rank; ++axis)
    valid = map.element_stride[axis] >= 1 && ((map.im2col && axis > 0) || map.box[axis] - 1U < TensorMap::max_box);
  const uint32_t row_bytes = map.box[0] * map.element_bytes;
  return valid && row_bytes % bulk_granule == 0 &&
         (map.swizzle_bytes == 0 || (std::has_single_bit(map.swizzle_bytes) && row_bytes <= map.swizzle_bytes));
}

// The coordinates that the rows of a box run through along one axis.
struct Sweep {
  int64_t begin = 0, end = INT64_MAX;
};

// TMA fetches the map itself, and cannot reach a thread's stack or shared memory.
const TensorMap& fetch_map(Warp& warp, const Site& site, int lane, std::uint64_t address) {
  if (const Space space = machine::space_of(address); space == Space::local || space == Space::shared) {
    const facts::IllegalOperand misplaced{
        machine::thread_of(warp, lane), site.opcode,
        format("uses a tensor map that is {}", space == Space::local ? "on its stack" : "in shared memory")};
    throw machine::Fault{Outcome::illegal_address, finding_at(site, FindingKind::api_misuse, misplaced)};
  }
  return locate_map(warp, site, lane, address);
}

// One lane's box: rows of elements along the first axis.
class Box {
 public:
  Box(Warp& warp, const Instruction& instruction, int lane)
      : warp_(warp),
        site_(*instruction.site),
        copy_(instruction.detail_as<BoxCopy>()),
        lane_(lane),
        map_(fetch_map(warp, *copy_.map_site, lane, copy_.map.in(warp, instruction, lane))) {
    if (!is_valid(map_)) fail("uses a tensor map that is not one, or not a valid one");
    if (map_.rank != copy_.rank)
      fail(format("gives {} to a tensor map of rank {}", counted(copy_.rank, "coordinate"), map_.rank));
    if (map_.im2col != copy_.im2col) fail("mixes up the tiled and the im2col mode of a tensor map");
    for (int axis = 0; axis < map_.rank; ++axis)
      corner_[axis] = reader<std::int32_t>(warp, instruction.operands[2 + axis])(lane);
    for (int index = 0; index < copy_.offsets; ++index)
      offset_[1 + index] = reader<std::uint16_t>(warp, instruction.operands[2 + map_.rank + index])(lane);
    map_.im2col ? plan_pixels() : plan_tile();
    if (corner_[0] * map_.element_bytes % bulk_granule != 0)
      fail_off_granule(warp, site_, lane, Outcome::illegal_instruction,
                       format("starts a box {} bytes into its rows", corner_[0] * map_.element_bytes),
                       "a GPU faults on a first coordinate like this");

    const auto clipped_bytes = [&](int64_t end) {
      return static_cast<uint32_t>(std::clamp<int64_t>(end - corner_[0], 0, map_.box[0]) * map_.element_bytes);
    };
    inside_.begin = clipped_bytes(0);
    inside_.bytes = clipped_bytes(extent(0)) - inside_.begin;
  }

  // The source is told of once, however many blocks get a copy.
  void load(const Recipient& recipient, std::optional<SyncObject> source_done) {
    std::byte* memory = locate_shared(recipient.target);
    for_each_row([&](uint32_t start, const std::byte* global) {
      alignas(16) std::array<std::byte, max_row_bytes> row;
      if (global == nullptr || inside_.bytes != row_bytes())
        std::fill_n(reinterpret_cast<std::uint16_t*>(row.data()), row_bytes() / 2, map_.fill_nan ? nan_fill : 0);
      if (global != nullptr) read_elements(&row[inside_.begin], global);
      for (uint32_t chunk = 0; chunk < row_bytes(); chunk += bulk_granule)
        put(memory + swizzled(start + chunk), &row[chunk], bulk_granule);
      if (global != nullptr && follower_ != nullptr &&
          follower_->holds_marks(*copy_.global_site, global, inside_.bytes))
        for (uint32_t chunk = 0; chunk < inside_.bytes; chunk += bulk_granule)
          follower_->on_copy(warp_, *copy_.global_site, lane_, memory + swizzled(start + inside_.begin + chunk),
                             global + chunk, std::min(bulk_granule, inside_.bytes - chunk));
    });
    if (source_done) note_global_side(warp_, *copy_.global_site, lane_, global_rows_, source_done);
    complete_write(warp_, site_, lane_, shared_ranges(memory), recipient.mbarrier, unchanged_);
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
      if (follower_ != nullptr && follower_->holds_marks(site_, memory + start, pitch()))
        for (uint32_t chunk = 0; chunk < inside_.bytes; chunk += bulk_granule)
          follower_->on_copy(warp_, site_, lane_, global + chunk, memory + swizzled(start + chunk), bulk_granule);
      if (reduction)
        reduction->apply_to_each(global, true, std::span(row).first(inside_.bytes));
      else
        put(global, row.data(), inside_.bytes);
    });
    note_shared_source(warp_, site_, lane_, shared_ranges(memory));
    note_global_side(warp_, *copy_.global_site, lane_, global_rows_, std::nullopt, unchanged_ && !reduction);
  }

 private:
  [[noreturn]] void fail(const std::string& problem) const { machine::fail_illegal(warp_, site_, lane_, problem); }

  void put(std::byte* target, const std::byte* from, uint32_t bytes) {
    unchanged_ = unchanged_ && std::memcmp(target, from, bytes) == 0;
    std::memcpy(target, from, bytes);
  }

  void plan_tile() {
    for (int axis = 1; axis < map_.rank; ++axis) {
      sweep_[axis] = {corner_[axis], corner_[axis] + map_.box[axis]};
      rows_ *= (map_.box[axis] + map_.element_stride[axis] - 1) / map_.element_stride[axis];
    }
  }

  // A run of pixels, which goes on from one line of an image to the next, and from one image to the next.
  void plan_pixels() {
    rows_ = map_.box[1];
    for (int axis = 1; axis < map_.rank - 1; ++axis) {
      sweep_[axis] = {map_.lower_corner[axis - 1], extent(axis) + map_.upper_corner[axis - 1]};
      if (corner_[axis] < sweep_[axis].begin || corner_[axis] >= sweep_[axis].end)
        fail("starts at a pixel outside the corners of its tensor map");
    }
  }

  int64_t extent(int axis) const { return static_cast<uint32_t>(map_.extent[axis] - 1) + int64_t{1}; }
  uint32_t row_bytes() const { return map_.box[0] * map_.element_bytes; }
  uint32_t pitch() const { return std::max<uint32_t>(row_bytes(), map_.swizzle_bytes); }

  // Bits 7-9 of an address flip bits 4-6, or as many of them as lie within a swizzled row.
  uint32_t swizzled(uint32_t address) const {
    return map_.swizzle_bytes == 0 ? address : address ^ (address >> 3 & (map_.swizzle_bytes - bulk_granule));
  }

  // Returns the start of the shared memory that the box is in.
  std::byte* locate_shared(uint64_t address) {
    start_ = address & machine::shared_offset_mask;
    std::byte* box = machine::locate_range(warp_, site_, lane_, Space::shared, address, rows_ * pitch(), box_alignment);
    if (warp_.traced())
      warp_.worker().observer().on_bulk_access({&site_,
                                                Space::shared,
                                                0,
                                                warp_.grid().shared_array_at(start_),
                                                {start_, rows_ * pitch()},
                                                map_.swizzle_bytes});
    return box - start_;
  }

  std::vector<Extent> shared_ranges(const std::byte* memory) const {
    const uint32_t origin = warp_.cluster().shared_offset(memory);
    if (row_bytes() == pitch()) return {{origin + start_, static_cast<uint32_t>(rows_ * pitch())}};
    std::vector<Extent> ranges;
    for (uint32_t row = 0; row < rows_; ++row)
      for (uint32_t chunk = 0; chunk < row_bytes(); chunk += bulk_granule)
        ranges.push_back({origin + swizzled(start_ + row * pitch() + chunk), bulk_granule});
    return ranges;
  }

  // `visit(where the row starts in shared memory, the part of it that is inside the tensor or null)`.
  template <typename Visit>
  void for_each_row(Visit visit) {
    global_rows_.clear();
    global_rows_.reserve(rows_);
    unchanged_ = true;
    auto position = corner_;
    for (uint32_t row = 0; row < rows_; ++row) {
      bool inside = inside_.bytes != 0;
      uint64_t address = map_.address + corner_[0] * map_.element_bytes + inside_.begin;
      for (int axis = 1; axis < map_.rank; ++axis) {
        const int64_t coordinate = position[axis] + offset_[axis];
        inside &= coordinate >= 0 && coordinate < extent(axis);
        address += coordinate * map_.stride_bytes[axis];
      }
      if (inside) global_rows_.push_back({address, inside_.bytes});
      visit(start_ + row * pitch(), inside ? machine::locate_range(warp_, *copy_.global_site, lane_, Space::global,
                                                                   address, inside_.bytes, bulk_granule)
                                           : nullptr);
      for (int axis = 1; axis < map_.rank; ++axis) {
        position[axis] += map_.element_stride[axis];
        if (position[axis] < sweep_[axis].end) break;
        position[axis] = sweep_[axis].begin;
      }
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
  machine::Follower* follower_ = warp_.follower;
  const Site& site_;
  const BoxCopy& copy_;
  int lane_;
  TensorMap map_;
  std::array<int64_t, TensorMap::max_rank> corner_{}, offset_{};
  std::array<Sweep, TensorMap::max_rank> sweep_{};
  uint64_t rows_ = 1;
  struct {
    uint32_t begin = 0, bytes = 0;
  } inside_;            // of each row
  uint32_t start_ = 0;  // in shared memory
  std::vector<Extent> global_rows_;
  bool unchanged_ = true;
};

void load_box(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  for (const int lane : each_lane(lanes)) {
    Box box(warp, instruction, lane);
    Recipients storage;
    const auto recipients =
        find_recipients(warp, instruction, lane, instruction.detail_as<BoxCopy>().delivery, storage);
    if (recipients.empty()) continue;
    box.load(recipients.front(), source_mbarrier(warp, *instruction.site, lane, recipients));
    for (const Recipient& recipient : recipients.subspan(1)) box.load(recipient, std::nullopt);
  }
}

void store_box(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  for (const int lane : each_lane(lanes)) {
    Box box(warp, instruction, lane);
    box.store(instruction.detail_as<BoxCopy>().delivery.target.in(warp, instruction, lane));
  }
}

template <bool Reduces>
void decode_copy(Decoder& decoder) {
  decoder.ignore({"tile"});
  BoxCopy copy{.rank = 1 + decoder.require_choice({"1d", "2d", "3d", "4d", "5d"})};
  const bool loads = decoder.take_space() == Space::shared;
  if (decoder.take_space() != (loads ? Space::global : Space::shared) || (Reduces && loads))
    Decoder::unsupported("its spaces are not implemented");
  copy.im2col = decoder.take(loads ? "im2col" : "im2col_no_offs");
  if (Reduces) copy.reduction = AtomicOperation::take_name(decoder);

  copy.delivery.target = {0, decoder.read_address(decoder.operand(loads ? 0 : 1))};
  const ptx::Operand& tensor = decoder.operand(loads ? 1 : 0);
  copy.map = {1, decoder.read_address(tensor)};
  if (tensor.elements.size() != 2 || decoder.read(tensor.elements[1], Type::s32) != copy.rank)
    Decoder::unsupported("it needs one coordinate for each dimension");
  if (loads && copy.im2col) {
    copy.offsets = decoder.read(decoder.operand(3), Type::u16);
    if (copy.offsets != copy.rank - 2) Decoder::unsupported("it needs one offset for each spatial dimension");
  }
  if (loads)
    bind_delivery(decoder, copy.delivery, 2, copy.im2col ? 4 : 3, 2 + copy.rank + copy.offsets);
  else
    decoder.require_choice({"bulk_group"});
  take_cache_policy(decoder, decoder.operand_count() - 1);

  const Completion completion = loads ? Completion::mbarrier : Completion::bulk_group;
  add_bulk_site(decoder, loads ? AccessKind::bulk_store : AccessKind::bulk_load, Space::shared, completion);
  Site& global_site =
      add_bulk_site(decoder, loads ? AccessKind::bulk_load : AccessKind::bulk_store, Space::global, completion);
  global_site.strong = Reduces;
  copy.global_site = &global_site;
  copy.map_site = &decoder.add_site();
  decoder.emit(loads ? load_box : store_box).detail = decoder.keep(copy);
}

constexpr auto entries = std::to_array<Entry>({
    {"cp.async.bulk.tensor", decode_copy<false>},
    {"cp.reduce.async.bulk.tensor", decode_copy<true>},
});

}  // namespace

Family tensor_copy_family() { return entries; }

}  // namespace bankshot::isa
