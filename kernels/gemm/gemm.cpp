// The C entry points of GEMM.
#include <algorithm>
#include <cstddef>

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
  const auto skip = [&](bankshot_matrix& x, int dtype, int64_t row, int64_t col) {
    const int64_t offset = x.layout == BANKSHOT_ROW_MAJOR ? row * x.ld + col : col * x.ld + row;
    x.data = advanced(x.data, dtype, offset + matrices * x.batch_stride);
  };
  skip(args.a, args.dtype, rows, 0);
  skip(args.b, args.dtype, 0, cols);
  skip(args.c, output_dtype(args), rows, cols);
  skip(args.d, output_dtype(args), rows, cols);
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

// The Hopper kernel gates its own sums, if D is what its epilogue writes and TMA can start a box at the values.
bool gates_in_a_pass(const bankshot_gemm_args& args, const Device& device) {
  if (args.gated == 0) return false;
  const bool staged = device.is_hopper() && args.path == BANKSHOT_PATH_AUTO && output_dtype(args) != BANKSHOT_F32;
  const bool b_k_major = args.b.layout == BANKSHOT_COL_MAJOR && args.k > 1;
  return !staged || !has_product(args) || args.d.layout != BANKSHOT_ROW_MAJOR || args.n > max_extent ||
         (!b_k_major && args.n / 2 % 8 != 0);
}

// The product that such a pass starts from. It comes first in the workspace.
bankshot_gemm_args ungated(bankshot_gemm_args args, const void* product) {
  args.gated = 0;
  args.activation = BANKSHOT_IDENTITY;
  args.output = BANKSHOT_OUTPUT_F32;
  args.d = {product, args.n, args.m * args.n, BANKSHOT_ROW_MAJOR};
  return args;
}

size_t ungated_bytes(const bankshot_gemm_args& args) { return args.batch * args.m * args.n * sizeof(float); }

size_t workspace_for(const bankshot_gemm_args& args, const Device& device) {
  if (gates_in_a_pass(args, device)) {
    const auto* any_aligned = reinterpret_cast<const void*>(uintptr_t{workspace_alignment});
    return workspace_alignment + ungated_bytes(args) + workspace_for(ungated(args, any_aligned), device);
  }
  size_t bytes = 0;
  for_each_part(args, device, [&](const Problem& problem, const Plan& plan) {
    bytes = std::max(bytes, workspace_bytes(problem, plan, device));
  });
  return bytes;
}

void multiply(const bankshot_gemm_args& args, const Device& device, void* workspace, cudaStream_t stream) {
  if (!gates_in_a_pass(args, device)) {
    return for_each_part(args, device, [&](const Problem& problem, const Plan& plan) {
      run_gemm(problem, plan, device, workspace, stream);
    });
  }
  const Scratch scratch(workspace == nullptr ? workspace_for(args, device) : 0, stream);
  const auto start = reinterpret_cast<uintptr_t>(workspace != nullptr ? workspace : scratch.data());
  auto* product = reinterpret_cast<float*>(round_up(start, workspace_alignment));
  multiply(ungated(args, product), device, product + args.batch * args.m * args.n, stream);
  launch_gate({product, args.batch, args.m, args.n / 2, args.activation, args.d}, output_dtype(args), device, stream);
}

}  // namespace
}  // namespace bankshot::kernels

using namespace bankshot::kernels;

bankshot_status bankshot_gemm(const bankshot_gemm_args* given, bankshot_stream stream) {
  return guarded([&] {
    const bankshot_gemm_args args = read_arguments(given, offsetof(bankshot_gemm_args, gated));
    if (!validate(args)) return;
    const Device& device = current_device();
    require(args.workspace == nullptr || args.workspace_bytes >= workspace_for(args, device),
            BANKSHOT_WORKSPACE_TOO_SMALL);
    multiply(args, device, args.workspace, stream);
  });
}

bankshot_status bankshot_gemm_workspace_size(const bankshot_gemm_args* given, size_t* bytes) {
  return guarded([&] {
    require(bytes != nullptr, BANKSHOT_NULL_POINTER);
    const bankshot_gemm_args args = read_arguments(given, offsetof(bankshot_gemm_args, gated));
    *bytes = validate(args) ? workspace_for(args, current_device()) : 0;
  });
}
