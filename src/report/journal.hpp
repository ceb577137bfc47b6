#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "model/finding.hpp"
#include "model/gap.hpp"
#include "model/launch_record.hpp"
#include "model/run_options.hpp"
#include "report/host_frames.hpp"

// How the cudart stand-in talks to the command line. The command line starts a journal file with the run's options and
// names it in the environment. Each process of the program appends what happens as it happens, so a crash loses
// nothing.
namespace bankshot::report {

inline constexpr const char* journal_variable = "BANKSHOT_JOURNAL";

inline constexpr int status_finding = 1;  // a bug, or a finding that the user asked to fail on
inline constexpr int status_failure = 2;  // Bankshot could not do its job

// The program's end. It holds no descriptor or buffer, so it is safe across threads, fork and exec.
class JournalWriter {
 public:
  // With no journal in the environment the options are the defaults, and findings and notes go to stderr.
  static JournalWriter from_environment();
  explicit JournalWriter(std::string path);

  const RunOptions& options() const { return options_; }

  // These end the process with a message and status 2 if the journal cannot be written, as on a full disk.
  void add_launch(LaunchRecord launch) const;
  void add_finding(const Finding& finding) const;  // one that belongs to no launch that ran
  void add_gap(const Gap& gap) const;
  void add_note(std::string_view note) const;  // the report shows each text once, with a count

  // Adds an `unsupported` finding, flushes the program's streams and ends the process with status 2.
  [[noreturn]] void refuse(const std::string& message, const SourceLocation& place = {}, std::string advice = {}) const;

 private:
  std::string path_;
  RunOptions options_;
};

// The command line's end.
void start_journal(const std::string& path, const RunOptions& options);

struct JournalVisitor {
  std::function<void(LaunchRecord&&)> on_launch{};
  std::function<void(Finding&&)> on_finding{};
  std::function<void(std::string&&)> on_note{};
  std::function<void(Gap&&)> on_gap{};  // of the run; a launch holds its own
};

// Adds to a finding what only the command line knows. The launch may be null.
using Annotator = std::function<void(Finding&, const LaunchRecord*)>;

// Visits the entries in order, holding one at a time, with host calls resolved and findings put in words. A last entry
// that was cut short is left out.
void read_journal(const std::string& path, const JournalVisitor& visitor, HostFrames& host,
                  std::span<const Annotator> annotators = {});

}  // namespace bankshot::report
