#include <gmock/gmock.h>

#include <random>
#include <set>

#include "model/bank_rule.hpp"
#include "model/copy_rule.hpp"
#include "model/error.hpp"
#include "model/occupancy.hpp"
#include "model/sector_rule.hpp"
#include "truth/table.hpp"

namespace bankshot {
namespace {

int number_in(const std::string& op) { return std::stoi(op.substr(op.find_first_of("0123456789"))); }

SharedCost cost_of_probe(const std::string& op, const truth::Pattern& pattern) {
  const int number = number_in(op);
  if (op.find("matrix") != std::string::npos) {
    const auto kind = op.starts_with("ld") ? AccessKind::matrix_load : AccessKind::matrix_store;
    return shared_cost(kind, 16, pattern.lanes & lanes_below(8 * number), pattern.address);
  }
  const std::map<std::string, AccessKind> kinds{
      {"ld", AccessKind::load}, {"st", AccessKind::store}, {"at", AccessKind::atomic}, {"cp", AccessKind::async_store}};
  return shared_cost(kinds.at(op.substr(0, 2)), number, pattern.lanes, pattern.address);
}

TEST(BankRule, MatchesEveryRecordedPattern) {
  const auto rows = truth::table("shared_patterns.tsv");
  ASSERT_GT(rows.size(), 1500U);
  for (const truth::Row& row : rows) {
    SCOPED_TRACE(row.at("op") + " " + row.at("offsets"));
    const SharedCost cost = cost_of_probe(row.at("op"), truth::pattern_of(row.at("offsets")));
    EXPECT_EQ(cost.wavefronts, std::stoul(row.at("wavefronts")));
    EXPECT_EQ(cost.conflicts, std::stoul(row.at("conflicts")));
  }
}

TEST(BankRule, PhasesNameTheirLanesAndBank) {
  PerLane<std::uint64_t> address{};
  for (int lane = 0; lane < warp_size; ++lane) address[lane] = 128 * lane + 32;
  const Phases phases = shared_phases(AccessKind::store, 16, 0x00ff0007, address);
  ASSERT_EQ(phases.size(), 2);
  EXPECT_EQ(phases.begin()[0].lanes, 0x7U);
  EXPECT_EQ(phases.begin()[0].wavefronts, 3);
  EXPECT_EQ(phases.begin()[1].lanes, 0x00ff0000U);
  EXPECT_EQ(phases.begin()[1].busiest_bank, 8);
}

TEST(BankRule, AtomicsMatchEveryRecordedPattern) {
  const std::map<std::string, AtomicForm> forms{
      {"add4", AtomicForm::native},           {"ticket4", AtomicForm::native},        {"max4", AtomicForm::native},
      {"exch4", AtomicForm::native},          {"exch8", AtomicForm::native},          {"count4", AtomicForm::counting},
      {"cas4", AtomicForm::compare_and_swap}, {"cas8", AtomicForm::compare_and_swap}, {"add8", AtomicForm::retry_loop},
      {"addf4", AtomicForm::retry_loop},      {"addf8", AtomicForm::retry_loop}};
  int checked = 0;
  for (const truth::Row& row : truth::table("copy_patterns.tsv")) {
    const auto form = forms.find(row.at("op"));
    if (form == forms.end()) continue;
    SCOPED_TRACE(row.at("op") + " " + row.at("shared"));
    const truth::Pattern pattern = truth::pattern_of(row.at("shared"));
    const SharedCost cost = atomic_cost(form->second, number_in(row.at("op")), pattern.lanes, pattern.address);
    EXPECT_EQ(cost.wavefronts, std::stoul(row.at("wavefronts")));
    EXPECT_EQ(cost.conflicts, std::stoul(row.at("conflicts")));
    ++checked;
  }
  EXPECT_EQ(checked, 132);
}

TEST(CopyRule, CachedCopiesMatchWhereTheyClaimTo) {
  int exact = 0;
  for (const truth::Row& row : truth::table("copy_patterns.tsv")) {
    if (!row.at("op").starts_with("ca") || row.at("op").starts_with("cas")) continue;
    SCOPED_TRACE(row.at("op") + " " + row.at("shared") + " from " + row.at("global"));
    const truth::Pattern shared = truth::pattern_of(row.at("shared")), global = truth::pattern_of(row.at("global"));
    const CopyCost cost = cached_copy_cost(number_in(row.at("op")), shared.lanes, shared.address, global.address);
    EXPECT_NEAR(cost.shared.wavefronts, std::stod(row.at("wavefronts")), cost.exact ? 0 : 3);
    EXPECT_NEAR(cost.shared.conflicts, std::stod(row.at("conflicts")), cost.exact ? 0 : 3);
    EXPECT_EQ(sectors_of(shared.lanes, global.address), std::stoul(row.at("sectors")));
    exact += cost.exact ? 1 : 0;
  }
  EXPECT_GT(exact, 80);
}

TEST(CopyRule, StreamedCopiesFollowTheirSectorsAndTheirTime) {
  for (const truth::Row& row : truth::table("copy_patterns.tsv")) {
    if (row.at("op") != "cg16") continue;
    SCOPED_TRACE(row.at("shared") + " from " + row.at("global"));
    const truth::Pattern shared = truth::pattern_of(row.at("shared")), global = truth::pattern_of(row.at("global"));
    // What lanes that write to one place get is undefined.
    if (shared.lanes == all_lanes && std::set(shared.address.begin(), shared.address.end()).size() < warp_size)
      continue;
    EXPECT_EQ(streamed_copy_sectors(shared.lanes, shared.address, global.address), std::stoul(row.at("sectors")));
    const double cycles = std::stod(row.at("cycles"));
    const double wavefronts = streamed_copy_cost(shared.lanes, shared.address, global.address).shared.wavefronts;
    EXPECT_THAT(cycles / wavefronts, testing::AllOf(testing::Gt(0.9), testing::Lt(3.6)));
  }
}

TEST(SectorRule, MatchesEveryRecordedPattern) {
  const auto rows = truth::table("global_patterns.tsv");
  ASSERT_GT(rows.size(), 350U);
  for (const truth::Row& row : rows) {
    const truth::Pattern pattern = truth::pattern_of(row.at("offsets"));
    EXPECT_EQ(sectors_of(pattern.lanes, pattern.address), std::stoul(row.at("sectors")))
        << row.at("op") << " " << row.at("offsets");
  }
}

TEST(SectorRule, CountsTheDistinctSectorsOfAnyAddresses) {
  std::mt19937_64 random(1);
  for (int trial = 0; trial < 2000; ++trial) {
    const LaneMask lanes = trial % 2 == 0 ? all_lanes : random();
    PerLane<std::uint64_t> pool{}, addresses{};
    for (std::uint64_t& address : pool) address = random() >> (20 + trial % 36);
    for (std::uint64_t& address : addresses) address = pool[random() % warp_size];
    std::set<std::uint64_t> sectors;
    for (const int lane : each_lane(lanes)) sectors.insert(addresses[lane] / sector_bytes);
    ASSERT_EQ(sectors_of(lanes, addresses), sectors.size()) << trial;
  }
}

TEST(Occupancy, MatchesEveryRecordedLaunch) {
  const DeviceProfile& h100 = device_named("H100");
  for (const char* name : {"launches.tsv", "nvidia_samples_launches.tsv"}) {
    for (const truth::Row& row : truth::table(name)) {
      SCOPED_TRACE(row.at("run") + " " + row.at("kernel"));
      const auto allocated = static_cast<std::uint32_t>(std::stoul(row.at("shared_bytes_allocated")));
      const Occupancy occupancy = occupancy_of(h100, {std::stoi(row.at("block")), std::stoi(row.at("registers")),
                                                      allocated - h100.reserved_shared_bytes_per_block});
      EXPECT_NEAR(occupancy.percent, std::stod(row.at("occupancy_pct")), 0.01);
      EXPECT_EQ(occupancy.by_registers, std::stoi(row.at("block_limit_registers")));
      EXPECT_EQ(occupancy.by_warps, std::stoi(row.at("block_limit_warps")));
    }
  }
}

TEST(Occupancy, TheNextStepIsTheNearest) {
  const DeviceProfile& h100 = device_named("H100");
  EXPECT_EQ(next_occupancy_step(h100, {256, 46, 0})->registers, 40);
  EXPECT_EQ(next_occupancy_step(h100, {128, 32, 128 << 10})->shared_bytes, 113U << 10);
  EXPECT_EQ(next_occupancy_step(h100, {1, 16, 0})->threads, 64);
  EXPECT_FALSE(next_occupancy_step(h100, {256, 32, 0}));
}

TEST(Occupancy, ABlockThatDoesNotFitNamesWhy) {
  const DeviceProfile& t4 = device_named("t4");
  EXPECT_EQ(occupancy_of(t4, {1024, 128, 0}).limiter, Limiter::registers);
  EXPECT_EQ(occupancy_of(t4, {128, 32, 65 << 10}).blocks, 0);
  EXPECT_THROW(occupancy_of(t4, {0, 32, 0}), Error);
}

TEST(Devices, ProfilesAgreeWithTheToolkit) {
  for (const DeviceProfile& device : device_profiles()) {
    EXPECT_EQ(occupancy_of(device, {32, 16, 0}).by_blocks, device.max_blocks_per_multiprocessor) << device.name;
    EXPECT_EQ(occupancy_of(device, {32, 16, device.max_shared_bytes_per_block}).blocks, 1) << device.name;
  }
  EXPECT_EQ(device_named("rtx-4090").name, "RTX 4090");
  EXPECT_THROW(device_named("H1000"), Error);
}

}  // namespace
}  // namespace bankshot
