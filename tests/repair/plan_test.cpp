#include "repair/plan.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "layout/sketch.hpp"
#include "model/text.hpp"
#include "repair/edits/own_swizzle.hpp"
#include "repair/registers.hpp"

namespace bankshot::repair {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;
using Kind = layout::Layout::Kind;

// A kernel whose `tile` of 1,024 floats was read by columns.
struct Case {
  std::string body{};
  std::string above{};
  std::string below{};
  std::string header{};
  std::string instance = "k";
  source::Patch::Purpose purpose = source::Patch::Purpose::user;

  std::string text() const {
    return format("{}__global__ void k(float* g, int x, int y) {{ {} }}\n{}", above, body, below);
  }

  // The main file under the first patch of that kind, or else why there is none.
  std::string patched(std::initializer_list<Kind> kinds) const {
    source::Code code;
    code.add("k.cu", text());
    code.add("k.cuh", header, true);
    const bool is_dynamic = body.starts_with("extern");
    const std::string_view declaration = std::string_view(body).substr(0, body.find(';'));
    const bool is_flat = std::ranges::count(declaration, '[') == 1;
    layout::Sketch sketch("float", is_flat ? "1024" : "32x32", false);
    sketch.add_access(is_flat ? "lane * 32 + i" : "[lane][i]");
    layout::Tile tile = sketch.tile();
    tile.array = {.name = "tile", .bytes = tile.bytes, .dynamic = is_dynamic};
    if (is_dynamic) tile.declaration.extents = {0};
    const LaunchRecord launch{.kernel = instance, .symbol = "k", .demand = {.threads = 1024}};
    const binary::Declarations declarations;
    const std::set<std::string> ran;
    const Plan plan = Planner(launch, code, declarations, device_named("H100"), ran).plan_for(tile, {}, 20);
    for (const Attempt& attempt : plan.attempts)
      if (std::ranges::count(kinds, attempt.proposal.layout.kind) != 0)
        return attempt.patch.apply(code, purpose)->at("k.cu");
    return "none: " + plan.obstacle;
  }

  std::string padded() const { return patched({Kind::dimension, Kind::pitch}); }
  std::string swizzled() const { return patched({Kind::swizzle}); }
  std::string anyhow() const { return patched({Kind::dimension, Kind::pitch, Kind::skew, Kind::swizzle, Kind::swap}); }
};

TEST(Padding, ChangesADimensionAsItIsWritten) {
  const auto dimension = [](const std::string& size) {
    const std::string text =
        Case{format("__shared__ float tile[32][{}];", size), "#define N 32\nint threads = N;\n"}.padded();
    const std::size_t begin = text.find("][") + 2;
    return text.substr(begin, text.find(']', begin) - begin);
  };
  EXPECT_EQ(dimension("32"), "33");
  EXPECT_EQ(dimension("N"), "N + 1");
  EXPECT_EQ(dimension("1 << 5"), "(1 << 5) + 1");
  EXPECT_EQ(dimension("31+1"), "31+2");
}

TEST(Padding, ChangesWhatDependsOnADimension) {
  const Case rows{
      "__shared__ float tile[32][32]; get(tile, tile); ((float*)tile)[x] = 0; float* row = tile[y]; row[x & 31] = 1;",
      "__device__ float get(float (&rows)[32][32], float (*more)[32]) { return rows[1][2] + more[3][4]; }\n"};
  EXPECT_THAT(
      rows.padded(),
      AllOf(HasSubstr("(&rows)[32][33], float (*more)[33]"),
            HasSubstr("((float*)tile)[padded_index<32, 1>(0, x)] = 0; float* row = tile[y]; row[x & 31] = 1;")));
}

TEST(Padding, TurnsAConstantOnlyIfItIsAboutNothingElse) {
  const std::string body = "__shared__ float tile[32][32 + PAD];", above = "#define PAD 0 // none\n";
  EXPECT_THAT((Case{body, above}.padded()), HasSubstr("#define PAD 1 // none"));
  EXPECT_THAT((Case{body, above, "int host = PAD;"}.padded()), HasSubstr("tile[32][32 + PAD + 1]"));
  EXPECT_THAT((Case{.body = body, .header = above}.padded()), HasSubstr("tile[32][32 + PAD + 1]"));
}

TEST(Padding, GrowsAStrideOnlyWhereTheColumnStaysInItsRow) {
  const Case flat{
      "__shared__ float tile[N * N]; tile[y * N + threadIdx.x % N] = tile[y * N + threadIdx.x] + tile[x]; g[y * N] = "
      "0;",
      "#define N 32\n"};
  EXPECT_THAT(flat.padded(),
              HasSubstr("tile[N * (N + 1)]; tile[y * (N + 1) + threadIdx.x % N] = tile[padded_index<N, 1>(y, "
                        "threadIdx.x)] + tile[padded_index<N, 1>(0, x)]; g[y * N] = 0;"));
  EXPECT_THAT((Case{"__shared__ float tile[32][32]; tile[0][x] = 0;"}.padded()),
              HasSubstr("tile[0][padded_index<32, 1>(0, x)]"));
}

TEST(Padding, IsConfinedToTheInstantiationThatItsProofIsFor) {
  const Case generic{.body = "__shared__ float tile[R * W]; for (int c = 0; c < W; ++c) tile[x * W + c] = 0;",
                     .above = "template <int R, int W>\n",
                     .instance = "k<32, 32>"};
  EXPECT_THAT(generic.padded(),
              AllOf(HasSubstr("constexpr int tile_pad = W == 32 ? 1 : 0; __shared__ float tile[R * (W + tile_pad)];"),
                    HasSubstr("tile[x * (W + tile_pad) + c]")));
}

TEST(Padding, GrowsOnlyLaunchesOfAConstantSize) {
  const std::string body = "extern __shared__ float tile[]; tile[x * 32 + y % 32u * 0] = 0;";
  EXPECT_THAT((Case{body, "", "void go() { k<<<1, 32, 4096>>>(0, 0, 0); }"}.padded()),
              HasSubstr("32, padded_index<128, 4>(0, 4096)>>>"));
  const Case sized{body, "", "void go(int n) { k<<<1, 32, n>>>(0, 0, 0); other<<<1, 32, n>>>(); }"};
  EXPECT_THAT(sized.padded(), HasSubstr("not a constant"));
  EXPECT_THAT(sized.swizzled(), HasSubstr("k<<<1, 32, (n + 127) / 128 * 128>>>(0, 0, 0); other<<<1, 32, n>>>();"));
  EXPECT_THAT((Case{body, "", "void* hook = (void*)k; void go() { table.add(k); }"}.anyhow()),
              HasSubstr("takes its address"));
}

TEST(Padding, LeavesTheSizeOfALaunchThatTheKernelAsksFor) {
  const Case asks{
      R"(extern __shared__ float tile[]; tile[x * 32] = 0; asm("mov.u32 %0, %%dynamic_smem_size;" : "=r"(y));)", "",
      "void go() { k<<<1, 32, 4096>>>(0, 0, 0); }"};
  EXPECT_THAT(asks.padded(), HasSubstr("asks how much shared memory"));
}

TEST(Edits, KeepVectorsWholeEvenWhereTheyNeverRan) {
  const Case vectors{"__shared__ float tile[32][32]; if (x) *(float4*)&tile[y][x * 4] = {};"};
  EXPECT_THAT(vectors.padded(), HasSubstr("tile[32][36]"));
}

TEST(Swizzle, GoesByRowAndColumnThroughMacros) {
  const Case rows{
      "__shared__ float tile[32 * W]; tile[AT(x, y)] = tile[y + W * (x + 1)]; /* tile[x] */ printf(\"tile[x]\"); "
      "{ float tile[4]; tile[y] = 0; }",
      "constexpr int W = 32;\n#define AT(r, c) ((r) * W + (c))\n"};
  EXPECT_THAT(rows.swizzled(),
              AllOf(HasSubstr("if (Width == 32) return row * Width + (column ^ ((row + (column >> 5)) & 31));"),
                    HasSubstr("tile[tile_at<W>(x, y)] = tile[tile_at<W>(x + 1, y)]; /* tile[x] */ printf(\"tile[x]\"); "
                              "{ float tile[4]; tile[y] = 0; }")));
}

TEST(Swizzle, TakesTheAddressWhenPointersMove) {
  const Case moving{"__shared__ __align__(16) float tile[1024]; float* p = tile + x; for (; p != g; ++p) *p = p[y];"};
  EXPECT_THAT(moving.padded(), HasSubstr("none"));
  EXPECT_THAT(moving.swizzled(), AllOf(HasSubstr("__align__(128) float tile[1024];"),
                                       HasSubstr("tile_element(*p) = tile_element(p[y]);")));
}

TEST(Swizzle, FollowsAnAddressThatIsKeptInAnInteger) {
  const Case integer{
      "__shared__ float tile[1024]; unsigned base = to_shared(tile), row = base + y * 4; "
      "asm(\"ld.shared.f32 %0, [%1];\" : \"=f\"(*g) : \"r\"(row + 4 * x));",
      "__device__ unsigned to_shared(void* p) { return __cvta_generic_to_shared(p); }\n"};
  EXPECT_THAT(integer.swizzled(), HasSubstr("\"r\"(tile_address(row + 4 * x))"));
}

TEST(Edits, LeaveAnArrayWhoseUsesCannotAllBeFollowed) {
  for (const std::string escape :
       {"view.data = tile;", "float* both[2] = {tile, g}; both[y] = g;", "unknown(tile);", "JOIN(ti, le)[0] = 0;",
        "View view(tile);", "((Words)&tile[x])[40] = 0;", "*(Pack*)&tile[x] = {};", "g[0] = &tile[x] - g;",
        "asm(\"ld.shared.f32 %0, [%1 + 128];\" : \"=f\"(*g) : \"l\"(tile));"}) {
    const Case leaking{"__shared__ float tile[1024]; tile[x] = 0; " + escape, "#define JOIN(a, b) a##b\n"};
    EXPECT_THAT(leaking.anyhow(), HasSubstr("none: not every use")) << escape;
  }
}

TEST(Edits, KeepASizeThatIsTaken) {
  const Case cleared{"__shared__ float tile[32][32]; tile[y][x & 31] = sizeof(tile);"};
  EXPECT_THAT(cleared.padded(), HasSubstr("takes its size"));
  EXPECT_THAT(cleared.swizzled(), AllOf(HasSubstr("tile[32][32]; tile[y][tile_"), HasSubstr("sizeof(tile)")));
}

TEST(Edits, KeepAnAlignedStructureWhole) {
  const auto padded = [](const std::string& type, const std::string& definition) {
    return Case{format("__shared__ float tile[32][32]; *({}*)&tile[y][x * 4] = {{}};", type), definition}.padded();
  };
  EXPECT_THAT(padded("Four", "struct __align__(16) Four { float a, b, rest[2]; };"), HasSubstr("tile[32][36]"));
  EXPECT_THAT(padded("Pack<float, 4>", "template <class T, int N> struct alignas(sizeof(T) * N) Pack { T v[N]; };"),
              HasSubstr("tile[32][36]"));
  EXPECT_THAT(padded("Loose", "struct Loose { float v[4]; };"), HasSubstr("unknown size"));
  EXPECT_THAT(padded("Gaps", "struct __align__(16) Gaps { char c; double d; char e[7]; };"), HasSubstr("unknown size"));
}

TEST(Launches, MayBeMadeByPastingNames) {
  const std::string body = "extern __shared__ float tile[]; tile[x * 32] = 0;";
  const std::string launch = "void go(int n) { k<<<1, 32, n>>>(0, 0, 0); }\n";
  EXPECT_THAT((Case{body, "", launch + "#define GO(T) k##T<<<1, 32, 4>>>(0, 0, 0)\n"}.swizzled()), HasSubstr("`##`"));
  EXPECT_THAT((Case{body, "", launch + "#define GO(T) other_##T()\n"}.swizzled()), HasSubstr("(n + 127)"));
}

TEST(Padding, IsNotConfinedToAMacroThatMayBeNoConstant) {
  const Case taps{"__shared__ float tile[32][32]; for (int c = 0; c < TAPS; ++c) tile[y][c] = 0;",
                  "#ifdef AT_RUN_TIME\n#define TAPS x\n#else\n#define TAPS 32\n#endif\n"};
  EXPECT_THAT(taps.padded(), AllOf(HasSubstr("tile[y][padded_index<32, 1>(0, c)]"), Not(HasSubstr("TAPS =="))));
}

TEST(Padding, IsNotConfinedToAMacroThatSomeBuildLacks) {
  const Case optional{"__shared__ float tile[32][32];\n#ifdef N\nfor (int c = 0; c < N; ++c) tile[y][c] = 0;\n#endif\n",
                      "#ifndef SCALAR\n#define N 32\n#endif\n"};
  EXPECT_THAT(optional.padded(), AllOf(HasSubstr("tile[32][33]"), Not(HasSubstr("N =="))));
}

TEST(Padding, LeavesAConstantWhoseNameMayBePasted) {
  const Case pasted{"__shared__ float tile[32][32 + PAD_A];", "#define PAD_A 0\n#define PITCH(m) (32 + PAD_##m)\n"};
  EXPECT_THAT(pasted.padded(), HasSubstr("tile[32][32 + PAD_A + 1]"));
}

TEST(Edits, LeaveCodeThatServesOtherMemoryToo) {
  const std::string body = "__shared__ float tile[1024]; put(tile, x);",
                    put = "__device__ void put(float* to, int i) { to[i] = 0; }\n";
  EXPECT_THAT((Case{body, put}.swizzled()), HasSubstr("to[tile_index(i)] = 0"));
  EXPECT_THAT((Case{body + " put(g, 1);", put}.anyhow()), HasSubstr("also gives other memory"));
  EXPECT_THAT((Case{.body = body, .header = put}.anyhow()), HasSubstr("which is in a header"));
  EXPECT_THAT((Case{"__shared__ float tile[1024]; float* p = x ? tile : g; p[y] = 0;"}.anyhow()),
              HasSubstr("also gives other memory"));
}

TEST(Edits, TellApartNamesakesInOtherNamespaces) {
  const Case spaces{"__shared__ float tile[1024]; a::put(tile, x); b::put(g, x);",
                    "namespace a { __device__ void put(float* to, int i) { to[i] = 0; } }\n"
                    "namespace b { __device__ void put(float* to, int j) { to[j] = 0; } }\n"};
  EXPECT_THAT(spaces.swizzled(), AllOf(HasSubstr("to[tile_index(i)] = 0"), HasSubstr("to[j] = 0")));
}

TEST(Edits, KeepAVariableThatAnUnknownFunctionMayChange) {
  const Case changed{"__shared__ float tile[32 * 32]; int rest = 0; divmod(y, rest, x); tile[y * 32 + rest] = 0;"};
  EXPECT_THAT(changed.swizzled(), HasSubstr("(y, rest)] = 0"));
}

TEST(Edits, DoNotTakeAnOperandInParenthesesForACast) {
  for (const std::string index : {"(x) + y * 32", "(x) - 1 * 32", "(x) + (y) * 32"}) {
    const Case sum{"__shared__ float tile[32 * 32]; tile[y * 32] = tile[" + index + "];"};
    EXPECT_THAT(sum.swizzled(), Not(testing::ContainsRegex("<32>\\(+x\\) [-+] [^*]*, 0\\)"))) << index;
  }
}

TEST(Edits, FollowAMacroThatAHeaderRepeats) {
  const std::string macro = "#define FOUR(first) (reinterpret_cast<float4*>(&(first))[0])\n";
  const Case twice{
      .body = "__shared__ float tile[32][32]; FOUR(tile[y][x * 4]) = {};", .above = macro, .header = macro};
  EXPECT_THAT(twice.padded(), HasSubstr("tile[32][36]"));
}

TEST(Padding, GoesIntoAMacroWhoseFirstOperandLooksLikeACast) {
  const Case cell{"__shared__ float tile[1024]; CELL(tile, threadIdx.x % 32, y) = 0;",
                  "#define CELL(a, down, across) a[(down) + 32 * (across)]\n"};
  EXPECT_THAT(cell.padded(), HasSubstr("a[(down) + 33 * (across)]"));
}

TEST(Edits, LeaveAnArrayWhoseSizeATemplateDeducesAndUses) {
  const std::string flat = "__shared__ float tile[1024]; get(tile, x);",
                    rows = "__shared__ float tile[32][32]; get(tile, x);";
  for (const Case& deduced :
       {Case{flat, "template <int N> float get(float (&a)[N], int i) { return a[N - 1 - i]; }"},
        Case{rows, "template <class Row> float get(Row* a, int i) { return a[i][1] / sizeof(Row); }"},
        Case{rows, "template <class A> float get(A& a, int i) { return a[i][1] / sizeof(A); }"}})
    EXPECT_THAT(deduced.anyhow(), HasSubstr("none: not every use")) << deduced.above;
  EXPECT_THAT((Case{rows, "template <class A> float get(A& a, int i) { return a[i][1]; }"}.padded()),
              HasSubstr("tile[32][33]"));
  EXPECT_THAT((Case{rows, "template <class T> T get(T (*a)[32], int i) { T v = a[i][1]; return v; }"}.padded()),
              HasSubstr("tile[32][33]"));
}

TEST(Swizzle, DoesNotRepeatASideEffectThatAMacroHides) {
  const auto swizzled = [](const std::string& element) {
    return Case{format("__shared__ float tile[32][32]; g[0] = {};", element),
                "#define AT(r, c) tile[r][c]\n#define NEXT (y++)\n"}
        .swizzled();
  };
  EXPECT_THAT(swizzled("AT(y, x)"), HasSubstr("tile_column<32>(r, c)"));
  EXPECT_THAT(swizzled("AT(y++, x)"), Not(HasSubstr("tile_column<")));
  EXPECT_THAT(swizzled("tile[NEXT][x]"), Not(HasSubstr("tile_column<")));
}

TEST(Edits, LeaveDynamicMemoryThatAFunctorNames) {
  const Case functor{.body = "extern __shared__ float tile[]; tile[x] = Op()(y);",
                     .above =
                         "struct Get { __device__ float operator()(int i) { extern __shared__ float m[]; return m[i]; "
                         "} };\ntemplate <class Op>\n",
                     .below = "void go() { k<Get><<<1, 32, 4096>>>(0, 0, 0); }",
                     .instance = "k<Get>"};
  EXPECT_THAT(functor.anyhow(), HasSubstr("may run without being named"));
}

TEST(Padding, LeavesRoomForDynamicMemory) {
  const auto launched = [](const std::string& bytes) {
    return Case{"__shared__ float tile[32][32]; tile[x][y] = 0;", "",
                format("void go(int n) {{ k<<<1, 32, {}>>>(0, 0, 0); }}", bytes)};
  };
  EXPECT_THAT(launched("128").padded(), HasSubstr("tile[32][33]"));
  EXPECT_THAT(launched("n").padded(), HasSubstr("might no longer fit"));
  EXPECT_THAT(launched("n").swizzled(), HasSubstr("tile_column<32>(x, y)"));
}

TEST(Edits, LeaveAnElementWhoseReferenceCannotBeFollowed) {
  const std::string above =
      "#define FOUR(e) (reinterpret_cast<float4*>(&(e))[0])\n#define LOAD FOUR\nusing Quad = float4&;\n"
      "struct Pair { float operator()(const float& e) const { return (&e)[1]; } };\n";
  for (const std::string use :
       {"LOAD(tile[x]);", "reinterpret_cast<Quad>(tile[x]) = {};", "Pair pair; g[0] = pair(tile[x]);",
        "float& e = y ? tile[0] : tile[16]; g[0] = (&e)[x];"})
    EXPECT_THAT((Case{"__shared__ float tile[1024]; " + use, above}.anyhow()), HasSubstr("none: not every use")) << use;
  const Case sum{"__shared__ float tile[32][32]; Sum sum; g[0] = sum(tile[x][y], 1);",
                 "struct Sum { float operator()(const float& a, const float& b) const { return a + b; } };"};
  EXPECT_THAT(sum.padded(), HasSubstr("tile[32][33]"));
}

std::string padded_in_a_block(const std::string& use, const std::string& block = "32") {
  return Case{"__shared__ float tile[32][32]; const int lane = threadIdx.x % 32, t = threadIdx.x; " + use, "",
              format("void go() {{ k<<<1, {}>>>(0, 0, 0); }}", block)}
      .padded();
}

TEST(Padding, FollowsAColumnThatMayLeaveItsRow) {
  for (const std::string use :
       {"for (int c = lane; c < 64; c += 32) tile[y][c] = 0;", "tile[y][lane + 16] = 0;",
        "if (lane < y) tile[y][lane + 16] = 0;", "tile[y][t + 1] = 0;", "for (int c = 0; c < x; ++c) tile[y][c] = 0;"})
    EXPECT_THAT(padded_in_a_block(use), HasSubstr("tile[y][padded_index<32, 1>(0, ")) << use;
  EXPECT_THAT(padded_in_a_block("tile[y][t] = 0;", "64"), HasSubstr("tile[y][padded_index<32, 1>(0, t)]"));
  for (const std::string column : {"-1", "lane - 1", "x", "int(g[t])"})
    EXPECT_THAT(padded_in_a_block("tile[y][" + column + "] = 0;"), HasSubstr("[padded_offset<32, 1>(0, " + column));
}

TEST(Padding, LeavesAColumnThatIsSeenToStayInItsRow) {
  for (const std::string use :
       {"tile[y][threadIdx.x] = 0;", "if (lane != 31) tile[y][lane + 1] = 0;", "if (t > 0) tile[y][t - 1] = 0;",
        "if (t + 4 < 32) tile[y][t + 4] = 0;", "if (t >= 16) return; tile[y][t + 16] = 0;",
        "for (int s = 16; s > 0; s >>= 1) if (t < s) tile[y][t + s] = 0;",
        "for (int d = -2; d <= 2; ++d) tile[y][t % 28 + 2 + d] = 0;",
        "const int count = min(32, x - y); for (int c = 0; c < count; ++c) tile[y][c] = 0;",
        "for (int i = t; i < 1024; i += 32) { int r = i / 32, c = i - r * 32; tile[r][c] = 0; }"})
    EXPECT_THAT(padded_in_a_block(use), AllOf(HasSubstr("tile[32][33]"), Not(HasSubstr("padded_")))) << use;
}

TEST(Launches, AreFollowedThroughALambdaButNotEditedThere) {
  source::Code code;
  code.add("k.cu",
           "__global__ void k() {} void go() { auto run = [](auto kernel, dim3 block) { kernel<<<1, block>>>(); };"
           "run(k, dim3(16, 8)); run(other, 1024); }");
  source::Values values(code, code.definitions_of("k").at(0));
  const source::Launches launches = launches_of(values);
  EXPECT_EQ(launches.block.value()[0].value(), 16);
  EXPECT_THAT(launches.obstacle, HasSubstr("other kernels"));
}

TEST(Swizzle, IsCorrectedOnlyIfItsFormulaHoldsForEveryColumn) {
  const auto is_recognised = [](const std::string& formula, const std::string& column) {
    source::Code code;
    code.add("k.cu", Case{format("__shared__ float tile[1024]; tile[at(x, y & 31)] = tile[at(y, {})];", column),
                          format("int at(int r, int c) {{ return {}; }}", formula)}
                         .text());
    source::Values values(code, code.definitions_of("k").at(0));
    const source::Flow flow = flow_of({.variable = &code.variables("tile").front()}, values);
    layout::Sketch sketch("float", "1024", false);
    sketch.add_access("lane * 32 + i");
    return OwnSwizzle::of(whole_subject(sketch.tile(), flow, values), values).has_value();
  };
  EXPECT_TRUE(is_recognised("r * 32 + (c ^ (r & 7))", "x & 31"));
  EXPECT_FALSE(is_recognised("r * 32 + (c ^ (r & 7))", "x"));
  EXPECT_TRUE(is_recognised("(r * 32 + c) ^ ((r * 32 + c) >> 5 & 7)", "x"));
}

TEST(Edits, LeaveAnElementThatSomethingMayKeepHoldOf) {
  for (const auto& [above, use] : std::initializer_list<std::pair<std::string, std::string>>{
           {"struct Ref { float& e; };", "Ref r{tile[x]}; g[0] = (&r.e)[1];"},
           {"struct At { float* p; __device__ At(float& e) : p(&e) {} };", "At at = tile[x]; g[0] = at.p[1];"},
           {"__device__ float operator>>(const float& e, By by) { return (&e)[by.n]; }", "g[0] = tile[x] >> by;"},
           {"__device__ float next(const float& e);", "g[0] = next(tile[x]);"},
           {"float next(float& e) { return (&e)[1]; }", "auto f = next; g[0] = f(tile[x]);"},
           {"", "float& e{tile[x]}; g[0] = (&e)[1];"},
           {"", "auto f = [&e = tile[x]] { return (&e)[1]; };"},
           {"", "g[0] = (&(y++, tile[x]))[1];"},
           {"", "g[0] = (&std::max(tile[x], tile[y]))[1];"}})
    EXPECT_THAT((Case{"__shared__ float tile[1024]; " + use, above}.anyhow()), HasSubstr("none: not every use")) << use;
}

TEST(Padding, EnclosesAMacroThatLacksParentheses) {
  EXPECT_THAT((Case{"__shared__ float tile[32][W]; g[W] = 0;", "#define W 1 << 5\n"}.padded()), HasSubstr("[(W) + 1]"));
}

TEST(Padding, FollowsAViewOfTheArrayAsRows) {
  const Case view{"__shared__ float tile[1024]; float (*rows)[32] = (float (*)[32])tile; rows[x][y & 31] = 0;"};
  EXPECT_THAT(view.padded(), HasSubstr("float (*rows)[33] = (float (*)[33])tile; rows[x][y & 31] = 0;"));
}

TEST(Padding, IsConfinedWhereAnotherBuildMayFillSharedMemory) {
  const std::string body = "__shared__ float tile[32][32]; __shared__ float rest[N]; tile[x][y & 31] = 0;";
  EXPECT_THAT((Case{body, "#ifndef N\n#define N 8\n#endif\n"}.padded()), HasSubstr("tile_pad = N == 8 ? 1 : 0;"));
  const Case generic{body, "template <int N>", "#ifdef BIG\nvoid go() { k<11264><<<1, 32>>>(0, 0, 0); }\n#endif\n", "",
                     "k<8>"};
  EXPECT_THAT(generic.padded(), HasSubstr("tile_pad = N == 8 ? 1 : 0;"));
}

TEST(Swizzle, FollowsAnArrayOfPointers) {
  const Case stages{"__shared__ float tile[1024]; float* stages[2] = {tile, tile + 512}; stages[y][x] = 0;"};
  EXPECT_THAT(stages.swizzled(), HasSubstr("tile_element(stages[y][x]) = 0;"));
  EXPECT_THAT((Case{"__shared__ float tile[1024]; float* both[2] = {tile, g}; both[y][x] = 0;"}.anyhow()),
              HasSubstr("also gives other memory"));
}

TEST(Swizzle, TakesTheAddressInAStructureThatIsLaidOverTheMemory) {
  const Case overlay{"extern __shared__ float tile[]; Storage& s = *reinterpret_cast<Storage*>(tile); s.a[x][y] = s.n;",
                     "struct Storage { float a[32][31]; int n; };\n", "void go() { k<<<1, 32, 4096>>>(0, 0, 0); }"};
  EXPECT_THAT(overlay.swizzled(), HasSubstr("tile_element(s.a[x][y]) = tile_element(s.n);"));
  EXPECT_THAT(overlay.padded(), testing::StartsWith("none"));
}

TEST(Swizzle, DoesNotRoundUpALaunchThatMayBeAtTheLimit) {
  const Case full{"extern __shared__ float tile[]; __shared__ int flag; tile[x] = flag;", "",
                  "void go(int n) { k<<<1, 32, min(n, 48 * 1024 - 4)>>>(0, 0, 0); }"};
  EXPECT_THAT(full.swizzled(), testing::StartsWith("none"));
}

TEST(Trials, RenameTheArrayAndItsPointers) {
  Case pointer{"__shared__ float tile[32][32]; float* row = tile[y]; row[x & 31] = 0; { int tile = 0; g[tile] = 0; }"};
  pointer.purpose = source::Patch::Purpose::trial;
  EXPECT_THAT(pointer.padded(), HasSubstr("tile_in_trial[32][33]; float* row_in_trial = tile_in_trial[y]; "
                                          "row_in_trial[x & 31] = 0; { int tile = 0; g[tile] = 0; }"));
}

TEST(Tensors, GetASwizzleOnlyIfAllTheirElementsGoThroughTheLayout) {
  const auto swizzled = [](const std::string& use) {
    return Case{"__shared__ float tile[1024]; auto t = make_tensor(make_smem_ptr(tile), shape); " + use,
                "template <class T> float first(T& u) { return u(0); }\n"
                "template <class T> float* raw(T& u) { return u.data().get(); }\n"}
        .swizzled();
  };
  for (const std::string use : {"t(x, y) = g[0]; auto part = local_partition(t, shape, x); copy(part, other);",
                                "g[0] = first(t) + fmaxf(t[x], 0); atomicAdd(&t(x), 1); other.data();"})
    EXPECT_THAT(swizzled(use), HasSubstr("make_smem_ptr(tile), tile_layout(shape))")) << use;
  for (const std::string use :
       {"g[0] = (&t[x])[1];", "auto row = t(x, _); g[0] = *row.data();", "g[0] = raw(t)[1];",
        "auto& e = t(x); g[0] = (&e)[1];", "unknown(t);", "g[0] = stride<0>(t);", "copy(tma.with(bar), from, t);"})
    EXPECT_THAT(swizzled(use), HasSubstr("none: not every use")) << use;
}

TEST(Registers, MustStillFitEveryBlockThatMayBeLaunched) {
  const auto loses = [](const std::string& bounds, const std::string& block) {
    source::Code code;
    code.add("k.cu", format("__global__ void {} k() {{}} void go(int n) {{ k<<<1, {}>>>(); }}", bounds, block));
    return loses_large_blocks({.kernel = "k", .symbol = "k", .occupancy = {40}}, {.occupancy = {94}}, code);
  };
  EXPECT_TRUE(loses("", "n"));
  EXPECT_TRUE(loses("", "n ? 256 : 1024"));
  EXPECT_FALSE(loses("", "dim3(32, 16)"));
  EXPECT_FALSE(loses("__launch_bounds__(256)", "n"));
}

TEST(Registers, MayGrowInAKernelThatIsWrittenForOneBlock) {
  const auto loses = [](const std::string& body) {
    source::Code code;
    code.add("k.cuh", format("__global__ void k(int* g) {{ {} }}", body), true);
    return loses_large_blocks({.kernel = "k", .symbol = "k", .occupancy = {94}}, {.occupancy = {128}}, code);
  };
  EXPECT_FALSE(loses("g[threadIdx.x] = 0;"));
  EXPECT_TRUE(loses("g[threadIdx.x] = blockDim.x;"));
}

TEST(Padding, KeepsTheArgumentOfAMacroWhole) {
  const Case argument{"__shared__ float tile[1024]; CLEAR(tile[x]);", "#define CLEAR(element) (element) = 0\n"};
  EXPECT_THAT(argument.padded(), HasSubstr("CLEAR(tile[(padded_index<32, 1>(0, x))]);"));
}

TEST(Edits, SwapDimensions) {
  EXPECT_THAT(
      (Case{"__shared__ float tile[A][B]; tile[x][y & 7] = 0;", "enum { A = 32, B = 32 };"}.patched({Kind::swap})),
      HasSubstr("tile[B][A]; tile[y & 7][x] = 0;"));
}

TEST(Edits, KeepTheFilesBytesAndManners) {
  const std::string head = "\xef\xbb\xbf#include <cstdio>\r\nint tile_index;\r\n\r\n",
                    comment = "// \xd6\xd0\xce\xc4 in GBK\r\n";
  const std::string text = Case{"\r\n\t__shared__ float tile[1024];\r\n\ttile[x] = 0;\r\n", head + comment}.swizzled();
  EXPECT_THAT(text,
              AllOf(testing::StartsWith(head + "// Where an element"), HasSubstr("\r\n\r\n" + comment + "__global__"),
                    HasSubstr("\ttile[tile_index2(x)] = 0;\r\n")));
  EXPECT_THAT(text.substr(0, text.size() - 1), Not(testing::ContainsRegex("[^\r]\n")));
}

}  // namespace
}  // namespace bankshot::repair
