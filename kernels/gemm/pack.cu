#include "common/elements.cuh"
#include "common/launch.hpp"
#include "gemm/pack.hpp"
#include "instructions/sync.cuh"

namespace bankshot::kernels {
namespace {

constexpr int threads = 256;
constexpr int per_thread = vector_elements<__nv_bfloat16>;

struct Params {
  Packing operands[2];
  int64_t blocks_of_a;
};

int64_t block_count(const Packing& packing) {
  return ceil_div(int64_t{packing.matrices} * packing.padded_runs * packing.vectors_per_run, threads);
}

// Rounds `rest` to bf16 and takes that away from it.
BANKSHOT_DEVICE __nv_bfloat16 take_piece(float& rest) {
  __nv_bfloat16 piece = __float2bfloat16_rn(rest);
  if (__hisinf(piece)) piece = __float2bfloat16_rz(rest);  // the largest finite values must stay finite
  rest -= __bfloat162float(piece);
  return piece;
}

BANKSHOT_DEVICE void split_vector(const Packing& packing, const float* source, int remaining, __nv_bfloat16* matrix,
                                  int run, int position) {
  Vector<float> halves[2] = {load_clipped(source, 0, remaining), load_clipped(source + 4, 0, remaining - 4)};
  const bool k_major = packing.source.k_major;
  const int k = k_major ? position : run;
  const int block_start = k / split_block * split_block * split_pieces + k % split_block;
#pragma unroll
  for (int piece = 0; piece < split_pieces; ++piece) {
    Vector<__nv_bfloat16> pieces;
#pragma unroll
    for (int i = 0; i < per_thread; ++i) pieces.at[i] = take_piece(halves[i / 4].at[i % 4]);
    const int packed_k = block_start + (packing.low_piece_first ? split_pieces - 1 - piece : piece) * split_block;
    store_aligned(matrix + (k_major ? run * packing.copy.ld + packed_k : packed_k * packing.copy.ld + position),
                  pieces);
  }
}

// A thread takes eight neighbouring elements. Source is float to split them, and any 16-bit type to copy them.
template <class Source>
__global__ void __launch_bounds__(threads) pack_operands(const __grid_constant__ Params params) {
  let_next_kernel_start();
  const bool is_b = blockIdx.x >= params.blocks_of_a;
  const Packing& packing = params.operands[is_b];
  const uint64_t vector = (blockIdx.x - (is_b ? params.blocks_of_a : 0)) * threads + threadIdx.x;
  const uint64_t run_in_batch = vector / packing.vectors_per_run;
  const int64_t matrix = run_in_batch / packing.padded_runs;
  const int run = run_in_batch % packing.padded_runs;
  const int position = vector % packing.vectors_per_run * per_thread;
  wait_for_previous_kernel();
  if (matrix >= packing.matrices) return;

  const auto* source = static_cast<const Source*>(packing.source.data) + matrix * packing.source.batch_stride +
                       run * packing.source.ld + position;
  auto* copy = static_cast<__nv_bfloat16*>(const_cast<void*>(packing.copy.data)) + matrix * packing.copy.batch_stride;
  const int remaining = run < packing.runs ? packing.run_length - position : 0;
  if constexpr (std::is_same_v<Source, float>) {
    split_vector(packing, source, remaining, copy, run, position);
  } else {
    store_aligned(copy + run * packing.copy.ld + position, load_clipped(source, 0, remaining));
  }
}

}  // namespace

Packing plan_packing(const Operand& source, int rows, int k, int batch, bool split) {
  const int padded_k = split ? round_up(k, split_block) : k;
  const int64_t packed_k = split ? int64_t{padded_k} * split_pieces : k;
  Packing packing{.source = source, .copy = source};
  packing.runs = source.k_major ? rows : k;
  packing.run_length = source.k_major ? k : rows;
  packing.padded_runs = source.k_major ? rows : padded_k;
  packing.vectors_per_run = ceil_div(source.k_major ? padded_k : rows, per_thread);
  packing.matrices = source.batch_stride == 0 ? 1 : batch;

  // Runs start on a cache line, unless that would be mostly padding.
  const int64_t length = source.k_major ? packed_k : rows;
  packing.copy.ld = round_up(length, length > 256 ? 64 : per_thread);
  const int64_t matrix_elements = packing.copy.ld * (source.k_major ? rows : packed_k);
  packing.copy.batch_stride = packing.matrices > 1 ? matrix_elements : 0;
  packing.copy.aligned = true;
  packing.copy.constant = false;
  packing.bytes = matrix_elements * packing.matrices * sizeof(__nv_bfloat16);
  return packing;
}

void launch_pack(const Packing& a, const Packing& b, bool split, const Device& device, cudaStream_t stream) {
  enqueue(split ? pack_operands<float> : pack_operands<__nv_bfloat16>,
          {.blocks = block_count(a) + block_count(b),
           .threads = threads,
           .starts_early = device.is_hopper(),
           .stream = stream},
          Params{{a, b}, block_count(a)});
}

}  // namespace bankshot::kernels
