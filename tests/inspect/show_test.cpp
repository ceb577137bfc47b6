#include <gmock/gmock.h>

#include <cstring>

#include "inspect/inquiries.hpp"

namespace bankshot::inquiries {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

// The elements of a .npy file of floats.
std::vector<float> floats_in(const std::string& file, const std::string& shape) {
  constexpr std::size_t header_bytes = 128;
  EXPECT_THAT(file.substr(0, header_bytes), AllOf(HasSubstr("'descr': '<f4'"), HasSubstr("'shape': " + shape)));
  std::vector<float> values((std::max(file.size(), header_bytes) - header_bytes) / sizeof(float));
  if (!values.empty()) std::memcpy(values.data(), file.data() + header_bytes, values.size() * sizeof(float));
  return values;
}

TEST(Show, PrintsATileOfOneBlockAndTurn) {
  EXPECT_THAT(answer({"show", place("fills a_tile"), "--block", "1,2", "--turn", "3"}, "tiled"),
              AllOf(HasSubstr("a_tile: 16 x 16 float"), HasSubstr("holds a[32..47][48..63]"),
                    HasSubstr("turn 3 of 0..3"), ContainsRegex("\n +0 +22 +23 +24 ")));
}

TEST(Show, UndoesTheSwizzleThatTheLineUses) {
  EXPECT_THAT(answer({"show", place("swizzles")}, "transpose"),
              AllOf(HasSubstr("undone: 4-byte chunk ^ (128-byte row % 32)"), ContainsRegex("\n +1 +32 +33 +34 ")));
  EXPECT_THAT(answer({"show", place("swizzles"), "--raw"}, "transpose"), ContainsRegex("\n +1 +33 +32 +35 "));
  EXPECT_THAT(answer({"show", place("transposes"), "--rows", "1..2"}, "forgets"),
              AllOf(Not(HasSubstr("undone")), HasSubstr("row 1 is a[1][1, 0, 3, 2")));
}

TEST(Show, UndoesASkewAndLeavesOutSpareMemory) {
  EXPECT_THAT(answer({"show", place("shifted")}, "skew"),
              AllOf(HasSubstr("tile: 32 x 32 float"), HasSubstr("skew undone"), ContainsRegex("\n +1 +32 +33 +34 ")));
}

TEST(Show, CountsTheTurnsOfAPipelineAsItsLoopDoes) {
  EXPECT_THAT(answer({"show", place("pipelined"), "--turn", "1", "--as", "a[4096]"}, "wrong_stage"),
              AllOf(HasSubstr("turn 1 of 0..3"), HasSubstr("holds a[0..63]")));
  EXPECT_THAT(answer({"show", place("inlined twice"), "--turn", "1"}, "misaligned"),
              HasSubstr("holds a[32..63][0..63]"));
}

TEST(Show, PutsATileOfTmaInOrder) {
  EXPECT_THAT(answer({"show", place("TMA"), "--rows", "1"}, "wgmma"),
              AllOf(HasSubstr("tiles.a: 64 x 64 half"), ContainsRegex("\n +1 +3 +4 +5 ")));
}

TEST(Show, SaysWhoHoldsEachElementOfAFragment) {
  EXPECT_THAT(answer({"show", place("wmma"), "--turn", "1", "--only", "A"}, "m16n16"),
              AllOf(HasSubstr("A: 16 x 16 half"), HasSubstr("holds a[0..15][16..31]"),
                    ContainsRegex("\n +9 +4.1 +4.1 +5.1 +5.1 +6.1 +6.1 +7.1 +7.1 +4.3 ")));
}

TEST(Show, SavesSumsThatEqualTheReference) {
  const end_to_end::Scratch folder;
  ASSERT_EQ(ask({"show", place("wgmma"), "--turn", "3", "--npy", folder / "x.npy"}, "wgmma").status, 0);
  std::vector<float> expected(64 * 8);
  for (int row = 0; row < 64; ++row)
    for (int column = 0; column < 8; ++column)
      for (int k = 0; k < 64; ++k)
        expected[row * 8 + column] += static_cast<float>((row * 64 + k) % 61 * (((8 + column) * 64 + k) % 7));
  EXPECT_EQ(floats_in(folder.read("x_D.npy"), "(64, 8)"), expected);
  EXPECT_THAT(folder.read("x_B.npy"), HasSubstr("'descr': '<f2', 'fortran_order': False, 'shape': (16, 8)"));
}

TEST(Show, ListsWhatThereIs) {
  const std::string line = place("fills a_tile");
  EXPECT_THAT(refusal({"show", line, "--turn", "4"}, "tiled"), HasSubstr("warp 0 has 4 turns"));
  EXPECT_THAT(refusal({"show", line, "--warp", "8"}, "tiled"), HasSubstr("these did: 0..7"));
  EXPECT_THAT(refusal({"show", line, "--block", "4"}, "tiled"), HasSubstr("is 4x4"));
  EXPECT_THAT(refusal({"show", line, "--block", "1,,"}, "tiled"), HasSubstr("--block takes X, X,Y or X,Y,Z"));
  EXPECT_THAT(refusal({"show", line, "--block", "1", "--sample", "2"}, "tiled"), HasSubstr("--sample ran only 2"));
  EXPECT_THAT(refusal({"show", line, "--launch", "1"}, "total"), HasSubstr("of launch 1 of `doubled` touched no tile"));
  EXPECT_THAT(refusal({"show", line, "--only", "b_tile"}, "tiled"), HasSubstr("it has a_tile"));
  EXPECT_THAT(refusal({"show", line, "--rows", "16..20"}, "tiled"), HasSubstr("only rows 0..15"));
  EXPECT_THAT(refusal({"show", line, "--npy", path()}, "tiled"), HasSubstr("will not write over"));
  EXPECT_THAT(refusal({"show", place("carved")}, "short_launch"), HasSubstr("a launch failed before the line"));
  EXPECT_THAT(refusal({"show", place("wmma")}, "tiled"), ContainsRegex("these lines do: [0-9]+, [0-9]+, [0-9]+\n"));
}

TEST(Explain, DrawsAGlobalAccessAgainstItsSectors) {
  EXPECT_THAT(answer({"explain", place("product")}, "transposed"),
              AllOf(HasSubstr("loads from global `b`"), HasSubstr("16 sectors, 2 needed"),
                    ContainsRegex("\\| 1\\* \\.  \\. [^\n]*b.1..0.\n")));
}

std::string layout(const Words& words) {
  Words command{"layout"};
  command.insert(command.end(), words.begin(), words.end());
  const Outcome outcome = end_to_end::invoke(command);
  return outcome.output + outcome.errors;
}

TEST(LayoutCommand, KnowsAsynchronousCopiesAndFp8) {
  EXPECT_THAT(layout({"half", "64x64", "cp.async", "ldmatrix.x4"}),
              HasSubstr("best: Swizzle<3,3,3>: no conflicts left"));
  EXPECT_THAT(layout({"half", "64x32", "tma", "ldmatrix.x4"}), HasSubstr("CU_TENSOR_MAP_SWIZZLE_64B"));
  EXPECT_THAT(layout({"__nv_fp8_e4m3", "128x128", "cp.async", "wgmma"}),
              AllOf(HasSubstr("Swizzle<3,4,3>"), HasSubstr("has 1 in bits 62-63")));
  EXPECT_THAT(layout({"e5m2", "64x256", "wgmma"}), HasSubstr("2 panels"));
  EXPECT_THAT(layout({"float", "32x32", "cp.async.cg float [i][lane]"}), HasSubstr("cp.async.cg 16"));
}

TEST(LayoutCommand, KeepsToWhatWgmmaCanDo) {
  EXPECT_THAT(layout({"double", "64x16", "wgmma"}), HasSubstr("but not `double`"));
  EXPECT_THAT(layout({"half", "4x64", "wgmma"}), HasSubstr("reads rows in eights"));
  for (const std::string reader : {"wgmma", "ldmatrix.x4"})
    EXPECT_THAT(layout({"half", "64x128", "tma", reader}),
                AllOf(HasSubstr("i = column / 64 * 4096 + row * 64 + column % 64"), HasSubstr("SWIZZLE_128B")));
  EXPECT_THAT(layout({"float8_e4m3fn", "128x64", "--column-major", "tma", "wgmma"}),
              AllOf(HasSubstr(" __nv_fp8_e4m3 tile["), HasSubstr("K must be the contiguous extent")));
}

}  // namespace
}  // namespace bankshot::inquiries
