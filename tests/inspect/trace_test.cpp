#include <gmock/gmock.h>

#include "inspect/inquiries.hpp"

namespace bankshot::inquiries {
namespace {

using testing::AllOf;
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
              HasSubstr("is made from q[20][0..63], k[0..20][0..63] and v[0..63][5]"));
  EXPECT_EQ(end_to_end::run({source}).output, "0 of 8192 results are wrong, and 0 are NaN\n");
}

}  // namespace
}  // namespace bankshot::inquiries
