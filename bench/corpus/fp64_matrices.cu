// Dense linear algebra and a fractal, in double.
#include "corpus.cuh"
#include "tiled_product.cuh"

__global__ void axpy(double a, const double* x, double* y) { y[thread_number()] += a * x[thread_number()]; }

__global__ void mandelbrot(double* out, int n, int limit) {
  const int column = blockIdx.x * 16 + threadIdx.x, row = blockIdx.y * 16 + threadIdx.y;
  const double re = 3.0 * column / n - 2, im = 3.0 * row / n - 1.5;
  int turn = 0;
  for (double x = 0, y = 0; turn < limit && x * x + y * y < 4; ++turn) {
    const double next = x * x - y * y + re;
    y = 2 * x * y + im, x = next;
  }
  out[row * n + column] = turn;
}

int main() {
  double *a = random_numbers<double>(4 * mebi), *b = random_numbers<double>(4 * mebi), *c = room_for<double>(mebi);
  variants();
  plain_product<<<dim3(64, 64), dim3(16, 16)>>>(a, b, c, 1024);
  tiled_product<double, 1, 16><<<dim3(64, 64), dim3(16, 16)>>>(a, b, c, 1024);
  tiled_product<double, 4, 16><<<dim3(16, 16), dim3(16, 16)>>>(a, b, c, 1024);
  variants();
  axpy<<<4 * mebi / 256, 256>>>(2, a, b);
  variants();
  mandelbrot<<<dim3(64, 64), dim3(16, 16)>>>(c, 1024, 256);
  return finish();
}
