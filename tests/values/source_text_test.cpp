#include "values/source_text.hpp"

#include <gtest/gtest.h>

#include "support/end_to_end.hpp"
#include "values/struct_variables.hpp"

namespace bankshot::values {
namespace {

using Words = std::vector<std::string>;

TEST(SourceText, TakesAMacroForRestrictOnlyIfItMustBe) {
  const end_to_end::Scratch scratch;
  const std::string path = scratch.write(
      "a.cu",
      "\xef\xbb\xbf#if !defined(PLAIN)\r\n#define R __restrict__\r\n#else\r\n#define R\r\n#endif\r\nint x;\r\n");
  EXPECT_TRUE(SourceText(path, Words{}).means_restrict("R"));
  EXPECT_FALSE(SourceText(path, Words{"PLAIN"}).means_restrict("R"));
  EXPECT_FALSE(SourceText(path, std::nullopt).means_restrict("R"));
  EXPECT_FALSE(SourceText(path, Words{"__restrict__="}).means_restrict("__restrict__"));
}

// The size of the struct that `s` stands for, or 0 if that is not sure.
std::uint64_t size_in(const std::string& types, const std::string& function) {
  const end_to_end::Scratch scratch;
  const SourceText file(scratch.write("a.cu", types + '\n' + function), std::nullopt);
  const auto variable = find_struct_variable(file, *file.function_at(file.tokens().back().line), "s");
  return variable ? variable->layout.bytes : 0;
}

TEST(StructVariables, AreLaidOutAsDeclared) {
  EXPECT_EQ(size_in("#define N 3\nstruct S { char c; float a[N + 1]; };", "void k(int n, const S* s) {}"), 20);
  EXPECT_EQ(size_in("#include <cstdio>\nstruct S { int a[2]; };", "void k(S* s) {}"), 8);
  EXPECT_EQ(size_in("typedef struct { short a[3]; } S;", "void k() { __shared__ S s; }"), 6);
  EXPECT_EQ(size_in("struct alignas(16) S { int a[5]; };", "void k() { S* s = (S*)raw; }"), 32);
  EXPECT_EQ(size_in("", "void k() { __shared__ struct { int a[2], b[2]; } s; }"), 16);
}

TEST(StructVariables, AreLeftAloneWhenInDoubt) {
  for (const char* types : {"union S { int a[2]; int b[2]; };", "struct B { int x; }; struct S : B { int a[2]; };",
                            "struct S { int n; int a[1]; };", "struct S { int* a[2]; };",
                            "struct S { int a[2]; int b : 3; };", "#pragma pack(1)\nstruct S { char c; int a[2]; };",
                            "#if A > 1\n#define N 2\n#else\n#define N 4\n#endif\nstruct S { int a[N]; };"})
    EXPECT_EQ(size_in(types, "void k(S* s) {}"), 0) << types;
  EXPECT_EQ(size_in("struct S { int a[2]; };", "void k() { S* s = (S*)(raw + 4); }"), 0);
}

}  // namespace
}  // namespace bankshot::values
