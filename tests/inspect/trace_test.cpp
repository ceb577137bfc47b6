#include <gmock/gmock.h>

#include "inspect/inquiries.hpp"

namespace bankshot::inquiries {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

std::string trace(const std::string& element, const std::string& kernel) { return answer({"trace", element}, kernel); }

TEST(Trace, FoldsAProductAndGuessesItsShapes) {
  EXPECT_THAT(trace("c[19][21]", "product"),
              AllOf(HasSubstr("c[19][21] is the sum of 64 products of a[19][0..63] and b[0..63][21]"),
                    HasSubstr("by thread (5,3,0) of block (1,1,0)"), HasSubstr("float a[64][64], float b[128][32]")));
  EXPECT_THAT(trace("c[101]", "transposed"),
              HasSubstr("c[3][5] is the sum of 64 products of a[3][0..63] and b[5][0..63]"));
}

TEST(Trace, WarnsOfAStrideThatDoesNotDivideItsArray) {
  EXPECT_THAT(trace("c[3][5]", "stride"),
              HasSubstr("Check the stride of `b`: rows of 48 do not divide its 4,096 elements. "
                        "Without rows, that is b[5, 53, ..., 3029]."));
  EXPECT_THAT(trace("c[3][5]", "product"), Not(HasSubstr("Check the stride")));
}

TEST(Trace, FoldsFactorsThatRepeatOrShareAnArray) {
  EXPECT_THAT(answer({"trace", "--as", "a[4096]", "--as", "b[4096]", "c[0]"}, "wrong_stage"),
              HasSubstr("96 products of a[0..31, 64..95, 64..95] and b[0..95]"));
  EXPECT_THAT(trace("c[3][5]", "square"),
              HasSubstr("c[3][5] is the sum of 64 products of a[3][0..63] and b[0..63][5]\n"));
}

// A macro declares this kernel.
TEST(Trace, SaysWhereOddValuesCameFrom) {
  EXPECT_THAT(trace("out[0]", "odd"),
              AllOf(HasSubstr("A branch may have chosen that NaN"), HasSubstr("compared -4 (in[5] + -9) with 0")));
  EXPECT_THAT(trace("out[1]", "odd"), HasSubstr("The NaN came from the host, as the parameter `scale`."));
  EXPECT_THAT(trace("out[2]", "odd"), HasSubstr("in[4] * 0"));
  EXPECT_THAT(trace("out[3]", "odd"),
              ContainsRegex("An infinity arose on line .*: 5[0-9]+ plus 11000. Then line [0-9]+ divides by it"));
  EXPECT_THAT(trace("out[4]", "odd"), ContainsRegex("The infinity arose on line .*: 3e.38 plus 1e.38"));
}

TEST(Trace, SaysWhenBlocksWereLeftOut) {
  EXPECT_THAT(refusal({"trace", "--sample", "2", "c[19][5]"}, "product"),
              HasSubstr("--sample ran only 2 of a launch's 6"));
  EXPECT_THAT(answer({"trace", "--sample", "2", "c[0]"}, "total"), HasSubstr("may be incomplete, since --sample"));
}

TEST(Trace, GoesThroughTilesAndNamesParameters) {
  EXPECT_THAT(trace("c[3,5]", "tiled"),
              AllOf(HasSubstr("(the sum of 64 products of a[3][0..63] and b[0..63][5]) * alpha"),
                    HasSubstr("load a_tile[3][0..15], in thread x=5 y=3"),
                    HasSubstr("store b_tile[0..15][5], in threads x=5 y=0..15")));
}

TEST(Trace, ShowsAForgottenSwizzle) {
  EXPECT_THAT(trace("c[3][5]", "transpose"), AllOf(HasSubstr("c[3][5] is a copy of a[5][3]"), Not(HasSubstr("XOR"))));
  EXPECT_THAT(trace("c[3][5]", "forgets"), AllOf(HasSubstr("c[3][5] is a copy of a[5][6]"),
                                                 HasSubstr("written through an XOR swizzle and read without it")));
}

TEST(Trace, JoinsShufflesCallsAndTheAtomicsOfSeveralBlocks) {
  EXPECT_THAT(trace("c[0]", "total"), AllOf(HasSubstr("(the sum of 256 values, a[0..255]) + c[0]"),
                                            HasSubstr("4 blocks update it"), HasSubstr("shfl.down from threads")));
}

TEST(Trace, SaysWhichLaunchWroteAnInput) {
  EXPECT_THAT(trace("twice[0]", "total"), HasSubstr("go on with --launch 0 'c[0]'"));
  EXPECT_THAT(trace("twice[5]", "given_nan"), HasSubstr("The NaN was in c[5] already"));
}

TEST(Trace, SaysThatAFunctionMayHaveReturnedAnInfinity) {
  EXPECT_THAT(trace("c[0]", "records"), AllOf(HasSubstr("= -inf"), HasSubstr("as `logf` does for 0")));
}

TEST(Trace, PointsOutAnIntegerAmongFloats) {
  EXPECT_THAT(answer({"trace", "--as", "float c", "c[1]"}, "records"),
              HasSubstr("computed as the integer 7: try --as 'int c'"));
  EXPECT_THAT(answer({"trace", "--as", "int c", "c[1]"}, "records"),
              AllOf(HasSubstr(" = 7, stored"), Not(HasSubstr("shown as a float"))));
}

TEST(Trace, SpeaksOnlyOfTheChosenLaunch) {
  EXPECT_THAT(refusal({"trace", "--launch", "1", "c[0]"}, "total"),
              HasSubstr("launch 1 of `doubled` does not store c[0]; it stores nothing in `c`"));
  EXPECT_THAT(refusal({"trace", "--launch", "0", "twice[0]"}, "total"),
              HasSubstr("launch 0 of `total` is given no array `twice`"));
}

TEST(Trace, FollowsHalvesOfRegisters) {
  EXPECT_THAT(trace("c[4]", "repacked"), HasSubstr("c[4] is a copy of a[11]"));
  EXPECT_THAT(trace("c[5]", "repacked"), HasSubstr("c[5] is a copy of a[8]"));
}

TEST(Trace, KnowsEveryShapeOfWmma) {
  EXPECT_THAT(trace("c[11][14]", "m16n16"), HasSubstr("64 products of a[11][0..63] and b[0..63][14]"));
  EXPECT_THAT(trace("c[27][5]", "m32n8"), HasSubstr("64 products of a[27][0..63] and b[0..63][5]"));
  EXPECT_THAT(trace("c[5][27]", "m8n32"), HasSubstr("64 products of a[5][0..63] and b[0..63][27]"));
}

TEST(Trace, GoesThroughWgmmaAndTma) {
  EXPECT_THAT(trace("c[43][5]", "wgmma"), AllOf(HasSubstr("64 products of a[43][0..63] and b[13][0..63]"),
                                                HasSubstr("TMA a[43][0..63] to tiles.a[43][0..63]")));
}

TEST(Trace, GoesThroughAsynchronousCopiesIntoStages) {
  EXPECT_THAT(trace("c[2]", "carved"), HasSubstr("to values[0..1][2][3]"));
}

TEST(Trace, TakesTheUsersShape) {
  EXPECT_THAT(answer({"trace", "--as", "c[][2][16]", "c[3][0][5]"}, "product"), HasSubstr("c[3][0][5] is the sum"));
}

TEST(Trace, ListsWhatThereIs) {
  EXPECT_THAT(refusal({"trace", "d[0]"}, "product"),
              HasSubstr("has float a[64][64], float b[128][32], float c[128][32]"));
  EXPECT_THAT(refusal({"trace", "c[3][32]"}, "product"), HasSubstr("has float c[128][32]"));
  EXPECT_THAT(refusal({"trace", "c[47][0]"}, "product"), HasSubstr("stores only c[0..46][0..31]"));
  EXPECT_THAT(refusal({"trace", "a[0]"}, "product"), HasSubstr("stores nothing in `a`"));
  EXPECT_THAT(refusal({"trace", "--launch", "2", "c[0]"}, "total"), HasSubstr("0 `total`, 1 `doubled`"));
  EXPECT_THAT(refusal({"trace", "--as", "d[][4]", "c[0]"}, "product"), HasSubstr("has only a, b, c"));
  for (const std::string element : {"c", "c[", "c[]", "c[-1]", "c[1]x", "c[99999999999999999999]"})
    EXPECT_THAT(refusal({"trace", element}, "product"), HasSubstr("as c[3][5]"));
}

// The steps of docs/wrong-numbers.md.
TEST(Attention, IsDebuggedFromNanToRight) {
  const std::string source = end_to_end::source_path("examples/attention.cu");
  EXPECT_THAT(end_to_end::invoke({"trace", "out[100][5]", source, "-DMENDED=0"}).output,
              AllOf(HasSubstr("out[100][5] = NaN"), HasSubstr(": -inf minus -inf."),
                    HasSubstr("`keys` is written through an XOR swizzle and read without it")));
  EXPECT_THAT(end_to_end::invoke({"trace", "out[20][5]", source}).output,
              AllOf(HasSubstr("is made from q[20][0..63], k[0..20][0..63] and v[0..63][5]"),
                    HasSubstr("[0..63][5] (before its swizzle)")));
  EXPECT_EQ(end_to_end::run({source}).output, "0 of 8192 results are wrong, and 0 are NaN\n");
}

}  // namespace
}  // namespace bankshot::inquiries
