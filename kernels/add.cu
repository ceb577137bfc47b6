// out = a + b at the speed of memory: each thread makes one aligned 16-byte store.

#include "common/device.hpp"
#include "common/elements.cuh"
#include "common/launch.hpp"
#include "common/region.hpp"
#include "instructions/sync.cuh"

namespace bankshot::kernels {
namespace {

constexpr int threads = 1024;

struct Params {
  const void *a, *b;
  void* out;
  int64_t a_ld, b_ld, out_ld;
  int64_t runs, run_length;
  uint64_t vectors_per_run;
};

template <class T>
__global__ void __launch_bounds__(threads) add_runs(const __grid_constant__ Params params) {
  constexpr int width = vector_elements<T>;
  const uint64_t vector = uint64_t{blockIdx.x} * threads + threadIdx.x;
  const int64_t run = params.runs == 1 ? 0 : vector / params.vectors_per_run;
  let_next_kernel_start();
  wait_for_previous_kernel();
  if (run >= params.runs) return;
  T* out = static_cast<T*>(params.out) + run * params.out_ld;
  // The first vector of a run may start before it.
  const int64_t start = (vector - run * params.vectors_per_run) * width - misalignment(out, vector_bytes) / sizeof(T);
  const int64_t begin = -start, end = params.run_length - start;
  const T* a = static_cast<const T*>(params.a) + run * params.a_ld + start;
  const T* b = static_cast<const T*>(params.b) + run * params.b_ld + start;

  const auto sum = [](Vector<T> x, const Vector<T>& y) {
#pragma unroll
    for (int i = 0; i < width; ++i) x.at[i] += y.at[i];
    return x;
  };
  if (begin <= 0 && end >= width && misalignment(a, vector_bytes) == 0 && misalignment(b, vector_bytes) == 0) {
    return store_whole(out + start, sum(load_aligned<width>(a), load_aligned<width>(b)));
  }
  // An input that is aligned otherwise is read element by element; L1 turns that back into whole sectors.
  store_clipped(out + start, sum(load_clipped(a, begin, end), load_clipped(b, begin, end)), begin, end);
}

void add(const bankshot_add_args& args, cudaStream_t stream) {
  require(args.rows >= 0 && args.cols >= 0, BANKSHOT_NEGATIVE_SIZE);
  if (args.rows == 0 || args.cols == 0) return;
  require(args.a.layout == args.out.layout && args.b.layout == args.out.layout, BANKSHOT_BAD_LAYOUT);
  const Region a = input_region(args.a, args.dtype, args.rows, args.cols, 1);
  const Region b = input_region(args.b, args.dtype, args.rows, args.cols, 1);
  Region out = output_region(args.out, args.dtype, args.rows, args.cols, 1);
  require((a == out || !may_overlap(a, out)) && (b == out || !may_overlap(b, out)), BANKSHOT_OVERLAP);
  const Device& device = current_device();

  // Dense matrices are one long run.
  if (a.pitch == out.run_bytes && b.pitch == out.run_bytes && out.pitch == out.run_bytes) {
    out = {out.address, out.run_bytes * out.runs};
  }
  const int64_t vectors_per_run = ceil_div(out.run_bytes, vector_bytes) + (out.aligned_to(vector_bytes) ? 0 : 1);
  const Params params{args.a.data,
                      args.b.data,
                      const_cast<void*>(args.out.data),
                      args.a.ld,
                      args.b.ld,
                      args.out.ld,
                      out.runs,
                      out.run_bytes / element_bytes(args.dtype),
                      static_cast<uint64_t>(vectors_per_run)};

  with_type(args.dtype, [&]<class T>(T) {
    enqueue(add_runs<T>,
            {.blocks = ceil_div(out.runs * vectors_per_run, threads),
             .threads = threads,
             .starts_early = device.is_hopper(),
             .stream = stream},
            params);
  });
}

}  // namespace
}  // namespace bankshot::kernels

bankshot_status bankshot_add(const bankshot_add_args* args, bankshot_stream stream) {
  using namespace bankshot::kernels;
  return guarded([&] { add(read_arguments(args), stream); });
}
