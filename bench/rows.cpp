#include "rows.hpp"

#include "peer.hpp"

namespace bankshot::bench {
namespace {

bankshot_matrix dense(const Array& array, int copy, int64_t cols) {
  return {array.data(copy), cols, 0, BANKSHOT_ROW_MAJOR};
}

// The peer reads half of `traffic_bytes` and writes the other half.
Row against_copy(const char* op, int dtype, int64_t rows, int64_t cols, const Contender& ours, int64_t traffic_bytes) {
  const int copies = copies_for(traffic_bytes);
  const Array source = Array::random_normal(dtype, traffic_bytes / 2 / element_bytes(dtype), 3, copies);
  const Array target(dtype, traffic_bytes / 2 / element_bytes(dtype), copies);
  const auto peer = [&](int copy) {
    check(cudaMemcpyAsync(target.data(copy), source.data(copy), source.bytes(), cudaMemcpyDeviceToDevice, stream()));
  };
  const std::vector<double> seconds = race({ours, peer}, copies, 0.03);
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
  const bankshot_gemm_args first = gemm.args();
  size_t bytes = 0;
  check(bankshot_gemm_workspace_size(&first, &bytes));
  const Array workspace(BANKSHOT_F32, bytes / 4 + 1);
  const Contender ours = [&](int copy) {
    bankshot_gemm_args args = gemm.args(copy);
    args.workspace = workspace.data();
    args.workspace_bytes = bytes;
    check(bankshot_gemm(&args, stream()));
  };
  const Peer peer = fastest_peer(gemm);
  const std::vector<double> seconds = race({ours, peer.run}, gemm.copies, budget_seconds);
  Row row{.op = "gemm",
          .dtype = dtype_name(shape.dtype),
          .shape = {shape.m, shape.n, shape.k},
          .path = shape.path == BANKSHOT_PATH_AUTO  ? "auto"
                  : shape.path == BANKSHOT_PATH_MMA ? "mma"
                                                    : "split",
          .layouts = shape.layouts(),
          .batch = shape.batch,
          .tail = tail_names.at(static_cast<size_t>(shape.tail)),
          .seconds = seconds[0],
          .error = gemm.error_of(ours),
          .peer = peer.name,
          .peer_seconds = seconds[1],
          .peer_error = gemm.peer_error_of(peer.run)};
  row.accurate = row.error <= (shape.path == BANKSHOT_PATH_SPLIT ? 1 : 2) * row.peer_error;
  return row;
}

Row measure_add(int dtype, int64_t rows, int64_t cols) {
  const int64_t traffic = 3 * rows * cols * element_bytes(dtype);
  const int copies = copies_for(traffic);
  const Array a = Array::random_normal(dtype, rows * cols, 1, copies),
              b = Array::random_normal(dtype, rows * cols, 2, copies);
  const Array out(dtype, rows * cols, copies);
  const Contender ours = [&](int copy) {
    const bankshot_add_args args{sizeof args,           dtype, rows, cols, dense(a, copy, cols), dense(b, copy, cols),
                                 dense(out, copy, cols)};
    check(bankshot_add(&args, stream()));
  };
  Row row = against_copy("add", dtype, rows, cols, ours, traffic);
  row.error = out.relative_error(a.plus(b));
  row.accurate = row.error <= (dtype == BANKSHOT_F32 ? 0x1p-24 : dtype == BANKSHOT_F16 ? 0x1p-11 : 0x1p-8);
  return row;
}

Row measure_transpose(int dtype, int64_t rows, int64_t cols) {
  const int64_t traffic = 2 * rows * cols * element_bytes(dtype);
  const int copies = copies_for(traffic);
  const Array in = Array::random_normal(dtype, rows * cols, 1, copies), out(dtype, rows * cols, copies);
  const Contender ours = [&](int copy) {
    const bankshot_transpose_args args{sizeof args,           dtype, rows, cols, 1, dense(in, copy, cols),
                                       dense(out, copy, rows)};
    check(bankshot_transpose(&args, stream()));
  };
  Row row = against_copy("transpose", dtype, rows, cols, ours, traffic);
  row.error = out.relative_error(in.transposed(rows, cols));
  row.accurate = row.error == 0;
  return row;
}

}  // namespace bankshot::bench
