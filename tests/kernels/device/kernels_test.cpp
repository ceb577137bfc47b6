// Every compiled GEMM kernel, under plans that the cost model might never pick for shapes this small.
#include "gemm/launchers.hpp"
#include "gemm_trial.hpp"

namespace bankshot::testing {
namespace {

using kernels::Config;
using kernels::configs;
using kernels::Family;
using kernels::Plan;

class PortableKernels : public DeviceTest {};

class HopperKernels : public DeviceTest {
 protected:
  void SetUp() override {
    DeviceTest::SetUp();
    if (!IsSkipped() && !kernels::current_device().is_hopper()) GTEST_SKIP() << "not a Hopper GPU";
  }
};

struct Scenario {
  int cluster_m, cluster_n;
  int tiles_m, tiles_n, batch;  // of a cluster; the last row and column are partly filled
  int workers;
  int slices;
  bool owned;
  int steps;
  int layers = 1;
};

// Few workers make a small problem take several waves.
constexpr Scenario unclustered[] = {
    {1, 1, 1, 1, 1, 3, 1, false, 2},   // less than a tile
    {1, 1, 3, 2, 1, 2, 1, false, 3},   // waves that end before the tile before is written
    {1, 1, 1, 2, 2, 3, 3, false, 7},   // a batch whose last wave is reduced by a second kernel
    {1, 1, 2, 1, 1, 1, 1, false, 19},  // laps of the ring
    {1, 1, 1, 3, 1, 1, 1, false, 9},   // C arrives while the tile before leaves
};
constexpr Scenario clustered[] = {
    {2, 1, 1, 2, 1, 1, 1, false, 9},  //
    {1, 2, 1, 1, 1, 4, 3, true, 8},   // an owner with two helpers
    {1, 1, 1, 5, 1, 3, 2, true, 6},   // one helper for two owners
    {1, 1, 1, 3, 1, 5, 3, true, 9},   // two helpers for three owners, of which one is helped by both
    {2, 2, 1, 1, 1, 2, 2, false, 4},     {3, 2, 1, 1, 1, 2, 2, true, 3},
    {2, 3, 1, 1, 1, 1, 1, false, 2},     {1, 1, 1, 2, 1, 2, 1, false, 5, 3},  // layers of unequal length
    {2, 1, 1, 1, 1, 1, 1, false, 11, 2},                                      // layers that multicast
    {1, 1, 1, 1, 1, 1, 1, false, 8, 8},                                       // more layers than some tiles have warps
    {4, 2, 1, 1, 1, 1, 1, false, 26},  // each warp releases the stages of two blocks
};

// The Hopper kernel has code of its own for these.
enum class Tail : std::uint8_t { random, none, bias, residual, activation };

void set_tail(GemmTrial& trial, Tail tail) {
  trial.args.alpha = 1;
  trial.args.beta = tail == Tail::residual ? 1.7F : 0;
  if (trial.args.c.data == nullptr) trial.args.c = trial.c.argument();
  trial.args.bias = tail == Tail::bias || tail == Tail::activation ? trial.bias.argument().data : nullptr;
  trial.args.activation = tail == Tail::activation ? BANKSHOT_GELU : BANKSHOT_IDENTITY;
}

void run_scenario(int index, const Scenario& scenario, int layouts, Random& random, Tail tail = Tail::random) {
  const Config& config = configs[index];
  if ((config.family == Family::tiny && scenario.slices > 1) || (config.family == Family::split && scenario.layers > 1))
    return;
  SCOPED_TRACE(::testing::Message() << "config " << index << ", cluster " << scenario.cluster_m << "x"
                                    << scenario.cluster_n << ", slices " << scenario.slices << ", layers "
                                    << scenario.layers);
  const auto ragged = [&](int tiles, int tile) {
    return tiles * tile - (random.one_in(2) ? random.between(0, tile - 1) : random.between(0, tile / 8 - 1) * 8);
  };
  const bool fp32 =
      config.family == Family::split || config.family == Family::ffma || config.family == Family::ffma_small;
  const int path = config.family == Family::split ? BANKSHOT_PATH_SPLIT
                   : config.family == Family::mma ? BANKSHOT_PATH_MMA
                                                  : BANKSHOT_PATH_AUTO;
  const bool wide =
      config.family == Family::wide || (config.family == Family::mma && scenario.slices == 1 && random.one_in(3));
  const bool gated = tail == Tail::random && config.family == Family::hopper &&
                     (scenario.slices == 1 || scenario.owned) && random.one_in(4);
  const int step = gated ? 2 * kernels::gate_run : config.width_step_for(layouts % 2 == 0, layouts / 2 == 1);
  const int tile_n = step * random.between(1, config.tile_n / step);
  const int n = ragged(scenario.tiles_n, tile_n * scenario.cluster_n);
  SCOPED_TRACE(::testing::Message() << "width " << tile_n << (gated ? ", gated" : ""));
  GemmTrial trial(random,
                  {fp32 ? BANKSHOT_F32 : random.between(BANKSHOT_F16, BANKSHOT_BF16), path,
                   ragged(scenario.tiles_m, config.tile_m * scenario.cluster_m),
                   gated ? kernels::round_up(n, layouts / 2 == 1 ? 2 : 16) : n, ragged(scenario.steps, config.tile_k),
                   scenario.batch, wide, gated},
                  layouts);
  if (tail != Tail::random) set_tail(trial, tail);
  if (config.family == Family::hopper && !config.has_spare_tile()) trial.args.beta = 0;
  const bool shares_sms =
      !config.is_hopper() || (scenario.cluster_m * scenario.cluster_n == 1 && scenario.slices == 1 && random.one_in(2));
  const Plan plan{index,
                  tile_n,
                  scenario.cluster_m,
                  scenario.cluster_n,
                  scenario.slices,
                  scenario.owned,
                  shares_sms ? config.blocks_per_sm : 1,
                  scenario.layers,
                  scenario.layers == 1 && random.one_in(4),
                  2 * config.tile_m * scenario.cluster_m};
  kernels::Device device = kernels::current_device();
  // Slices that no owner adds need a worker each.
  if (plan.blocks_per_sm == 1 || config.is_hopper()) device.clusters[plan.cluster_blocks()] = scenario.workers;
  ASSERT_TRUE(kernels::validate(trial.args));
  const kernels::Problem problem = kernels::make_problem(trial.args);
  // A vector changes its layout, and with it the widths.
  if (tile_n % config.width_step_for(problem.a.k_major, problem.b.k_major) != 0) return;
  if (config.family == Family::ffma_small && !(problem.a.aligned && problem.b.aligned)) return;
  // Whatever a raised flag looks like, the workspace starts with no zero in it, and its sums are NaNs.
  const size_t bytes = workspace_bytes(problem, plan, device) + 1;
  const DeviceMemory workspace = device_memory(bytes);
  ASSERT_EQ(cudaMemset(workspace.get(), 0xFF, bytes), cudaSuccess);
  run_gemm(problem, plan, device, workspace.get(), nullptr);
  trial.check();
}

// Each round turns the four pairs of layouts one scenario further.
void run_family(Family family, int rounds) {
  for (int index = 0; index < static_cast<int>(configs.size()); ++index) {
    if (configs[index].family != family || !fits(configs[index], kernels::current_device())) continue;
    Random random(index);
    for (int round = 0; round < rounds; ++round) {
      int layouts = index + round;
      for (const Scenario& scenario : unclustered) run_scenario(index, scenario, layouts++ % 4, random);
      if (!configs[index].is_hopper()) continue;
      for (const Scenario& scenario : clustered) run_scenario(index, scenario, layouts++ % 4, random);
    }
  }
}

TEST_F(HopperKernels, SixteenBit) { run_family(Family::hopper, 2); }
TEST_F(HopperKernels, Wide) { run_family(Family::wide, 1); }
TEST_F(HopperKernels, Split) { run_family(Family::split, 1); }
TEST_F(PortableKernels, Mma) { run_family(Family::mma, 1); }
TEST_F(PortableKernels, Ffma) { run_family(Family::ffma, 2); }
TEST_F(PortableKernels, Tiny) { run_family(Family::tiny, 8); }
TEST_F(PortableKernels, SmallFfma) { run_family(Family::ffma_small, 9); }

TEST_F(HopperKernels, CommonTails) {
  constexpr Scenario one_tile{1, 1, 1, 1, 1, 1, 1, false, 13}, waves{1, 1, 1, 3, 1, 1, 1, false, 3};
  Random random(7);
  for (const int rows : {64, 128, 192}) {
    for (const Tail tail : {Tail::none, Tail::bias, Tail::residual, Tail::activation}) {
      for (const Scenario& scenario : {one_tile, waves})
        run_scenario(find_config(Family::hopper, rows), scenario, 2, random, tail);
    }
  }
}

TEST_F(HopperKernels, FullSweep) {
  run_family(Family::hopper, 20);
  run_family(Family::wide, 4);
  run_family(Family::split, 8);
}

TEST_F(PortableKernels, FullSweep) {
  run_family(Family::mma, 8);
  run_family(Family::ffma, 8);
  run_family(Family::ffma_small, 40);
}

}  // namespace
}  // namespace bankshot::testing
