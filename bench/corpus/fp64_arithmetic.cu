// Arithmetic in double, meant or not.
#include "corpus.cuh"

template <class Constant>
__global__ void smooth(float* data, int turns) {
  float x = data[thread_number()];
  for (int turn = 0; turn < turns; ++turn) x = x * Constant(0.99) + Constant(0.01);
  data[thread_number()] = x;
}

enum class Step { fma, divide, root, exponential, power };

template <Step Kind>
__global__ void iterate(double* data, int turns) {
  double x = data[thread_number()];
  for (int turn = 0; turn < turns; ++turn) {
    if (Kind == Step::fma) x = x * 0.99 + 0.01;
    if (Kind == Step::divide) x = 1.7 / (x + 1);
    if (Kind == Step::root) x = sqrt(x + 1);
    if (Kind == Step::exponential) x = exp(-x);
    if (Kind == Step::power) x = pow(x + 0.5, 0.3);
  }
  data[thread_number()] = x;
}

int main() {
  float* floats = random_numbers(mebi);
  double* doubles = random_numbers<double>(mebi);
  variants();
  smooth<double><<<4096, 256>>>(floats, 100);
  smooth<float><<<4096, 256>>>(floats, 100);
  variants();
  iterate<Step::fma><<<4096, 256>>>(doubles, 500);
  iterate<Step::fma><<<132, 64>>>(doubles, 5000);
  variants();
  iterate<Step::divide><<<4096, 256>>>(doubles, 20);
  iterate<Step::root><<<4096, 256>>>(doubles, 20);
  iterate<Step::exponential><<<4096, 256>>>(doubles, 20);
  iterate<Step::power><<<4096, 256>>>(doubles, 20);
  return finish();
}
