// Indices that leave a member or an array by way of other names. A comment names the case whose finding is on its line;
// with a shift of 0 each is correct.
#include <string>

#include "cases.cuh"

#define T threadIdx.x

struct Pair {
  float first[64];
  float second[64];
};

template <typename Element, int Length>
struct Pipeline {
  static constexpr int depth = 2;
  struct Stage {
    Element keys[Length];
    Element values[Length];
  };

  const float* source;
  Stage stages[depth];
};

template <typename Element, int Length>
__global__ void of_template(Buffers b) {
  __shared__ Pipeline<Element, 2 * Length> pipeline;
  pipeline.stages[1].keys[T + b.one] = 1;  // of_template
  __syncthreads();
  b.out[T] = pipeline.stages[1].keys[9];
}

__device__ void fill(Pair& pair) {
  pair.first[T] = pair.second[T] = T;
  __syncthreads();
}

__device__ float first_of(const Pair& pair, int index) { return pair.first[index]; }  // by_reference

__global__ void by_reference(Buffers b) {
  __shared__ Pair pair;
  fill(pair);
  b.out[T] = first_of(pair, T + b.one);
}

__device__ float element(const float* array, int index) { return array[index]; }  // as_argument

__global__ void as_argument(Buffers b) {
  __shared__ Pair pair;
  fill(pair);
  b.out[T] = element(pair.second, 63 - T) + element(pair.first, T + b.one);
}

__global__ void by_alias(Buffers b) {
  __shared__ Pair pair;
  fill(pair);
  const float* row = pair.first + 32;
  b.out[T] = row[31 + b.one];  // by_alias
}

__global__ void by_atomic(Buffers b) {
  __shared__ Pair pair;
  fill(pair);
  atomicAdd(&pair.first[T + b.one], 1);  // by_atomic
}

struct Stack {
  int items[64];
  int size;

  __device__ void push(int item) { items[size++] = item; }  // by_method
};

__global__ void by_method(Buffers b) {
  __shared__ Stack stack;
  if (T == 0) stack.size = 63 + b.one;
  __syncthreads();
  if (T == 0) stack.push(7);
  __syncthreads();
  b.out[T] = stack.size;
}

__global__ void of_cast(void* bytes, float* out, int shift) {
  const auto* pairs = static_cast<const Pair*>(bytes);
  const Pair& next = pairs[1];
  out[T] = next.first[T + shift];  // of_cast
}

__global__ void past_last(const Pair* pairs, float* out, int shift) {
  out[T] = pairs[0].second[T + shift];  // past_last
}

struct Shape {
  int extents[4];
  int strides[4];
};

__global__ void by_value(Shape shape, float* out, int last) {
  for (int axis = 0; axis <= last; ++axis) out[T] += shape.extents[axis];  // by_value
}

__global__ void grid_constant(const __grid_constant__ Shape shape, float* out, int last) {
  out[T] = shape.extents[last];  // grid_constant
}

__constant__ Pair weights;

__global__ void of_constant(Buffers b) {
  b.out[T] = weights.first[T + b.one];  // of_constant
}

__device__ __noinline__ void set(float* array, int index) { array[index] = 1; }  // local_in_callee shared_in_callee
__device__ __noinline__ void set_next(float* array, int index) { set(array + 1, index); }
__device__ __noinline__ float last_before(const float* end, int distance) { return end[-distance]; }

__global__ void local_in_callee(Buffers b) {
  float first[8], second[8];
  for (int index = 0; index < 8; ++index) first[index] = second[index] = b.zeros[index];
  set_next(first, 6 + b.one);
  set(second, 0);
  b.out[T] = last_before(first + 8, 1 + T % 8) + second[T % 8];
}

__global__ void shared_in_callee(Buffers b) {
  __shared__ float first[64], second[64];
  set(second, T);
  __syncthreads();
  set(first, (second - first) * b.one + T);
}

// These mean to walk over both members.
__global__ void flattened(Buffers b) {
  __shared__ Pair pair;
  float *all = &pair.first[0], *from = pair.first, *to = pair.second;
  for (unsigned index = T; index < 128; index += blockDim.x) all[index] = index;
  for (int turn = 0; turn < 3 + b.one; ++turn) {
    __syncthreads();
    to[T] = from[63 - T] + 1;
    float* const written = to;
    to = from;
    from = written;
  }
  __syncthreads();
  b.out[T] = reinterpret_cast<float*>(&pair)[2 * T] + pair.first[T];
}

__global__ void either_alias(Buffers b) {
  __shared__ Pair pair;
  float* low = pair.first;
  float* high = pair.second;
  if (T % 2 == 0)
    low[T] = 1;
  else
    high[T] = 1;
  __syncthreads();
  b.out[T] = low[0];
}

__global__ void nothing(Buffers /*b*/) {}

int main(int argc, char** argv) {
  static const int shift = argc > 2 ? std::stoi(argv[2]) : 1;
  const auto shifted = [](Buffers& b) { b.one = shift; };
  return run_case(argv[1],
                  {{"of_template", of_template<short, 32>, 64, shifted},
                   CASE(by_reference, 64, shifted),
                   CASE(as_argument, 64, shifted),
                   CASE(by_alias, 64, shifted),
                   CASE(by_atomic, 64, shifted),
                   CASE(by_method, 64, shifted),
                   CASE(of_constant, 64, shifted),
                   CASE(local_in_callee, 64, shifted),
                   CASE(shared_in_callee, 64, shifted),
                   CASE(flattened),
                   CASE(either_alias),
                   {"of_cast", nothing, 1, [](Buffers& b) { of_cast<<<1, 64>>>(b.zeros, b.out, shift); }},
                   {"past_last", nothing, 1,
                    [](Buffers& b) { past_last<<<1, 64>>>(reinterpret_cast<Pair*>(b.zeros), b.out, shift); }},
                   {"by_value", nothing, 1, [](Buffers& b) { by_value<<<1, 64>>>({}, b.out, 3 + shift); }},
                   {"grid_constant", nothing, 1, [](Buffers& b) { grid_constant<<<1, 64>>>({}, b.out, 3 + shift); }}});
}
