#include "repair/mends/remedies.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "model/text.hpp"
#include "source/convergence.hpp"

namespace bankshot::repair {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::StartsWith;
using Reach = facts::Race::Reach;

// A program whose kernel is `k`. The accesses of its race are the statements that start with `A` and `B`.
class Program {
 public:
  explicit Program(std::string text) : text_(std::move(text)) { code_.add("k.cu", text_); }
  Program(const std::string& body, const std::string& above, const std::string& block = "64")
      : Program(format("{} __global__ void k(float* g, int n) {{ {} }} void go(int b) {{ k<<<1, {}>>>(0, 0); }}", above,
                       body, block)) {}

  Stack stack_of(const std::string& statement) const {
    return {{.source = {"k.cu", 1, static_cast<int>(text_.find(statement)) + 1}}};
  }

  std::string with_barrier(Reach reach = Reach::block, std::size_t choice = 0) const {
    return patched([&] {
      return barriers_for({.reach = reach, .earlier = {stack_of("A")}, .later = {stack_of("B")}}, {.block = {64, 1, 1}},
                          kernel(), code_)
          .at(choice);
    });
  }
  std::string with_fence() const {
    return patched(
        [&] { return proxy_fences_for({.earlier = {stack_of("A")}, .later = {stack_of("B")}}, code_).front(); });
  }
  std::string with_constants() const {
    return patched([&] { return with_grid_constants(kernel(), code_, false); });
  }
  std::string with_swap() const {
    return patched([&] { return with_swapped_axes(kernel(), code_); });
  }
  std::string with_floats() const {
    return patched([&] { return with_float_literals({.stack = stack_of("A"), .facts = facts::StrayDouble{}}, code_); });
  }

 private:
  const source::Node& kernel() const { return *code_.definitions_of("k").at(0); }

  std::string patched(const std::function<Remedy()>& make) const {
    try {
      return make().patch.apply(code_, source::Patch::Purpose::user).value().at("k.cu");
    } catch (const Refusal& refusal) {
      return "none: " + refusal.why;
    }
  }

  std::string text_;
  source::Code code_;
};

TEST(Barriers, GoBetweenTheAccessesOrAtTheEndOfATurn) {
  const Program loop("for (int i = 0; i < n; i += blockDim.x) { if (threadIdx.x < 8) A(); B(); more(); }", "");
  EXPECT_THAT(loop.with_barrier(), HasSubstr("A(); __syncthreads(); B(); more(); }"));
  EXPECT_THAT(loop.with_barrier(Reach::block, 1), HasSubstr("A(); __syncthreads(); B(); more(); __syncthreads(); }"));
  EXPECT_THAT(Program("while (n > 0) { A(); __syncthreads(); B(); n /= 2; }", "").with_barrier(),
              HasSubstr("A(); __syncthreads(); B(); n /= 2; __syncthreads(); }"));
  EXPECT_THAT(Program("for (int s = 32; s; s >>= 1) if (threadIdx.x < s) A = B;", "").with_barrier(),
              HasSubstr("{ if (threadIdx.x < s) A = B; __syncthreads(); }"));
}

TEST(Barriers, GoWhereAllThreadsAgree) {
  for (const std::string body :
       {"if (blockIdx.x >= n) return; A(); B();",
        "const int turns = up(n, 4); for (int i = 0; i < turns; ++i) { A(); B(); }",
        "A(); B(); if (threadIdx.x) return;", "for (int i = 0; i < 4; ++i) { if (i == n) break; A(); B(); }"})
    EXPECT_THAT(Program(body, "int up(int a, int b) { return (a + b - 1) / b; }").with_barrier(),
                HasSubstr("A(); __syncthreads(); B();"))
        << body;
}

TEST(Barriers, GoNowhereThatSomeThreadMayMissOnSomeInput) {
  for (const std::string body : {
           "if (threadIdx.x >= n) return; A(); B();",
           "if (threadIdx.x < n) { A(); B(); }",
           "for (int i = threadIdx.x; i < n; i += 64) { A(); B(); }",
           "for (int i = 0; i < n; ++i) { A(); B(); if (g[i] > threadIdx.x) break; }",
           "for (int i = 0; i < n; ++i) { A(); B(); if (g[i]) return; }",
           "int turns = 4; if (threadIdx.x == n) turns = 5; for (int i = 0; i < turns; ++i) { A(); B(); }",
           "int turns = 4; unknown(turns); while (turns > 0) { A(); B(); }",
           "n -= threadIdx.x; if (n) { A(); B(); }",
           "if (lane() < n) { A(); B(); }",
           "switch (threadIdx.x) { default: { A(); B(); } }",
           "auto step = [&] { A(); B(); }; if (threadIdx.x < n) step();",
           "each(i, n) { A(); B(); }",
       })
    EXPECT_THAT(Program(body, "int lane() { return threadIdx.x % 32; }").with_barrier(), StartsWith("none")) << body;
}

TEST(Barriers, StayOutOfBranchesThatThePreprocessorMakes) {
  const auto all_pass = [](const std::string& body) {
    source::Code code;
    code.add("k.cu", "#define OPEN if (threadIdx.x < 8) {\n#define SHUT }\n__global__ void k() {\n" + body + "\n}");
    source::Values values(code, code.definitions_of("k").at(0));
    return source::Convergence(values, source::Convergence::Group::block)
        .all_pass(*code.named("A").front()->enclosing("expression_statement"));
  };
  EXPECT_FALSE(all_pass("OPEN; A(); SHUT;"));
  EXPECT_FALSE(all_pass("#ifdef OTHER\nif (threadIdx.x < 8)\n#endif\n{ A(); }"));
  EXPECT_TRUE(all_pass("#ifdef OTHER\nmore();  // first\n#endif\n{ A(); }"));
}

TEST(Barriers, DoNotComeBetweenAWaitAndItsSignal) {
  for (const std::string wait : {"if (threadIdx.x == 32) while (atomicAdd(g, 0) == 0) {}",
                                 "volatile float* flag = g; for (;;) if (flag[threadIdx.x]) break;",
                                 "if (threadIdx.x < 32) asm(\"bar.sync 1, 64;\");"})
    EXPECT_THAT(Program(wait + " A(); B();", "").with_barrier(), HasSubstr("no place")) << wait;
  EXPECT_THAT(Program("int i = threadIdx.x; while (i < n) { atomicAdd(g, 1); i += 64; } A(); B();", "").with_barrier(),
              HasSubstr("A(); __syncthreads(); B();"));
}

TEST(Barriers, GoIntoAFunctionOnlyIfAllThreadsCallItAlike) {
  const std::string step = "__device__ void step(int m) { if (m > 0) { A(); B(); } }";
  EXPECT_THAT(Program("step(n);", step).with_barrier(), HasSubstr("A(); __syncthreads(); B();"));
  EXPECT_THAT(Program("step(n); step(threadIdx.x);", step).with_barrier(), StartsWith("none"));
  EXPECT_THAT(Program("step(n); if (threadIdx.x < n) step(n);", step).with_barrier(), StartsWith("none"));
}

TEST(Barriers, AreForAWarpOnlyWhereItsLanesAgree) {
  const std::string body = "int t = threadIdx.x; if (t < 32) { A(); B(); }";
  EXPECT_THAT(Program(body, "", "b").with_barrier(Reach::warp), HasSubstr("A(); __syncwarp(); B();"));
  EXPECT_THAT(Program(body, "", "dim3(48, 2)").with_barrier(Reach::warp), StartsWith("none"));
  EXPECT_THAT(Program("if (threadIdx.x < 16) { A(); B(); }", "").with_barrier(Reach::warp), StartsWith("none"));
}

TEST(Barriers, AreForTheBlockIfItMayHaveAnotherShape) {
  EXPECT_THAT(Program("A(); B();", "", "64").with_barrier(Reach::warp), HasSubstr("A(); __syncwarp(); B();"));
  EXPECT_THAT(Program("A(); B();", "", "b").with_barrier(Reach::warp), HasSubstr("A(); __syncthreads(); B();"));
}

TEST(ProxyFences, GoAfterTheStoresAndBeforeTheBarrier) {
  EXPECT_THAT(
      Program("for (int i = threadIdx.x; i < n; i += 64) A(); more(); __syncthreads(); if (threadIdx.x == 0) B();", "")
          .with_fence(),
      HasSubstr("more();\n#if __CUDA_ARCH__ >= 900\nasm volatile(\"fence.proxy.async;\" ::: \"memory\");\n#endif\n "
                "__syncthreads();"));
}

TEST(GridConstants, AreForStructuresThatNothingCanWrite) {
  EXPECT_THAT(Program("__global__ void k(Table a, Table b, int n); __global__ void k(Table a, Table b, int n) { f(&a); "
                      "g((int*)&b); }")
                  .with_constants(),
              HasSubstr("k(__grid_constant__ const Table a, Table b, int n); __global__ void k(__grid_constant__ const "
                        "Table a, Table b, int n) {"));
  for (const std::string above : {"void f(const Table* t) { ((Table*)t)->n = 0; }", "struct Table { mutable int n; };"})
    EXPECT_THAT(Program(above + "__global__ void k(Table a) { f(&a); }").with_constants(), StartsWith("none"));
  EXPECT_THAT(Program("__global__ void k(__grid_constant__ const Table a) {}").with_constants(), StartsWith("none"));
}

TEST(ThreadAxes, AreSwappedInTheKernelAndItsLaunches) {
  EXPECT_THAT(
      Program("g[(blockIdx.x * blockDim.x + threadIdx.x) * n + threadIdx.y] = sqrtf(n);", "", "dim3(b, 8)").with_swap(),
      AllOf(HasSubstr("(blockIdx.x * blockDim.y + threadIdx.y) * n + threadIdx.x]"), HasSubstr("dim3(8, b)")));
}

TEST(ThreadAxes, StayWhereTheKernelCouldTell) {
  for (const std::string body :
       {"g[0] = __shfl_down_sync(~0u, n, 1);", "asm(\"mov.u32 %0, %%laneid;\" : \"=r\"(n));", "volatile float* v = g;",
        "g[row()] = 0;", "uint3 t = threadIdx;", "cg::this_thread_block().sync();"})
    EXPECT_THAT(
        Program("g[threadIdx.x * n + threadIdx.y] = 0; " + body, "int row() { return threadIdx.x; }", "dim3(32, 8)")
            .with_swap(),
        StartsWith("none"))
        << body;
  EXPECT_THAT(Program("g[threadIdx.x * n] = 0;", "", "b").with_swap(), StartsWith("none"));
}

TEST(ThreadAxes, StayWhereCodeThatIsNotNamedReadsThem) {
  for (const std::string above : {"struct Where { int x = threadIdx.x; };",
                                  "struct Lane { int x; __device__ Lane() : x(threadIdx.x) {} }; using Where = Lane;",
                                  "__device__ int seven(int i = threadIdx.x);",
                                  "__device__ Where operator+(Where a, int b) { return {b * threadIdx.x}; }"})
    EXPECT_THAT(Program("Where w; g[threadIdx.x * n + threadIdx.y] = w.x;", above, "dim3(32, 8)").with_swap(),
                HasSubstr("outside the kernel"))
        << above;
}

TEST(Literals, BecomeFloatsInArithmeticOnFloats) {
  EXPECT_THAT(Program("float A = g[0] * 0.5 + M_PI + 2.f + sqrt(3.0); g[1] = 0.25;", "").with_floats(),
              HasSubstr("0.5f + float(M_PI) + 2.f + sqrt(3.0f); g[1] = 0.25;"));
}

TEST(Literals, StayWhereTheirPrecisionMayBeMeant) {
  for (const std::string statement :
       {"float A = sum * 0.1;", "float A = p.d * 0.1;", "float A = wide() * 0.1;", "int A = n * 0.1;",
        "auto A = g[0] * 0.1;", "float A = g[int(n * 0.1)];", "float A = unknown(0.1);", "if (n * 0.1 > A) {}",
        "float A = exp(2.0 * g[0]) / 3.0;", "float A = 1.0 + 1e-9 - g[0];", "float A = g[0] + 1e16 - 1e16;",
        "float A = g[0] * 1e-30;"})
    EXPECT_THAT(Program("double sum = 0; P p; " + statement, "struct P { double d; }; double wide() {}").with_floats(),
                StartsWith("none"))
        << statement;
}

}  // namespace
}  // namespace bankshot::repair
