#include <gmock/gmock.h>

#include <csignal>
#include <nlohmann/json.hpp>

#include "report/sources.hpp"
#include "support/end_to_end.hpp"
#include "toolchain/tools.hpp"

namespace bankshot::end_to_end {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;
using ::testing::SizeIs;

const std::string scenarios = source_path("tests/cli/programs/scenarios.cu");

Outcome play(const Words& arguments, Words options = {}, const Setting& setting = {}) {
  options.insert(options.end(), {scenarios, "--"});
  options.insert(options.end(), arguments.begin(), arguments.end());
  return run(options, setting);
}

std::string line_of(const Finding& finding) {
  return std::string(report::Sources().line(finding.source.file, finding.source.line));
}

TEST(Run, TheProgramKeepsItsArgumentsInputAndOutput) {
  const Outcome outcome = play({"echo", "a b", "$HOME", "--json", "--"}, {}, {.input = "typed\n"});
  EXPECT_EQ(outcome.status, 0);
  EXPECT_EQ(outcome.output, "[a b][$HOME][--json][--]typed\n");
  EXPECT_THAT(outcome.errors,
              AllOf(HasSubstr("bank conflict: 32-way"), HasSubstr("// the conflict"), Not(HasSubstr("\33"))));
}

TEST(Run, ExitsAsTheProgramDoesUnlessAFindingFails) {
  EXPECT_EQ(play({"exit", "7"}).status, 7);
  EXPECT_EQ(play({"exit", "7"}, {"--fail-on", "divergence,bank-conflict"}).status, 1);
  EXPECT_EQ(play({"overrun"}).json()["exit_code"], 1);
}

TEST(Run, ACommentAcceptsAFinding) {
  const Outcome outcome = play({"accepted"}, {"--fail-on", "bank-conflict"});
  EXPECT_EQ(outcome.status, 0);
  EXPECT_EQ(outcome.findings_of(FindingKind::bank_conflict).at(0).accepted, "it runs once");
}

TEST(Run, ABaselineFailsOnlyWhatIsNew) {
  const Scratch scratch;
  const std::string same = scratch.write("same.json", play({}).json_text);
  const std::string better = scratch.write("better.json", play({"accepted"}).json_text);
  EXPECT_EQ(play({}, {"--baseline", same}).status, 0);
  EXPECT_EQ(play({}, {"--baseline", better, "--fail-on", "bank-conflict"}).status, 1);
  EXPECT_THAT(invoke({"diff", better, same}).output, HasSubstr("`column` is worse than before: new bank-conflict"));
  EXPECT_EQ(invoke({"diff", "--fail-on", "all", same, same}).status, 0);
}

TEST(Run, ACrashLosesNothing) {
  const Outcome outcome = play({"crash"});
  EXPECT_EQ(outcome.status, 128 + SIGSEGV);
  EXPECT_THAT(outcome.launches, SizeIs(1));
  EXPECT_THAT(outcome.errors, HasSubstr("Segmentation fault"));
}

TEST(Run, AnInterruptReportsTheLaunchThatWasRunning) {
  std::signal(SIGINT, SIG_DFL);  // a shell's background jobs inherit it ignored
  const Outcome outcome = play({"interrupt"});
  EXPECT_EQ(outcome.status, 128 + SIGINT);
  ASSERT_THAT(outcome.launches, SizeIs(2));
  EXPECT_FALSE(outcome.launches[1].completed);
}

TEST(Run, ATimeoutShowsWhereTheKernelWas) {
  const Outcome outcome = play({"endless"}, {"--timeout", "0.3"});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.errors, HasSubstr("while (true)"));
}

TEST(Run, ChildProcessesAreAnalysedToo) {
  EXPECT_THAT(play({"fork"}).launches, SizeIs(2));
  EXPECT_THAT(play({"spawn"}).launches, SizeIs(2));
}

TEST(Run, AChildWithAnEnvironmentOfItsOwnIsAnalysedToo) {
  for (const char* way : {"execve", "system"}) EXPECT_THAT(play({"bare-child", way}).launches, SizeIs(2)) << way;
}

TEST(Run, ATemporaryFolderMayHaveAnyName) {
  const Scratch scratch;
  fs::create_directory(scratch / "a:b c");
  EXPECT_THAT(play({"spawn"}, {}, {.environment = {{"TMPDIR", scratch / "a:b c"}}}).launches, SizeIs(2));
  EXPECT_TRUE(fs::is_empty(scratch / "a:b c"));
}

TEST(Run, ACommandOnPathKeepsAllThatFollowsIt) {
  const Outcome outcome = invoke({"run", "--all", "printf", "[%s]", "--json", "-I", "--", "@x"});
  EXPECT_EQ(outcome.status, 0);
  EXPECT_EQ(outcome.output, "[--json][-I][--][@x]");
  EXPECT_EQ(invoke({"run", "/usr/bin/printf", "--all", "[%s]", "--all"}).output, "[--all]");
}

TEST(Run, AGateThatAnalysedNothingFails) {
  EXPECT_EQ(play({}, {"--kernel", "typo"}).status, 0);
  EXPECT_EQ(play({}, {"--kernel", "typo", "--fail-on", "all"}).status, 2);
  const Scratch scratch;
  const std::string empty = scratch.write("empty.json", play({}, {"--kernel", "typo"}).json_text);
  EXPECT_EQ(play({}, {"--baseline", empty}).status, 2);
  EXPECT_EQ(invoke({"diff", empty, empty}).status, 2);
}

TEST(Run, ABaselineSuppliesTheDeviceAndRefusesAnother) {
  const Scratch scratch;
  const std::string baseline = scratch.write("h200.json", play({}, {"--device", "H200"}).json_text);
  EXPECT_EQ(play({}, {"--baseline", baseline}).json()["device"]["name"], "H200");
  const Outcome other = play({}, {"--baseline", baseline, "--device", "H100"});
  EXPECT_EQ(other.status, 2);
  EXPECT_THAT(other.errors, HasSubstr("was made as the H200"));
}

TEST(Run, ADeviceMayBeDescribedInAFile) {
  const Scratch scratch;
  const std::string card =
      scratch.write("card.json", R"({"name": "H100 PCIe", "like": "H100", "multiprocessors": 114})");
  const Outcome outcome = play({"repeat", "1"}, {"--device", card});
  EXPECT_EQ(outcome.json()["device"], nlohmann::json({{"name", "H100 PCIe"}, {"validated", false}}));
  EXPECT_EQ(outcome.launches.at(0).balance.idle_multiprocessors, 113);
  EXPECT_THAT(play({}, {"--device", scratch.write("typo.json", R"({"name": "x", "like": "T4", "sms": 1})")}).errors,
              HasSubstr("a profile has no `sms`"));
}

TEST(Run, ChecksThatAreLeftOutAreNamed) {
  const Outcome outcome = play({}, {"--checks", "race,numeric"});
  EXPECT_THAT(outcome.errors, HasSubstr("incomplete: --checks left out uninitialised, sync-misuse, api-misuse\n"));
  EXPECT_EQ(outcome.json()["complete"], false);
  EXPECT_EQ(play({}, {"--checks", "all"}).json()["complete"], true);
}

TEST(Run, AnalysesOnlyWhatWasAskedFor) {
  const Outcome outcome = play({"repeat", "3"}, {"--kernel", "^f.ll$", "--launches", "2"});
  std::string analysed;
  for (const LaunchRecord& launch : outcome.launches) analysed += launch.analysed ? 'y' : 'n';
  EXPECT_EQ(analysed, "nyyn");
  EXPECT_THAT(outcome.findings_of(FindingKind::bank_conflict), IsEmpty());
}

TEST(Run, ASampleIsScaledUpAndCalledAnEstimate) {
  const Outcome outcome = play({"repeat", "1"}, {"--sample", "8"});
  EXPECT_EQ(outcome.launches.at(1).global.store_sectors, 1024 * 256 * 4 / 32);
  EXPECT_EQ(outcome.launches.at(1).lines.at(0).accuracy, Accuracy::estimate);
  EXPECT_THAT(outcome.errors, HasSubstr("results are incomplete"));
}

TEST(Run, WhatIsUnsupportedIsNamedWithItsPlace) {
  for (const auto& [scenario, name, code] :
       {std::tuple("instruction", "sust", "surf1Dwrite"), std::tuple("library", "cufftPlan1d", "the refused call")}) {
    const Outcome outcome = play({scenario});
    EXPECT_EQ(outcome.status, 2);
    const Finding finding = outcome.findings_of(FindingKind::unsupported).at(0);
    EXPECT_THAT(finding.message, HasSubstr(name));
    EXPECT_THAT(line_of(finding), HasSubstr(code));
  }
}

TEST(Run, TheDriverApiNeedsNoDriver) { EXPECT_EQ(play({"driver"}).status, 0); }

constexpr std::string_view column_program = R"(__global__ void column(int* out) {
  __shared__ int tile[32][32];
  for (int y = 0; y < 32; ++y) tile[y][threadIdx.x] = y;
  __syncthreads();
  out[threadIdx.x] = tile[threadIdx.x][0];
}
int main() { int* out; cudaMalloc(&out, 128); column<<<1, 32>>>(out); return cudaDeviceSynchronize(); }
)";

TEST(Run, TheArchitectureSetsTheDeviceAndTheReportSaysSo) {
  const Scratch scratch;
  const Outcome outcome = run({"-gencode", "arch=compute_86,code=sm_86", scratch.write("k.cu", column_program)});
  EXPECT_EQ(outcome.launches.at(0).shared.conflicts, 31);
  EXPECT_THAT(outcome.errors, HasSubstr("The device is the RTX 3090, because the code is for sm_86"));
}

TEST(Run, AnotherDeviceSetsTheArchitectureAndIsNotValidated) {
  const Scratch scratch;
  const Outcome outcome = run({"--device", "T4", scratch.write("k.cu", column_program)});
  EXPECT_EQ(outcome.json()["program"]["architecture"], "sm_75");
  EXPECT_THAT(outcome.errors, HasSubstr("not validated"));
}

TEST(Run, AFileAsPeopleSaveItGivesTheSameResult) {
  std::string text = "\xef\xbb\xbf";
  for (const char c : column_program) text += c == '\n' ? "  // 转置 \xd7\xaa\xd6\xc3\r\n" : std::string(1, c);
  const Scratch scratch;
  const std::string path = scratch.write("it's, 中文 (1)/my kernel;&.cu", text);
  const Finding finding = run({path}).findings_of(FindingKind::bank_conflict).at(0);
  EXPECT_EQ(finding.source.file, path);
  EXPECT_EQ(finding.source.line, 5);
}

TEST(Run, LinksDeviceCodeFromSeveralFiles) {
  const Scratch scratch;
  scratch.write("it's, here/pick.cuh", "__device__ int pick(int* values);\n");
  const std::string callee =
      scratch.write("pick.cu", "__device__ int pick(int* values) { return values[threadIdx.x * MUL(4, 8)]; }\n");
  const std::string caller = scratch.write("main.cu", R"(#include "pick.cuh"
__global__ void k(int* values) { values[threadIdx.x] = pick(values + 32); }
int main() { int* values; cudaMalloc(&values, 8192); k<<<1, 32>>>(values); return cudaDeviceSynchronize(); })");
  const Outcome outcome =
      run({"-rdc", "true", "-I", scratch / "it's, here", "-DMUL(a,b)=a*b", "-lcudart", caller, callee});
  ASSERT_EQ(outcome.status, 0) << outcome.errors;
  EXPECT_EQ(outcome.launches.at(0).global.load_sectors, 32);
  EXPECT_THAT(outcome.errors, HasSubstr("pick.cu:1:"));
}

Outcome run_prebuilt(const Words& flags) {
  const Scratch scratch;
  const toolchain::Nvcc nvcc = toolchain::find_nvcc(toolchain::Cache(scratch.path()));
  Words command{nvcc.program, scratch.write("k.cu", column_program), "-o", scratch / "k"};
  command.insert(command.end(), flags.begin(), flags.end());
  EXPECT_EQ(execute(command).status, 0);
  return run({scratch / "k"});
}

TEST(Prebuilt, RunsWithoutLineInformationAndSaysHowToGetIt) {
  const Outcome outcome = run_prebuilt({"-arch=sm_90", "-cudart=shared"});
  EXPECT_EQ(outcome.launches.at(0).shared.conflicts, 31);
  EXPECT_THAT(outcome.errors, HasSubstr("-lineinfo"));
}

TEST(Prebuilt, ACallOfALaterReleaseIsRefusedByName) {
  const Scratch scratch;
  scratch.write("runtime.c", "int cudaFromTheFuture(void) { return 0; }\n");
  scratch.write("main.c", "int cudaFromTheFuture(void); int main(void) { return cudaFromTheFuture(); }\n");
  constexpr const char* build = R"(cd "$0" && gcc -shared -fPIC -Wl,-soname,libcudart.so.13,--default-symver runtime.c \
      -o runtime.so && gcc -g main.c runtime.so -Wl,-z,now -o main)";
  ASSERT_EQ(execute({"/bin/sh", "-c", build, scratch.path()}).status, 0);
  const Outcome outcome = run({scratch / "main"});
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.errors, HasSubstr("`cudaFromTheFuture` is not supported"));
}

TEST(Prebuilt, AStaticRuntimeIsReplacedByName) {
  EXPECT_EQ(run_prebuilt({"-arch=sm_90"}).launches.at(0).shared.conflicts, 31);
}

TEST(Prebuilt, AStrippedStaticRuntimeIsRefusedWithTheFlagToAdd) {
  const Outcome outcome = run_prebuilt({"-arch=sm_90", "-Xlinker=-s"});
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.errors, HasSubstr("-cudart shared"));
}

TEST(Prebuilt, NoPtxIsRefusedWithTheFlagToAdd) {
  const Outcome outcome = run_prebuilt({"-gencode=arch=compute_90,code=sm_90", "-cudart=shared"});
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.errors, AllOf(HasSubstr("PTX"), HasSubstr("-arch")));
}

// "My tile uses Swizzle<3,3,4>; why does Nsight Compute still show bank conflicts?"
TEST(Question, ASwizzledLdmatrixTileIsRightAndTheRestIsArbitration) {
  const Outcome outcome =
      run({"--arch", "sm_90", "--launches", "1", source_path("tests/truth/programs/cute_ldmatrix.cu")});
  EXPECT_THAT(outcome.output, HasSubstr("ok"));
  EXPECT_GT(outcome.launches.at(0).shared.wavefronts, 0);
  EXPECT_EQ(outcome.launches.at(0).shared.conflicts, 0);
  for (const LineRecord& line : outcome.launches.at(0).lines) EXPECT_THAT(line.file, HasSubstr("cute_ldmatrix.cu"));
  EXPECT_THAT(outcome.errors, AllOf(HasSubstr("the layout is right"), HasSubstr("arbitration")));
}

// "Should I pad my 16x16 tiles to 17?"
TEST(Question, PaddingSixteenWideTilesMakesBothStoresConflict) {
  const Outcome outcome = run({"--arch", "sm_90", source_path("tests/truth/programs/tiled_matmul.cu")});
  EXPECT_EQ(outcome.launches.at(0).shared.conflicts, 0);
  std::vector<int> lines;
  for (const Finding& finding : outcome.launches.at(1).findings) {
    if (finding.kind != FindingKind::bank_conflict) continue;
    EXPECT_THAT(finding.message, HasSubstr("2-way"));
    lines.push_back(finding.source.line);
  }
  EXPECT_THAT(lines, ::testing::UnorderedElementsAre(15, 16));
}

}  // namespace
}  // namespace bankshot::end_to_end
