// Kernels of a library, of which one calls the user's code and one has blocks that wait for earlier blocks.
#include <thrust/device_vector.h>
#include <thrust/scan.h>

#include <cstdio>

struct Tenth {
  const int* table;
  __device__ void operator()(int& value) const { value = table[value * 10]; }
};

int main() try {
  thrust::device_vector<int> values(1 << 17, 1);
  thrust::inclusive_scan(values.begin(), values.end(), values.begin());
  thrust::for_each_n(values.begin(), 1, Tenth{values.data().get()});
  printf("%d %d\n", int{values.front()}, int{values.back()});
} catch (const std::exception& error) {
  puts(error.what());
  return 1;
}
