#include <gmock/gmock.h>

#include "inspect/inquiries.hpp"

namespace bankshot::inquiries {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::IsEmpty;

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
              AllOf(HasSubstr("a NaN from the host"), HasSubstr("element 5 is the first NaN")));
}

TEST(Nans, OfAWgmmaAreReported) {
  EXPECT_THAT(words_of(FindingKind::numeric, "wgmma_nan"),
              HasSubstr("a product of matrices that hold inf makes a NaN"));
}

}  // namespace
}  // namespace bankshot::inquiries
