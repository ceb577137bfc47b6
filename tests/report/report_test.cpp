#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <nlohmann/json.hpp>
#include <sstream>

#include "model/error.hpp"
#include "report/comparison.hpp"
#include "report/gate.hpp"
#include "report/html.hpp"
#include "report/json.hpp"
#include "report/made_up.hpp"
#include "report/sarif.hpp"
#include "report/terminal.hpp"

namespace bankshot::report {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;
using ::testing::StartsWith;
using ::testing::ThrowsMessage;

std::string text_of(const MadeUpRun& run, bool everything = false) {
  return terminal_report(run.report, run.summary(), {}, everything);
}

std::string json_of(const MadeUpRun& run) {
  std::ostringstream out;
  write_json(out, run.report, run.summary());
  return out.str();
}

Summary summary_of(std::initializer_list<std::tuple<std::string, int, int>> launches) {
  const MadeUpRun run;
  for (const auto& [kernel, ways, line] : launches) run.journal().add_launch(run.launch(kernel, ways, line));
  return summarise_json(run.scratch.write("report.json", json_of(run)));
}

TEST(Journal, CarriesOptionsByteForByte) {
  const end_to_end::Scratch scratch;
  start_journal(scratch / "journal", {.kernel_pattern = "gemm.*", .library_roots = {"/\xd6\xd0\xce\xc4"}});
  const JournalWriter writer(scratch / "journal");
  EXPECT_EQ(writer.options().kernel_pattern, "gemm.*");
  EXPECT_EQ(writer.options().library_roots.at(0), "/\xd6\xd0\xce\xc4");
}

TEST(Journal, KeepsEveryEntryOfProcessesThatWriteAtOnce) {
  const MadeUpRun run;
  for (int child = 0; child < 4; ++child) {
    if (fork() != 0) continue;
    for (int i = 0; i < 200; ++i) run.journal().add_launch(run.launch("k", 32));
    _exit(0);
  }
  while (wait(nullptr) > 0) continue;
  EXPECT_EQ(run.summary().launches, 800);
}

TEST(Journal, LeavesOutALastEntryThatWasCutShort) {
  const MadeUpRun run;
  run.journal().add_launch(run.launch("whole", 1));
  run.journal().add_launch(run.launch("torn", 1));
  fs::resize_file(run.report.journal, fs::file_size(run.report.journal) - 5);
  ASSERT_EQ(run.report.launches().size(), 1);
  EXPECT_EQ(run.report.launches()[0].kernel, "whole");
}

TEST(Journal, AFullDiskEndsTheProgramAndFailsTheRun) {
  const MadeUpRun run;
  const auto fill_the_disk = [&] {
    const rlimit room{10'000, 10'000};
    setrlimit(RLIMIT_FSIZE, &room);
    std::signal(SIGXFSZ, SIG_IGN);
    while (true) run.journal().add_launch(run.launch("k", 1));
  };
  EXPECT_EXIT(fill_the_disk(), ::testing::ExitedWithCode(2), "cannot write");
  EXPECT_GT(run.summary().launches, 0);
  EXPECT_EQ(judge({}, run.summary(), {}).status, 2);
}

TEST(Terminal, ShowsAFindingLikeACompiler) {
  const MadeUpRun run;
  for (const int ways : {2, 32, 32}) run.journal().add_launch(run.launch("transpose", ways));
  EXPECT_THAT(text_of(run), StartsWith(run.source + ":2: bank conflict: 32-way reading `tile`\n"
                                                    "    2 |   out[i] = tile[x][y];\n"
                                                    "      all land in bank 0\n"
                                                    "      in `transpose`, launch 1 and 2 more\n"
                                                    " fix: declare `tile[32][33]`\n\n"));
  EXPECT_THAT(text_of(run), AllOf(HasSubstr("1 performance finding (3 launches"), Not(HasSubstr("\33"))));
}

TEST(Terminal, LeadsWithBugsThenWithWhatCostsMost) {
  const MadeUpRun run;
  run.journal().add_launch(run.launch("mild", 2));
  run.journal().add_launch(run.launch("severe", 32));
  run.journal().add_finding({.kind = FindingKind::invalid_launch, .message = "2,048 threads"});
  const std::string text = text_of(run);
  EXPECT_LT(text.find("2,048 threads"), text.find("32-way"));
  EXPECT_LT(text.find("32-way"), text.find(" 2-way"));
}

TEST(Terminal, FitsAScreenHoweverMuchThereIs) {
  const MadeUpRun run;
  for (int i = 0; i < 300; ++i) run.journal().add_launch(run.launch("k" + std::to_string(i % 100), 2, i % 100 + 1));
  EXPECT_LE(std::ranges::count(text_of(run), '\n'), 45);
  EXPECT_THAT(text_of(run), HasSubstr("and 92 more"));
  EXPECT_THAT(text_of(run, true), HasSubstr("in `k99`"));
}

TEST(Terminal, SaysThatAConflictFreeLayoutIsRight) {
  const MadeUpRun run;
  run.journal().add_launch(run.launch("swizzled", 1));
  EXPECT_THAT(text_of(run), AllOf(HasSubstr("in `swizzled`: the layout is right"), HasSubstr("arbitration"),
                                  HasSubstr("no findings")));
}

TEST(Terminal, ClaimsNothingOfWhatWasNotCounted) {
  const MadeUpRun partial;
  LaunchRecord record = partial.launch("k", 1);
  record.lines[0].accuracy = Accuracy::not_counted;
  partial.journal().add_launch(record);
  EXPECT_THAT(text_of(partial), AllOf(HasSubstr("in what was counted of `k`"), HasSubstr("is not counted")));

  const MadeUpRun faulted;
  record.completed = false;
  faulted.journal().add_launch(record);
  EXPECT_THAT(text_of(faulted), AllOf(Not(HasSubstr("layout is right")), HasSubstr("cut short")));
}

TEST(Terminal, MarksSampledCountsAsEstimates) {
  const MadeUpRun run;
  LaunchRecord record = run.launch("k", 1);
  record.blocks_run = 4;
  run.journal().add_launch(record);
  EXPECT_THAT(text_of(run), AllOf(HasSubstr("~2,048"), HasSubstr("results are incomplete")));
}

std::string last_line_of(const MadeUpRun& run) {
  const std::string text = text_of(run);
  return text.substr(text.rfind('\n', text.size() - 2) + 1);
}

TEST(Verdict, EveryFormatSaysWhatWasNotChecked) {
  MadeUpRun run;
  LaunchRecord record = run.launch("k", 1);
  record.gaps.push_back({GapKind::cap_reached, "races", 16});
  run.journal().add_launch(record);
  run.report.ending.exit_code = 3;
  constexpr const char* cap = "the search for races stopped at its limit of 16 in launch 0";
  EXPECT_THAT(last_line_of(run),
              AllOf(HasSubstr(cap), HasSubstr("exited with status 3"), Not(HasSubstr("no findings"))));

  const auto json = nlohmann::json::parse(json_of(run));
  EXPECT_EQ(json["complete"], false);
  EXPECT_EQ(json["unchecked"][0]["message"], cap);
  EXPECT_EQ(json["unchecked"][1]["kind"], "program-failed");
  std::ostringstream page;
  write_html(page, run.report, run.summary());
  EXPECT_THAT(page.str(), AllOf(HasSubstr(cap), Not(HasSubstr("no findings"))));
}

TEST(Verdict, AnAcceptedFaultCannotHideTheLaunchesAfterIt) {
  const MadeUpRun run;
  LaunchRecord record = run.launch("first", 1);
  record.completed = false;
  record.findings.push_back({.kind = FindingKind::out_of_bounds, .accepted = "dropped"});
  run.journal().add_launch(record);
  EXPECT_THAT(last_line_of(run), HasSubstr("1 launch of `first` did not run to the end"));
  EXPECT_EQ(judge({}, run.summary(), {}).status, 0);
  run.journal().add_gap({GapKind::not_run, "second"});
  EXPECT_THAT(last_line_of(run), HasSubstr("1 launch of `second` never ran"));
  EXPECT_EQ(judge({}, run.summary(), {}).status, 2);
}

TEST(Verdict, OnlyAnErrorFailsUnasked) {
  const MadeUpRun run;
  run.journal().add_launch(run.launch("k", 1));
  run.journal().add_finding({.kind = FindingKind::race, .severity = Severity::warning});
  EXPECT_THAT(last_line_of(run), StartsWith("bankshot: 1 warning ("));
  EXPECT_EQ(judge({}, run.summary(), {}).status, 0);
  EXPECT_EQ(judge({{FindingKind::race}}, run.summary(), {}).status, 1);
}

TEST(Labels, NoTwoKernelsShareOne) {
  const std::string stem = "a_namespace_with_a_long_name::gemm<a_tile_with_a_name_that_is_too_long_to_show_whole<";
  const auto labels = labels_for({{stem + "64>, float>"},
                                  {stem + "128>, float>"},
                                  {"fill", "(int*)"},
                                  {"fill", "(float*)"},
                                  {"init", "()", "a.cu"},
                                  {"init", "()", "b.cu"},
                                  {"alone", "(int*)", "a.cu"}});
  std::vector<std::string> texts;
  texts.reserve(labels.size());
  for (const auto& [kernel, label] : labels) texts.push_back(label);
  EXPECT_THAT(texts, ::testing::UnorderedElementsAre("gemm<..., 64, ...>", "gemm<..., 128, ...>", "fill(int*)",
                                                     "fill(float*)", "init of a.cu", "init of b.cu", "alone"));
}

TEST(Page, HoldsOnlyTheDeviceCodeThatItAnnotates) {
  MadeUpRun run;
  run.source = run.scratch.write("k.cu",
                                 "// SECRET-ABOVE\n__global__ void k() {\n  load();\n  counted();\n}\n"
                                 "const char* key = \"SECRET-BELOW\";\n");
  run.journal().add_launch(run.launch("k", 32, 4));
  std::ostringstream page;
  write_html(page, run.report, run.summary());
  EXPECT_THAT(page.str(), AllOf(HasSubstr("  counted();"), HasSubstr("  load();"), Not(HasSubstr("SECRET"))));
}

TEST(Printable, NothingSteersTheTerminal) {
  EXPECT_EQ(printable("a\33[2J\xc2\x9b"
                      "1m\xe2\x80\xae\xe2\x81\xa6\r\x7f\tµ瓦\n"),
            "a[2J1m\tµ瓦\n");
}

TEST(Sources, ACommentOnACallerAcceptsOnlyThatCall) {
  const end_to_end::Scratch scratch;
  const std::string file = scratch.write("k.cu", "helper\rcall();  // bankshot: accept race: alike\rcall();\r");
  Sources sources;
  const auto reason = [&](int caller) {
    return sources.reason_to_accept(
        {.kind = FindingKind::race, .source = {file, 1}, .stack = {{{file, 1}}, {{file, caller}}}});
  };
  EXPECT_EQ(reason(2), "alike");
  EXPECT_EQ(reason(3), "");
}

TEST(Sources, GiveCleanLinesWhateverTheFileWasSavedAs) {
  const end_to_end::Scratch scratch;
  const std::string file = scratch.write("k.cu", "\xef\xbb\xbfint a;\r\nint b;  // \xd6\xd0\33[2J\r\n");
  Sources sources;
  EXPECT_EQ(sources.line(file, 1), "int a;");
  EXPECT_EQ(sources.line(file, 2), "int b;  // \uFFFD\uFFFD[2J");
  EXPECT_EQ(sources.line(file, 3), "");
  EXPECT_EQ(sources.line("/dev/zero", 1), "");
}

TEST(Sources, ACommentAcceptsOneKindOnOneLineWithAReason) {
  const end_to_end::Scratch scratch;
  const std::string file = scratch.write("k.cu",
                                         "a = b;  // bankshot: accept race: both write 1\r\n"
                                         "c = d;\n"
                                         "/* bankshot: accept race: measured */\n"
                                         "// bankshot: accept bank-conflict: runs once\n"
                                         "e = f;\n"
                                         "g = h;  // bankshot: accept race:\n");
  Sources sources;
  const auto reason = [&](FindingKind kind, int line) {
    return sources.reason_to_accept({.kind = kind, .source = {file, line}});
  };
  EXPECT_EQ(reason(FindingKind::race, 1), "both write 1");
  EXPECT_EQ(reason(FindingKind::bank_conflict, 1), "");
  EXPECT_EQ(reason(FindingKind::race, 2), "");
  EXPECT_EQ(reason(FindingKind::race, 5), "measured");
  EXPECT_EQ(reason(FindingKind::bank_conflict, 5), "runs once");
  EXPECT_EQ(reason(FindingKind::race, 6), "");
}

TEST(Json, TiesEachFindingToItsLaunch) {
  const MadeUpRun run;
  run.journal().add_launch(run.launch("a\"</script>\xff", 1));
  run.journal().add_finding({.kind = FindingKind::invalid_launch});
  run.journal().add_launch(run.launch("b", 32));
  const auto json = nlohmann::json::parse(json_of(run));
  EXPECT_EQ(json["launches"][0]["kernel"], "a\"</script>\uFFFD");
  EXPECT_EQ(json["launches"][1]["lines"][0]["accuracy"], "exact");
  EXPECT_EQ(json["findings"][0]["launch"], nullptr);
  EXPECT_EQ(json["findings"][1]["launch"], 1);
  EXPECT_EQ(json["findings"][1]["kind"], "bank-conflict");
}

TEST(Json, EveryVersionReadsTheFirstSchema) {
  const Summary summary = summarise_json(end_to_end::source_path("tests/report/fixtures/schema1.json"));
  ASSERT_EQ(summary.kernels.size(), 2);
  EXPECT_EQ(summary.kernel_named("tiled")->totals.conflicts, 63488);
  ASSERT_EQ(summary.findings.size(), 2);
  EXPECT_EQ(summary.findings[1].label, "tiled");
}

TEST(Json, IsReadInAnyOrderAndLayout) {
  const MadeUpRun run;
  run.journal().add_launch(run.launch("k", 32));
  const Summary summary = summarise_json(run.scratch.write("sorted.json", nlohmann::json::parse(json_of(run)).dump(2)));
  EXPECT_EQ(summary.findings.at(0).label, "k");
  EXPECT_THAT(regressions(summary, run.summary()), IsEmpty());
}

TEST(Json, WhatIsNotAReportIsRefusedByName) {
  const end_to_end::Scratch scratch;
  for (const std::string& text : {std::string(), std::string("[1]"), std::string(100000, '['),
                                  std::string(R"({"schema": 2, "launches": [], "findings": []})"),
                                  std::string(R"({"schema": 1, "launches": [{"grid": 3}], "findings": []})"),
                                  std::string(R"({"schema": 1, "launches": [], "findings": [{"launch": 0}]})")}) {
    EXPECT_THAT([&] { summarise_json(scratch.write("bad.json", text)); }, ThrowsMessage<Error>(HasSubstr("bad.json")));
  }
}

TEST(Sarif, HasAResultForEachProblemAtItsPlace) {
  const MadeUpRun run;
  LaunchRecord record = run.launch("k", 32);
  record.findings[0].source.file = fs::current_path() / "my dir/k.cu";
  run.journal().add_launch(record);
  run.journal().add_launch(record);
  run.journal().add_finding({.kind = FindingKind::race, .source = {"k.cu", 1}, .accepted = "benign"});
  std::ostringstream out;
  write_sarif(out, run.report, run.summary());
  const auto results = nlohmann::json::parse(out.str())["runs"][0]["results"];
  ASSERT_EQ(results.size(), 1);
  EXPECT_EQ(results[0]["ruleId"], "bank-conflict");
  EXPECT_EQ(results[0]["locations"][0]["physicalLocation"]["artifactLocation"]["uri"], "my%20dir/k.cu");
}

TEST(Gate, FailureOutranksBugsWhichOutrankTheProgramsStatus) {
  const MadeUpRun run;
  run.journal().add_launch(run.launch("k", 32));
  EXPECT_EQ(judge({}, run.summary(), {7}).status, 7);
  EXPECT_EQ(judge({{FindingKind::uncoalesced}}, run.summary(), {7}).status, 7);
  EXPECT_EQ(judge({{FindingKind::bank_conflict}}, run.summary(), {7}).status, 1);
  run.journal().add_finding({.kind = FindingKind::race, .source = {"k.cu", 1}, .accepted = "benign"});
  EXPECT_EQ(judge({}, run.summary(), {7}).status, 7);
  run.journal().add_finding({.kind = FindingKind::race, .source = {"k.cu", 2}});
  EXPECT_EQ(judge({}, run.summary(), {7}).status, 1);
  run.journal().add_finding({.kind = FindingKind::unsupported});
  EXPECT_EQ(judge({}, run.summary(), {7}).status, 2);
}

TEST(Gate, ABaselineSurvivesMovedLinesRepeatsAndImprovements) {
  const Summary baseline = summary_of({{"k", 4, 2}});
  EXPECT_THAT(regressions(baseline, summary_of({{"k", 4, 30}, {"k", 4, 30}})), IsEmpty());
  EXPECT_THAT(regressions(baseline, summary_of({{"k", 2, 2}, {"clean", 1, 9}})), IsEmpty());
}

TEST(Gate, ABaselineCatchesWhatGrewAndWhatIsNew) {
  const Summary baseline = summary_of({{"k", 4, 2}, {"clean", 1, 9}});
  const Summary grown = summary_of({{"k", 8, 2}});
  EXPECT_THAT(judge({{}, &baseline}, grown, {}).reasons, HasSubstr("conflicts went from 6,144 to 14,336"));
  EXPECT_EQ(judge({{FindingKind::uncoalesced}, &baseline}, grown, {}).status, 0);
  EXPECT_THAT(judge({{}, &baseline}, summary_of({{"clean", 2, 9}}), {}).reasons, HasSubstr(":9: `clean` is worse"));
  EXPECT_EQ(judge({{}, &baseline}, summary_of({{"added", 2, 2}}), {}).status, 1);
}

TEST(Gate, AnOlderReleasesBaselineFailsOnlyOnWhatItCouldHaveFound) {
  const Summary old = summarise_json(end_to_end::source_path("tests/report/fixtures/schema1.json"));
  const MadeUpRun run;
  LaunchRecord record = run.launch("tiled", 32);
  record.findings.push_back({.kind = FindingKind::bank_conflict, .message = "the same conflict, from another caller"});
  record.findings.push_back({.kind = FindingKind::latency});
  record.findings.push_back({.kind = FindingKind::race, .severity = Severity::warning});
  run.journal().add_launch(record);
  EXPECT_THAT(regressions(old, run.summary()), IsEmpty());
  run.journal().add_launch(run.launch("tiled", 64));
  EXPECT_THAT(judge({{}, &old}, run.summary(), {}).reasons, HasSubstr("conflicts went from 63,488"));
}

TEST(Gate, AComparisonListsOnlyChanges) {
  const std::string text = comparison(summary_of({{"k", 2, 2}, {"same", 1, 5}, {"gone", 1, 7}}),
                                      summary_of({{"k", 1, 2}, {"same", 1, 6}}), {});
  EXPECT_THAT(text, AllOf(HasSubstr("-50.0%"), HasSubstr("removed"), HasSubstr("no change in 1 kernel"),
                          Not(HasSubstr("same"))));
}

TEST(Gate, OnlyADiffFollowsANewName) {
  const Summary before = summary_of({{"flip<0>", 32, 2}, {"slow", 8, 2}});
  const Summary after = summary_of({{"flip<2>", 2, 2}, {"fast", 2, 2}});
  EXPECT_THAT(comparison(before, after, {}), AllOf(HasSubstr("flip<0> -> flip<2>"), HasSubstr("slow -> fast")));
  EXPECT_THAT(regressions(before, after, Renaming::followed), IsEmpty());
  ASSERT_EQ(regressions(before, after).size(), 1);
  EXPECT_THAT(regressions(before, after)[0].diagnostic, HasSubstr("`fast` is worse"));
}

TEST(Gate, ADiffSaysWhichSideIsFasterAndWhy) {
  const auto timed = [](int ways, double microseconds, const std::string& bound) {
    const MadeUpRun run;
    LaunchRecord launch = run.launch("k", ways);
    launch.time = {.microseconds = microseconds, .bound = bound};
    launch.findings.at(0).saves_microseconds = ways;
    run.journal().add_launch(launch);
    return summarise_json(run.scratch.write("report.json", json_of(run)));
  };
  const Summary before = timed(16, 30, "shared-memory");
  EXPECT_THAT(comparison(before, timed(2, 15, "dram"), {.columns = 500}),
              AllOf(HasSubstr("`k` is 2.00x faster than before"), HasSubstr("was bound by shared-memory"),
                    HasSubstr("The earlier one loses about 14.0 us")));
  EXPECT_THAT(regressions(before, timed(32, 20, "dram")).at(0).diagnostic, HasSubstr("faster than before, but"));
}

}  // namespace
}  // namespace bankshot::report
