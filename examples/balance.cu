// A block stays on one SM, so a launch lasts at least as long as its longest block.
// The kernel sums n ragged rows, the first of which is very long. All that changes is how they are cut into blocks.
#include <numeric>

#include "support/harness.cuh"

constexpr int short_row = 1024;

// The work of one block.
struct Piece {
  int row, begin, end;
};

__global__ void sum_pieces(const int* values, const Piece* pieces, int* sums) {
  const Piece piece = pieces[blockIdx.x];
  int sum = 0;
  for (int i = piece.begin + threadIdx.x; i < piece.end; i += blockDim.x) sum += values[i];
  for (int distance = 16; distance > 0; distance /= 2) sum += __shfl_down_sync(~0U, sum, distance);
  if (threadIdx.x % 32 == 0) atomicAdd(&sums[piece.row], sum);
}

std::vector<Piece> cut(const std::vector<Piece>& rows, int longest) {
  std::vector<Piece> pieces;
  for (const Piece& row : rows)
    for (int at = row.begin; at < row.end; at += longest)
      pieces.push_back({row.row, at, std::min(at + longest, row.end)});
  return pieces;
}

int main(int argc, char** argv) {
  Example example(argc, argv, {512, 4, 1 << 18});
  const int n = example.n();
  std::vector<Piece> rows{{0, 0, n / 4 * short_row}};
  for (int row = 1; row < n; ++row) rows.push_back({row, rows.back().end, rows.back().end + short_row});
  const auto host = tabulate<int>(rows.back().end, [](size_t i) { return i % 11; });
  const auto expected = tabulate<int>(
      n, [&](size_t i) { return std::accumulate(host.begin() + rows[i].begin, host.begin() + rows[i].end, 0); });

  const DeviceArray<int> values(host), sums(n);
  const auto run = [&](const char* name, const std::vector<Piece>& work) {
    const DeviceArray<Piece> pieces(work);
    example.run(name, sums, expected, [&] {
      sums.fill_bytes(0);
      sum_pieces<<<work.size(), 128>>>(values, pieces, sums);
    });
  };
  run("a block per row", rows);
  run("equal pieces", cut(rows, short_row));
  return example.finish();
}
