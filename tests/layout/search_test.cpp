#include "layout/search.hpp"
#include "layout/line_advice.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <random>

#include "layout/sketch.hpp"
#include "layout/wording.hpp"
#include "model/error.hpp"

namespace bankshot::layout {
namespace {

using testing::HasSubstr;
using Kind = Layout::Kind;

const DeviceProfile& h100() { return device_named("H100"); }
constexpr BlockDemand roomy{.threads = 256, .registers = 32, .shared_bytes = 8192};

Tile sketched(const std::string& type, const std::string& shape, const std::vector<std::string>& accesses) {
  Sketch sketch(type, shape, false);
  for (const std::string& access : accesses) sketch.add_access(access);
  return sketch.tile();
}

// For the last access.
std::string advice(const Tile& tile, const BlockDemand& demand = roomy) {
  const Search found = search(tile, candidates_for(tile), h100(), demand);
  const std::optional<Proposal> best = found.best() != nullptr ? std::optional(*found.best()) : std::nullopt;
  return LineAdvice(tile, found.present, best, h100(), demand).on(tile.patterns.back().source);
}

Tile transposed(const std::string& type) { return sketched(type, "32x32", {"store [i][lane]", "[lane][i]"}); }

TEST(Search, PadsATransposedTileByTheLeastThatServes) {
  EXPECT_EQ(advice(transposed("float")),
            "declare `tile[32][33]`: no conflicts left, 128 bytes more shared memory, occupancy unchanged");
  EXPECT_THAT(advice(transposed("double")), HasSubstr("`tile[32][33]`: no conflicts left, 256 bytes more"));
  EXPECT_THAT(advice(transposed("half")), HasSubstr("`tile[32][34]`: no conflicts left"));
}

TEST(Search, SwizzlesWhenPaddingWouldCostABlockOrPassTheStaticLimit) {
  const std::uint32_t eight_blocks_just_fit = 228 * 1024 / 8 - 1024;
  for (const std::uint32_t bytes : {eight_blocks_just_fit, 48U << 10})
    EXPECT_THAT(advice(transposed("float"), {256, 32, bytes}), HasSubstr("`Swizzle<5,0,5>`): no conflicts left"));
}

TEST(Search, RemovesPaddingThatHurts) {
  EXPECT_THAT(advice(sketched("float", "16x17", {"[i][lane % 16]", "store [2 * i + lane / 16][lane % 16]"})),
              HasSubstr("remove the padding and declare `tile[16][16]`: no conflicts left, 64 bytes less"));
  EXPECT_THAT(advice(sketched("float", "272", {"store (2 * i + lane / 16) * 17 + lane % 16"})),
              HasSubstr("a pitch of 16 elements, not 17"));
}

TEST(Search, FindsTheRowsOfAFlatArrayThoughLanesSkipSeveral) {
  const Tile tile =
      sketched("float", "1024", {"float4 i % 8 * 128 + lane * 4", "store (lane % 2 * 4 + i % 4) * 128 + lane / 2"});
  EXPECT_THAT(advice(tile), HasSubstr("a pitch of 132 elements, not 128: no conflicts left"));
}

TEST(Search, NeverTakesTheUnusedEndOfARowForPadding) {
  EXPECT_THAT(advice(sketched("float", "32x32", {"[lane][0]"})), HasSubstr("`tile[32][33]`"));
}

TEST(Search, KeepsPaddingThatHoldsData) {
  const Tile tile = sketched("float", "16x17", {"[i][16]", "store [2 * i + lane / 16][lane % 16]"});
  EXPECT_FALSE(traffic_under({Kind::dimension, 4, 17, 16, 1}, tile));
}

TEST(Search, RemovesPaddingInFavourOfASwizzle) {
  const Tile tile =
      sketched("half", "128x40", {"uint4 [lane][i % 4 * 8]", "store uint4 [8 * i + lane / 4][lane % 4 * 8]"});
  EXPECT_THAT(advice(tile),
              testing::ContainsRegex("declare `tile.128..32.`, then swizzle.*<2,3,3>.*no conflicts left"));
}

TEST(Search, JoinsTwoSwizzlesWhenNoSingleOneServes) {
  const Tile tile = sketched("float", "32x64", {"store float4 [lane][i % 16 * 4]", "[lane / 8][lane % 8 + i % 8 * 8]"});
  EXPECT_THAT(advice(tile), testing::ContainsRegex("to `i \\^ [^^]* \\^ [^^]*`: no conflicts left"));
  const Tile cube = sketched(
      "float4", "8x8x8", {"[i % 8][lane / 8][lane % 8]", "[i % 8][lane % 8][lane / 8]", "[lane % 8][lane / 8][i % 8]"});
  EXPECT_THAT(advice(cube, {256, 32, 48 << 10}),
              HasSubstr("`i ^ ((i >> 3) & 0x7) ^ ((i >> 6) & 0x7)`: no conflicts left"));
}

TEST(Search, KeepsVectorsWhole) {
  const Tile tile = sketched("float", "32x32", {"store float4 [4 * i + lane / 8][lane % 8 * 4]", "[lane][i]"});
  EXPECT_THAT(advice(tile), HasSubstr("`tile[32][36]`: 96 of 992 conflicts left"));
  const Tile padded = sketched("float", "32x36", {"store float4 [4 * i + lane / 8][lane % 8 * 4]", "[lane][i]"});
  EXPECT_THAT(advice(padded), testing::ContainsRegex("already the best.*break the 16-byte accesses of line 1"));
}

TEST(Search, GivesWmmaOnlyRowsThatItCanStride) {
  Tile tile = sketched("half", "32x64", {"ldmatrix.x4"});
  for (AccessPattern& pattern : tile.patterns) pattern.strided = true;
  EXPECT_THAT(advice(tile), HasSubstr("`tile[32][72]`, and give wmma the leading dimension 72"));
  for (const Proposal& proposal : search(tile, candidates_for(tile), h100(), roomy).proposals)
    EXPECT_TRUE(proposal.layout.kind == Kind::dimension && proposal.layout.to % 8 == 0);
}

TEST(Search, GivesTmaOnlyItsOwnSwizzles) {
  Tile tile = sketched("half", "64x64", {"ldmatrix.x4"});
  tile.bulk = true;
  EXPECT_THAT(advice(tile), HasSubstr("the 128-byte swizzle"));
  EXPECT_EQ(candidates_for(tile).size(), 3);
}

TEST(Search, DerivesCuteSwizzles) {
  EXPECT_THAT(advice(sketched("half", "(_128,_8):(_1,_128)", {"ldmatrix.x4.trans"})), HasSubstr("`Swizzle<3,3,4>`"));
  EXPECT_THAT(advice(sketched("half", "Sw<3,3,3> o _0 o (_128,_32):(_1,_128)", {"ldmatrix.x4.trans"})),
              HasSubstr("use `Swizzle<3,3,4>` for `tile` in place of `Swizzle<3,3,3>`: no conflicts left"));
  EXPECT_THAT(advice(sketched("half", "(64,32):(32,1)", {"ldmatrix.x2"})), HasSubstr("`Swizzle<2,3,3>`"));
  const Tile right = sketched("half", "Sw<3,4,3> o smem_ptr[16b](unset) o ((_8,_2),_64):((_64,_512),_1)", {"ldmatrix"});
  EXPECT_EQ(conflicts_of(right.patterns), 0);
}

TEST(Search, IsNotFooledByScatteredIndices) {
  for (unsigned seed = 0; seed < 8; ++seed) {
    std::mt19937 random(seed);
    Tile tile = sketched("int", "1024", {"lane + i % 16"});
    for (AccessPattern& pattern : tile.patterns) {
      pattern.bases = {0};
      for (std::int32_t& offset : pattern.offsets) offset = static_cast<std::int32_t>(random() % 1024 * 4);
    }
    EXPECT_THAT(advice(tile), HasSubstr("no layout of `tile` helps: the indices are scattered"));
  }
}

TEST(Search, SaysThatAtomicsOnOneWordNeedNoLayout) {
  EXPECT_THAT(advice(sketched("int", "64", {"atomic lane / 16"})), HasSubstr("the lanes update the same words"));
}

TEST(Layout, EveryCandidateIsOneToOneWithinItsBytesAndKeepsItsGranule) {
  for (const Tile& tile : {transposed("half"), sketched("double", "3x8x12", {"[lane % 3][lane / 4][i]"}),
                           sketched("float", "700", {"lane * 20 + i"})}) {
    std::vector<Layout> layouts = candidates_for(tile);
    std::ranges::copy(refinements_of(refinements_of(layouts.front(), tile).back(), tile), std::back_inserter(layouts));
    for (const Layout& layout : layouts) {
      std::vector<bool> taken(layout.bytes_for(tile));
      const std::uint32_t granule = layout.granule();
      bool sound = true;
      for (std::uint32_t offset = 0; offset < tile.bytes && sound; offset += granule) {
        const auto place = layout.place(offset);
        if (!place) continue;
        sound = *place % granule == 0 && *place < taken.size() && !taken[*place] &&
                layout.place(offset + granule - 1) == *place + granule - 1;
        if (sound) taken[*place] = true;
      }
      EXPECT_TRUE(sound) << label_of(layout, tile);
    }
  }
}

TEST(Tile, NamesTheMembersOfAStructureAndTellsCarvedArraysApart) {
  SharedUse use{.array = {"symbol", "pool", 1024, 8192},
                .patterns = sketched("float", "2048", {"lane", "1024 + lane"}).patterns};
  for (AccessPattern& pattern : use.patterns) pattern.bases.front() += 1024;
  const binary::Declaration first{"a", {}, 0, "float", 4, {32, 32}};
  const binary::Declaration second{"b", {}, 4096, "Pair", 8, {512}, {{"x", {}, 0, "int", 4}, {"y", {}, 4, "int", 4}}};
  const binary::Declarations declarations{{{"symbol", {"pool", {}, 0, "Pool", 8192, {}, {first, second}}}}};
  const std::vector<Tile> members = tiles_of(use, {}, declarations);
  ASSERT_EQ(members.size(), 2);
  EXPECT_EQ(members[0].element_at(1024 + 3 * 128 + 8, 4), "pool.a[3][2]");
  EXPECT_EQ(members[1].element_at(1024 + 4096 + 28, 4), "pool.b[3].y");

  use.array.dynamic = true;
  use.spans = {{1024, 128}, {5120, 128}};
  const std::vector<Tile> parts = tiles_of(use, {}, {});
  ASSERT_EQ(parts.size(), 2);
  EXPECT_EQ(parts[1].title(), "`pool` from byte 4,096");
}

TEST(Sketch, NamesWhatIsWrongWithItsWords) {
  const auto complaint = [](const std::string& type, const std::string& shape, const std::string& access) {
    try {
      sketched(type, shape, {access});
    } catch (const Error& error) {
      return std::string(error.what());
    }
    return std::string();
  };
  EXPECT_THAT(complaint("quaternion", "32", "lane"), HasSubstr("`quaternion` is not a type"));
  EXPECT_THAT(complaint("float", "32xx", "lane"), HasSubstr("neither a shape"));
  EXPECT_THAT(complaint("float", "999999x999999x999999", "lane"), HasSubstr("more than any GPU"));
  EXPECT_THAT(complaint("float", "(8,(4):(1,8)", "lane"), HasSubstr("not a CuTe layout"));
  EXPECT_THAT(complaint("float", "32x32", "[lane]["), HasSubstr("is not an index"));
  EXPECT_THAT(complaint("float", "32x32", "store"), HasSubstr("is not an index"));
  EXPECT_THAT(complaint("float", "32x32", "[warp][lane]"), HasSubstr("cannot work out `warp`"));
  EXPECT_THAT(complaint("float", "32x32", "lane / 0"), HasSubstr("cannot work out"));
  EXPECT_THAT(complaint("float", "16x16", "[lane][0]"), HasSubstr("is 16 for lane 16"));
  EXPECT_THAT(complaint("float", "32x33", "float4 [lane][0]"), HasSubstr("misaligned"));
  EXPECT_THAT(complaint("half", "100", "ldmatrix"), HasSubstr("whole 8x8 matrices"));
}

}  // namespace
}  // namespace bankshot::layout
