#include "values/source_text.hpp"

#include <gtest/gtest.h>

#include "support/end_to_end.hpp"
#include "values/source_hints.hpp"
#include "values/struct_layout.hpp"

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

// The size of a type, or 0 if that is not sure.
std::uint64_t size_of(const std::string& source, const std::string& type = "S", const SourceText::Macros& macros = {}) {
  const end_to_end::Scratch scratch;
  scratch.write("sizes.h", "constexpr int in_header = 3;");
  SourceTexts sources(macros);
  const auto layout = StructLayouts(sources, {scratch.write("a.cu", source)}).of(tokens_of(type), {});
  return layout && !layout->members.empty() ? layout->bytes : 0;
}

TEST(SourceHints, TakeANanForAnUnsetVariableOnlyIfNoHeaderMayHaveMadeIt) {
  const auto stands = [](const std::string& header, const std::string& declaration) {
    const end_to_end::Scratch scratch;
    scratch.write("a.h", header);
    const Stack stack{
        {.source = {scratch.write("a.cu", "#include \"a.h\"\n__global__ void k() { " + declaration + " }"), 2}}};
    const SourceText::Macros macros;
    SourceTexts sources(macros);
    return stands_for_unset_variable({.sites = {Site{.stack = stack}}}, stack, {}, sources);
  };
  EXPECT_TRUE(stands("bool check(float x) { return isnan(x); }", "float sum;"));
  EXPECT_FALSE(stands("__device__ float nothing() { return nanf(\"\"); }", "float sum;"));
  EXPECT_FALSE(stands("", "float sum = 0; Interval part;"));
}

TEST(Structs, AreLaidOutAsDeclared) {
  EXPECT_EQ(size_of("#define N 3\nstruct S { char c; float a[N + 1]; };", "const S"), 20);
  EXPECT_EQ(size_of("#include \"sizes.h\"\nstruct S { int a[in_header]; };"), 12);
  EXPECT_EQ(size_of("typedef struct S { unsigned short int a[3]; } S;"), 6);
  EXPECT_EQ(size_of("struct alignas(16) S { int a[5]; };"), 32);
  EXPECT_EQ(size_of("", "__shared__ struct { int a[2], b[2]; }"), 16);
  EXPECT_EQ(size_of("struct S { char c; int* a[2]; union { int i; double d; }; };"), 32);
  EXPECT_EQ(size_of("struct S { S() : n(0) {} int n; int get() const { return n; } void set(); int a[2]; };"), 12);
  EXPECT_EQ(size_of("template <class T, int N = 16 / sizeof(T)> struct V { T a[N]; };\nusing S = V<V<char, 2>>;"), 16);
  EXPECT_EQ(size_of("#ifndef N\n#define N 2\n#endif\nstruct S { int a[N]; };", "S", Words{"N=4+1"}), 20);
}

TEST(Structs, AreLeftAloneWhenInDoubt) {
  for (const char* source :
       {"union S { int a[2]; int b[2]; };", "struct B { int x; }; struct S : B { int a[2]; };",
        "struct S { int a[2]; int b : 3; };", "#pragma pack(1)\nstruct S { char c; int a[2]; };",
        "struct S { char c; int a[2]; } __attribute__((packed));", "struct S { FIELDS(x); int a[2]; };",
        "struct S { int b : 3; int a[2]; int get() { return b; } };", "struct S { S inner; int a[2]; };",
        "#ifndef N\n#define N 2\n#endif\nstruct S { int a[N]; };", "struct S { int a[2]; ",
        "#if A > 1\n#define N 2\n#else\n#define N 4\n#endif\nstruct S { int a[N]; };"})
    EXPECT_EQ(size_of(source), 0) << source;
}

}  // namespace
}  // namespace bankshot::values
