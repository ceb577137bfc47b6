#include <gmock/gmock.h>

#include "model/text.hpp"
#include "project/sources.hpp"
#include "support/end_to_end.hpp"
#include "toolchain/tools.hpp"

// Projects with a build of their own.
namespace bankshot::end_to_end {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

constexpr std::string_view kernel = R"(#include "tile.h"
__global__ void column(int* out) {
  __shared__ int tile[ROWS][32];
  tile[threadIdx.x][0] = VALUE;
  __syncthreads();
  out[threadIdx.x] = tile[0][0];
}
void launch() { int* out; cudaMalloc(&out, 128); column<<<1, 32>>>(out); cudaDeviceSynchronize(); }
)";

// As FindCUDA does it: machine code alone, no line information, and the static runtime by its path.
TEST(Build, MakesAnUnchangedProjectAnalysable) {
  const Scratch scratch;
  const toolchain::Nvcc nvcc = toolchain::find_nvcc(toolchain::Cache(scratch / "cache"));
  scratch.write("my include/tile.h", "#define ROWS 32\n");
  scratch.write("kernel.cu", kernel);
  scratch.write("main.cpp", "void launch(); int main() { launch(); }\n");
  scratch.write("build.sh", R"(set -e; cd "$1"
env -i PATH="$PATH" "$2" -c -I "my include" -DVALUE=1 -gencode arch=compute_90,code=sm_90 kernel.cu
ar rcs libkernels.a kernel.o
g++ main.cpp libkernels.a "$3/lib64/libcudart_static.a" -o program)");
  const Outcome built = invoke({"build", "--", "sh", scratch / "build.sh", scratch.path(), nvcc.program, nvcc.toolkit});
  ASSERT_EQ(built.status, 0) << built.errors;
  EXPECT_THAT(run({scratch / "program"}).errors, HasSubstr("kernel.cu:4: bank conflict"));

  const Outcome fixed = invoke({"fix", scratch / "program"});
  EXPECT_THAT(fixed.errors, HasSubstr("`bankshot build` made"));
  EXPECT_THAT(fixed.output, HasSubstr("kernel.cu")) << fixed.errors;
}

TEST(Build, TakesNvccItselfAsTheCommand) {
  const Scratch scratch;
  const toolchain::Nvcc nvcc = toolchain::find_nvcc(toolchain::Cache(scratch / "cache"));
  scratch.write("tile.h", "#define ROWS 32\n");
  scratch.write("kernel.cu", kernel);
  scratch.write("main.cpp", "void launch(); int main() { launch(); }\n");
  const Outcome built =
      invoke({"build", "--", nvcc.program, "-DVALUE=1", "-I", scratch.path(), "-L", nvcc.toolkit / "lib64",
              scratch / "kernel.cu", scratch / "main.cpp", "-o", scratch / "program"});
  ASSERT_EQ(built.status, 0) << built.errors;
  EXPECT_THAT(run({scratch / "program"}).errors, HasSubstr("kernel.cu:4: bank conflict"));
}

TEST(Build, FindsAGpuWhenItAsksForOne) {
  const Scratch scratch;
  const fs::path query = toolchain::find_nvcc(toolchain::Cache(scratch / "cache")).toolkit / "bin/__nvcc_device_query";
  EXPECT_THAT(invoke({"build", "--", query}).output, testing::MatchesRegex("[0-9,]+\\s*"));
}

TEST(Build, EndsAsItsCommandDoesAndSaysWhenNothingWasMade) {
  EXPECT_EQ(invoke({"build", "sh", "-c", "exit 7"}).status, 7);
  EXPECT_THAT(invoke({"build", "--", "true"}).errors, HasSubstr("clean the build first"));
}

TEST(CompileCommands, GiveASourceItsFlagsAndTheRestOfItsTarget) {
  const Scratch scratch;
  const std::string root = fs::canonical(scratch.path());
  scratch.write("build/includes.rsp", "-I\"../my include\"");
  scratch.write("build/compile_commands.json", format(R"([
    {{"directory": "{0}/build", "file": "../src/k.cu", "command":
      "ccache /cuda/nvcc -DNAME=\\\"k\\\" --options-file includes.rsp -x cu -c ../src/k.cu -o CMakeFiles/app.dir/k.cu.o"}},
    {{"directory": "{0}/build", "file": "../main.cpp",
      "arguments": ["c++", "-DHOST", "-Wall", "-c", "../main.cpp", "-o", "CMakeFiles/app.dir/main.cpp.o"]}},
    {{"directory": "{0}/build", "file": "../other.cu", "command": "nvcc -DOTHER -c ../other.cu -o CMakeFiles/other.dir/o.o"}}])",
                                                      root));
  scratch.write("src/k.cu", "");

  runner::ProgramOptions program{.inputs = {root + "/src/k.cu"}};
  EXPECT_THAT(project::adopt_sources_and_flags(program), HasSubstr("build/compile_commands.json"));
  EXPECT_THAT(program.inputs, ElementsAre(root + "/src/k.cu", root + "/main.cpp"));
  EXPECT_THAT(program.nvcc_flags, ElementsAre("-DNAME=\"k\"", "-I" + root + "/my include", "-DHOST"));

  runner::ProgramOptions by_hand{.inputs = {root + "/src/k.cu"}, .nvcc_flags = {"-DMINE"}};
  EXPECT_EQ(project::adopt_sources_and_flags(by_hand), "");
}

}  // namespace
}  // namespace bankshot::end_to_end
