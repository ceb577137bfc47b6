// Products of a sparse matrix in rows and a vector: banded, random, and with a few long rows.
#include "corpus.cuh"

template <int Lanes>
__global__ void product(const int* starts, const int* columns, const float* values, const float* x, float* y) {
  const int row = thread_number() / Lanes;
  float sum = 0;
  for (int k = starts[row] + threadIdx.x % Lanes; k < starts[row + 1]; k += Lanes) sum += values[k] * x[columns[k]];
  for (int distance = Lanes / 2; distance > 0; distance /= 2) sum += __shfl_down_sync(whole_warp, sum, distance);
  if (threadIdx.x % Lanes == 0) y[row] = sum;
}

int main() {
  constexpr int rows = 128 * kibi, room = rows * 40;
  float *values = random_numbers(room), *x = random_numbers(rows), *y = room_for(rows);
  const int* banded = array_of<int>(room, [](size_t k) { return (k / 32 + k % 32) % rows; });
  const int* random = array_of<int>(room, [](size_t k) { return scramble(k) % rows; });
  const int* even = array_of<int>(rows + 1, [](size_t row) { return row * 32; });
  const int* uneven =
      array_of<int>(rows + 1, [end = 0](size_t row) mutable { return end += 2 + 256 / (1 + scramble(row) % 64); });
  for (const auto [starts, columns] : {std::pair{even, banded}, {even, random}, {uneven, random}}) {
    variants();
    product<1><<<rows / 128, 128>>>(starts, columns, values, x, y);
    product<4><<<rows * 4 / 128, 128>>>(starts, columns, values, x, y);
    product<32><<<rows * 32 / 128, 128>>>(starts, columns, values, x, y);
  }
  return finish();
}
