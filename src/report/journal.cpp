#include "report/journal.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <optional>
#include <set>
#include <utility>

#include "model/error.hpp"
#include "model/text.hpp"
#include "report/callers.hpp"
#include "report/packing.hpp"
#include "report/wording/tiles.hpp"
#include "report/wording/wording.hpp"

namespace bankshot::report {
namespace {

// A full disk has no room for an entry that says so, but the file's mode can.
constexpr mode_t incomplete_mark = S_IXUSR;

enum class Tag : std::uint8_t { options, launch, finding, note, gap, tile_kernel };

// An entry is a tag, a 32-bit length and that many bytes.
struct Entry {
  Tag tag{};
  std::string bytes{};
};

// One write to a file in append mode: entries from several threads or processes never interleave.
void append(const std::string& path, const Entry& entry, int flags = 0) {
  const auto length = static_cast<std::uint32_t>(entry.bytes.size());
  std::string frame(1, static_cast<char>(entry.tag));
  frame.append(reinterpret_cast<const char*>(&length), sizeof length).append(entry.bytes);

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

LaunchRecord launch_in(const Entry& entry, HostFrames& host, const std::set<std::string>& tile_kernels) {
  auto launch = unpack<LaunchRecord>(entry.bytes, &host);
  charge_to_caller(launch, host.library_roots);
  if (is_frameworks_own(launch.kernel))
    std::erase_if(launch.findings, [](const Finding& finding) { return is_performance(finding.kind); });
  for (Finding& finding : launch.findings) {
    charge_to_caller(finding);
    put_in_words(finding);
    if (tile_kernels.contains(launch.symbol)) word_for_tiles(finding);
  }
  return launch;
}

Finding finding_in(const Entry& entry, HostFrames& host) {
  auto finding = unpack<Finding>(entry.bytes, &host);
  charge_to_caller(finding);
  put_in_words(finding);
  return finding;
}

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

void JournalWriter::add_launch(const LaunchRecord& launch) const {
  if (!path_.empty()) return append_or_end(path_, {Tag::launch, pack(launch)});
  for (const Finding& finding : launch.findings) add_finding(finding);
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

void start_journal(const std::string& path, const RunOptions& options) {
  append(path, {Tag::options, pack(options)}, O_CREAT | O_TRUNC);
}

void read_journal(const std::string& path, const JournalVisitor& visitor, HostFrames& host) {
  std::ifstream journal(path, std::ios::binary);
  if (!journal) throw Error(format("cannot read {}: {}", path, std::strerror(errno)));
  std::set<std::string> tile_kernels;
  while (auto entry = next_entry(journal)) {
    if (entry->tag == Tag::tile_kernel) tile_kernels.insert(entry->bytes);
    if (entry->tag == Tag::options) host.library_roots = unpack<RunOptions>(entry->bytes).library_roots;
    if (entry->tag == Tag::launch && visitor.on_launch) visitor.on_launch(launch_in(*entry, host, tile_kernels));
    if (entry->tag == Tag::finding && visitor.on_finding) visitor.on_finding(finding_in(*entry, host));
    if (entry->tag == Tag::gap && visitor.on_gap) visitor.on_gap(unpack<Gap>(entry->bytes, &host));
    if (entry->tag == Tag::note && visitor.on_note) visitor.on_note(std::move(entry->bytes));
  }
  struct stat status{};
  if (visitor.on_finding && stat(path.c_str(), &status) == 0 && (status.st_mode & incomplete_mark) != 0) {
    visitor.on_finding({.kind = FindingKind::unsupported,
                        .message = "there was no room to record more launches, so the program was stopped",
                        .advice = "free some space, or set TMPDIR to a larger disk"});
  }
}

}  // namespace bankshot::report
