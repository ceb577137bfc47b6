// wmma.load and wmma.store. A GPU has no such instructions: these make the accesses that ptxas puts in their place for
// sm_90, which also decide what element is in which register.
#include <cstring>
#include <vector>

#include "isa/lanewise.hpp"
#include "isa/matrix_operands.hpp"
#include "machine/access.hpp"
#include "machine/follower.hpp"

namespace bankshot::isa {
namespace {

using std::uint32_t;
using std::uint64_t;

// A matrix in terms of its fragments, whose 8 rows are `lines`: rows of A and of the sums, and columns of B.
struct Layout {
  int lines = 0;
  int length = 0;         // of a line
  int bits = 0;           // of an element
  int lane_elements = 0;  // neighbours in a line
  bool in_pairs = false;  // the fragments of 16 lines alternate, as those of an mma's A do
  bool crossed = false;   // neighbours in memory are in different lines

  int fragment_length() const { return fragment_row_words * lane_elements; }
  int fragments() const { return lines / fragment_rows * length / fragment_length(); }
  int lane_bytes() const { return lane_elements * bits / 8; }
  int register_bytes() const { return bits == 64 ? 8 : 4; }
  int registers() const { return fragments() * lane_bytes() / register_bytes(); }
  // Other crossed matrices are moved an element at a time.
  bool transposes() const { return crossed && bits == 16; }

  // The line of a fragment's first element, and its place in that line.
  std::pair<int, int> corner(int fragment) const {
    const int together = in_pairs ? 2 : 1, steps = length / fragment_length();
    return {(fragment / (together * steps) * together + fragment % together) * fragment_rows,
            fragment / together % steps * fragment_length()};
  }
};

// One access of the warp. A lane's bytes are `stride` times its `major`, plus its `minor`, from the start.
struct Access {
  PerLane<uint32_t> major{}, minor{};
  int fragment = 0;
  int first_byte = 0;  // of the lane's part of the fragment
};

// The operands are the address, the stride, and the registers.
struct Transfer {
  Layout layout;
  std::vector<Access> accesses{};
  int matrices = 0;  // in each access, if it is an ldmatrix
  int registers = 0;
};

// The address and the stride are read once, since a load may overwrite their registers.
class Locator {
 public:
  Locator(Warp& warp, const Instruction& instruction, LaneMask lanes)
      : warp_(warp),
        site_(*instruction.site),
        layout_(instruction.detail_as<Transfer>().layout),
        start_(machine::addresses_of(warp, instruction.operands[0], instruction.immediate)),
        stride_bytes_(uint64_t{warp.row<uint32_t>(instruction.operands[1])[first_lane(lanes)]} * layout_.bits / 8) {}

  machine::Located locate(const Access& access, LaneMask lanes) const {
    PerLane<uint64_t> addresses;
    for (int lane = 0; lane < warp_size; ++lane)
      addresses[lane] = start_[lane] + stride_bytes_ * access.major[lane] + access.minor[lane];
    if (warp_.follower != nullptr)
      warp_.follower->on_piece(access.fragment * layout_.lane_bytes() + access.first_byte, layout_.transposes());
    return machine::locate(warp_, site_, addresses, lanes);
  }

 private:
  Warp& warp_;
  const Site& site_;
  const Layout& layout_;
  PerLane<uint64_t> start_;
  uint64_t stride_bytes_;
};

Fragment& register_of(const Warp& warp, const Instruction& instruction, int index) {
  return warp.row<uint32_t>(instruction.operands[2 + index]);
}

// Calls `move(the bytes in a register, those in memory, how many)` for each lane of an access.
template <typename Move>
void pair_bytes(const Warp& warp, const Instruction& instruction, const Access& access, const machine::Located& located,
                LaneMask lanes, Move move) {
  const Layout& layout = instruction.detail_as<Transfer>().layout;
  const int width = static_cast<int>(instruction.site->width), size = layout.register_bytes();
  for (int done = 0; done < width; done += size) {
    const int byte = access.fragment * layout.lane_bytes() + access.first_byte + done;
    auto* row = reinterpret_cast<std::byte*>(register_of(warp, instruction, byte / size).data()) + byte % size;
    const auto each = [&](auto bytes) {
      for (const int lane : each_lane(lanes)) move(row + lane * size, located.at[lane] + done, bytes);
    };
    if (size == 4 && width >= 4)
      each(std::integral_constant<std::size_t, 4>{});
    else
      each(static_cast<std::size_t>(std::min(width, size)));
  }
}

void transpose_all(const Warp& warp, const Instruction& instruction, const Layout& layout) {
  for (int index = 0; layout.transposes() && index < layout.registers(); ++index)
    transpose(register_of(warp, instruction, index));
}

void load(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  const auto& transfer = instruction.detail_as<Transfer>();
  const LaneMask active = transfer.matrices == 0 ? lanes : lanes & lanes_below(transfer.matrices * fragment_rows);
  const Locator locator(warp, instruction, lanes);
  for (const Access& access : transfer.accesses) {
    const machine::Located located = locator.locate(access, active);
    if (transfer.matrices == 0)
      pair_bytes(warp, instruction, access, located, active,
                 [](std::byte* own, const std::byte* memory, auto bytes) { std::memcpy(own, memory, bytes); });
    else
      for (const int lane : each_lane(active))
        load_row(register_of(warp, instruction, access.fragment + lane / fragment_rows), lane % fragment_rows,
                 located.at[lane]);
    machine::note_read(warp, *instruction.site, located);
  }
  transpose_all(warp, instruction, transfer.layout);
  // Factors of .f16 have 8 registers, as on Volta; those that are not needed repeat the others.
  for (int index = transfer.layout.registers(); index < transfer.registers; ++index)
    register_of(warp, instruction, index) = register_of(warp, instruction, index - transfer.layout.registers());
}

void store(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  const auto& transfer = instruction.detail_as<Transfer>();
  const Locator locator(warp, instruction, lanes);
  for (const Access& access : transfer.accesses) {
    const machine::Located located = locator.locate(access, lanes);
    const uint32_t width = instruction.site->width;
    std::array<Fragment, 4> values;  // up to 16 bytes for each lane
    machine::Located staged;
    for (const int lane : each_lane(lanes))
      staged.at[lane] = reinterpret_cast<std::byte*>(values.data()) + lane * width;
    if (transfer.layout.transposes()) {
      values[0] = register_of(warp, instruction, access.fragment);
      transpose(values[0]);
    } else {
      pair_bytes(warp, instruction, access, staged, lanes,
                 [](const std::byte* own, std::byte* memory, auto bytes) { std::memcpy(memory, own, bytes); });
    }
    machine::note_writing(warp, *instruction.site, located, values.data());
    for (const int lane : each_lane(lanes)) std::memcpy(located.at[lane], staged.at[lane], width);
    machine::note_written(warp, *instruction.site, located);
  }
}

// m8n32 is computed as the transposed product, so there A and B swap their parts.
Layout layout_of(char matrix, MatrixShape shape, int bits, bool row_major) {
  const bool swapped = shape.m < shape.n;
  if (matrix == 'a' || matrix == 'b') {
    const int lines = matrix == 'a' ? shape.m : shape.n;
    return {.lines = lines,
            .length = shape.k,
            .bits = bits,
            .lane_elements = std::max(1, 32 / bits),
            .in_pairs = lines > fragment_rows && (matrix == 'a' || swapped),
            .crossed = row_major != (matrix == 'a')};
  }
  return {.lines = std::max(shape.m, shape.n),
          .length = std::min(shape.m, shape.n),
          .bits = bits,
          .lane_elements = 2,
          .in_pairs = shape.m * shape.n > fragment_rows * tile_columns,
          .crossed = row_major == swapped};
}

// Returns the bytes that a lane moves in each access.
uint32_t plan_accesses(Transfer& transfer) {
  const Layout& layout = transfer.layout;
  const bool by_element = layout.crossed && !layout.transposes();
  for (int fragment = 0; fragment < layout.fragments(); fragment += std::max(1, transfer.matrices))
    for (int element = 0; element < (by_element ? layout.lane_elements : 1); ++element) {
      Access& access =
          transfer.accesses.emplace_back(Access{.fragment = fragment, .first_byte = element * layout.bits / 8});
      for (int lane = 0; lane < warp_size; ++lane) {
        const bool whole_rows = transfer.matrices != 0;
        auto [major, minor] = layout.corner(whole_rows ? fragment + lane / fragment_rows : fragment);
        if (layout.transposes()) std::swap(major, minor);
        major += whole_rows ? lane % fragment_rows : lane / fragment_row_words;
        minor += whole_rows ? 0 : lane % fragment_row_words * layout.lane_elements + element;
        if (by_element) std::swap(major, minor);
        access.major[lane] = major;
        access.minor[lane] = minor * layout.bits / 8;
      }
    }
  return transfer.matrices != 0 ? fragment_row_bytes : by_element ? layout.bits / 8 : layout.lane_bytes();
}

template <bool Stores>
void decode_transfer(Decoder& decoder) {
  decoder.ignore({"sync", "aligned"});
  const char matrix = Stores ? "d"[decoder.require_choice({"d"})] : "abc"[decoder.require_choice({"a", "b", "c"})];
  const bool is_factor = matrix < 'c';
  const MatrixShape shape = take_shape(decoder);
  const Type type = decoder.take_type();
  const Space space = decoder.take_space();
  Transfer transfer{layout_of(matrix, shape, ptx::bits_of(type), take_row_major(decoder))};
  const Layout& layout = transfer.layout;
  const bool known = layout.lines % fragment_rows == 0 && layout.length % layout.fragment_length() == 0 &&
                     layout.bits <= 64 &&
                     layout.bits >= (!is_factor       ? 16
                                     : layout.crossed ? 8
                                                      : 1) &&
                     layout.registers() <= 8;
  if (!known) Decoder::unsupported("its shape is not implemented");

  if (is_factor && space == Space::shared && (layout.crossed ? layout.bits == 16 : layout.bits <= 16))
    transfer.matrices = std::min(layout.fragments(), layout.bits == 16 ? 4 : 2);
  const AccessKind kind = Stores                   ? AccessKind::store
                          : transfer.matrices != 0 ? AccessKind::matrix_load
                                                   : AccessKind::load;
  decoder.add_site(kind, space, plan_accesses(transfer));

  const std::int64_t offset = decoder.read_address(decoder.operand(Stores ? 0 : 1));
  if (decoder.operand_count() > 2)
    expect_registers(decoder.read(decoder.operand(2), Type::u32), 1);
  else
    decoder.read_constant(layout.crossed ? layout.lines : layout.length, Type::u32);
  const Type word = layout.bits == 64 ? Type::b64 : Type::b32;
  transfer.registers = is_factor && type == Type::f16 ? 8 : layout.registers();
  expect_registers(Stores ? decoder.read(decoder.operand(1), word) : decoder.write(decoder.operand(0), word),
                   transfer.registers);
  decoder.emit_collective(Stores ? store : machine::vectorised<load>(), nullptr, offset).detail =
      decoder.keep(std::move(transfer));
}

constexpr auto entries = std::to_array<Entry>({
    {"wmma.load", decode_transfer<false>},
    {"wmma.store", decode_transfer<true>},
});

}  // namespace

Family wmma_memory_family() { return entries; }

}  // namespace bankshot::isa
