// Transposition at the speed of memory. Blocks read and write whole sectors, in runs of a few hundred bytes.

#include <algorithm>
#include <bit>

#include "common/device.hpp"
#include "common/elements.cuh"
#include "common/launch.hpp"
#include "common/region.hpp"
#include "instructions/sync.cuh"
#include "transpose/weave.hpp"

namespace bankshot::kernels {
namespace {

constexpr int threads = 256;
constexpr int tile_bytes = 256;  // the length of the runs that a block writes

// The input is `rows` runs of `cols`.
struct Params {
  const void* in;
  void* out;
  int64_t in_ld, out_ld, in_batch_stride, out_batch_stride;
  int64_t rows, cols;
  int tile_rows, tile_cols;
  Divisor tiles_down, tiles_across;
};

// A block's tile, and what is left of the matrix from its corner on.
template <class T>
struct Tile {
  const T* in;
  T* out;
  int rows, cols;
  bool at_top;

  BANKSHOT_DEVICE explicit Tile(const Params& params) {
    // Neighbouring blocks go down the input, and so along the output: DRAM minds scattered writes more than reads.
    const auto [strip, down] = params.tiles_down.divide(blockIdx.x);
    const auto [matrix, across] = params.tiles_across.divide(strip);
    const int64_t row = int64_t{down} * params.tile_rows, col = int64_t{across} * params.tile_cols;
    in = static_cast<const T*>(params.in) + matrix * params.in_batch_stride + row * params.in_ld + col;
    out = static_cast<T*>(params.out) + matrix * params.out_batch_stride + col * params.out_ld + row;
    rows = min(params.rows - row, int64_t{params.tile_rows});
    cols = min(params.cols - col, int64_t{params.tile_cols});
    at_top = row == 0;
    wait_for_previous_kernel();
    // Any sooner, launches would pile up, and the blocks of each crowd onto the few SMs that have room.
    let_next_kernel_start();
  }
};

// For matrices made of whole aligned vectors. A thread turns one square of vectors over in registers; shared memory
// then only regroups vectors, so that a warp writes long runs.
template <class T, int squares>
__global__ void __launch_bounds__(squares* squares) transpose_vectors(const __grid_constant__ Params params) {
  constexpr int side = vector_elements<T>;
  __shared__ uint4 turned[squares * side][squares];
  // Puts in distinct banks the columns that a warp writes together, and the two that it may read together at an edge.
  const auto swizzle = [](unsigned col) { return (col / side + col * 4) % 8; };
  const Tile<T> tile(params);

  const int down = threadIdx.x / squares, across = threadIdx.x % squares;
  if (down * side < tile.rows && across * side < tile.cols) {
    Vector<T> square[side];
#pragma unroll
    for (int i = 0; i < side; ++i)
      square[i] = load_aligned<side>(tile.in + (down * side + i) * params.in_ld + across * side);
#pragma unroll
    for (int j = 0; j < side; ++j) {
      Vector<T> column;
#pragma unroll
      for (int i = 0; i < side; ++i) column.at[i] = square[i].at[j];
      store_aligned(reinterpret_cast<T*>(&turned[across * side + j][down ^ swizzle(across * side + j)]), column);
    }
  }
  __syncthreads();
  const int vector = threadIdx.x % squares;
#pragma unroll
  for (int i = 0; i < side; ++i) {
    const int col = i * squares + threadIdx.x / squares;
    if (col < tile.cols && vector * side < tile.rows) {
      *reinterpret_cast<uint4*>(tile.out + col * params.out_ld + vector * side) = turned[col][vector ^ swizzle(col)];
    }
  }
}

constexpr int sector_bytes = 32;
constexpr int element_tile_cols = 128;

// For any alignment. A store that covers part of a sector is slow, so each output run of the tile is slid back to the
// sector boundary before it, and the tile reads the few extra rows above it that this takes.
template <class T>
__global__ void __launch_bounds__(threads, 3) transpose_elements(const __grid_constant__ Params params) {
  constexpr int tile_rows = tile_bytes / sizeof(T), tile_cols = element_tile_cols;
  constexpr int halo = sector_bytes / sizeof(T), per_word = 4 / sizeof(T), warps = threads / warp_lanes;
  constexpr int passes = (halo + tile_rows) / warps, per_row = tile_cols / warp_lanes;
  __shared__ T staged[halo + tile_rows][tile_cols + 1];  // an odd pitch: the words of a column fall in distinct banks
  const Tile<T> tile(params);
  const int warp = threadIdx.x / warp_lanes, lane = threadIdx.x % warp_lanes;
  const int first_row = tile.at_top ? 0 : -halo;

  T values[passes][per_row];
  const T* source = tile.in + (warp - halo) * params.in_ld + lane;
#pragma unroll
  for (int pass = 0; pass < passes; ++pass, source += warps * params.in_ld) {
    const int row = pass * warps + warp - halo;
    const int cols = row >= first_row && row < tile.rows ? tile.cols - lane : 0;
#pragma unroll
    for (int i = 0; i < per_row; ++i) values[pass][i] = i * warp_lanes < cols ? source[i * warp_lanes] : T{};
  }
#pragma unroll
  for (int pass = 0; pass < passes; ++pass) {
#pragma unroll
    for (int i = 0; i < per_row; ++i) staged[pass * warps + warp][i * warp_lanes + lane] = values[pass][i];
  }
  __syncthreads();

  const bool interior = !tile.at_top && tile.rows == tile_rows;
  T* run = tile.out + warp * params.out_ld;
#pragma unroll 4
  for (int col = warp; col < tile.cols; col += warps, run += warps * params.out_ld) {
    const int first = lane * per_word - misalignment(run, sector_bytes) / static_cast<int>(sizeof(T));
#pragma unroll
    for (int step = 0; step < tile_rows; step += warp_lanes * per_word) {
      const int row = first + step;
      Vector<T, per_word> word;
#pragma unroll
      for (int i = 0; i < per_word; ++i) word.at[i] = staged[halo + row + i][col];
      if (interior) {
        store_aligned(run + row, word);
        continue;
      }
#pragma unroll
      for (int i = 0; i < per_word; ++i) {
        if (row + i >= first_row && row + i < tile.rows) run[row + i] = word.at[i];
      }
    }
  }
}

constexpr int narrow_tile_elements = 4096;

// For a matrix with a short side and gaps between its short runs. That side would leave most of a square tile empty.
// The tile takes the matrix's shape, and L1 stands in for shared memory.
template <class T>
__global__ void __launch_bounds__(threads) transpose_narrow(const __grid_constant__ Params params) {
  constexpr int per_thread = narrow_tile_elements / threads;
  const Tile<T> tile(params);
  const int log_tile_rows = __popc(params.tile_rows - 1);
  const auto for_each_element = [&](const auto& visit) {
#pragma unroll
    for (int i = 0; i < per_thread; ++i) {
      const int element = i * threads + threadIdx.x, row = element & (params.tile_rows - 1),
                col = element >> log_tile_rows;
      if (row < tile.rows && col < tile.cols) visit(i, row, col);
    }
  };
  T values[per_thread];
  for_each_element([&](int i, int row, int col) { values[i] = tile.in[row * params.in_ld + col]; });
  for_each_element([&](int i, int row, int col) { tile.out[col * params.out_ld + row] = values[i]; });
}

// Fills in the tiles of `params`.
template <class T>
void launch(Params params, int64_t batch, bool whole_vectors, cudaStream_t stream) {
  const auto launch_tiles = [&](void (*kernel)(Params), int tile_rows, int tile_cols, int extra_rows = 0,
                                int block = threads) {
    const int64_t down = ceil_div(params.rows + extra_rows, tile_rows), across = ceil_div(params.cols, tile_cols);
    require(static_cast<double>(down) * across * batch <= INT_MAX, BANKSHOT_TOO_LARGE);
    params.tile_rows = tile_rows;
    params.tile_cols = tile_cols;
    params.tiles_down = Divisor(down);
    params.tiles_across = Divisor(across);
    enqueue(kernel,
            {.blocks = down * across * batch,
             .threads = block,
             .starts_early = current_device().is_hopper(),
             .stream = stream},
            params);
  };
  constexpr int side = tile_bytes / sizeof(T), halo = sector_bytes / sizeof(T), squares = tile_bytes / vector_bytes;
  if (std::min(params.rows, params.cols) <= (whole_vectors ? 16 : 32)) {
    const int narrow = std::bit_ceil<unsigned>(std::min(params.rows, params.cols));
    const int tile_rows = params.rows <= params.cols ? narrow : narrow_tile_elements / narrow;
    launch_tiles(transpose_narrow<T>, tile_rows, narrow_tile_elements / tile_rows);
  } else if (whole_vectors &&
             ceil_div(params.rows, side) * ceil_div(params.cols, side) < current_device().sms / batch) {
    launch_tiles(transpose_vectors<T, squares / 2>, side / 2, side / 2, 0, threads / 4);  // or some SMs would idle
  } else if (whole_vectors) {
    launch_tiles(transpose_vectors<T, squares>, side, side);
  } else {
    launch_tiles(transpose_elements<T>, side, element_tile_cols, halo - 1);
  }
}

void transpose(const bankshot_transpose_args& args, cudaStream_t stream) {
  require(args.rows >= 0 && args.cols >= 0 && args.batch >= 0, BANKSHOT_NEGATIVE_SIZE);
  if (args.rows == 0 || args.cols == 0 || args.batch == 0) return;
  require(args.in.layout == args.out.layout, BANKSHOT_BAD_LAYOUT);
  const Region in = input_region(args.in, args.dtype, args.rows, args.cols, args.batch);
  const Region out = output_region(args.out, args.dtype, args.cols, args.rows, args.batch);
  require(!may_overlap(in, out), BANKSHOT_OVERLAP);

  const int bytes = element_bytes(args.dtype);
  const Params params{args.in.data,           const_cast<void*>(args.out.data), in.pitch / bytes, out.pitch / bytes,
                      in.batch_pitch / bytes, out.batch_pitch / bytes,          in.runs,          out.runs};
  const bool whole_vectors =
      in.aligned_to(vector_bytes) && out.aligned_to(vector_bytes) && (in.run_bytes | out.run_bytes) % vector_bytes == 0;
  if (suits_weave(in, out, bytes, whole_vectors)) return launch_weave(in, out, bytes, stream);
  (bytes == 2 ? launch<uint16_t> : launch<uint32_t>)(params, args.batch, whole_vectors, stream);
}

}  // namespace
}  // namespace bankshot::kernels

bankshot_status bankshot_transpose(const bankshot_transpose_args* args, bankshot_stream stream) {
  using namespace bankshot::kernels;
  return guarded([&] { transpose(read_arguments(args), stream); });
}
