#include <gmock/gmock.h>

#include "inspect/inquiries.hpp"

namespace bankshot::inquiries {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

// The words of the findings of one kind. With `fails`, the program exits with 1.
std::string words_of(FindingKind kind, const std::string& kernel, bool fails = false) {
  Words words{path(), "--", kernel};
  if (fails) words.emplace_back("fails");
  std::string text;
  for (const Finding& finding : end_to_end::run(words).findings_of(kind))
    text += finding.message + '\n' + finding.cause + '\n' + finding.advice + '\n';
  return text;
}

TEST(CarvedTiles, HaveTheirPointersNameWithStageRowAndColumn) {
  EXPECT_THAT(words_of(FindingKind::bank_conflict, "carved"),
              AllOf(HasSubstr("32-way reading `values`"), HasSubstr("values[0][0][3], values[0][1][3], ...")));
  EXPECT_THAT(words_of(FindingKind::race, "races"), ContainsRegex("The element is values.[01]..[0-9]+..3."));
}

TEST(CarvedTiles, AreFollowedThroughRoundingAndTemplatesOrElseLeftUnnamed) {
  const std::string words = words_of(FindingKind::bank_conflict, "rounded");
  EXPECT_THAT(words, AllOf(HasSubstr("masked[0][0], masked[1][0]"), HasSubstr("pair.second[0][0], pair.second[1][0]"),
                           HasSubstr("writing `memory`"), Not(HasSubstr("`table`")), Not(HasSubstr("`last`"))));
}

TEST(MixedMappings, CountRowsFromTheTilesStartAndIncludeSkews) {
  EXPECT_THAT(words_of(FindingKind::numeric, "shifted_forgets", true),
              HasSubstr("`tile` is written through an XOR swizzle and read without it"));
  EXPECT_THAT(words_of(FindingKind::numeric, "skew_forgets", true),
              AllOf(HasSubstr("through a skew and read without it"), HasSubstr("(4-byte chunk + 128-byte row) % 32")));
  for (const std::string kernel : {"shifted", "skew"})
    EXPECT_THAT(words_of(FindingKind::numeric, kernel, true), IsEmpty()) << kernel;
}

TEST(MixedMappings, IncludeATileThatIsNotAlignedForTma) {
  EXPECT_THAT(words_of(FindingKind::numeric, "misaligned", true),
              HasSubstr("start the tile at a multiple of 1,024 bytes"));
}

TEST(MixedMappings, AreReportedOnlyIfTheProgramFails) {
  EXPECT_THAT(words_of(FindingKind::numeric, "forgets", true),
              HasSubstr("`tile` is written through an XOR swizzle and read without it"));
  EXPECT_THAT(words_of(FindingKind::numeric, "forgets"), IsEmpty());
  for (const std::string kernel : {"transpose", "tiled", "carved", "wgmma"})
    EXPECT_THAT(words_of(FindingKind::numeric, kernel, true), IsEmpty()) << kernel;
}

TEST(MixedMappings, IncludeTheModesOfTmaAndWgmma) {
  EXPECT_THAT(words_of(FindingKind::numeric, "wgmma_64", true),
              AllOf(HasSubstr("`tiles.a` is written through one XOR swizzle and read through another"),
                    HasSubstr("with the 128-byte swizzle"), HasSubstr("reads it with the 64-byte swizzle")));
}

TEST(Nans, OfTheHostAreTracedToTheirArray) {
  EXPECT_THAT(words_of(FindingKind::numeric, "given_nan"),
              AllOf(HasSubstr("a NaN from the host"), HasSubstr("[5]`, which no analysed kernel computed")));
}

TEST(Nans, OfAWgmmaAreReported) {
  EXPECT_THAT(words_of(FindingKind::numeric, "wgmma_nan"),
              HasSubstr("a product of matrices that hold inf makes a NaN"));
}

}  // namespace
}  // namespace bankshot::inquiries
