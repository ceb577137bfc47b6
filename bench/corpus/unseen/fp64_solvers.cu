// Tridiagonal systems, Chebyshev series, a Jacobi sweep, and float code with a stray double.
#include "../corpus.cuh"

template <bool Interleaved>
__global__ void thomas(const double* diagonal, double* right, double* upper, int n) {
  const auto at = [=](int i) { return Interleaved ? i * thread_count() + thread_number() : thread_number() * n + i; };
  double c = 0, d = 0;
  for (int i = 0; i < n; ++i) {
    const double pivot = 1 / (diagonal[at(i)] + 4 - c);
    upper[at(i)] = c = pivot;
    right[at(i)] = d = (right[at(i)] - d) * pivot;
  }
  for (int i = n - 2; i >= 0; --i) right[at(i)] = d = right[at(i)] - upper[at(i)] * d;
}

__global__ void clenshaw(const double* in, const double* __restrict__ terms, double* out, int count) {
  const double x = in[thread_number()] - 0.6;
  double b1 = 0, b2 = 0;
  for (int k = count - 1; k > 0; --k) {
    const double b0 = terms[k] + 2 * x * b1 - b2;
    b2 = b1, b1 = b0;
  }
  out[thread_number()] = x * b1 - b2;
}

__global__ void jacobi(const double* in, double* out, int n) {
  const int i = (blockIdx.y * blockDim.y + threadIdx.y + 1) * n + thread_number() + 1;
  out[i] = 0.25 * (in[i - 1] + in[i + 1] + in[i - n] + in[i + n]);
}

template <class Constant>
__global__ void relax(float* data, int steps) {
  float x = data[thread_number()];
  for (int i = 0; i < steps; ++i) x = x * Constant(0.99) + Constant(0.01) * (1 - x * x);
  data[thread_number()] = x;
}

int main() {
  double *a = random_numbers<double>(5 * mebi), *b = random_numbers<double>(5 * mebi), *c = room_for<double>(5 * mebi);
  variants();
  thomas<false><<<256, 128>>>(a, b, c, 64);
  thomas<true><<<256, 128>>>(a, b, c, 64);
  for (const int count : {16, 200}) {
    variants();
    clenshaw<<<2 * mebi / 256, 256>>>(a, b, c, count);
  }
  variants();
  jacobi<<<dim3(2048 / 64, 2048 / 4), dim3(64, 4)>>>(a, c, 2050);
  float* data = random_numbers(mebi);
  variants();
  relax<double><<<mebi / 256, 256>>>(data, 100);
  relax<float><<<mebi / 256, 256>>>(data, 100);
  return finish();
}
