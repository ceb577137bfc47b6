// The stand-in answers as the H100 did. conformance/record.sh makes the recordings.

#include <gmock/gmock.h>

#include <filesystem>

#include "support/end_to_end.hpp"

namespace bankshot {
namespace {

using end_to_end::source_path;

std::string recording(const std::string& name) {
  return toolchain::read_file(source_path("tests/runtime/conformance/recordings/" + name + ".txt")).value();
}

std::vector<std::string> sections() {
  std::vector<std::string> names;
  for (const auto& file : std::filesystem::directory_iterator(source_path("tests/runtime/conformance/recordings")))
    if (!file.path().stem().string().starts_with("blas")) names.push_back(file.path().stem());
  std::ranges::sort(names);
  return names;
}

class Conformance : public testing::TestWithParam<std::string> {};

TEST_P(Conformance, PrintsWhatTheH100Printed) {
  const auto outcome = end_to_end::run(
      {"-std=c++20", "--arch", "sm_90", source_path("tests/runtime/conformance/api.cu"), "--", GetParam()});
  EXPECT_EQ(outcome.output, recording(GetParam())) << outcome.errors;
  EXPECT_THAT(outcome.findings_of(FindingKind::unsupported), testing::IsEmpty());
}

INSTANTIATE_TEST_SUITE_P(Api, Conformance, testing::ValuesIn(sections()), [](const auto& test) { return test.param; });

TEST(Blas, PrintsWhatTheH100Printed) {
#if !__has_include(<cublas_v2.h>)
  GTEST_SKIP() << "the toolkit has no cuBLAS headers";
#endif
  const auto outcome = end_to_end::run({source_path("tests/runtime/conformance/blas.cu")});
  EXPECT_EQ(outcome.output, recording("blas")) << outcome.errors;
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.launches, testing::IsEmpty());
  EXPECT_THAT(outcome.errors, testing::HasSubstr("`cublasGemmEx` was computed on the host and is not analysed"));
  EXPECT_THAT(outcome.errors, testing::HasSubstr("`cublasSgemm` did nothing"));
}

class MoreBlas : public testing::TestWithParam<std::string> {};

TEST_P(MoreBlas, PrintsWhatTheH100Printed) {
#if !__has_include(<cublas_v2.h>)
  GTEST_SKIP() << "the toolkit has no cuBLAS headers";
#endif
  const auto outcome = end_to_end::run({source_path("tests/runtime/conformance/" + GetParam() + ".cu")});
  EXPECT_EQ(outcome.output, recording(GetParam())) << outcome.errors;
}

INSTANTIATE_TEST_SUITE_P(Api, MoreBlas, testing::Values("blas_edges", "blas_levels", "blas_mixed"),
                         [](const auto& test) { return test.param; });

TEST(Sparse, PrintsWhatTheH100Printed) {
#if !__has_include(<cusparse.h>)
  GTEST_SKIP() << "the toolkit has no cuSPARSE";
#endif
  const auto outcome = end_to_end::run({source_path("tests/runtime/conformance/blas_sparse.cu")});
  EXPECT_EQ(outcome.output, recording("blas_sparse")) << outcome.errors;
}

}  // namespace
}  // namespace bankshot
