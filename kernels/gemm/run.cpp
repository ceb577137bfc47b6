// One planned GEMM: pack, multiply, reduce.
#include <atomic>
#include <utility>

#include "gemm/launchers.hpp"
#include "gemm/pack.hpp"

namespace bankshot::kernels {
namespace {

constexpr int workspace_alignment = 256;

bool needs_packing(const Operand& x, int rows, int k, Family family) {
  switch (family) {
    case Family::hopper: return !x.aligned;
    case Family::mma: return !x.aligned || (x.k_major ? k : rows) % 8 != 0;
    case Family::split: return true;
    case Family::ffma: return false;
  }
  return false;
}

// A different 64-bit pattern for every launch, far from any that data tends to have.
uint64_t next_token() {
  static std::atomic<uint64_t> launches{1};
  return launches++ * 0x9E3779B97F4A7C15;
}

// The workspace holds packed A, packed B, the sums of the slices and their flags, in this order.
struct Stages {
  bool split;
  Packing a, b;
  Schedule schedule;

  Stages(const Problem& problem, const Plan& plan, const Device& device)
      : split(configs[plan.config].family == Family::split), schedule(make_schedule(problem, plan, device)) {
    const auto pack = [&](const Operand& x, int rows) {
      const bool wanted = needs_packing(x, rows, problem.k, configs[plan.config].family);
      return wanted ? plan_packing(x, rows, problem.k, problem.batch, split) : Packing{};
    };
    a = pack(problem.a, problem.d.m);
    b = pack(problem.b, problem.d.n);
    b.low_piece_first = true;
  }

  size_t b_offset() const { return round_up(a.bytes, workspace_alignment); }
  size_t partials_offset() const { return b_offset() + round_up(b.bytes, workspace_alignment); }
  size_t flags_offset() const {
    return partials_offset() + schedule.partial_count() * schedule.partial_elements() * sizeof(float);
  }
  size_t bytes() const {
    const size_t used = flags_offset() + schedule.partial_count() * flags_per_partial * sizeof(uint64_t);
    return used == 0 ? 0 : used + workspace_alignment;
  }
};

}  // namespace

size_t workspace_bytes(const Problem& problem, const Plan& plan, const Device& device) {
  return problem.k == 0 ? 0 : Stages(problem, plan, device).bytes();
}

void run_gemm(const Problem& problem, const Plan& plan, const Device& device, void* workspace, cudaStream_t stream) {
  if (problem.k == 0) {
    // Only the epilogue is left: the reduction of every tile over no slices.
    Schedule schedule = make_schedule(problem, plan, device);
    schedule.cut_tiles = Divisor(std::exchange(schedule.whole_tiles, 0));
    return launch_reduce({problem, plan, schedule, device, stream});
  }
  Stages stages(problem, plan, device);
  const Scratch scratch(device, workspace == nullptr ? stages.bytes() : 0, stream);
  const auto base =
      round_up(reinterpret_cast<uintptr_t>(workspace != nullptr ? workspace : scratch.data()), workspace_alignment);
  stages.a.copy.data = reinterpret_cast<void*>(base);
  stages.b.copy.data = reinterpret_cast<void*>(base + stages.b_offset());
  stages.schedule.partials = reinterpret_cast<float*>(base + stages.partials_offset());

  stages.schedule.flags = reinterpret_cast<uint64_t*>(base + stages.flags_offset());
  stages.schedule.token = next_token();

  GemmLaunch gemm{problem, plan, stages.schedule, device, stream};
  if (stages.a.bytes > 0) gemm.problem.a = stages.a.copy;
  if (stages.b.bytes > 0) gemm.problem.b = stages.b.copy;
  if (stages.a.bytes + stages.b.bytes > 0) launch_pack(stages.a, stages.b, stages.split, device, stream);
  switch (configs[plan.config].family) {
    case Family::hopper:
    case Family::split: launch_hopper(gemm); break;
    case Family::mma: launch_mma(gemm); break;
    case Family::ffma: launch_ffma(gemm); break;
  }
  if (gemm.schedule.helpers > 0 && gemm.schedule.owners == 0) launch_reduce(gemm);
}

}  // namespace bankshot::kernels
