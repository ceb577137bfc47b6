#include "rows.hpp"

#include "peer.hpp"

namespace bankshot::bench {
namespace {

bankshot_matrix dense(const Array& array, int64_t cols) { return {array.data(), cols, 0, BANKSHOT_ROW_MAJOR}; }

// The peer reads half of `traffic_bytes` and writes the other half.
Row against_copy(const char* op, int dtype, int64_t rows, int64_t cols, const Contender& ours, size_t traffic_bytes) {
  const Array source = Array::random_normal(dtype, traffic_bytes / 2 / element_bytes(dtype), 3);
  const Array target(dtype, traffic_bytes / 2 / element_bytes(dtype));
  const auto copy = [&] {
    check(cudaMemcpyAsync(target.data(), source.data(), source.bytes(), cudaMemcpyDeviceToDevice));
  };
  const std::vector<double> seconds = race({ours, copy}, 0.03);
  return {.op = op,
          .dtype = dtype_name(dtype),
          .shape = {rows, cols},
          .seconds = seconds[0],
          .peer = "copy",
          .peer_seconds = seconds[1]};
}

}  // namespace

Row measure_gemm(const GemmShape& shape, double budget_seconds) {
  const GemmCase gemm(shape);
  bankshot_gemm_args args = gemm.args();
  check(bankshot_gemm_workspace_size(&args, &args.workspace_bytes));
  const Array workspace(BANKSHOT_F32, args.workspace_bytes / 4 + 1);
  args.workspace = workspace.data();
  const Contender ours = [&] { check(bankshot_gemm(&args, nullptr)); };
  const Peer peer = fastest_peer(gemm);
  const std::vector<double> seconds = race({ours, peer.run}, budget_seconds);
  Row row{.op = "gemm",
          .dtype = dtype_name(shape.dtype),
          .shape = {shape.m, shape.n, shape.k},
          .path = shape.path == BANKSHOT_PATH_AUTO  ? "auto"
                  : shape.path == BANKSHOT_PATH_MMA ? "mma"
                                                    : "split",
          .layouts = shape.layouts(),
          .seconds = seconds[0],
          .error = gemm.error_of(ours),
          .peer = peer.name,
          .peer_seconds = seconds[1],
          .peer_error = gemm.error_of(peer.run)};
  row.accurate = row.error <= (shape.path == BANKSHOT_PATH_SPLIT ? 1 : 2) * row.peer_error;
  return row;
}

Row measure_add(int dtype, int64_t rows, int64_t cols) {
  const Array a = Array::random_normal(dtype, rows * cols, 1), b = Array::random_normal(dtype, rows * cols, 2);
  const Array out(dtype, rows * cols);
  const bankshot_add_args args{sizeof args, dtype, rows, cols, dense(a, cols), dense(b, cols), dense(out, cols)};
  Row row = against_copy("add", dtype, rows, cols, [&] { check(bankshot_add(&args, nullptr)); }, 3 * out.bytes());
  row.error = out.relative_error(a.plus(b));
  row.accurate = row.error <= (dtype == BANKSHOT_F32 ? 0x1p-24 : dtype == BANKSHOT_F16 ? 0x1p-11 : 0x1p-8);
  return row;
}

Row measure_transpose(int dtype, int64_t rows, int64_t cols) {
  const Array in = Array::random_normal(dtype, rows * cols, 1), out(dtype, rows * cols);
  const bankshot_transpose_args args{sizeof args, dtype, rows, cols, 1, dense(in, cols), dense(out, rows)};
  Row row =
      against_copy("transpose", dtype, rows, cols, [&] { check(bankshot_transpose(&args, nullptr)); }, 2 * out.bytes());
  row.error = out.relative_error(in.transposed(rows, cols));
  row.accurate = row.error == 0;
  return row;
}

}  // namespace bankshot::bench
