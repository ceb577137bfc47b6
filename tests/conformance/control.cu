// Branches, calls, the stack, and the functions that the driver supplies.
#include "cases.cuh"

__device__ __noinline__ int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }

__global__ void recursion(Result* results) { results[threadIdx.x] = fibonacci(static_cast<int>(threadIdx.x % 13)); }

struct Mixed {
  char tag;
  short parts[5];
  double weight;
};

__device__ __noinline__ Mixed bump(Mixed mixed, int part, signed char by) {
  mixed.parts[part] = static_cast<short>(mixed.parts[part] + by);
  mixed.weight *= by;
  return mixed;
}

__global__ void structs_by_value(Result* results) {
  const int thread = static_cast<int>(threadIdx.x);
  Mixed mixed{'a', {1, 2, 3, 4, 5}, 0.5};
  for (int round = 0; round < thread % 4; ++round)
    mixed = bump(mixed, (thread + round) % 5, static_cast<signed char>(-thread));
  results[thread] = scramble(mixed.parts[thread % 5] + mixed.tag) ^ __double_as_longlong(mixed.weight);
}

__device__ int twice(int x) { return 2 * x; }
__device__ int squared(int x) { return x * x; }
__device__ int (*operations[])(int) = {twice, squared, fibonacci};

__global__ void function_pointers(Result* results) {
  results[threadIdx.x] = operations[threadIdx.x % 3](static_cast<int>(threadIdx.x % 11));
}

struct Shape {
  __device__ virtual int area() const = 0;
  __device__ virtual ~Shape() {}  // NOLINT(modernize-use-equals-default)
};

template <int Sides>
struct Polygon : Shape {
  __device__ explicit Polygon(int length) : side(length) {}
  __device__ int area() const override { return Sides * side * side; }
  int side;
};

__global__ void virtual_calls_on_the_heap(Result* results) {
  const int thread = static_cast<int>(threadIdx.x);
  Shape* volatile shape = thread % 3 == 0 ? static_cast<Shape*>(new Polygon<3>(thread)) : new Polygon<5>(thread);
  results[thread] = shape->area();
  delete shape;
}

__global__ void exhausted_heap(Result* results) {
  void* block = malloc(std::size_t{1} << 30);
  results[0] = block == nullptr ? 1 : 2;
  free(block);
}

__global__ void jump_table(Result* results) {
  unsigned value = threadIdx.x;
  asm volatile(
      "{ targets: .branchtargets zero, one, two;\n"
      "brx.idx %1, targets;\n"
      "zero: add.u32 %0, %0, 100;\n"
      "one: mul.lo.u32 %0, %0, 3; bra done;\n"
      "two: not.b32 %0, %0;\n"
      "done: }"
      : "+r"(value)
      : "r"(threadIdx.x % 3));
  results[threadIdx.x] = value;
}

__global__ void tangled_loops(Result* results) {
  Result state = scramble(threadIdx.x);
  if (state % 5 == 0) goto middle;  // a second way into the loop
  while (state % 23 != 0) {
    state = scramble(state);
    if (state % 3 == 0) continue;
  middle:
    for (unsigned inner = 0; inner < state % 7; ++inner) {
      state += inner;
      if (state % 97 == 0) goto done;
      if (state % 11 == 0) break;
    }
    state = scramble(state);
    if (state % 61 == 0) return;
  }
done:
  results[threadIdx.x] = state;
}

__device__ __noinline__ Result sum_of(const Result* values, unsigned count) {
  Result sum = 0;
  for (unsigned index = 0; index < count; ++index) sum = sum * 3 + values[index];
  return sum;
}

__global__ void stack_arrays(Result* results) {
  const unsigned count = threadIdx.x % 9 + 1;
  Result fixed[9];
  auto* sized = static_cast<Result*>(alloca(count * sizeof(Result)));
  for (unsigned index = 0; index < count; ++index)
    sized[count - 1 - index] = fixed[index] = scramble(index + threadIdx.x);
  results[threadIdx.x] = sum_of(fixed, count) ^ sum_of(sized, count);
}

__global__ void indices(Result* results) {
  unsigned lane = 0, below = 0, above = 0;
  asm("mov.u32 %0, %%laneid; mov.u32 %1, %%lanemask_le; mov.u32 %2, %%lanemask_gt;"
      : "=r"(lane), "=r"(below), "=r"(above));
  const unsigned block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
  const unsigned thread = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
  results[block * blockDim.x * blockDim.y * blockDim.z + thread] = scramble(lane) + below + scramble(above) + gridDim.z;
}

__global__ void printing(Result* results) {
  results[0] = printf("[%d] [%5u] [%-6x] [%#o] [%+lld] [%llX] [%hd] [%c] [%%]\n", -7, 42U, 0xbeefU, 8U, 1LL << 40,
                      ~0ULL, -3, 'q');
  results[1] = printf("[%f] [%10.3e] [%g] [%a] [%08.2f] [%f] [%G]\n", 1.5F, 12345.678, 1e-9, 0.75, -2.5,
                      __int_as_float(0x7f800000), 1e20);
  results[2] = printf("[%s] [%8s] [%-8.2s] [%*d] [%lu] [%p]\n", "text", "right", "left", 4, 9, 1UL << 33,
                      reinterpret_cast<void*>(0x1230));
  results[3] = printf("no arguments\n") + 1;
}

__global__ void printing_in_lane_order(Result* /*results*/) {
  printf("first %u\n", threadIdx.x);
  printf("second %u\n", threadIdx.x);
}

int main() {
  cudaDeviceSetLimit(cudaLimitStackSize, 8192);
  CASE(recursion, 1, 70);
  CASE(structs_by_value, 1, 64);
  CASE(function_pointers, 1, 64);
  CASE(virtual_calls_on_the_heap, 1, 64);
  CASE(exhausted_heap, 1, 1);
  CASE(jump_table, 1, 40);
  CASE(tangled_loops, 1, 1024);
  CASE(stack_arrays, 1, 64);
  CASE(indices, dim3(2, 3, 2), dim3(5, 3, 7));
  CASE(printing, 1, 1);
  CASE(printing_in_lane_order, 1, 3);
}
