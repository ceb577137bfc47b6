#include "report/journal.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <map>
#include <optional>
#include <set>
#include <tuple>
#include <unordered_map>
#include <utility>

#include "model/error.hpp"
#include "model/text.hpp"
#include "report/backlog.hpp"
#include "report/callers.hpp"
#include "report/packing.hpp"
#include "report/wording/python.hpp"
#include "report/wording/tiles.hpp"
#include "report/wording/wording.hpp"

namespace bankshot::report {
namespace {

// A full disk has no room for an entry that says so, but the file's mode can.
constexpr mode_t incomplete_mark = S_IXUSR;

enum class Tag : std::uint8_t { options, launch, finding, note, gap, tile_kernel, backlog };

// An entry is a tag, a 32-bit length and that many bytes. A launch has its `seconds` after the rest of its record.
struct Entry {
  Tag tag{};
  std::string bytes{};
};

std::string frame_of(const Entry& entry) {
  const auto length = static_cast<std::uint32_t>(entry.bytes.size());
  std::string frame(1, static_cast<char>(entry.tag));
  return frame.append(reinterpret_cast<const char*>(&length), sizeof length).append(entry.bytes);
}

// One write to a file in append mode: entries from several threads or processes never interleave.
void append(const std::string& path, const Entry& entry, int flags = 0) {
  const std::string frame = frame_of(entry);
  const int file = open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC | flags, 0600);
  const ssize_t written = file < 0 ? -1 : write(file, frame.data(), frame.size());
  const int error = written < 0 ? errno : ENOSPC;
  if (file >= 0) close(file);
  if (std::cmp_not_equal(written, frame.size())) throw Error(format("cannot write {}: {}", path, std::strerror(error)));
}

std::optional<Entry> next_entry(std::istream& journal) {
  Entry entry{static_cast<Tag>(journal.get())};
  std::uint32_t length = 0;
  if (!journal.read(reinterpret_cast<char*>(&length), sizeof length)) return std::nullopt;
  entry.bytes.resize(length);
  if (!journal.read(entry.bytes.data(), length)) return std::nullopt;
  return entry;
}

// Turns entries into records. A loop makes the same launch again and again, which is worded and annotated once.
class Reader {
 public:
  Reader(HostFrames& host, std::span<const Annotator> annotators) : host_(host), annotators_(annotators) {}

  std::set<std::string> tile_kernels;

  LaunchRecord launch_in(std::string bytes) {
    double seconds = 0;
    const std::size_t record_size = bytes.size() - sizeof seconds;
    bytes.copy(reinterpret_cast<char*>(&seconds), sizeof seconds, record_size);
    bytes.resize(record_size);
    auto known = recent_.find(bytes);
    if (known == recent_.end()) {
      if (recent_bytes_ > most_recent_bytes) recent_.clear(), recent_bytes_ = 0;
      recent_bytes_ += bytes.size();
      known = recent_.emplace(bytes, finished(unpack<LaunchRecord>(bytes, &host_))).first;
    }
    LaunchRecord launch = known->second;
    launch.seconds = seconds;
    return launch;
  }

  Finding finding_in(const std::string& bytes) const {
    auto finding = unpack<Finding>(bytes, &host_);
    charge_to_caller(finding);
    put_in_words(finding);
    word_for_python(finding);
    for (const Annotator& annotate : annotators_) annotate(finding, nullptr);
    return finding;
  }

 private:
  static constexpr std::size_t most_recent_bytes = 8 << 20;

  LaunchRecord finished(LaunchRecord launch) const {
    const bool is_in_numba = launch.source.file.find("/numba/cuda/") != std::string::npos;
    charge_to_caller(launch, host_.library_roots);
    if (is_in_numba || is_frameworks_own(launch.kernel))
      std::erase_if(launch.findings, [](const Finding& finding) { return is_performance(finding.kind); });
    for (Finding& finding : launch.findings) {
      charge_to_caller(finding);
      put_in_words(finding);
      word_for_python(finding);
      if (tile_kernels.contains(launch.symbol)) word_for_tiles(finding);
      if (is_numbas(launch.symbol)) word_for_numba(finding);
      if (is_frameworks_own(launch.kernel)) excuse_generated_kernel(finding);
    }
    for (Finding& finding : launch.findings)
      for (const Annotator& annotate : annotators_) annotate(finding, &launch);
    return launch;
  }

  HostFrames& host_;
  std::span<const Annotator> annotators_;
  std::unordered_map<std::string, LaunchRecord> recent_;
  std::size_t recent_bytes_ = 0;
};

void complain(std::string_view message) { std::fputs(format("bankshot: {}\n", message).c_str(), stderr); }

// No exit handlers: they would call back into a runtime that has just given up.
[[noreturn]] void end_program() {
  std::fflush(nullptr);
  _exit(status_failure);
}

void append_or_end(const std::string& path, const Entry& entry) {
  try {
    append(path, entry);
  } catch (const Error& error) {
    complain(error.what());
    chmod(path.c_str(), S_IRUSR | S_IWUSR | incomplete_mark);
    end_program();
  }
}

}  // namespace

JournalWriter JournalWriter::from_environment() {
  const char* path = std::getenv(journal_variable);
  return JournalWriter(path != nullptr ? path : "");
}

JournalWriter::JournalWriter(std::string path) : path_(std::move(path)) {
  std::ifstream journal(path_, std::ios::binary);
  if (const auto first = next_entry(journal)) options_ = unpack<RunOptions>(first->bytes);
}

void JournalWriter::add_launch(LaunchRecord launch) const {
  if (path_.empty()) {
    for (const Finding& finding : launch.findings) add_finding(finding);
    return;
  }
  const double seconds = std::exchange(launch.seconds, 0);
  append_or_end(path_, {Tag::launch, pack(launch).append(reinterpret_cast<const char*>(&seconds), sizeof seconds)});
}

void JournalWriter::add_finding(const Finding& finding) const {
  if (!path_.empty()) return append_or_end(path_, {Tag::finding, pack(finding)});
  Finding worded = finding;
  put_in_words(worded);
  complain(format("{}: {}", name_of(worded.kind), worded.message));
}

void JournalWriter::add_gap(const Gap& gap) const {
  if (!path_.empty()) append_or_end(path_, {Tag::gap, pack(gap)});
}

void JournalWriter::add_note(std::string_view note) const {
  if (path_.empty()) return complain(note);
  append_or_end(path_, {Tag::note, std::string(note)});
}

void JournalWriter::refuse(const std::string& message, const SourceLocation& place, std::string advice) const {
  add_finding({.source = place, .call = HostStack::here(), .message = message, .advice = std::move(advice)});
  end_program();
}

void declare_tile_kernel(const std::string& symbol) {
  if (const char* path = std::getenv(journal_variable)) append_or_end(path, {Tag::tile_kernel, symbol});
}

// An entry opens or closes the backlog of the process that it names.
void declare_backlog(bool has_one) {
  static pid_t debtor = 0;
  if (has_one ? debtor == getpid() : debtor == 0 || debtor != getpid()) return;
  debtor = has_one ? getpid() : 0;
  if (const char* path = std::getenv(journal_variable)) append_or_end(path, {Tag::backlog, std::to_string(getpid())});
}

// The heap may be broken by then, so the entries are made beforehand. A program's own handlers are left alone.
void declare_crashes() {
  static const char* const path =
      std::getenv(journal_variable) != nullptr ? strdup(std::getenv(journal_variable)) : nullptr;
  static auto& frames = *new std::map<int, std::string>;
  const auto on_signal = [](int number) {
    if (const int file = open(path, O_WRONLY | O_APPEND | O_CLOEXEC); file >= 0)
      std::ignore = write(file, frames[number].data(), frames[number].size());
    std::signal(number, SIG_DFL);
    std::raise(number);
  };
  for (const int number : {SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV}) {
    struct sigaction current{};
    if (path == nullptr || sigaction(number, nullptr, &current) != 0 || current.sa_handler != SIG_DFL) continue;
    frames[number] =
        frame_of({Tag::gap, pack(Gap{GapKind::program_killed, "a child process", static_cast<std::uint64_t>(number)})});
    std::signal(number, on_signal);
  }
}

void start_journal(const std::string& path, const RunOptions& options) {
  append(path, {Tag::options, pack(options)}, O_CREAT | O_TRUNC);
}

void read_journal(const std::string& path, const JournalVisitor& visitor, HostFrames& host,
                  std::span<const Annotator> annotators) {
  std::ifstream journal(path, std::ios::binary);
  if (!journal) throw Error(format("cannot read {}: {}", path, std::strerror(errno)));
  Reader reader(host, annotators);
  std::set<std::string> backlogs;
  while (auto entry = next_entry(journal)) {
    if (entry->tag == Tag::backlog && backlogs.erase(entry->bytes) == 0) backlogs.insert(entry->bytes);
    if (entry->tag == Tag::tile_kernel) reader.tile_kernels.insert(entry->bytes);
    if (entry->tag == Tag::options) host.library_roots = unpack<RunOptions>(entry->bytes).library_roots;
    if (entry->tag == Tag::launch && visitor.on_launch) visitor.on_launch(reader.launch_in(std::move(entry->bytes)));
    if (entry->tag == Tag::finding && visitor.on_finding) visitor.on_finding(reader.finding_in(entry->bytes));
    if (entry->tag == Tag::gap && visitor.on_gap) visitor.on_gap(unpack<Gap>(entry->bytes, &host));
    if (entry->tag == Tag::note && visitor.on_note) visitor.on_note(std::move(entry->bytes));
  }
  if (!backlogs.empty() && visitor.on_gap)
    visitor.on_gap({GapKind::not_checked, "launches that were still waiting when their process ended"});
  struct stat status{};
  if (visitor.on_finding && stat(path.c_str(), &status) == 0 && (status.st_mode & incomplete_mark) != 0) {
    visitor.on_finding({.kind = FindingKind::unsupported,
                        .message = "there was no room to record more launches, so the program was stopped",
                        .advice = "free some space, or set TMPDIR to a larger disk"});
  }
}

}  // namespace bankshot::report
