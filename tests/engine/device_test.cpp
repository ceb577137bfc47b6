#include "engine/device.hpp"

#include <gmock/gmock.h>

#include "model/error.hpp"
#include "model/facts/races.hpp"

namespace bankshot::engine {
namespace {

// Each thread takes a ticket, and stores it at a stride that depends on its block.
constexpr std::string_view tickets = R"(
.version 9.0
.target sm_90
.address_size 64
.global .u32 next;
.entry tickets(.param .u64 out) {
  .reg .b32 %r<6>; .reg .b64 %rd<3>;
  .shared .align 4 .b8 tile[4096];
  atom.global.add.u32 %r0, [next], 1;
  mov.u32 %r1, %tid.x; rem.u32 %r2, %ctaid.x, 32; add.u32 %r2, %r2, 1;
  mul.lo.u32 %r3, %r1, %r2; mad.lo.u32 %r4, %r3, 4, tile;
  st.shared.u32 [%r4], %r0;
  ld.param.u64 %rd0, [out]; mad.wide.u32 %rd1, %r3, 4, %rd0;
  red.global.add.u32 [%rd1], 1;
})";

struct Loaded {
  explicit Loaded(const RunOptions& options) : device(options) {}

  LaunchResult launch(std::uint32_t blocks) {
    return device.launch(*Device::find_kernel(module, "tickets"), {.grid = {blocks}, .block = {32}},
                         std::as_bytes(std::span(&out, 1)));
  }
  std::uint32_t tickets_taken() const {
    return *reinterpret_cast<const std::uint32_t*>(Device::find_variable(module, "next")->begin);
  }

  Device device;
  Module& module = device.load({{.ptx = std::string(tickets)}});
  void* out = device.memory().allocate(4096, machine::MemoryKind::device, "out");
};

TEST(Device, CountsDoNotDependOnTheThreads) {
  Loaded alone({.threads = 1}), together({.threads = 5});
  const LaunchRecord one = alone.launch(3200).record, many = together.launch(3200).record;
  EXPECT_EQ(together.tickets_taken(), 3200 * 32);
  // A stride of s words takes gcd(s, 32) wavefronts, and those sum to 112 over the 32 strides.
  EXPECT_EQ(one.shared.wavefronts, 100 * 112);
  EXPECT_EQ(many.shared.wavefronts, one.shared.wavefronts);
  EXPECT_EQ(many.warp_instructions, one.warp_instructions);
  ASSERT_EQ(many.findings.size(), one.findings.size());
  for (std::size_t index = 0; index < one.findings.size(); ++index)
    EXPECT_EQ(many.findings[index].cause, one.findings[index].cause);
}

TEST(Device, SamplingRunsOnlySomeBlocksAndScalesTheCounts) {
  Loaded whole({}), sampled({.sample_blocks = 10});
  const LaunchRecord record = sampled.launch(1000).record;
  EXPECT_EQ(sampled.tickets_taken(), 10 * 32);
  EXPECT_EQ(record.blocks_run, 10);
  EXPECT_EQ(record.warp_instructions, whole.launch(1000).record.warp_instructions);
}

TEST(Device, LaunchesThatAreNotChosenStillRun) {
  Loaded limited({.kernel_pattern = "^tick", .launch_limit = 1}), unmatched({.kernel_pattern = "other"});
  EXPECT_TRUE(limited.launch(1).record.analysed);
  EXPECT_FALSE(limited.launch(1).record.analysed);
  EXPECT_EQ(limited.tickets_taken(), 64);
  EXPECT_FALSE(unmatched.launch(1).record.analysed);
  EXPECT_THROW(Device({.kernel_pattern = "("}), Error);
}

TEST(Device, VariablesCanBeReset) {
  Loaded loaded({});
  loaded.launch(1);
  Device::reset_variables(loaded.module);
  EXPECT_EQ(loaded.tickets_taken(), 0);
}

TEST(Device, AnInterruptEndsALaunch) {
  Loaded loaded({});
  loaded.device.interrupt();
  EXPECT_EQ(loaded.launch(1 << 30).outcome, Outcome::interrupted);
}

TEST(Device, AModifierThatNobodyImplementsIsRefusedWhenItIsReached) {
  Device device({});
  Module& module = device.load({{.ptx = R"(.version 9.0
    .entry skipped() { .reg .b32 r; ret; add.novel.s32 r, r, r; }
    .entry reached() { .reg .b32 r; add.novel.s32 r, r, r; })"}});
  EXPECT_EQ(device.launch(*Device::find_kernel(module, "skipped"), {}, {}).outcome, Outcome::completed);
  const LaunchResult result = device.launch(*Device::find_kernel(module, "reached"), {}, {});
  EXPECT_EQ(result.outcome, Outcome::unsupported);
  EXPECT_THAT(result.record.findings.at(0).message, testing::HasSubstr(".novel"));
}

TEST(Device, NamesTwoLanesWhenOneStoreRacesWithItself) {
  Device device({});
  Module& module = device.load({{.ptx = R"(.version 9.0
    .entry k() { .reg .b32 r; .shared .u32 word; mov.u32 r, %tid.x; st.shared.u32 [word], r; })"}});
  const LaunchRecord record = device.launch(*Device::find_kernel(module, "k"), {.block = {2}}, {}).record;
  const auto* race = record.findings.at(0).facts_as<facts::Race>();
  ASSERT_NE(race, nullptr);
  EXPECT_EQ(race->earlier.thread.index.x, 0);
  EXPECT_EQ(race->later.thread.index.x, 1);
}

TEST(Device, NamesAKernelWhoseSymbolIsTooLongToDemangle) {
  std::string symbol = "_ZN7library6kernelI";
  for (int argument = 0; argument < 500; ++argument) symbol += "Li1E";
  symbol += "EEvv";
  Device device({});
  Module& module = device.load({{.ptx = ".version 9.0\n.entry " + symbol + "() { ret; }"}});
  EXPECT_THAT(Device::info(*Device::find_kernel(module, symbol)).name, testing::StartsWith("library::kernel<"));
}

}  // namespace
}  // namespace bankshot::engine
