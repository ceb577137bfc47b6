// Every program in this folder must print under Bankshot what it printed on an H100: NAME.txt is the output of NAME.cu.
#include <gtest/gtest.h>

#include <algorithm>
#include <filesystem>

#include "support/end_to_end.hpp"

namespace bankshot {
namespace {

const std::filesystem::path folder = BANKSHOT_SOURCE_DIR "/tests/conformance";

std::vector<std::string> program_names() {
  std::vector<std::string> names;
  for (const auto& file : std::filesystem::directory_iterator(folder))
    if (file.path().extension() == ".cu") names.push_back(file.path().stem());
  std::ranges::sort(names);
  return names;
}

class Program : public testing::TestWithParam<std::string> {};

TEST_P(Program, PrintsWhatTheH100Printed) {
  const auto recording = toolchain::read_file(folder / (GetParam() + ".txt"));
  ASSERT_TRUE(recording) << "record it on an H100 with tests/conformance/record";
  for (const char* simd : {"avx512", "avx2", "baseline"}) {
    SCOPED_TRACE(simd);
    const auto outcome =
        end_to_end::invoke({"run", folder / (GetParam() + ".cu")}, {.environment = {{"BANKSHOT_SIMD", simd}}});
    ASSERT_EQ(outcome.status, 0) << outcome.errors;
    // GoogleTest shows the lines that differ.
    ASSERT_EQ(outcome.output, *recording);
  }
}

INSTANTIATE_TEST_SUITE_P(Conformance, Program, testing::ValuesIn(program_names()),
                         [](const auto& program) { return program.param; });

}  // namespace
}  // namespace bankshot
