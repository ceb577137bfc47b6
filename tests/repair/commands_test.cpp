#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <set>

#include "model/text.hpp"
#include "support/end_to_end.hpp"

namespace bankshot::end_to_end {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

std::string truth(const std::string& name) { return source_path("tests/truth/programs/" + name + ".cu"); }
std::string styles() { return source_path("tests/repair/programs/styles.cu"); }

std::uint64_t conflicts_of(const Outcome& outcome) {
  std::uint64_t conflicts = 0;
  for (const LaunchRecord& launch : outcome.launches) conflicts += launch.shared.conflicts;
  return conflicts;
}

// The causes and the advice of a run's bank conflicts, one to a line.
std::string advice_of(const Words& words) {
  std::string text;
  for (const Finding& finding : run(words).findings_of(FindingKind::bank_conflict))
    text += format("{} => {}\n", finding.cause, finding.advice);
  return text;
}

// Patches a copy, and runs it.
Outcome run_fixed(const std::string& program, const Words& arguments = {}) {
  const Scratch scratch;
  Words words{"-I" + fs::path(program).parent_path().string(),
              scratch.write("program.cu", *toolchain::read_file(program)), "--"};
  words.insert(words.end(), arguments.begin(), arguments.end());
  Words command{"fix", "--write"};
  command.insert(command.end(), words.begin(), words.end());
  const Outcome fixed = invoke(command);
  EXPECT_EQ(fixed.status, 0) << fixed.errors;
  return run(words);
}

TEST(Advice, NamesElementsAsDeclaredAndEndsWithALayout) {
  const std::string advice = advice_of({styles()});
  for (
      const char* expected : {
          R"(lanes 0-31 read tile\[0\]\[0\], tile\[1\]\[0\], ... 128 bytes apart, so all land in bank 0 => declare `tile\[32\]\[33\]`: no)",
          R"(bodies\[[0-9]+\]\.x[^=]* => pad each `Body` of `bodies` from 16 to 20 bytes)",
          R"(storage.stages\[0\]\[1\]\[0\].* => declare `storage.stages\[2\]\[32\]\[17\]`: no conflicts left)",
          R"(update counts\[0\]\[0\].* => declare `counts\[32\]\[33\]`)",
          "no layout of `bins` helps",
          "`pixels`[^=]*: no conflicts left",
          "give wmma the leading dimension 72",
      })
    EXPECT_THAT(advice, ContainsRegex(expected));
}

TEST(Advice, IsTheSameOnAnyNumberOfThreads) {
  EXPECT_EQ(advice_of({styles(), "--threads", "1", "--", "all", "9"}),
            advice_of({styles(), "--threads", "3", "--", "all", "9"}));
}

TEST(Advice, IsToRemoveThePaddingOfTheTiledMatmul) {
  EXPECT_THAT(
      advice_of({truth("tiled_matmul"), "--", "32"}),
      HasSubstr("remove the padding and index `tile_b` with a pitch of 16 elements, not 17: no conflicts left"));
}

TEST(Explain, DrawsAConflictBeforeAndAfter) {
  const Outcome outcome = invoke({"explain", truth("tiled_matmul") + ":15", "--", "32"});
  EXPECT_EQ(outcome.status, 0) << outcome.errors;
  EXPECT_THAT(outcome.output, HasSubstr("`matmul<16, 0>`, launch 0: conflict-free"));
  EXPECT_THAT(outcome.output,
              HasSubstr("No conflict: lanes 0-31, from tile_a[0] on, need one word from each of 32 banks"));
  EXPECT_THAT(outcome.output,
              ContainsRegex("tile_a.272.: 2 wavefronts, 1 needed\n[^\n]*\n[^\n]* 15  \\. 16 [^\n]*\n +31\n"));
  EXPECT_THAT(outcome.output, HasSubstr("with a pitch of 16: 1 wavefront, 1 needed"));
}

TEST(Explain, ListsTheLinesThatItCanExplain) {
  const Outcome outcome = invoke({"explain", truth("tiled_matmul") + ":3", "--", "32"});
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.errors, HasSubstr("these lines did: 15, 16, 19, 22"));
}

TEST(LayoutCommand, GivesCodeToPaste) {
  EXPECT_THAT(invoke({"layout", "half", "128x8", "--column-major", "ldmatrix.x4.trans"}).output,
              HasSubstr("best: Swizzle<3,3,4>: no conflicts left, no more shared memory\n        auto layout = "
                        "composition(Swizzle<3,3,4>{}, Layout<Shape<_128,_8>, Stride<_1,_128>>{});"));
  EXPECT_THAT(invoke({"layout", "float", "32x32", "store [i][lane]", "[lane][i]"}).output,
              HasSubstr("__shared__ float tile[32][33];"));
  EXPECT_THAT(invoke({"layout", "float", "32x33", "[lane][i]"}).output, HasSubstr("The layout is right as it is."));
}

// It reads its size, keeps a pointer and its own path in device memory, and adds floats in whatever order the blocks
// come.
constexpr std::string_view awkward_program = R"(#include <cassert>
#include <cstdio>
#include "tiles/flip.cuh"
static __device__ int checks;
__global__ void check(Job* job) { assert(job->sum != nullptr && ++checks); }
int main() {
  int blocks = 0;
  if (scanf("%d", &blocks) != 1) return 3;
  Job job{nullptr, &blocks}, *on_device;
  cudaMalloc(&job.sum, sizeof(float));
  cudaMemset(job.sum, 0, sizeof(float));
  cudaMalloc(&on_device, sizeof job);
  cudaMemcpy(on_device, &job, sizeof job, cudaMemcpyHostToDevice);
  check<<<1, 1>>>(on_device);
  flip<<<blocks, dim3(32, 32)>>>(on_device);
})";

std::string flip_header(std::string_view columns) {
  return format(
      "\xef\xbb\xbf// \xe4\xb8\xad\r\nstruct Job {{ float* sum; int* host; }};\r\n__global__ void flip(Job* job) {{\r\n"
      "  __shared__ float tile[32][{}];\r\n  tile[threadIdx.y][threadIdx.x] = 1.f / (1 + threadIdx.x + blockIdx.x);\r\n"
      "  __syncthreads();\r\n  atomicAdd(job->sum, tile[threadIdx.x][threadIdx.y]);\r\n}}",
      columns);
}

TEST(Fix, PatchesAHeaderAndKeepsEveryOtherByte) {
  const Scratch scratch;
  fs::create_directories(scratch / "my code/tiles");
  scratch.write("my code/tiles/flip.cuh", flip_header("32"));
  const Outcome outcome =
      invoke({"fix", "--write", scratch.write("my code/main.cu", awkward_program)}, {.input = "200\n"});
  EXPECT_EQ(outcome.status, 0) << outcome.errors;
  EXPECT_THAT(outcome.output, HasSubstr("-  __shared__ float tile[32][32];\r\n+  __shared__ float tile[32][33];\r\n"));
  EXPECT_THAT(outcome.errors, ContainsRegex("instructions"));
  EXPECT_EQ(scratch.read("my code/tiles/flip.cuh"), flip_header("33"));
  EXPECT_EQ(scratch.read("my code/main.cu"), awkward_program);
}

// It resumes from a checkpoint, keeps a log, and fails if its input is not 7. One branch never runs.
constexpr std::string_view stepping_program = R"(#include <cstdio>
#include <filesystem>
#include <fstream>
#include <string>
__global__ void step(int* state, bool clears) {
  __shared__ int 瓦[32][32];
  瓦[threadIdx.y][threadIdx.x] = state[threadIdx.y * 32 + threadIdx.x];
  __syncthreads();
  if (clears) 瓦[threadIdx.y][threadIdx.x] = 0;
  __syncthreads();
  state[threadIdx.y * 32 + threadIdx.x] = 瓦[threadIdx.x][threadIdx.y] + 1;
}
int main(int, char** argv) {
  const std::string folder = argv[1];
  int *state, input = 0;
  cudaMallocManaged(&state, 4096);
  cudaMemset(state, 0, 4096);
  std::ifstream(folder + "/state") >> state[0];
  step<<<1, dim3(32, 32)>>>(state, state[0] < 0);
  cudaDeviceSynchronize();
  std::ofstream(folder + "/next") << state[0];
  rename((folder + "/next").c_str(), (folder + "/state").c_str());
  std::filesystem::remove_all(folder + "/old");
  fputs("step", fopen((folder + "/log").c_str(), "a"));
  return scanf("%d", &input) != 1 || input != 7;
})";

TEST(Fix, ChangesNothingButTheSourceAndOnlyIfItMay) {
  const Scratch scratch;
  const std::string source = scratch.write("k.cu", stepping_program), folder = scratch.path();
  scratch.write("state", "5");
  fs::create_directories(scratch / "old/older");
  scratch.write("old/older/state", "4");
  fs::create_hard_link(source, scratch / "link.cu");
  const auto fix = [&](const std::string& feeder) {
    return execute(
        {"/bin/sh", "-c", feeder + R"( | "$0" fix --write "$1" -- "$2")", bankshot_program(), source, folder});
  };

  const Outcome failing = fix("echo 8");
  EXPECT_EQ(failing.status, 1);
  EXPECT_THAT(failing.errors, HasSubstr("--force"));

  fs::permissions(source, fs::perms::owner_read);
  EXPECT_THAT(fix("yes 7").errors, HasSubstr("read-only"));
  EXPECT_EQ(scratch.read("k.cu"), stepping_program);

  fs::permissions(source, fs::perms::owner_write, fs::perm_options::add);
  const Outcome late = fix("(sleep 1; echo 7)");
  EXPECT_EQ(late.status, 0) << late.errors;
  EXPECT_THAT(late.errors, ContainsRegex("never ran: [^\n]*k.cu:9"));
  EXPECT_THAT(scratch.read("link.cu"), HasSubstr("[32][33]"));
  EXPECT_EQ(scratch.read("state"), "5");
  EXPECT_EQ(scratch.read("old/older/state"), "4");
  EXPECT_FALSE(fs::exists(scratch / "log"));
}

TEST(Explain, FollowsALineIntoTheFunctionThatItCalls) {
  const Scratch scratch;
  const std::string source = scratch.write("k.cu", R"(__device__ float get(const float* tile, int i) { return tile[i]; }
__global__ void k(float* out) {
  __shared__ float tile[1024];
  for (int i = threadIdx.x; i < 1024; i += 32) tile[i] = i;
  __syncthreads();
  out[threadIdx.x] = get(tile, threadIdx.x);
  out[32 + threadIdx.x] = get(tile, threadIdx.x * 32);
}
int main() { float* out; cudaMalloc(&out, 256); k<<<1, 32>>>(out); })");
  EXPECT_THAT(invoke({"explain", source + ":6"}).output, HasSubstr("conflict-free"));
  EXPECT_THAT(invoke({"explain", source + ":7"}).output, HasSubstr("bank conflicts"));
}

// A tiled product without its two barriers, and a sum that goes down the columns. It fails its own check.
constexpr std::string_view faulty_program = R"(__global__ void product(const float* a, float* c, int n) {
  __shared__ float tile[64];
  float sum = 0;
  for (int k = 0; k < n; k += 64) {
    tile[threadIdx.x] = a[k + threadIdx.x];  // one each
    sum += tile[63 - threadIdx.x];
  }
  c[threadIdx.x] = sum;
}
__global__ void add(const float* a, float* c, int n) {
  const int row = blockIdx.x * blockDim.x + threadIdx.x, column = blockIdx.y * blockDim.y + threadIdx.y;
  c[row * n + column] = a[row * n + column] + row;
}
int main() {
  float *a, *c;
  cudaMallocManaged(&a, 65536);
  cudaMallocManaged(&c, 65536);
  for (int i = 0; i < 16384; ++i) a[i] = i;
  dim3 block(32, 8);
  add<<<dim3(128 / block.x, 128 / block.y), block>>>(a, c, 128);
  product<<<1, 64>>>(a, c, 128);
  cudaDeviceSynchronize();
  return c[0] != 63 + 127 || c[129] != 130;
}
)";

TEST(FixFull, AddsBarriersAndSwapsThreads) {
  const Scratch scratch;
  const std::string source = scratch.write("k.cu", faulty_program);
  const Outcome outcome = invoke({"fix", "--write", source});
  EXPECT_EQ(outcome.status, 0) << outcome.errors;
  EXPECT_THAT(outcome.errors, HasSubstr("predicted"));
  EXPECT_THAT(
      scratch.read("k.cu"),
      HasSubstr("// one each\n    __syncthreads();\n    sum += tile[63 - threadIdx.x];\n    __syncthreads();\n  }"));
  EXPECT_THAT(scratch.read("k.cu"), HasSubstr("dim3(block.y, block.x, block.z)>>>"));
  EXPECT_EQ(run({source, "--fail-on", "uncoalesced"}).status, 0);
}

TEST(Fix, PrintsNothingWhenNoLayoutHelps) {
  const Outcome outcome = invoke({"fix", styles(), "--", "histogram"});
  EXPECT_EQ(outcome.status, 0);
  EXPECT_EQ(outcome.output, "");
  EXPECT_THAT(outcome.errors, HasSubstr("no layout of `bins` helps"));
}

// Each of these compiles its program several times.

// The column runs on into the next row, by a number that only a run shows. The tile holds zeros.
TEST(FixFull, RejectsAPatchThatChangesTheDataFlow) {
  const Scratch scratch;
  const std::string source = R"(#include <cooperative_groups.h>
__global__ void k(float* out) {
  __shared__ float tile[34][32];
  for (int y = 0; y < 34; ++y) tile[y][threadIdx.x] = out[y];
  __syncthreads();
  out[64 + threadIdx.x] = tile[threadIdx.x][cooperative_groups::this_thread_block().size() + 5];
}
int main() { float* out; cudaMalloc(&out, 512); cudaMemset(out, 0, 512); k<<<1, 32>>>(out); })";
  const Outcome outcome = invoke({"fix", "--write", scratch.write("k.cu", source)});
  EXPECT_EQ(outcome.output, "");
  EXPECT_THAT(outcome.errors, ContainsRegex("reads\\s+what\\s+another\\s+store\\s+wrote"));
  EXPECT_EQ(scratch.read("k.cu"), source);
}

TEST(FixFull, AddsABarrierForAWarp) {
  const Scratch scratch;
  const Outcome outcome = invoke({"fix", scratch.write("k.cu", R"(__global__ void k(float* out) {
  __shared__ float tile[64];
  tile[threadIdx.x] = threadIdx.x;
  out[threadIdx.x] = tile[threadIdx.x ^ 1];
}
int main() { float* out; cudaMalloc(&out, 256); k<<<1, 64>>>(out); })")});
  EXPECT_THAT(outcome.output, HasSubstr("+  __syncwarp();\n   out[")) << outcome.errors;
}

// Only the compiler knows of the header, whose macro takes the tile for flat in a branch that does not run.
TEST(FixFull, FollowsAHeaderThatTheEnvironmentIncludes) {
  const Scratch scratch;
  Setting setting;
  setting.environment["NVCC_APPEND_FLAGS"] = "-include " + scratch.write("cell.h", "#define FIRST (&tile[0][0])\n");
  const Outcome outcome = invoke({"fix", scratch.write("k.cu", R"(__global__ void k(float* out, unsigned n) {
  __shared__ float tile[32][32];
  tile[threadIdx.x][0] = threadIdx.x;
  __syncthreads();
  out[threadIdx.x] = n ? FIRST[n] : tile[31 - threadIdx.x][0];
}
int main() { float* out; cudaMalloc(&out, 256); k<<<1, 32>>>(out, 0); })")},
                                 setting);
  EXPECT_THAT(outcome.output, HasSubstr("FIRST[padded_index<32, 1>(0, n)]")) << outcome.errors;
}

// In each kernel, a branch that does not run, or another includer, relies on the layout that the usual padding changes.
TEST(FixFull, LeavesWhatOtherMembersAndIncludersRelyOn) {
  const Scratch scratch;
  scratch.write("hooks.cuh", R"(#ifndef FINISH
#define FINISH(tile, value) (value)
#endif
#define NAMED(name) name
__global__ void hooked(float* out) {
  __shared__ float given[32 * 32];
  given[threadIdx.x % 32 * 32] = 1;
  out[threadIdx.x] = FINISH(given, given[threadIdx.x % 32 * 32]);
}
__global__ void NAMED(twice)(float* out, unsigned n) {
  __shared__ float repeated[32 * 32];
  repeated[threadIdx.x * 32 + n] = 1;
  out[threadIdx.x] = repeated[threadIdx.x * 32 + n];
})");
  const Outcome outcome = invoke({"fix", scratch.write("k.cu", R"(#include "hooks.cuh"
struct __align__(16) Aligned { float rows[6][32]; float rest[32]; };
struct Adjacent { float first[32][32]; float second[32][32]; };
__global__ void vectors(float* out, int n) {
  __shared__ Aligned both;
  for (int row = 0; row < 6; ++row) both.rows[row][threadIdx.x] = both.rest[threadIdx.x] = row;
  __syncthreads();
  out[threadIdx.x] = both.rows[threadIdx.x % 6][0] + (n ? ((float4*)both.rest)[n].y : 0);
}
__global__ void flat(float* out, int n) {
  __shared__ Adjacent pair;
  pair.first[threadIdx.x][0] = pair.second[0][threadIdx.x] = 1;
  __syncthreads();
  out[threadIdx.x] = pair.first[31 - threadIdx.x][0] + (n ? ((float*)pair.first)[n] : 0);
}
int main() {
  float* out;
  cudaMalloc(&out, 256);
  hooked<<<1, 32>>>(out), twice<<<1, 32>>>(out, 0), vectors<<<1, 32>>>(out, 0), flat<<<1, 32>>>(out, 0);
})")});
  EXPECT_THAT(outcome.errors, HasSubstr("`both.rows`"));
  for (const char* wrong : {"rows[6][33]", "first[32][33]", "given[32 * 33]", "NAMED_"})
    EXPECT_THAT(outcome.output, testing::Not(HasSubstr(wrong)));
}

TEST(FixFull, PadsAStructureOnlyIfNothingElseHasItsTypeOrItsSize) {
  const Scratch scratch;
  std::string source = R"(typedef struct { float own[32][32]; } Own;
struct Measured { float measured[32][32]; };
__device__ struct Declared { float declared[32][32]; } in_global;
struct Pasted_f32 { float pasted[32][32]; };
#define PASTED(type) Pasted_##type
int words = sizeof(Measured::measured) / 4;
)";
  std::string launches;
  for (const auto& [type, member] : std::map<std::string, std::string>{
           {"Own", "own"}, {"Measured", "measured"}, {"Declared", "declared"}, {"Pasted_f32", "pasted"}}) {
    source += format(R"(__global__ void k_{1}(float* out) {{
  __shared__ {0} s;
  s.{1}[threadIdx.x][0] = 1;
  __syncthreads();
  out[threadIdx.x] = s.{1}[31 - threadIdx.x][0];
}}
)",
                     type, member);
    launches += format("k_{}<<<1, 32>>>(out); ", member);
  }
  source += format("int main() {{ float* out; cudaMalloc(&out, 256); {}}}", launches);
  const Outcome outcome = invoke({"fix", scratch.write("k.cu", source)});
  EXPECT_THAT(outcome.output, HasSubstr("own[32][33]")) << outcome.errors;
  EXPECT_THAT(outcome.output, testing::Not(HasSubstr("ed[32][33]")));
}

// The store to `b_tile` takes two lines, and the compiler charges it to the other once it is patched.
TEST(FixFull, SwizzlesTheBaseOfARegisterTiledProduct) {
  const Outcome outcome = invoke({"fix", "--kernel", "sgemm", source_path("tests/repair/programs/products.cu")});
  EXPECT_THAT(outcome.output, HasSubstr("(k, across * 8 + j / 4 * 4) + j % 4]")) << outcome.errors;
}

TEST(FixFull, CorrectsASwizzleThatWasWrittenByHand) {
  const Scratch scratch;
  const Outcome outcome =
      invoke({"fix", scratch.write("k.cu",
                                   R"(__device__ int at(int row, int column) { return row * 32 + (column ^ (row & 7)); }
__global__ void k(float* out) {
  __shared__ float tile[32 * 32];
  tile[at(threadIdx.y, threadIdx.x)] = threadIdx.x;
  __syncthreads();
  out[threadIdx.y * 32 + threadIdx.x] = tile[at(threadIdx.x, threadIdx.y)];
}
int main() { float* out; cudaMalloc(&out, 4096); k<<<1, dim3(32, 32)>>>(out); })")});
  EXPECT_THAT(outcome.output,
              HasSubstr("+__device__ int at(int row, int column) { return row * 32 + (column ^ (row & 31)); }"))
      << outcome.errors;
}

TEST(FixFull, ChecksAProgramWhoseInputsDifferFromRunToRun) {
  const Scratch scratch;
  const Outcome outcome = invoke({"fix", scratch.write("k.cu", R"(#include <unistd.h>
#include <random>
__global__ void k(unsigned* out, unsigned seed) {
  __shared__ unsigned tile[32][32];
  tile[threadIdx.x][0] = seed + threadIdx.x;
  __syncthreads();
  out[threadIdx.x] = tile[31 - threadIdx.x][0];
}
int main() {
  unsigned* out;
  cudaMalloc(&out, 128);
  srand(getpid());
  k<<<1, 32>>>(out, rand() + std::random_device()() + time(nullptr));
})")});
  EXPECT_THAT(outcome.output, HasSubstr("+  __shared__ unsigned tile[32][33];")) << outcome.errors;
}

TEST(FixFull, FreesTheRecordedProgramsOfConflicts) {
  for (const char* name : {"wmma_unpadded_half_tiles", "float4_row_per_thread_dynamic", "transpose",
                           "transpose_padding_declared_but_unused", "tiled_matmul", "cute_ldmatrix"}) {
    const Outcome outcome = run_fixed(truth(name));
    EXPECT_EQ(outcome.output, "ok\n") << name;
    EXPECT_EQ(conflicts_of(outcome), 0) << name;
  }
}

TEST(AdviceFull, IsTheRightSwizzleForTheTwoWrongOnes) {
  const std::string advice = advice_of({truth("cute_ldmatrix")});
  EXPECT_THAT(advice, HasSubstr("use `Swizzle<3,3,4>` for `tile` in place of `Swizzle<3,3,3>`: no conflicts left"));
  EXPECT_THAT(advice, HasSubstr("compose the layout of `tile` with `Swizzle<3,3,4>`: no conflicts left"));
  EXPECT_THAT(advice, Not(HasSubstr("in place of `Swizzle<3,3,4>`")));
}

TEST(FixFull, FreesEveryStyleButTheHistogramOfConflicts) {
  const Outcome fixed = run_fixed(styles());
  EXPECT_EQ(fixed.output, run({styles()}).output);
  std::set<std::string> left;
  for (const LaunchRecord& launch : fixed.launches)
    if (launch.shared.conflicts != 0) left.insert(launch.kernel);
  EXPECT_THAT(left, testing::ElementsAre("histogram"));
}

}  // namespace
}  // namespace bankshot::end_to_end
