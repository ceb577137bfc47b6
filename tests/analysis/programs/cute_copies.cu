// Two CuTe copies in an unrolled loop, whose inner frames are the same.
#include <cute/tensor.hpp>

using namespace cute;

__global__ void twins(const half_t* x, const half_t* y, half_t* out) {
  __shared__ __align__(16) half_t first[2 * 32 * 32], second[2 * 32 * 32];
  const auto shape = Layout<Shape<_32, _32, _2>, Stride<_32, _1, _1024>>{};
  const auto mover = make_tiled_copy(Copy_Atom<SM80_CP_ASYNC_CACHEALWAYS<uint128_t>, half_t>{},
                                     Layout<Shape<_8, _4>, Stride<_4, _1>>{}, Layout<Shape<_1, _8>>{});
  const auto mine = mover.get_slice(threadIdx.x);
  auto from_x = mine.partition_S(make_tensor(make_gmem_ptr(x), shape));
  auto from_y = mine.partition_S(make_tensor(make_gmem_ptr(y), shape));
  auto to_first = mine.partition_D(make_tensor(make_smem_ptr(first), shape));
  auto to_second = mine.partition_D(make_tensor(make_smem_ptr(second), shape));
#pragma unroll
  for (int stage = 0; stage < 2; ++stage) {
    copy(mover, from_x(_, _, _, stage), to_first(_, _, _, stage));   // <- x
    copy(mover, from_y(_, _, _, stage), to_second(_, _, _, stage));  // <- y
  }
  cp_async_fence();
  cp_async_wait<0>();
  __syncthreads();
  out[threadIdx.x] = first[threadIdx.x] + second[threadIdx.x];
}

int main() {
  half_t* memory = nullptr;
  cudaMalloc(&memory, 3 * 4096);
  cudaMemset(memory, 0, 3 * 4096);
  twins<<<1, 32>>>(memory, memory + 2048, memory + 4096);
  cudaFree(memory);
}
