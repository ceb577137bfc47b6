#include "lowering/walk.hpp"

#include <gtest/gtest.h>

#include <string>

#include "lowering/listing.hpp"

namespace bankshot::lowering {
namespace {

// A part by its first line, how often it runs in a row, and with which lanes.
struct Stretch {
  int line = 0;
  int times = 1;
  LaneMask lanes = all_lanes;
};

// The mnemonics that the warp goes through, with a bar after each block.
std::string walked(Listing& listing, std::initializer_list<Stretch> stretches) {
  FlowGraph graph(listing.code());
  std::vector<PathStep> path;
  for (const Stretch& stretch : stretches)
    path.insert(path.end(), stretch.times, {graph.anchors().part_starting_at(stretch.line), stretch.lanes});
  std::string text;
  for (const Visit& visit : walk(graph, path)) {
    for (std::uint32_t index = graph.block(visit.block).begin; index < graph.block(visit.block).end; ++index)
      text += format("{} ", listing.code().instructions[index].mnemonic);
    text += "| ";
  }
  return text;
}

TEST(Walk, TurnsGoToTheLongestVersionThatTheyFill) {
  Listing listing(
      "mov.f32 %f1, 0f00000000;\n"
      "LOOP: fma.rn.f32 %f1, %f1, %f2, %f2;\n"
      "@%p1 bra LOOP;\n"
      "st.global.f32 [%rd1], %f1;\n",
      {{1, "@P0 BRA `(.L_x_1)"},
       {0, ".L_x_0:"},
       {2, "FFMA R0, R0, R1, R1", 3},
       {3, "@P0 BRA `(.L_x_0)"},
       {0, ".L_x_1:"},
       {2, "NOP"},
       {3, "@P0 BRA `(.L_x_3)"},
       {0, ".L_x_2:"},
       {2, "FFMA R0, R0, R1, R1"},
       {3, "@P0 BRA `(.L_x_2)"},
       {0, ".L_x_3:"},
       {4, "STG [R2], R0"},
       {4, "EXIT"}});
  EXPECT_EQ(walked(listing, {{1}, {2, 7}, {4}}),
            "BRA | FFMA FFMA FFMA BRA | FFMA FFMA FFMA BRA | NOP BRA | FFMA BRA | STG EXIT | ");
  EXPECT_EQ(walked(listing, {{1}, {2, 2}, {4}}), "BRA | NOP BRA | FFMA BRA | FFMA BRA | STG EXIT | ");
}

constexpr std::string_view two_sides =
    "@%p1 bra ELSE;\n"
    "st.global.f32 [%rd1], %f1;\n"
    "bra.uni END;\n"
    "ELSE: st.shared.f32 [%r1], %f1;\n"
    "END: bar.sync 0;\n";

TEST(Walk, ADividedWarpRunsBothSides) {
  Listing listing(two_sides, {{1, "@P0 BRA `(.L_x_0)"},
                              {2, "STG [R2], R0"},
                              {3, "BRA `(.L_x_1)"},
                              {0, ".L_x_0:"},
                              {4, "STS [R2], R0"},
                              {0, ".L_x_1:"},
                              {5, "BAR.SYNC 0x0"},
                              {5, "EXIT"}});
  EXPECT_EQ(walked(listing, {{1}, {4}, {5}}), "BRA | STS | BAR EXIT | ");
  EXPECT_EQ(walked(listing, {{1}, {2, 1, 0xffff}, {4, 1, 0xffff0000}, {5}}), "BRA | STG BRA | STS | BAR EXIT | ");
}

TEST(Walk, SidesThatBecameGuardsAreIssuedOnceWhicheverRuns) {
  Listing listing(two_sides, {{2, "@!P0 STG [R2], R0"}, {4, "@P0 STS [R2], R0"}, {5, "BAR.SYNC 0x0"}, {5, "EXIT"}});
  EXPECT_EQ(walked(listing, {{1}, {4}, {5}}), "STG STS BAR EXIT | ");
  EXPECT_EQ(walked(listing, {{1}, {2, 1, 0xffff}, {4, 1, 0xffff0000}, {5}}), "STG STS BAR EXIT | ");
}

TEST(Walk, AWarpOutOfBoundsLeavesEarly) {
  Listing listing("@%p1 bra END;\nst.global.f32 [%rd1], %f1;\nEND: ret;\n",
                  {{1, "@P0 EXIT"}, {2, "STG [R2], R0"}, {3, "EXIT"}});
  EXPECT_EQ(walked(listing, {{1}, {3}}), "EXIT | ");
  EXPECT_EQ(walked(listing, {{1}, {2}, {3}}), "EXIT | STG EXIT | ");
}

TEST(Walk, ARoutineRunsOnlyIfThereIsNoWayAroundIt) {
  const std::string_view division = "div.rn.f32 %f1, %f1, %f2;\nst.global.f32 [%rd1], %f1;\n";
  const auto with_first = [&](std::string_view first) {
    Listing listing(division, {{1, first},
                               {1, "CALL.REL.NOINC `($slow)"},
                               {0, ".L_x_0:"},
                               {2, "STG [R2], R0"},
                               {2, "EXIT"},
                               {0, "$slow:"},
                               {9, "FMUL R0, R0, R1"},
                               {9, "RET.REL.NODEC R2"}});
    return walked(listing, {{1}});
  };
  EXPECT_EQ(with_first("@P0 BRA `(.L_x_0)"), "BRA | STG EXIT | ");
  EXPECT_EQ(with_first("NOP"), "NOP CALL | FMUL RET | STG EXIT | ");
}

}  // namespace
}  // namespace bankshot::lowering
