// The C entry points of GEMM.
#include <algorithm>

#include "common/region.hpp"
#include "gemm/launchers.hpp"

namespace bankshot::kernels {
namespace {

// Kernels count rows, columns and tiles in 32 bits.
constexpr int64_t max_extent = int64_t{1} << 30;

const void* advanced(const void* data, int dtype, int64_t elements) {
  if (data == nullptr) return nullptr;
  return reinterpret_cast<const void*>(reinterpret_cast<uintptr_t>(data) + elements * element_bytes(dtype));
}

// The same call on what is left of D without its first rows, columns and matrices.
bankshot_gemm_args remainder(bankshot_gemm_args args, int64_t rows, int64_t cols, int64_t matrices) {
  const auto skip = [&](bankshot_matrix& x, int64_t row, int64_t col) {
    const int64_t offset = x.layout == BANKSHOT_ROW_MAJOR ? row * x.ld + col : col * x.ld + row;
    x.data = advanced(x.data, args.dtype, offset + matrices * x.batch_stride);
  };
  skip(args.a, rows, 0);
  skip(args.b, 0, cols);
  skip(args.c, rows, cols);
  skip(args.d, rows, cols);
  args.bias = advanced(args.bias, args.dtype, cols);
  args.m -= rows;
  args.n -= cols;
  args.batch -= matrices;
  return args;
}

// Nearly every call is one part.
template <class Visit>
void for_each_part(const bankshot_gemm_args& args, const Device& device, const Visit& visit) {
  const int64_t most_tiles = ceil_div(std::min(args.m, max_extent), 32) * ceil_div(std::min(args.n, max_extent), 32);
  const int64_t max_batch = std::max<int64_t>(max_extent / most_tiles, 1);
  for (int64_t matrix = 0; matrix < args.batch; matrix += max_batch) {
    for (int64_t row = 0; row < args.m; row += max_extent) {
      for (int64_t col = 0; col < args.n; col += max_extent) {
        bankshot_gemm_args part = remainder(args, row, col, matrix);
        part.m = std::min(part.m, max_extent);
        part.n = std::min(part.n, max_extent);
        part.batch = std::min(part.batch, max_batch);
        const Problem problem = make_problem(part);
        visit(problem, best_plan(problem, device));
      }
    }
  }
}

size_t workspace_for(const bankshot_gemm_args& args, const Device& device) {
  size_t bytes = 0;
  for_each_part(args, device, [&](const Problem& problem, const Plan& plan) {
    bytes = std::max(bytes, workspace_bytes(problem, plan, device));
  });
  return bytes;
}

}  // namespace
}  // namespace bankshot::kernels

using namespace bankshot::kernels;

bankshot_status bankshot_gemm(const bankshot_gemm_args* args, bankshot_stream stream) {
  return guarded([&] {
    if (!validate(checked_header(args))) return;
    const Device& device = current_device();
    require(args->workspace == nullptr || args->workspace_bytes >= workspace_for(*args, device),
            BANKSHOT_WORKSPACE_TOO_SMALL);
    for_each_part(*args, device, [&](const Problem& problem, const Plan& plan) {
      run_gemm(problem, plan, device, args->workspace, stream);
    });
  });
}

bankshot_status bankshot_gemm_workspace_size(const bankshot_gemm_args* args, size_t* bytes) {
  return guarded([&] {
    require(bytes != nullptr, BANKSHOT_NULL_POINTER);
    *bytes = validate(checked_header(args)) ? workspace_for(*args, current_device()) : 0;
  });
}
