#include "lowering/accesses.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "lowering/listing.hpp"
#include "lowering/sites.hpp"

namespace bankshot::lowering {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using Copies = std::vector<IssuedWidths>;

KernelInfo mapped(std::string_view statements, std::initializer_list<Row> rows) {
  Listing listing(statements, rows);
  KernelInfo kernel = kernel_with_sites(listing.code().functions.front());
  PtxLayout layout;
  layout.add(listing.code().functions.front());
  map_accesses(kernel, 0, layout, listing.code().instructions);
  return kernel;
}

constexpr std::string_view two_loads =
    "ld.shared.f32 %f1, [%r1];\n"
    "ld.shared.f32 %f2, [%r1+4];\n";
constexpr std::string_view summing_loop =
    "LOOP: ld.shared.f32 %f1, [%r1];\n"
    "add.f32 %f2, %f2, %f1;\n"
    "@%p1 bra LOOP;\n";

TEST(Accesses, NeighboursMergeIntoTheFirst) {
  const KernelInfo kernel = mapped(two_loads, {{1, "LDS.64 R2, [R0]"}});
  EXPECT_EQ(kernel.sites[0].lowering.copies, Copies{{8}});
  EXPECT_EQ(kernel.sites[1].lowering.copies, Copies{{}});
  EXPECT_TRUE(kernel.sites[1].lowering.exact);
}

TEST(Accesses, AStrayLoadMakesAMissingOneUncertain) {
  const KernelInfo kernel = mapped(two_loads, {{1, "LDS R2, [R0]"}, {9, "LDS R3, [R0+0x4]"}});
  EXPECT_TRUE(kernel.sites[0].lowering.exact);
  EXPECT_FALSE(kernel.sites[1].lowering.exact);
}

TEST(Accesses, AFragmentThatIsLoadedAgainCountsOnce) {
  const KernelInfo kernel = mapped("wmma.load.a.shared.f16 {%r2}, [%r1];\nwmma.load.a.shared.f16 {%r3}, [%r1];\n",
                                   {{1, "LDSM.16.M88.4 R4, [R0]"}});
  EXPECT_THAT(kernel.sites[0].lowering.copies, IsEmpty());
  EXPECT_EQ(kernel.sites[1].lowering.copies, Copies{{}});
  EXPECT_TRUE(kernel.sites[1].lowering.exact);
}

TEST(Accesses, LocalInstructionsOfNoAccessAreSpills) {
  const KernelInfo kernel = mapped("add.f32 %f2, %f2, %f1;\n", {{1, "STL.64 [R1], R2"}, {1, "LDL R2, [R1]"}});
  EXPECT_EQ(kernel.spills.store_bytes, 8U);
  EXPECT_EQ(kernel.spills.load_bytes, 4U);
}

TEST(Unrolling, AlikeCopiesNeedNoReplay) {
  const KernelInfo kernel = mapped(summing_loop, {{0, ".L_x_0:"}, {1, "LDS R2, [R0]", 4}, {3, "@P0 BRA `(.L_x_0)"}});
  EXPECT_THAT(kernel.unrolled_loops, IsEmpty());
  EXPECT_EQ(kernel.sites[0].lowering.copies, Copies{{4}});
  EXPECT_TRUE(kernel.sites[0].lowering.exact);
}

TEST(Unrolling, FindsTheVersionsAndTheLoadsMergedAcrossTurns) {
  const KernelInfo kernel = mapped(summing_loop, {{0, ".L_x_0:"},
                                                  {1, "LDS.128 R4, [R0]"},
                                                  {3, "@P0 BRA `(.L_x_0)"},
                                                  {3, "@P1 BRA `(.L_x_1)"},
                                                  {1, "LDS.64 R4, [R0]"},
                                                  {0, ".L_x_1:"},
                                                  {1, "@P2 LDS R4, [R0]"}});
  ASSERT_EQ(kernel.unrolled_loops.size(), 1U);
  EXPECT_THAT(kernel.unrolled_loops[0].versions, ElementsAre(4, 2, 1));
  EXPECT_EQ(kernel.unrolled_loops[0].branch, 1U);
  EXPECT_EQ(kernel.sites[0].lowering.copies, (Copies{{16}, {}, {}, {}, {8}, {}, {4}}));
  EXPECT_TRUE(kernel.sites[0].ordered);
}

TEST(Unrolling, ALaterLoopWithMoreCopiesIsNotUnderstood) {
  const KernelInfo kernel = mapped(summing_loop, {{0, ".L_x_0:"},
                                                  {1, "LDS R4, [R0]"},
                                                  {3, "@P0 BRA `(.L_x_0)"},
                                                  {0, ".L_x_1:"},
                                                  {1, "LDS R4, [R0]", 4},
                                                  {3, "@P0 BRA `(.L_x_1)"}});
  EXPECT_THAT(kernel.unrolled_loops, IsEmpty());
  EXPECT_FALSE(kernel.sites[0].lowering.exact);
}

}  // namespace
}  // namespace bankshot::lowering
