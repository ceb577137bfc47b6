// Forces between particles, an integral and an orbit, in double.
#include "corpus.cuh"

template <bool Tiled, bool Divides>
__global__ void gravity(const double* x, const double* y, const double* z, double* force, int n) {
  __shared__ double tile[3][128];
  const int i = thread_number();
  double fx = 0, fy = 0, fz = 0;
  for (int first = 0; first < n; first += 128) {
    if (Tiled) {
      __syncthreads();
      tile[0][threadIdx.x] = x[first + threadIdx.x], tile[1][threadIdx.x] = y[first + threadIdx.x],
      tile[2][threadIdx.x] = z[first + threadIdx.x];
      __syncthreads();
    }
    for (int j = 0; j < 128; ++j) {
      const double dx = (Tiled ? tile[0][j] : x[first + j]) - x[i], dy = (Tiled ? tile[1][j] : y[first + j]) - y[i];
      const double dz = (Tiled ? tile[2][j] : z[first + j]) - z[i], squared = dx * dx + dy * dy + dz * dz + 0.01;
      const double inverse = Divides ? 1 / sqrt(squared) : rsqrt(squared), cubed = inverse * inverse * inverse;
      fx += dx * cubed, fy += dy * cubed, fz += dz * cubed;
    }
  }
  force[i] = fx + fy + fz;
}

__global__ void integrate(double* parts, int steps) {
  double sum = 0;
  for (int step = thread_number(); step < steps; step += thread_count())
    sum += sin(3.0 * step / steps) * log(2.0 + step);
  parts[thread_number()] = sum;
}

__global__ void lorenz(double* state, int steps) {
  double x = state[thread_number()], y = 1, z = 1;
  for (int step = 0; step < steps; ++step) {
    const double dx = 10 * (y - x), dy = x * (28 - z) - y, dz = x * y - 2.667 * z;
    x += 0.001 * dx, y += 0.001 * dy, z += 0.001 * dz;
  }
  state[thread_number()] = x + y + z;
}

int main() {
  constexpr int n = 64 * kibi;
  double *x = random_numbers<double>(n), *y = random_numbers<double>(n), *z = random_numbers<double>(n),
         *out = random_numbers<double>(mebi);
  variants();
  gravity<false, true><<<n / 128, 128>>>(x, y, z, out, 1024);
  gravity<true, true><<<n / 128, 128>>>(x, y, z, out, 1024);
  gravity<true, false><<<n / 128, 128>>>(x, y, z, out, 1024);
  variants();
  for (const int blocks : {100, 2048}) integrate<<<blocks, 128>>>(out, 8 * mebi);
  for (const int blocks : {32, 2048}) {
    variants();
    lorenz<<<blocks, 128>>>(out, 1000);
  }
  return finish();
}
