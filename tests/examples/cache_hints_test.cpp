#include <gmock/gmock.h>

#include <map>
#include <sstream>

#include "support/end_to_end.hpp"

namespace bankshot {
namespace {

using end_to_end::source_path;
using end_to_end::Words;
using testing::ElementsAre;

const std::string program = source_path("tests/examples/programs/cache_hints.cu");

// The opcodes of each kernel's global loads and stores, by the kernel's mangled name.
std::map<std::string, Words> global_accesses(const std::string& ptx) {
  std::map<std::string, Words> accesses;
  std::istringstream words(ptx);
  std::string kernel;
  for (std::string word; words >> word;) {
    if (word == ".entry") words >> kernel;
    if (word.starts_with("ld.global") || word.starts_with("st.global")) accesses[kernel].push_back(word);
  }
  return accesses;
}

// What the kernel `move` should hold for a type of so many words.
Words moves_of(int words, const std::string& type) {
  Words opcodes;
  for (int names = 0; names < 2; ++names)  // Bankshot's, then Ascend's
    for (const char* access : {"ld.global.ca", "st.global.cg", "ld.global.cg", "st.global.wt"})
      opcodes.insert(opcodes.end(), words, access + type);
  return opcodes;
}

TEST(CacheHints, MoveTheBytesOfEveryType) {
  const end_to_end::Outcome outcome = end_to_end::run({program});
  EXPECT_EQ(outcome.status, 0) << outcome.errors;
  EXPECT_EQ(outcome.output, "37 of Ascend's types\n3 other types\nAscend's form of kernel\nprogram order\n");
  ASSERT_FALSE(outcome.findings.empty()) << "the arrays are misaligned on purpose";
  for (const Finding& finding : outcome.findings) EXPECT_EQ(finding.source.file, program) << "not a line in a header";
}

TEST(CacheHints, CompileWithoutWarningsToTheWidestAccessWithTheRightOperator) {
  const end_to_end::Scratch scratch;
  const end_to_end::Outcome nvcc =
      end_to_end::execute({BANKSHOT_NVCC, "-ptx", "-std=c++17", "-arch=sm_75", "-Werror=all-warnings",
                           "-I" + source_path("include"), program, "-o", scratch / "hints.ptx"});
  ASSERT_EQ(nvcc.status, 0) << nvcc.errors;

  std::map<Words, int> types_by_moves;
  Words ascend_copy;
  for (const auto& [kernel, opcodes] : global_accesses(scratch.read("hints.ptx"))) {
    if (kernel.starts_with("_Z4move")) ++types_by_moves[opcodes];
    if (kernel.starts_with("_Z11ascend_copy")) ascend_copy = opcodes;
  }
  EXPECT_EQ(types_by_moves, (std::map<Words, int>{{moves_of(1, ".u8"), 2},
                                                  {moves_of(1, ".u16"), 6},
                                                  {moves_of(1, ".u32"), 9},
                                                  {moves_of(1, ".v2.u32"), 9 + 1},  // and double
                                                  {moves_of(1, ".v4.u32"), 7},
                                                  {moves_of(2, ".v4.u32"), 4},
                                                  {moves_of(3, ".u32"), 1},    // float3
                                                  {moves_of(3, ".u8"), 1}}));  // char3
  EXPECT_THAT(ascend_copy, ElementsAre("ld.global.ca.u32", testing::StartsWith("st.global")));
}

}  // namespace
}  // namespace bankshot
