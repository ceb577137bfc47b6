#include "binary/declarations.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "model/error.hpp"

namespace bankshot::binary {
namespace {

// `__shared__ T t[4][33];` on line 7, where T has 8 bytes.
constexpr std::string_view abbreviations =
    ".version 9.0\n\t.file\t1 \"/a/../\\344\\270\\255.cu\"\n"
    "\t.section\t.debug_abbrev\n\t{\n"
    ".b8 1,17,1,0,0\n"
    ".b8 2,52,0,3,8,73,19,58,11,59,11,51,11,135,64,8,0,0\n"
    ".b8 3,1,1,73,19,0,0\n"
    ".b8 4,33,0,55,11,0,0\n"
    ".b8 5,36,0,3,8,11,11,0,0\n.b8 0\n\t}\n";
constexpr std::string_view entries =
    "\t.section\t.debug_info\n\t{\n.b32 35\n.b8 2,0\n.b32 .debug_abbrev\n.b8 8\n"
    ".b8 1\n"
    ".b8 2,116,0\n.b32 24\n.b8 1,7,8,115,0\n"
    ".b8 3\n.b32 34\n.b8 4,4,4,33,0\n"
    ".b8 5,84,0,8\n.b8 0\n\t}\n";

TEST(Declarations, GiveTheTypeExtentsAndPlaceOfASharedArray) {
  Declarations declarations;
  declarations.read(std::string(abbreviations).append(entries));
  const Declaration& array = declarations.shared_variables.at("s");
  EXPECT_EQ(array.name, "t");
  EXPECT_EQ(array.element_type, "T");
  EXPECT_THAT(array.extents, testing::ElementsAre(4, 33));
  EXPECT_EQ(array.bytes(), 4 * 33 * 8);
  EXPECT_EQ(array.source, (SourceLocation{"/\xe4\xb8\xad.cu", 7}));
}

TEST(Declarations, AreRefusedWhenCutShort) {
  EXPECT_THROW(Declarations().read(std::string(abbreviations).append(entries.substr(0, entries.find(".b32 24"))) + "}"),
               Error);
}

TEST(Declarations, FindTheSwizzlesInAName) {
  EXPECT_THAT(swizzles_named_in("gemm<cute::Swizzle<3, 3, 4>, Swizzle<2,0,5>, Swizzle<9, 9, 9>, Swizzle<B, M, S>>"),
              testing::ElementsAre(Swizzle{2, 0, 5}, Swizzle{3, 3, 4}));
}

}  // namespace
}  // namespace bankshot::binary
