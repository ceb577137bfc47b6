#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "support/end_to_end.hpp"

// Where reports go, and what a run leaves behind.
namespace bankshot::end_to_end {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

class Outputs : public ::testing::Test {
 protected:
  // In the scratch folder, with `bankshot` for the program.
  Outcome shell(const std::string& script) const {
    fs::create_directory(scratch / "tmp");
    return execute(
        {"/bin/bash", "-c", R"(cd "$1" && PATH=${0%/*}:$PATH && )" + script, bankshot_program(), scratch.path()},
        {.environment = {{"TMPDIR", scratch / "tmp"}}});
  }

  Scratch scratch;
  std::string scenarios = source_path("tests/cli/programs/scenarios.cu");
};

TEST_F(Outputs, ReplaceNothingButAReport) {
  scratch.write("main.c", "#include \"empty.inc\"\nint main(void) { return 0; }\n");
  scratch.write("empty.inc", "");
  scratch.write("data.json", R"({"schema": 1})");
  scratch.write("index.html", "<!doctype html><title>Bankshot</title>");
  fs::create_symlink("main.c", scratch / "link");
  for (const char* victim : {"empty.inc", "data.json", "index.html", "link"}) {
    const std::string before = scratch.read(victim);
    const Outcome outcome = invoke({"run", "--html", scratch / victim, scratch / "main.c"});
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(outcome.errors, HasSubstr("will not write a report over"));
    EXPECT_EQ(scratch.read(victim), before);
  }
  EXPECT_EQ(shell("bankshot run --json r --html ./r true").status, 2);
  EXPECT_EQ(shell("bankshot run --json made sh -c 'echo result > made'").status, 2);
  EXPECT_EQ(scratch.read("made"), "result\n");
}

TEST_F(Outputs, ReplaceAnOlderReportOfAnyFormatOrAnEmptyFile) {
  EXPECT_EQ(
      shell("touch a && bankshot run --json a --html b --sarif c true && bankshot run --json b --html c --sarif a true")
          .status,
      0);
  EXPECT_THAT(scratch.read("c"), HasSubstr("<html"));
}

TEST_F(Outputs, DoNotShareAFileThatIsYetToBeMade) {
  EXPECT_EQ(shell("ln -s r.json link; bankshot run --json r.json --sarif link true").status, 2);
}

TEST_F(Outputs, TheBaselineIsNeverReplaced) {
  const std::string baseline = scratch.write("main.json", run({scenarios, "--", "accepted"}).json_text);
  const std::string before = scratch.read("main.json");
  fs::create_hard_link(baseline, scratch / "other-name.json");
  const Outcome outcome = invoke({"run", "--baseline", baseline, "--json", scratch / "other-name.json", scenarios});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.errors, HasSubstr("is the baseline"));
  EXPECT_EQ(scratch.read("other-name.json"), before);
}

TEST_F(Outputs, JsonOnStandardOutputHasItToItself) {
  const Outcome outcome = invoke({"run", "--json", "-", "echo", "the program's"});
  EXPECT_EQ(nlohmann::json::parse(outcome.output)["exit_code"], 0);
  EXPECT_THAT(outcome.errors, HasSubstr("the program's\n"));
}

TEST_F(Outputs, AClosedPipeCostsNoReport) {
  shell("bankshot run --json r.json false; bankshot run --json r.json sleep 0.2 2>&1 | true");
  EXPECT_EQ(nlohmann::json::parse(scratch.read("r.json"))["program"]["name"], "sleep");
  EXPECT_TRUE(fs::is_empty(scratch / "tmp"));
}

TEST_F(Outputs, NoSignalLeavesAnOlderReportInPlace) {
  shell("bankshot run --json r.json true; bankshot run --json r.json sh -c 'kill -KILL $PPID'");
  EXPECT_THAT(scratch.read("r.json"), AllOf(HasSubstr("did not finish"), Not(HasSubstr(R"("true")"))));
}

TEST_F(Outputs, ARequestToStopLeavesNoProcessAndNoFolder) {
  scratch.write("driver.sh", R"(bankshot=$PPID
sh -c "trap '' TERM; echo \$\$ > pid; kill -TERM $bankshot; exec sleep 60"
true)");
  EXPECT_EQ(shell("bankshot run sh driver.sh; echo $?; kill -0 $(cat pid) || echo gone").output, "143\ngone\n");
  EXPECT_TRUE(fs::is_empty(scratch / "tmp"));
}

}  // namespace
}  // namespace bankshot::end_to_end
