#include "fix/rewrite.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>

#include "fix/sketch.hpp"

namespace bankshot::fix {
namespace {

using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using Kind = Layout::Kind;

constexpr Layout padded_dimension{Kind::dimension, 4, 32, 33, 1};
constexpr Layout wider_pitch{Kind::pitch, 4, 32, 33};
constexpr Layout swizzled{.kind = Kind::swizzle, .unit = 4, .swizzle = {5, 0, 5}};

// The texts that the patches for `tile`, which holds 1,024 floats, would give.
std::vector<std::string> patched(const std::string& source, const Layout& layout, const Bindings& bindings = {}) {
  Code code;
  code.add("kernel.cu", source);
  const auto is_array = [](const Node* name) {
    const auto variable = Variable::declared_by(*name);
    return variable && variable->is_shared();
  };
  const Variable array = *Variable::declared_by(**std::ranges::find_if(code.named("tile"), is_array));
  Tile tile = Sketch("float", array.dimensions.size() == 2 ? "32x32" : "1024", false).tile();
  tile.cute = !code.named("make_smem_ptr").empty();
  tile.array.dynamic = array.declaration->text().starts_with("extern");
  const Constants constants(code, bindings);
  const Flow flow = flow_of(code, array, {});
  std::vector<std::string> texts;
  for (const Patch& patch : patches_for({tile, constants, flow, "k", {}}, layout))
    if (const auto files = patch.apply()) texts.push_back(files->at("kernel.cu"));
  return texts;
}

std::string first_patched(const std::string& source, const Layout& layout, const Bindings& bindings = {}) {
  return patched(source, layout, bindings).at(0);
}

std::string kernel(const std::string& body) { return "__global__ void k(float* g, int x, int y) { " + body + " }\n"; }

TEST(Rewrite, ChangesADimensionAsItIsWritten) {
  const auto dimension = [](const std::string& size, const Layout& layout = padded_dimension) {
    const std::string text =
        first_patched("#define N 32\nint threads = N;\n" + kernel("__shared__ float tile[32][" + size + "];"), layout);
    const std::size_t begin = text.find("][") + 2;
    return text.substr(begin, text.find(']', begin) - begin);
  };
  EXPECT_EQ(dimension("32"), "33");
  EXPECT_EQ(dimension("N"), "N + 1");
  EXPECT_EQ(dimension("1 << 5"), "(1 << 5) + 1");
  EXPECT_EQ(dimension("N+1"), "N+2");
  EXPECT_EQ(dimension("N + 1", {Kind::dimension, 4, 32, 31, 1}), "N");
}

TEST(Rewrite, ChangesWhatDependsOnADimension) {
  const std::string text = first_patched(
      "__device__ float get(float (&rows)[32][32], float (*more)[32]) { return rows[1][2] + more[3][4]; }\n" +
          kernel("__shared__ __align__(32) float tile[32][32]; get(tile, tile); ((float*)tile)[x] = 0; "
                 "float* row = tile[y]; row[x] = 1; wmma::load_matrix_sync(a, &tile[y][0], 32);"),
      padded_dimension);
  EXPECT_THAT(text, HasSubstr("(&rows)[32][33], float (*more)[33]"));
  EXPECT_THAT(text, HasSubstr("tile[32][33]; get(tile, tile); ((float*)tile)[tile_index(x)] = 0; "
                              "float* row = tile[y]; row[x] = 1; wmma::load_matrix_sync(a, &tile[y][0], 33);"));
}

TEST(Rewrite, TurnsTheConstantThatSetsThePadding) {
  EXPECT_THAT(
      first_patched("#define PAD 0 // none\n" + kernel("__shared__ float tile[32][32 + PAD];"), padded_dimension),
      HasSubstr("#define PAD 1 // none"));
  // A halo is no padding.
  EXPECT_THAT(first_patched("const int halo = 2;\n" + kernel("__shared__ float tile[32][30 + halo]; g[x + halo] = 0;"),
                            padded_dimension),
              HasSubstr("tile[32][30 + halo + 1]"));
}

TEST(Rewrite, ChangesTheTemplateArgumentOfOneInstantiation) {
  const std::string source = "template <int N, int Pad>\n" + kernel("__shared__ float tile[N][N + Pad];") +
                             "template <int A, int B> void go() { k<A, B><<<1, 1>>>(0, 0, 0); }\n"
                             "int main() { go<16, 0>(); go<32, 0>(); }\n";
  const std::vector<std::string> texts = patched(source, padded_dimension, {{"N", 32}, {"Pad", 0}});
  EXPECT_THAT(texts.front(), HasSubstr("go<16, 0>(); go<32, 1>();"));
  EXPECT_THAT(texts.back(), HasSubstr("[(N + Pad) + ((N + Pad) == 32 ? 1 : 0)]"));
}

TEST(Rewrite, ChangesTheStridesOfAFlatArray) {
  EXPECT_THAT(
      first_patched("#define N 32\n" + kernel("__shared__ float tile[N * N]; tile[y * N + x] = tile[512 * x + 3]; "
                                              "g[y * N + x] = *(tile + N * x + y);"),
                    wider_pitch),
      HasSubstr("tile[N * (N + 1)]; tile[y * (N + 1) + x] = tile[512 / 32 * 33 * x + 3]; "
                "g[y * N + x] = *(tile + (N + 1) * x + y);"));
}

TEST(Rewrite, GrowsTheLaunchesOfADynamicArray) {
  const std::string text = first_patched(kernel("extern __shared__ float tile[]; tile[x * 32 + y] = 0;") +
                                             "void go(int n) { k<<<1, 32, n>>>(0, 0, 0); other<<<1, 32, n>>>(); }\n",
                                         wider_pitch);
  EXPECT_THAT(text, HasSubstr("return (bytes + 127) / 128 * 132;"));
  EXPECT_THAT(text, HasSubstr("k<<<1, 32, tile_bytes(n)>>>(0, 0, 0); other<<<1, 32, n>>>();"));
}

TEST(Rewrite, WrapsIndicesButNotNamesakesCommentsOrStrings) {
  const std::string text = first_patched(
      "#define AT(i) tile[i]\n" +
          kernel("__shared__ float tile[1024]; tile[(int)tile[x]] = AT(y); /* tile[x] */ printf(\"tile[x]\"); "
                 "{ float tile[4]; tile[y] = 0; } atomicAdd(tile + x + 1, 1);"),
      swizzled);
  EXPECT_THAT(text, HasSubstr("#define AT(i) tile[tile_index(i)]"));
  EXPECT_THAT(text, HasSubstr("tile[tile_index((int)tile[tile_index(x)])] = AT(y); /* tile[x] */ printf(\"tile[x]\"); "
                              "{ float tile[4]; tile[y] = 0; } atomicAdd(tile + tile_index(x + 1), 1);"));
}

TEST(Rewrite, SwizzlesTheAddressWhenPointersTakeSeveralSteps) {
  const std::string text = first_patched(
      kernel("__shared__ __align__(16) float tile[1024]; float* p = tile + x; for (; p != g; ++p) *p = p[y];"),
      swizzled);
  EXPECT_THAT(text, HasSubstr("__shared__ __align__(128) float tile[1024];"));
  EXPECT_THAT(text, HasSubstr("swizzled_tile(*p) = swizzled_tile(p[y]);"));
}

TEST(Rewrite, FollowsAnAddressThatIsKeptInAnInteger) {
  const std::string source =
      "#define LD 32\n__device__ unsigned to_shared(void* p) { return __cvta_generic_to_shared(p); }\n" +
      kernel(
          "__shared__ float tile[32 * LD]; unsigned base = (unsigned)to_shared(tile), row = base + (y * LD + 4) * 4; "
          "asm(\"\" :: \"r\"(row + 4 * x)); LOAD(row);");
  EXPECT_THAT(first_patched(source, swizzled),
              HasSubstr("\"r\"(tile_address(row + 4 * x))); LOAD(tile_address(row));"));
  EXPECT_THAT(first_patched(source, wider_pitch), HasSubstr("#define LD 33"));
}

TEST(Rewrite, TreatsAlikeTheArraysThatShareAFunction) {
  const std::string helper = "__device__ void put(float* to, int i) { to[i] = 0; }\n";
  const std::string first = kernel("__shared__ float tile[1024]; put(tile, x);");
  EXPECT_THAT(
      first_patched(helper + first + "__global__ void j() { __shared__ float s[40]; put(s, 1); s[7] = 0; }", swizzled),
      HasSubstr("s[(40 + 31) / 32 * 32]; put(s, 1); s[tile_index(7)] = 0;"));
  EXPECT_THAT(patched(helper + first + "__global__ void j(float* g) { put(g, 1); }", swizzled), IsEmpty());
}

TEST(Rewrite, ChecksTheFunctionsOfArraysThatAreTreatedAlike) {
  const std::string source =
      "__device__ void put(float* to, int i) { to[i] = 0; }\n__device__ void mark(float* to, int i) { to[i] = 1; }\n" +
      kernel("__shared__ float tile[1024]; put(tile, x);") +
      "__global__ void j() { __shared__ float s[64]; put(s, 1); mark(s, 2); }\n";
  EXPECT_THAT(first_patched(source, swizzled), HasSubstr("to[tile_index(i)] = 1"));
  EXPECT_THAT(patched(source + "__global__ void l(float* g) { mark(g, 3); }", swizzled), IsEmpty());
}

TEST(Rewrite, TellsApartNamesakesInOtherNamespaces) {
  const std::string text = first_patched(
      "namespace a { __device__ void put(float* to) { to[1] = 0; } }\n"
      "namespace b { __device__ void put(float* to) { to[2] = 0; } }\n" +
          kernel("__shared__ float tile[1024]; a::put(tile); b::put(g);"),
      swizzled);
  EXPECT_THAT(text, testing::AllOf(HasSubstr("to[tile_index(1)] = 0"), HasSubstr("to[2] = 0")));
}

TEST(Rewrite, LeavesAnArrayWhoseAddressEscapes) {
  for (const std::string escape : {"view.data = tile;", "float* both[2] = {tile, g};", "memset(g, 0, sizeof(tile));"})
    EXPECT_THAT(patched(kernel("__shared__ float tile[1024]; tile[x] = 0; " + escape), swizzled), IsEmpty()) << escape;
}

TEST(Rewrite, SwapsDimensions) {
  EXPECT_THAT(first_patched(kernel("__shared__ float tile[A][B]; tile[x][y + 1] = 0;"), {Kind::swap, 4, 32, 32}),
              HasSubstr("tile[B][A]; tile[y + 1][x] = 0;"));
}

TEST(Rewrite, ReplacesOrComposesACuteSwizzle) {
  Layout layout = swizzled;
  const std::string source = kernel(
      "__shared__ float tile[1024]; auto a = make_tensor(make_smem_ptr(tile), plain); "
      "using A = Swizzle<2, 0, 5>; using B = Swizzle<1, 0, 5>;");
  EXPECT_THAT(first_patched(source, layout), HasSubstr("composition(Swizzle<5,0,5>{}, plain))"));
  EXPECT_THAT(first_patched("using None = Swizzle<0, 3, 3>;" + source, layout), HasSubstr("None = Swizzle<5, 0, 5>;"));
  layout.replaced = {2, 0, 5};
  EXPECT_THAT(first_patched(source, layout), HasSubstr("A = Swizzle<5, 0, 5>; using B = Swizzle<1, 0, 5>;"));
}

TEST(Rewrite, KeepsTheFilesBytesAndManners) {
  const std::string head = "\xef\xbb\xbf#include <cstdio>\r\nint tile_index;\r\n\r\n";
  const std::string comment = "// \xd6\xd0\xce\xc4 in GBK\r\n";
  const std::string text = first_patched(
      head + comment + "__global__ void k(int x) {\r\n\t__shared__ float tile[1024];\r\n\ttile[x] = 0;\r\n}", swizzled);
  EXPECT_THAT(text, testing::StartsWith(head + "// Where element i"));
  EXPECT_THAT(text, testing::EndsWith("\r\n\r\n" + comment +
                                      "__global__ void k(int x) {\r\n\t__shared__ float tile[1024];\r\n"
                                      "\ttile[tile_index2(x)] = 0;\r\n}"));
  EXPECT_THAT(text, Not(testing::ContainsRegex("[^\r]\n")));
}

TEST(Constants, FollowMacrosConstantsAndTemplateArguments) {
  Code code;
  code.add("", "#define W 8\n");
  code.add("a.cu",
           "#define W 4\n#define AREA W * H\n#define LOOP LOOP\nenum { H = 3 };\n"
           "template <typename T, int N, bool B> void f() { int i = 1; ++i; int a = AREA + N * sizeof(T) + B, b = i, c "
           "= LOOP; }");
  const Constants constants(code, template_bindings(*code.functions_named("f").at(0), "demo::f<float2, 16u, true>"));
  const auto value = [&](const char* name) { return constants.value_of(*code.named(name).front()); };
  EXPECT_EQ(value("a"), 24 + 128 + 1);
  EXPECT_EQ(value("b"), std::nullopt);
  EXPECT_EQ(value("c"), std::nullopt);
}

}  // namespace
}  // namespace bankshot::fix
