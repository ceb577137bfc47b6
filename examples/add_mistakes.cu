// Good kernels under bad launches. All but the last give the right answer, so no test of the result finds them.
#include "add_kernels.cuh"

int main(int argc, char** argv) {
  Example example(argc, argv, {128, 64, 16384});
  const size_t n = example.n(), count = n * n;
  const AddProblem host(count);
  const DeviceArray<float> a(host.a), b(host.b), c(count);
  const auto run = [&](const char* name, auto launch) { example.run(name, c, host.sum, launch); };

  // Half of the idiom for rounding up: the division by 512 is missing.
  run("undivided grid", [&] { thread_per_element<<<count + 511, 512>>>(a, b, c, count); });

  // The kernel never reads threadIdx.y, so two threads compute each sum.
  run("unused block.y", [&] { row_pieces<<<dim3(blocks_for(n, 3), n), dim3(3, 2)>>>(a, b, c, n); });

  // Four threads in a warp of 32 lanes.
  run("2 x 2 blocks", [&] { tiles<<<dim3(n / 2, n / 2), dim3(2, 2)>>>(a, b, c, n); });

  // The lanes of a warp go down a column.
  run("1 x 64 blocks", [&] { tiles<<<dim3(n, n / 64), dim3(1, 64)>>>(a, b, c, n); });

  // A warp's 128 bytes start inside a sector, and so reach into a fifth.
  constexpr size_t shift = 11;
  const DeviceArray<float> rest(count - shift);
  example.run("shifted inputs", rest, {host.sum.begin() + shift, host.sum.end()},
              [&] { unrolled<<<blocks_for(count, 2 * 256), 256>>>(a + shift, b + shift, rest, count - shift); });

  // More than 1,024 threads in a block. Nothing runs, and only cudaGetLastError says so.
  one_block<<<1, count>>>(a, b, c, count);
  example.expect("a block that is too large", cudaGetLastError() != cudaSuccess);
  return example.finish();
}
