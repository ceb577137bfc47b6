// Sums of a vector that TMA brings in, in pieces of several sizes and with several in flight.
#include "corpus.cuh"
#include "hopper.cuh"

template <int Floats, int Stages>
__global__ void sum(const float* in, float* out, int pieces) {
  __shared__ __align__(128) float ring[Stages][Floats];
  __shared__ Mbarrier landed[Stages];
  const auto request = [&](int piece) {
    if (threadIdx.x != 0 || piece >= pieces) return;
    landed[piece % Stages].expect(sizeof ring[0]);
    bulk_load(ring[piece % Stages], in + (piece * gridDim.x + blockIdx.x) * Floats, sizeof ring[0],
              landed[piece % Stages]);
  };
  if (threadIdx.x < Stages) landed[threadIdx.x].initialise(1);
  __syncthreads();
  for (int piece = 0; piece < Stages; ++piece) request(piece);
  float total = 0;
  for (int piece = 0; piece < pieces; ++piece) {
    landed[piece % Stages].wait(piece / Stages);
    for (int i = 0; i < Floats; i += 128) total += ring[piece % Stages][i + threadIdx.x];
    __syncthreads();
    request(piece + Stages);
  }
  out[thread_number()] = total;
}

int main() {
  constexpr int n = 16 * mebi;
  float *in = random_numbers(n), *out = room_for(mebi);
  variants();
  sum<1024, 1><<<128, 128>>>(in, out, n / 1024 / 128);
  sum<1024, 4><<<128, 128>>>(in, out, n / 1024 / 128);
  sum<2048, 5><<<512, 128>>>(in, out, n / 2048 / 512);
  sum<4096, 1><<<4096, 128>>>(in, out, 1);
  return finish();
}
