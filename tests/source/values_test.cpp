#include "source/values.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "model/text.hpp"

namespace bankshot::source {
namespace {

// What is known of the argument of `probe(...)` in the kernel `k`, and the premises that its bounds rest on.
std::string known(const std::string& above, const std::string& body, std::string_view instance = "k") {
  Code code;
  code.add("k.cu", format("{} __global__ void k(int n, int* g) {{ {} }} void probe(int value) {{}}", above, body));
  Values values(code, code.definitions_of("k").at(0), instance);
  const Range range = values.of({arguments_of(*call_named_by(*code.named("probe").front())).front()});
  const auto bound = [](std::int64_t value) { return std::abs(value) == Range::endless ? "" : std::to_string(value); };
  std::string text = format("{}..{}", bound(range.low), bound(range.high));
  if (range.factor > 1 && !range.value()) text += format(" by {}", range.factor);
  for (std::size_t bit = 0; bit < values.premises().size(); ++bit)
    if ((range.bounds_need >> bit & 1) != 0) text += " if " + values.premises()[bit].expression;
  return text;
}

TEST(Values, FollowLoopsBranchesAndCalls) {
  EXPECT_EQ(known("", "for (int i = 0; i < 64; i += 16) probe(i + threadIdx.x % 2 * 8);"), "0..56 by 8");
  EXPECT_EQ(known("", "const int x = threadIdx.x; if (n && x < 8) probe(x);"), "0..7");
  EXPECT_EQ(known("", "for (int i = threadIdx.x; i < n; i += blockDim.x) probe(i % 32);"), "0..31");
  EXPECT_EQ(known("", "int stage = 0; while (n--) { probe(stage); stage ^= 1; }"), "0..1");
  EXPECT_EQ(known("int at(int r, int c) { return r * 8 + c; }", "probe(at(3, n & 7));"), "24..31");
  EXPECT_EQ(known("", "probe(n % 32);"), "-31..31");
}

TEST(Values, ForgetABoundOnceTheVariableMayHaveChanged) {
  EXPECT_EQ(known("", "for (int i = 0; i < 8; ++i) { i += 4; probe(i); }"), "0..");
  EXPECT_EQ(known("void move(int& x) { x = -x; }", "int i = 3; move(i); probe(i);"), "..");
  EXPECT_EQ(known("#define NEXT i--\n", "int i = 3; NEXT; probe(i);"), "..3");
  EXPECT_EQ(known("", "int i = 3; asm(\"\" : \"+r\"(i)); probe(i);").substr(0, 2), "..");
  EXPECT_EQ(known("", "int i = 0, rest; divmod(i, rest, n); probe(i);"), "..");
  EXPECT_EQ(known("", "int i = 0, j = 0; (n ? i : j) = -n; probe(i);"), "..");
  EXPECT_EQ(known("", "int i = 0; reinterpret_cast<float&>(i) = -1; probe(i);"), "..");
  EXPECT_EQ(known("", "int i = 3; g[0] = min(i, n) + __shfl_sync(~0u, i, 0); probe(i);"), "3..3");
  EXPECT_EQ(known("constexpr int i = 1;", "for (int i : list) probe(i);"), "..");
}

TEST(Values, SeeReferencesThatInitialisersTake) {
  for (const std::string holder :
       {"int& m{i};", "int& m(i);", "Cursor cursor(i);", "Cursor cursor(i, 1);", "Cursor cursor{i};"})
    EXPECT_EQ(known("", "int i = 3; " + holder + " probe(i);"), "..") << holder;
  EXPECT_EQ(known("", "int i = 3; int both[2] = {i, i}; dim3 a(i, i), b(i, 1); probe(i);"), "3..3");
}

TEST(Values, SeeChangesAndDeclarationsThatMacrosHide) {
  EXPECT_EQ(known("#define AT i\n", "int i = 3; AT = n; probe(i);"), "..");
  EXPECT_EQ(known("#define SAME(a) (a)\n", "int i = 3; SAME(i) = n; probe(i);"), "..");
  EXPECT_EQ(known("#define PLACE int i = n;\n", "const int i = 3; { PLACE; probe(i); }"), "..");
  EXPECT_EQ(known("#define LET(a, b) int a = b;\n", "const int i = 3; { LET(i, n); probe(i); }"), "..");
  EXPECT_EQ(known("", "int i = 3; auto f = [&m = i] { m = n; }; f(); probe(i);"), "..");
}

TEST(Values, TakeABoundFromBelowOnlyIfTheComparisonIsSigned) {
  EXPECT_EQ(known("", "if (n >= 2 && n < 9) probe(n);"), "2..8");
  EXPECT_EQ(known("", "if (n >= 2u) probe(n);"), "..");
  EXPECT_EQ(known("", "if (n < 0 || n > 7) return; probe(n);"), "0..7");
  EXPECT_EQ(known("", "if (n < 0 || n > 7) return; n *= 2; probe(n);"), "..");
}

TEST(Values, DoNotGuessWhichPolicyTheIncluderOfAHeaderHas) {
  for (const bool is_header : {false, true}) {
    Code code;
    code.add("k.cuh",
             "struct One { static int at() { return 1; } }; template <class P> void k(P p) { probe(P::at(), p.at()); }",
             is_header);
    Values values(code);
    for (const Node* call : arguments_of(*call_named_by(*code.named("probe").front())))
      EXPECT_EQ(values.of({call}).value().has_value(), !is_header) << call->text();
  }
}

TEST(Values, GiveNoFactorToAFraction) {
  EXPECT_EQ(known("", "float f = n * 0.5f; int start = f * 32; probe(start);"), "..");
  EXPECT_EQ(known("", "int start = n * 0.5f * 32; probe(start);"), "..");
  EXPECT_EQ(known("", "int start = (n + g[0]) * 32; probe(start);"), ".. by 32");
}

TEST(Values, DoNotTrustALocalThatAnotherBuildLacks) {
  const std::string body = "\n#ifndef OTHER\nconst int halo = 0;\n#endif\nprobe(halo);";
  EXPECT_EQ(known("constexpr int halo = 20;", body), "..");
  EXPECT_EQ(known("", body), "0..0");
}

TEST(Values, NameWhatAnotherBuildMayChange) {
  EXPECT_EQ(known("#define W 8\nenum { H = 3 };", "probe(W * H);"), "24..24");
  EXPECT_EQ(known("#ifndef W\n#define W 8\n#endif\n", "probe(W);"), "8..8 if W");
  EXPECT_EQ(known("template <typename T, int N, int M>", "probe(N * sizeof(T));", "k<float2, 16, 3>"),
            "128..128 if sizeof(T) if N");
}

TEST(Values, DoNotTrustAMacroThatLacksParentheses) {
  EXPECT_EQ(known("#define PITCH 32 + 1\n", "probe(2 * PITCH);"), "..");
  EXPECT_EQ(known("#define TWICE(x) (2 * x)\n", "probe(TWICE(1 + 2));"), "..");
  EXPECT_EQ(known("#define AREA 4 * 8\n", "probe(2 * AREA + 1);"), "65..65");
  EXPECT_EQ(known("#define LOOP LOOP\n", "probe(LOOP + 1);"), "..");
}

TEST(Range, HoldsEveryResultOfItsOperands) {
  std::mt19937 random(1);
  const auto some = [&](int least) {
    const std::int64_t factor = 1 + random() % 6, low = (least + static_cast<int>(random() % 8)) * factor;
    const Range range =
        random() % 3 == 0 ? Range::exactly(low) : Range{low, low + factor * static_cast<int>(1 + random() % 4), factor};
    return std::pair(
        range, static_cast<int>(range.value()
                                    ? low
                                    : low + factor * static_cast<int>(random() % ((range.high - low) / factor + 1))));
  };
  for (int trial = 0; trial < 5000; ++trial) {
    const auto [left, a] = some(-3);
    const auto [right, b] = some(1);
    const std::pair<std::string_view, int> results[] = {{"+", a + b}, {"-", a - b}, {"*", a * b},
                                                        {"/", a / b}, {"%", a % b}, {"&", a & b},
                                                        {"|", a | b}, {"^", a ^ b}, {">>", a >> std::min(b, 31)}};
    for (const auto& [op, result] : results) {
      const Range range = left.apply(op, right);
      ASSERT_TRUE(range.low <= result && result <= range.high &&
                  (range.factor == 0 ? result : result % range.factor) == 0)
          << a << op << b;
    }
  }
}

}  // namespace
}  // namespace bankshot::source
