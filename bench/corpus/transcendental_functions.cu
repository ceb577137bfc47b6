// Library functions of floats beside their fast forms.
#include "corpus.cuh"

#define FUNCTION(Name, expression)                             \
  struct Name {                                                \
    __device__ static float of(float x) { return expression; } \
  }
FUNCTION(Sine, sinf(x) + cosf(2 * x));
FUNCTION(FastSine, __sinf(x) + __cosf(2 * x));
FUNCTION(Softplus, logf(1 + expf(-x)));
FUNCTION(FastSoftplus, __logf(1 + __expf(-x)));
FUNCTION(Power, powf(x + 0.5f, 0.3f));
FUNCTION(FastPower, __powf(x + 0.5f, 0.3f));
FUNCTION(InverseRoot, 1 / sqrtf(x + 1));
FUNCTION(FastInverseRoot, rsqrtf(x + 1));
FUNCTION(Tanh, tanhf(x) + 0.1f);
FUNCTION(Erf, erff(x) + atan2f(x, 3));

template <class Function>
__global__ void iterate(float* data, int turns) {
  float x = data[thread_number()];
  for (int turn = 0; turn < turns; ++turn) x = Function::of(x);
  data[thread_number()] = x;
}

template <class... Functions>
void launch(float* data, int blocks, int turns) {
  variants();
  (iterate<Functions><<<blocks, 256>>>(data, turns), ...);
}

int main() {
  float* data = random_numbers(8 * mebi);
  launch<Sine, FastSine>(data, 4096, 32);
  launch<Softplus, FastSoftplus>(data, 4096, 32);
  launch<Power, FastPower>(data, 32768, 1);
  launch<InverseRoot, FastInverseRoot>(data, 4096, 32);
  launch<Tanh>(data, 100, 500);
  launch<Erf>(data, 4096, 8);
  return finish();
}
