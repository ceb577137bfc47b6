// Ten correct ways to add two n x n matrices. Two of them are slow. The kernels are in add_kernels.cuh.
#include "add_kernels.cuh"

int main(int argc, char** argv) {
  Example example(argc, argv, {384, 1, 16384});
  const size_t n = example.n(), count = n * n;
  const AddProblem host(count);
  const DeviceArray<float> a(host.a), b(host.b), c(count);
  const auto run = [&](const char* name, auto launch) { example.run(name, c, host.sum, launch); };

  int sms = 0;
  check(cudaDeviceGetAttribute(&sms, cudaDevAttrMultiProcessorCount, 0));
  const dim3 tile(32, 8), tile_grid(blocks_for(n, tile.x), blocks_for(n, tile.y));

  run("thread_per_element", [&] { thread_per_element<<<blocks_for(count, 256), 256>>>(a, b, c, count); });
  run("one_block", [&] { one_block<<<1, 1024>>>(a, b, c, count); });
  run("block_per_element", [&] { block_per_element<<<count, 1>>>(a, b, c); });
  run("unrolled", [&] { unrolled<<<blocks_for(count, 2 * 256), 256>>>(a, b, c, count); });
  run("row_pieces", [&] { row_pieces<<<dim3(blocks_for(n, 128), n), 128>>>(a, b, c, n); });
  run("tiles", [&] { tiles<<<tile_grid, tile>>>(a, b, c, n); });
  run("grid_stride", [&] { grid_stride<<<8 * sms, 256>>>(a, b, c, count); });
  run("vectorised", [&] { vectorised<<<blocks_for(count, 4 * 256), 256>>>(a, b, c, count); });

  // TMA needs rows that are a multiple of 16 bytes apart, so it takes the pitched matrices too.
  const DeviceArray<float> a_rows(host.a, n), b_rows(host.b, n), c_rows(count, n);
  const size_t pitch = c_rows.pitch();
  example.run("pitched", c_rows, host.sum, [&] { pitched<<<tile_grid, tile>>>(a_rows, b_rows, c_rows, n, pitch); });

  const auto map_of = [&](float* matrix) {
    return tensor_map(CU_TENSOR_MAP_DATA_TYPE_FLOAT32, matrix, n, pitch, tma_rows, tma_columns,
                      CU_TENSOR_MAP_SWIZZLE_NONE);
  };
  const CUtensorMap a_map = map_of(a_rows), b_map = map_of(b_rows), c_map = map_of(c_rows);
  const dim3 tma_grid(blocks_for(n, tma_columns), blocks_for(n, tma_rows));
  example.run("with_tma", c_rows, host.sum, [&] { with_tma<<<tma_grid, 256>>>(a_map, b_map, c_map); });
  return example.finish();
}
