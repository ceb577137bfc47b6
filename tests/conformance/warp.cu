// shfl, vote, match, redux and elect, with whole warps, tiles, and lanes that come from different branches.
#include "cases.cuh"

__device__ unsigned own_value() { return static_cast<unsigned>(scramble(threadIdx.x)); }

// Every warp has a distance, a clamp and a segment mask of its own; the last eight have one for each lane.
#define SHUFFLE(mode)                                                                                              \
  __global__ void shuffle_##mode(Result* results) {                                                                \
    const auto b = static_cast<unsigned>(scramble(threadIdx.x < 768 ? threadIdx.x / 32 : threadIdx.x + 99) >> 20); \
    unsigned value = 0, valid = 0;                                                                                 \
    asm volatile("{ .reg .pred p; shfl.sync." #mode ".b32 %0|p, %2, %3, %4, -1; selp.u32 %1, 1, 0, p; }"           \
                 : "=r"(value), "=r"(valid)                                                                        \
                 : "r"(own_value()), "r"(b), "r"(b >> 5 & 0x1f1f));                                                \
    results[threadIdx.x] = Result{value} << 1 | valid;                                                             \
  }
SHUFFLE(up)
SHUFFLE(down)
SHUFFLE(bfly)
SHUFFLE(idx)

__device__ unsigned own_tile() { return 0xffU << (threadIdx.x & 24); }

__global__ void shuffle_in_tiles(Result* results) {
  Result value = scramble(threadIdx.x);
  for (int distance = 1; distance < 8; distance *= 2) value += __shfl_up_sync(own_tile(), value, distance, 8);
  results[threadIdx.x] = value + __shfl_sync(own_tile(), value, -1, 8);
}

__global__ void shuffle_across_branches(Result* results) {
  if (threadIdx.x % 3 == 0)
    results[threadIdx.x] = __shfl_xor_sync(~0U, own_value(), 1);
  else
    results[threadIdx.x + 64] = scramble(__shfl_xor_sync(~0U, threadIdx.x * 7, 5));
}

__global__ void shuffle_after_exits(Result* results) {
  if (threadIdx.x % 32 >= 20) return;
  results[threadIdx.x] = __shfl_down_sync(~0U, own_value(), 4) + 1ULL;  // bankshot: accept uninitialised: on purpose
}

__global__ void votes(Result* results) {
  const unsigned warp = threadIdx.x / 32;
  const bool aye = warp == 0 || (warp != 1 && own_value() % 8 < warp);
  const unsigned members = warp < 5 ? ~0U : own_tile();
  results[threadIdx.x] = Result{__ballot_sync(members, aye)} << 3 | __all_sync(members, aye) << 2 |
                         __any_sync(members, aye) << 1 | __uni_sync(members, aye);
}

__global__ void matches(Result* results) {
  const unsigned kinds = threadIdx.x / 32 + 1;
  const unsigned members = kinds % 2 == 1 ? ~0U : own_tile();
  int unanimous = 0;
  const unsigned all = __match_all_sync(members, own_value() % kinds, &unanimous);
  results[threadIdx.x] = Result{all} << 1 | unanimous;
  results[threadIdx.x + 256] = __match_any_sync(members, Result{own_value() % kinds} << 40);
}

__global__ void reductions(Result* results) {
  const unsigned members = threadIdx.x < 32 ? ~0U : own_tile(), value = own_value();
  Result* own = results + threadIdx.x * 8;
  own[0] = __reduce_add_sync(members, value);
  own[1] = __reduce_min_sync(members, value);
  own[2] = __reduce_max_sync(members, value);
  own[3] = __reduce_min_sync(members, static_cast<int>(value));
  own[4] = __reduce_max_sync(members, static_cast<int>(value));
  own[5] = __reduce_and_sync(members, value | 0xf0f0);
  own[6] = __reduce_or_sync(members, value & 0x1111);
  own[7] = __reduce_xor_sync(members, value);
}

__global__ void election(Result* results) {
  const unsigned members = ~0U << threadIdx.x / 32 * 3;
  if ((members >> threadIdx.x % 32 & 1) == 0) return;
  unsigned leader = 0, elected = 0;
  asm volatile("{ .reg .pred p; elect.sync %0|p, %2; selp.u32 %1, 1, 0, p; }"
               : "=r"(leader), "=r"(elected)
               : "r"(members));
  results[threadIdx.x] = leader * 4 + elected * 2 + 1;
}

__global__ void reconvergence(Result* results) {
  Result state = scramble(threadIdx.x);
  while (state % 7 != 0) state = scramble(state);
  results[threadIdx.x] = state + __activemask();
  if (threadIdx.x % 4 == 1) results[threadIdx.x + 64] = __activemask();
}

int main() {
  CASE(shuffle_up, 1, 1024);
  CASE(shuffle_down, 1, 1024);
  CASE(shuffle_bfly, 1, 1024);
  CASE(shuffle_idx, 1, 1024);
  CASE(shuffle_in_tiles, 1, 64);
  CASE(shuffle_across_branches, 1, 64);
  CASE(shuffle_after_exits, 1, 64);
  CASE(votes, 1, 256);
  CASE(matches, 1, 256);
  CASE(reductions, 1, 64);
  CASE(election, 1, 128);
  CASE(reconvergence, 1, 50);
}
