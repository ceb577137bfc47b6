// SGEMM, from a thread for each element to 64 elements for each thread.
#include "corpus.cuh"
#include "tiled_product.cuh"

template <int Side, int Depth, bool Adjacent = false>
void launch(const float* a, const float* b, float* c, int n) {
  tiled_product<float, Side, Depth, Adjacent><<<dim3(n / 16 / Side, n / 16 / Side), dim3(16, 16)>>>(a, b, c, n);
}

int main() {
  for (const int n : {512, 2048}) {
    float *a = random_numbers(n * n), *b = random_numbers(n * n), *c = room_for(n * n);
    variants();
    plain_product<<<dim3(n / 32, n / 8), dim3(32, 8)>>>(a, b, c, n);
    launch<1, 16>(a, b, c, n);
    launch<2, 32>(a, b, c, n);
    launch<4, 16>(a, b, c, n);
    launch<4, 16, true>(a, b, c, n);
    launch<8, 8>(a, b, c, n);
    launch<8, 8, true>(a, b, c, n);
  }
  return finish();
}
