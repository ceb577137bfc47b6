// wgmma: four warps multiply matrices that lie in shared memory. Each computes its own 16 rows when it issues the
// instruction. They meet at the fence before it and at the wait after it. That orders no writes, but after the
// wait one thread may hand the memory back for all, as it does in CUTLASS.
#include <algorithm>
#include <vector>

#include "isa/async_groups.hpp"
#include "isa/bulk_transfer.hpp"
#include "isa/matrix_operands.hpp"
#include "machine/access.hpp"
#include "machine/block.hpp"
#include "machine/flows.hpp"
#include "machine/follower.hpp"
#include "machine/simd.hpp"

namespace bankshot::isa {
namespace {

using std::uint32_t;

constexpr int max_tiles = 256 / tile_columns;
constexpr int max_fragments = 4 + 4 * max_tiles;  // of A, and of a B that is twice as deep

// A matrix in shared memory, as a descriptor gives it. Fragment (line, step) is 8 rows of A or columns of B by 16 bytes
// of k. In memory it has rows of 16 bytes: along k, or along m or n if it is transposed.
class SharedMatrix {
 public:
  SharedMatrix(std::uint64_t descriptor, bool transposed) : transposed_(transposed) {
    const auto field = [&](int first_bit) { return static_cast<uint32_t>(descriptor >> first_bit & 0x3fff) << 4; };
    constexpr std::array log_chunks{0, 3, 2, 1};
    log_chunks_ = log_chunks[descriptor >> 62];
    start_ = field(0);
    base_offset_ = descriptor >> 49 & 7;
    along_rows_ = field(16);
    across_rows_ = field(32);
    if (transposed && log_chunks_ == 0) std::swap(along_rows_, across_rows_);
  }

  bool transposed() const { return transposed_; }

  void tell_layout(const Warp& warp, const Site& site) const {
    const uint32_t swizzle_bytes = log_chunks_ == 0 ? 0 : fragment_row_bytes << log_chunks_;
    warp.worker().observer().on_bulk_access(
        {&site, Space::shared, 0, warp.grid().shared_array_at(start_), {start_, fragment_row_bytes}, swizzle_bytes});
  }

  std::array<uint32_t, fragment_rows> rows_of(uint32_t line, uint32_t step) const {
    const uint32_t along = transposed_ ? line : step, across = transposed_ ? step : line;
    const uint32_t mask = (1 << log_chunks_) - 1;
    const uint32_t first =
        start_ + across * across_rows_ + (along >> log_chunks_) * along_rows_ + (along & mask) * fragment_row_bytes;
    std::array<uint32_t, fragment_rows> rows;
    for (uint32_t row = 0; row < fragment_rows; ++row) {
      const uint32_t address = first + (row * fragment_row_bytes << log_chunks_);
      rows[row] = address ^ (((address >> 7) - base_offset_) & mask) << 4;
    }
    return rows;
  }

 private:
  bool transposed_;
  int log_chunks_;  // a swizzled row has 2, 4 or 8 chunks of 16 bytes
  uint32_t start_, base_offset_;
  uint32_t along_rows_, across_rows_;  // from a block of 8 rows to the next
};

// The fragments that one warp reads from shared memory for one instruction.
class SharedOperands {
 public:
  SharedOperands(Warp& warp, const Site& site, LaneMask lanes) : warp_(warp), site_(site), lanes_(lanes) {}

  // The race checker need only hear of each fragment of B from one of the four warps.
  const Fragment* load(const SharedMatrix& matrix, bool is_b, int line, int step, bool answers_for) {
    const auto rows = matrix.rows_of(line, step);
    const auto [low, high] = std::ranges::minmax(rows);
    if (!array_.holds(low, high - low + fragment_row_bytes)) {
      for (const uint32_t row : rows)
        machine::locate_range(warp_, site_, first_lane(lanes_), Space::shared, row, fragment_row_bytes, 1);
      array_ = warp_.grid().shared_array_at(low);
      warp_.worker().observer().on_bulk_access(
          {&site_, Space::shared, 0, array_});  // the bytes are counted once, later
    }
    Fragment& fragment = fragments_[count_];
    for (int row = 0; row < fragment_rows; ++row) load_row(fragment, row, warp_.shared_memory() + rows[row]);
    for (int row = 0; answers_for && row < fragment_rows; ++row)
      ranges_[range_count_++] = {warp_.shared_origin() + rows[row], fragment_row_bytes};
    if (matrix.transposed()) transpose(fragment);
    if (warp_.follower != nullptr)
      warp_.follower->on_factor(warp_, site_, {rows, matrix.transposed(), is_b, is_b ? line : line % 2});
    ++count_;
    return &fragment;
  }

  void note_read() const {
    warp_.audience().tell<&SyncObserver::on_transfer>(Event::transfer,
                                                      BulkTransfer{.issuer = warp_.actor(&site_, lanes_),
                                                                   .ranges = std::span(ranges_).first(range_count_),
                                                                   .queue = AsyncQueue::wgmma});
  }

 private:
  alignas(64) std::array<Fragment, max_fragments> fragments_;
  std::array<Extent, max_fragments * fragment_rows> ranges_;
  int count_ = 0, range_count_ = 0;
  Region array_{};
  Warp& warp_;
  const Site& site_;
  LaneMask lanes_;
};

// The operands are D, A or its descriptor, the descriptor of B, the metadata if it is sparse, and whether to add to D.
struct Wgmma {
  MatrixShape shape;
  Product product;
  bool sparse = false;
  int selector = 0;
  bool a_in_registers = false;
  bool a_transposed = false, b_transposed = false;

  int tiles() const { return shape.n / tile_columns; }
  int sum_registers() const { return tiles() * product.sum_registers(); }
  int b_depth() const { return sparse ? 2 * product.depth : product.depth; }
  std::uint64_t shared_bytes() const {
    return fragment_row_bytes * (shape.n * b_depth() + (a_in_registers ? 0 : shape.m * product.depth));
  }
};

// Adding one to an exponent carries into the sign bit only if all its bits are set.
bool any_non_finite(std::span<const Fragment* const> sums, Type type) {
  const uint32_t exponents = type == Type::f16 ? 0x7c00'7c00 : 0x7f80'0000;
  const uint32_t ones = exponents & ~(exponents << 1), signs = exponents << 1 & ~exponents;
  Fragment carries{};
  for (const Fragment* fragment : sums)
    for (int lane = 0; lane < warp_size; ++lane) carries[lane] |= ((*fragment)[lane] & exponents) + ones;
  return std::ranges::any_of(carries, [signs](uint32_t bits) { return (bits & signs) != 0; });
}

void multiply_rows(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  const Wgmma& wgmma = instruction.detail_as<Wgmma>();
  const auto d = fragments_of<4 * max_tiles>(warp, instruction, 0, wgmma.sum_registers());
  const machine::Operand* next = instruction.operands + wgmma.sum_registers();
  const auto next_matrix = [&](bool transposed) {
    const SharedMatrix matrix(warp.row<std::uint64_t>(*next++)[first_lane(lanes)], transposed);
    if (warp.traced()) matrix.tell_layout(warp, *instruction.site);
    return matrix;
  };
  const int place = warp.index() % machine::warps_per_warpgroup;
  SharedOperands shared(warp, *instruction.site, lanes);

  std::array<const Fragment*, 4> a;
  if (wgmma.a_in_registers) {
    for (const Fragment*& fragment : a) fragment = &warp.row<uint32_t>(*next++);
  } else {
    const SharedMatrix matrix = next_matrix(wgmma.a_transposed);
    for (int index = 0; index < 4; ++index)
      a[index] = shared.load(matrix, false, 2 * place + index % 2, index / 2, true);
  }
  std::array<const Fragment*, 4 * max_tiles> b, zeros;
  const SharedMatrix matrix = next_matrix(wgmma.b_transposed);
  for (int tile = 0; tile < wgmma.tiles(); ++tile)
    for (int step = 0; step < wgmma.b_depth(); ++step)
      b[tile * wgmma.b_depth() + step] =
          shared.load(matrix, true, tile, step, tile % machine::warps_per_warpgroup == place);
  shared.note_read();

  Tiles tiles{a.data(), b.data(), d.data(), d.data(), wgmma.tiles()};
  if (!has_lane(warp.predicate(next[wgmma.sparse ? 1 : 0]), first_lane(lanes))) {
    zeros.fill(&zero_fragment);
    tiles.c = zeros.data();
  }
  const auto count = static_cast<std::size_t>(wgmma.sum_registers());
  const bool watches = warp.follower != nullptr && warp.grid().program.flows->of(instruction).place != nullptr &&
                       !any_non_finite({tiles.c, count}, wgmma.product.sum);
  if (wgmma.sparse)
    multiply_sparse(wgmma.product, tiles, warp.row<uint32_t>(*next), wgmma.selector);
  else
    multiply(wgmma.product, tiles);
  if (watches && any_non_finite({d.data(), count}, wgmma.product.sum)) [[unlikely]] {
    std::vector<const Fragment*> all(a.begin(), a.end());
    all.insert(all.end(), b.begin(), b.begin() + wgmma.tiles() * wgmma.b_depth());
    const std::span<const Fragment* const> factors(all);
    warp.follower->on_non_finite(warp, instruction, lanes, &factors);
  }

  warp.block().work().tensor_flops += wgmma.shape.flops() / machine::warps_per_warpgroup;
  if (place == 0) warp.worker().observer().on_bulk_access({instruction.site, Space::shared, wgmma.shared_bytes()});
}

void decode_multiply(Decoder& decoder) {
  decoder.ignore({"sync", "aligned"});
  const bool sparse = decoder.take("sp");
  const MatrixShape shape = take_shape(decoder);
  const Type d = decoder.take_type(), a = decoder.take_type(), b = decoder.take_type();
  Wgmma wgmma{shape, take_product(decoder, a, b, d, sparse ? shape.k / 2 : shape.k), sparse};
  if (shape.m != machine::warps_per_warpgroup * tile_rows || shape.n % tile_columns != 0 || wgmma.product.depth != 2)
    Decoder::unsupported("its shape is not implemented");

  expect_registers(decoder.update(decoder.operand(0), Type::b32), wgmma.sum_registers());
  wgmma.a_in_registers = decoder.operand(1).kind == ptx::Operand::Kind::vector;
  expect_registers(decoder.read(decoder.operand(1), wgmma.a_in_registers ? Type::b32 : Type::b64),
                   wgmma.a_in_registers ? 4 : 1);
  expect_registers(decoder.read(decoder.operand(2), Type::b64), 1);
  if (sparse) wgmma.selector = bind_sparsity(decoder, wgmma.product, 3);
  std::size_t next = sparse ? 5 : 3;
  expect_registers(decoder.read(decoder.operand(next++), Type::pred), 1);

  const auto next_is_one = [&] { return Decoder::literal(decoder.operand(next++)) == 1; };
  if (d != Type::s32) {
    const bool keeps_a = next_is_one(), keeps_b = next_is_one();
    wgmma.product.negates = keeps_a != keeps_b;
  }
  if (ptx::bits_of(a) == 16) {
    wgmma.a_transposed = !wgmma.a_in_registers && next_is_one();
    wgmma.b_transposed = next_is_one();
  }
  add_bulk_site(decoder, AccessKind::bulk_load, Space::shared, Completion::wgmma_group);
  decoder.emit_collective(machine::vectorised<multiply_rows>(), nullptr).detail = decoder.keep(wgmma);
}

void fence(Warp& warp, const Instruction& /*instruction*/, LaneMask lanes) { warp.block().meet_warpgroup(warp, lanes); }

void wait(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  wait_group<AsyncQueue::wgmma>(warp, instruction, lanes);
  warp.block().meet_warpgroup(warp, lanes);
}

void decode_fence(Decoder& decoder) {
  decoder.ignore({"sync", "aligned"});
  decoder.emit_control(fence);
}

void decode_commit(Decoder& decoder) {
  decoder.ignore({"sync", "aligned"});
  decoder.emit(commit_group<AsyncQueue::wgmma>);
}

void decode_wait(Decoder& decoder) {
  decoder.ignore({"sync", "aligned"});
  decoder.emit_control(wait, read_pending_groups(decoder));
}

constexpr auto entries = std::to_array<Entry>({
    {"wgmma.mma_async", decode_multiply},
    {"wgmma.fence", decode_fence},
    {"wgmma.commit_group", decode_commit},
    {"wgmma.wait_group", decode_wait},
});

}  // namespace

Family wgmma_family() { return entries; }

}  // namespace bankshot::isa
