// One planned GEMM: pack, multiply, reduce.
#include "gemm/launchers.hpp"
#include "gemm/pack.hpp"

namespace bankshot::kernels {
namespace {

bool needs_packing(const Operand& x, int rows, int k, Family family) {
  switch (family) {
    case Family::hopper:
    case Family::wide: return !x.aligned;
    case Family::mma: return !x.aligned || (x.k_major ? k : rows) % 8 != 0;
    case Family::split: return true;
    case Family::tiny:
    case Family::ffma:
    case Family::ffma_small: return false;
  }
  return false;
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
    b = pack(problem.b, problem.b_rows());
    b.low_piece_first = true;
  }

  size_t b_offset() const { return round_up(a.bytes, workspace_alignment); }
  size_t partials_offset() const { return b_offset() + round_up(b.bytes, workspace_alignment); }
  size_t flags_offset() const {
    return partials_offset() + schedule.cut.slots() * schedule.partial_elements() * sizeof(float);
  }
  size_t bytes() const {
    const size_t used = flags_offset() + schedule.cut.slots() * flags_per_partial * sizeof(uint32_t);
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
    schedule.whole_tiles = 0;
    schedule.cut = {.fine_tiles = Divisor(static_cast<int>(tile_count(problem, plan)))};
    return launch_reduce({problem, plan, schedule, device, stream});
  }
  Stages stages(problem, plan, device);
  const Scratch scratch(workspace == nullptr ? stages.bytes() : 0, stream);
  const auto base =
      round_up(reinterpret_cast<uintptr_t>(workspace != nullptr ? workspace : scratch.data()), workspace_alignment);
  stages.a.copy.data = reinterpret_cast<void*>(base);
  stages.b.copy.data = reinterpret_cast<void*>(base + stages.b_offset());
  stages.schedule.partials = reinterpret_cast<float*>(base + stages.partials_offset());
  stages.schedule.flags = reinterpret_cast<uint32_t*>(base + stages.flags_offset());

  GemmLaunch gemm{problem, plan, stages.schedule, device, stream};
  if (stages.a.bytes > 0) gemm.problem.a = stages.a.copy;
  if (stages.b.bytes > 0) gemm.problem.b = stages.b.copy;
  if (stages.a.bytes + stages.b.bytes > 0) launch_pack(stages.a, stages.b, stages.split, device, stream);
  if (gemm.schedule.cut.owners > 0) launch_lower_flags(gemm);
  switch (configs[plan.config].family) {
    case Family::hopper:
    case Family::wide:
    case Family::split: launch_hopper(gemm); break;
    case Family::mma: launch_mma(gemm); break;
    case Family::tiny: launch_tiny(gemm); break;
    case Family::ffma: launch_ffma(gemm); break;
    case Family::ffma_small: launch_small_ffma(gemm); break;
  }
  if (gemm.schedule.cut.helpers > 0 && gemm.schedule.cut.owners == 0) launch_reduce(gemm);
}

}  // namespace bankshot::kernels
