#include <gmock/gmock.h>

#include "model/error.hpp"
#include "model/text.hpp"
#include "support/end_to_end.hpp"
#include "toolchain/cache.hpp"
#include "toolchain/nvcc_flags.hpp"
#include "toolchain/tools.hpp"

// Everything before the program starts. Most sources here are C, which nvcc compiles ten times as fast as CUDA.
namespace bankshot::end_to_end {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

constexpr std::string_view returns_value = "#include \"value.h\"\nint main(void) { return VALUE; }\n";

// Has a cache of its own, and an nvcc that keeps a log.
class Compiling : public ::testing::Test {
 protected:
  Compiling() {
    const fs::path nvcc = toolchain::find_nvcc(toolchain::Cache(scratch.path())).program;
    scratch.write("nvcc", format("#!/bin/sh\necho \"$1\" >> \"$0.log\"\nexec '{}' \"$@\"\n", nvcc.string()));
    fs::permissions(scratch / "nvcc", fs::perms::owner_all);
    scratch.write("late/value.h", "#define VALUE 10\n");
  }

  int status(Words flags = {}) const {
    flags.insert(flags.end(), {"-I", scratch / "late", source});
    return run(flags, setting).status;
  }
  std::string log() const { return scratch.read("nvcc.log"); }

  Scratch scratch;
  std::string source = scratch.write("main.c", returns_value);
  Setting setting{.environment = {{"BANKSHOT_CACHE", scratch / "cache"}, {"BANKSHOT_NVCC", scratch / "nvcc"}}};
};

TEST_F(Compiling, ASecondRunDoesNotStartNvcc) {
  EXPECT_EQ(status(), 10);
  const std::string first = log();
  scratch.write("main.c", returns_value);
  EXPECT_EQ(status(), 10);
  EXPECT_EQ(log(), first);
}

TEST_F(Compiling, TheToolkitsOwnHeadersDoNotPreventCaching) {
  source = scratch.write("main.cu", "#include <cuda/std/cstdint>\nint main() { return 3; }\n");
  EXPECT_EQ(status(), 3);
  const std::string first = log();
  EXPECT_EQ(status(), 3);
  EXPECT_EQ(log(), first);
}

TEST_F(Compiling, FlagsOfTheEnvironmentChooseTheCard) {
  setting.environment["NVCC_APPEND_FLAGS"] = "-arch=sm_80 -DVALUE=4";
  const Outcome outcome = run({scratch.write("main.c", "int main(void) { return VALUE; }\n")}, setting);
  EXPECT_EQ(outcome.status, 4);
  EXPECT_THAT(outcome.errors, HasSubstr("as A100"));
}

TEST_F(Compiling, AChangedHeaderOrANewOneInFrontOfItCompilesAgain) {
  EXPECT_EQ(status(), 10);
  const auto time = fs::last_write_time(scratch / "late/value.h");
  fs::last_write_time(scratch.write("late/value.h", "#define VALUE 11\n"), time);
  EXPECT_EQ(status(), 11);
  scratch.write("value.h", "#define VALUE (12 + MORE)\n");
  EXPECT_EQ(status({"-DMORE=0"}), 12);
  EXPECT_EQ(status({"-D", "MORE=1"}), 13);
  EXPECT_EQ(status(), 2);
}

TEST_F(Compiling, AnEditedOptionsFileCompilesAgain) {
  source = scratch.write("main.c", "int main(void) { return VALUE; }\n");
  const std::string file = scratch / "flags";
  for (int value = 20;
       const Words& flags : {Words{"--options-file", file}, Words{"@" + file}, Words{"-Xcompiler=@" + file}}) {
    for (int edit = 0; edit < 2; ++edit) {
      scratch.write("flags", format("-DVALUE={}\r\n", ++value));
      EXPECT_EQ(status(flags), value) << flags.front();
    }
  }
}

TEST_F(Compiling, AHeaderThatComesToExistCompilesAgain) {
  source = scratch.write("main.c", R"(#if __has_include("near.h")
#define VALUE 1
#elif __has_include(<sub/far.h>)
#define VALUE 2
#else
#define VALUE 3
#endif
int main(void) { return VALUE; })");
  EXPECT_EQ(status(), 3);
  scratch.write("late/sub/far.h", "");
  EXPECT_EQ(status(), 2);
  scratch.write("near.h", "");
  EXPECT_EQ(status(), 1);
}

TEST_F(Compiling, AChangedLibraryIsLinkedAgainHoweverItIsFound) {
  source = scratch.write("main.c", "int value(void); int main(void) { return value(); }\n");
  const auto make_library = [&](int value) {
    scratch.write("value.c", format("int value(void) {{ return {}; }}\n", value));
    ASSERT_EQ(execute({"/bin/sh", "-c", "cd \"$0\" && gcc -c value.c && ar rc libcudautils.a value.o", scratch.path()})
                  .status,
              0);
  };
  setting.environment["LIBRARY_PATH"] = scratch.path();
  for (const int value : {31, 32}) {
    make_library(value);
    EXPECT_EQ(status({"-L", scratch.path(), "-l:libcudautils.a"}), value);
    EXPECT_EQ(status({"-lcudautils"}), value);
  }
}

TEST_F(Compiling, WarningsAreShownOnCachedRunsToo) {
  source = scratch.write("main.c", "#warning mind the gap\nint main(void) { return 0; }\n");
  EXPECT_THAT(run({source}, setting).errors, HasSubstr("mind the gap"));
  const std::string first = log();
  EXPECT_THAT(run({source}, setting).errors, HasSubstr("mind the gap"));
  EXPECT_EQ(log(), first);
}

TEST_F(Compiling, OnlyItsUserCanReadTheCache) {
  EXPECT_EQ(status(), 10);
  for (const auto& entry : fs::recursive_directory_iterator(scratch / "cache"))
    EXPECT_EQ(entry.status().permissions() & ~fs::perms::owner_all, fs::perms::none) << entry.path();
}

TEST_F(Compiling, RunsAtOnceShareACache) {
  constexpr const char* script = R"(for i in 1 2 3; do ("$0" run -I "$1" "$2"; echo $?) & done; wait)";
  EXPECT_EQ(execute({"/bin/sh", "-c", script, bankshot_program(), scratch / "late", source}, setting).output,
            "10\n10\n10\n");
}

TEST_F(Compiling, ADamagedOrUnusableCacheOnlyCostsTime) {
  EXPECT_EQ(status(), 10);
  for (const auto& entry : fs::recursive_directory_iterator(scratch / "cache"))
    if (entry.is_regular_file()) fs::resize_file(entry, entry.file_size() / 2);
  EXPECT_EQ(status(), 10);
  setting.environment["BANKSHOT_CACHE"] = "/proc/no/such/folder";
  EXPECT_EQ(status(), 10);
}

TEST(Cache, DropsWhatWasUsedLeastRecently) {
  const Scratch scratch;
  const std::string bystander = scratch.write("notes.txt", std::string(5000, 'n'));
  const toolchain::Cache cache(scratch.path(), 2500);
  cache.keep("used", {}, std::string(1000, 'u'));
  cache.keep("unused", {}, std::string(1000, 'x'));
  for (const auto& entry : fs::recursive_directory_iterator(scratch.path()))
    fs::last_write_time(entry, entry.last_write_time() - std::chrono::hours(1));
  EXPECT_TRUE(cache.find("used"));
  cache.keep("new", {}, std::string(1000, 'n'));
  EXPECT_TRUE(cache.find("used"));
  EXPECT_TRUE(cache.find("new"));
  EXPECT_FALSE(cache.find("unused"));
  EXPECT_TRUE(fs::exists(bystander));
}

TEST(NvccFlags, AreUnderstoodInEverySpelling) {
  const auto flags =
      toolchain::NvccFlags::parse({"-I/a,/c", "--include-path", "/b", "--std=c++20", "-arch", "sm_80", "-lm",
                                   "-lcublas", "-lineinfo", "-o", "out", "-Xcompiler", "-Wall", "-O3", "-DPAIR=1,2"});
  EXPECT_THAT(flags.include_folders, ElementsAre("/a", "/c", "/b"));
  EXPECT_THAT(flags.libraries, ElementsAre("m"));
  EXPECT_EQ(flags.code.architecture, "sm_80");
  EXPECT_TRUE(flags.sets_standard);
  EXPECT_THAT(flags.others, ElementsAre("-std=c++20", "-Xcompiler=-Wall", "-O3", "-DPAIR=1\\,2"));
}

TEST(NvccFlags, KeepTheirValues) {
  EXPECT_THAT(toolchain::NvccFlags::parse({"--cudadevrt", "none", "-ftemplate-depth", "2000"}).others,
              ElementsAre("-cudadevrt=none", "-ftemplate-depth=2000"));
}

TEST(WriteFile, KeepsTheOldFileWhenWritingFails) {
  const Scratch scratch;
  const std::string path = scratch.write("kernel.cu", "old");
  EXPECT_THROW(toolchain::write_file(path, [](std::ostream& out) { out.setstate(std::ios::badbit); }), Error);
  EXPECT_EQ(scratch.read("kernel.cu"), "old");
  EXPECT_EQ(std::distance(fs::directory_iterator(scratch.path()), {}), 1);
}

void expect_failure(const Words& words, const std::string& message, const Setting& setting = {}) {
  const Outcome outcome = invoke(words, setting);
  EXPECT_EQ(outcome.status, 2) << message;
  EXPECT_THAT(outcome.errors, HasSubstr(message));
  EXPECT_EQ(outcome.output, "");
}

TEST(Failure, EachMistakeInTheCommandGetsOneMessage) {
  const Scratch scratch;
  const std::string file = scratch.write("main.c", "int main(void) { return 0; }\n");
  expect_failure({}, "Usage");
  expect_failure({"rnu"}, "no command `rnu`");
  expect_failure({file}, "as in `bankshot run");
  expect_failure({"run"}, "FILE is required");
  expect_failure({"run", "absent.cu"}, "cannot read absent.cu: No such file");
  expect_failure({"run", scratch.path()}, "is a folder");
  expect_failure({"run", scratch.write("kernel.cuh", "")}, "is not a source file");
  expect_failure({"run", file, "1024"}, "arguments go after --");
  expect_failure({"run", "--jsno", file}, "has the option '--jsno'");
  expect_failure({"run", "--sample", "-1", file}, "negative");
  expect_failure({"run", "--kernel", "gemm(", file}, "error: `gemm(` is not a valid regular expression");
  expect_failure({"run", "--fail-on", "races", file}, "`races` is not a kind");
  expect_failure({"run", "--checks", "races", file}, "`races` is not a check");
  expect_failure({"run", "@absent.txt", file}, "cannot read the options file absent.txt");
  expect_failure({"run", "-arch=sm_121", file}, "no known device runs code for sm_121");
  expect_failure({"run", "--device", "Z9", file}, "H100");
  expect_failure({"run", "--arch", "hopper", file}, "not an architecture");
  expect_failure({"run", "--device", "T4", "--arch", "sm_90", file}, "cannot run code for sm_90");
  expect_failure({"run", "--json", file, file}, "will not write a report over");
  expect_failure({"run", "--json", scratch / "absent/report.json", file}, "cannot write");
  expect_failure({"run", "--json", "/dev/full", file}, "No space left on device");
  expect_failure({"run", "--baseline", file, file}, "as a Bankshot report");
  expect_failure({"run", file}, "BANKSHOT_NVCC is /absent/nvcc", {.environment = {{"BANKSHOT_NVCC", "/absent/nvcc"}}});
  expect_failure({"run", file}, "set TMPDIR", {.environment = {{"TMPDIR", "/absent"}}});
}

TEST(Failure, ACompileErrorHasItsPlaceAndReplacesAnOlderReport) {
  const Scratch scratch;
  const std::string json = scratch.write("report.json", R"({"schema": 1, "version": "0.1.0", "exit_code": 0})");
  expect_failure({"run", "--json", json, scratch.write("broken.cu", "\n__global__ void k() { typo; }\n")},
                 "broken.cu(2)");
  EXPECT_THAT(scratch.read("report.json"), AllOf(HasSubstr("\"exit_code\": 2"), HasSubstr("could not compile")));
  expect_failure({"run", scratch.write("unlinked.c", "void absent(void); int main(void) { absent(); }\n")}, "absent");
  expect_failure({"run", scratch.write("EMPTY.CU", "")}, "EMPTY has no main()");
  expect_failure({"run", scratch.write("wide.c", std::string("\xff\xfei\0n\0t\0", 8))}, "is UTF-16");
}

TEST(Failure, APathNeverReachesAShell) {
  const Scratch scratch;
  for (const char* name : {"$(echo a).c", "`echo a`.c", "a\".c"})
    expect_failure({"run", scratch.write(name, "int main(void) { return 0; }\n")}, "to a shell");
}

TEST(Help, EveryCommandHasExamples) {
  EXPECT_EQ(invoke({"--version"}).output, "bankshot " BANKSHOT_VERSION "\n");
  for (const char* command : {"run", "build", "fix", "explain", "layout", "occupancy", "kernels", "diff", "doctor"}) {
    const Outcome outcome = invoke({command, "--help"});
    EXPECT_EQ(outcome.status, 0);
    EXPECT_THAT(outcome.output, HasSubstr(format("Examples:\n  bankshot {}", command)));
  }
}

TEST(Doctor, SaysWhatIsMissingAndHowToGetIt) {
  EXPECT_EQ(invoke({"doctor"}).status, 0);
  const Outcome outcome = invoke({"doctor"}, {.environment = {{"PATH", "/absent"}}});
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.output, HasSubstr("apt install g++"));
}

}  // namespace
}  // namespace bankshot::end_to_end
