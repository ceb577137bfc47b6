#include "toolchain/files.hpp"

#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <iostream>
#include <random>
#include <sstream>

#include "model/error.hpp"
#include "model/text.hpp"
#include "toolchain/process.hpp"

namespace bankshot::toolchain {
namespace {

[[noreturn]] void cannot_write(const fs::path& path, int reason = errno) {
  throw Error(format("cannot write {}: {}", path.string(), std::strerror(reason)));
}

fs::path make_private_folder() {
  const fs::path parent = fs::absolute(environment_variable("TMPDIR").value_or("/tmp"));
  std::string name = parent / "bankshot-XXXXXX";
  if (mkdtemp(name.data()) == nullptr)
    throw Error(
        format("cannot make a folder in {}: {}; set TMPDIR to another place", parent.string(), std::strerror(errno)));
  return name;
}

// Where a write to `path` lands, also through a link to a file that is not there yet.
fs::path destination_of(const fs::path& path) {
  constexpr int most_links = 40;
  std::error_code absent;
  fs::path place = fs::absolute(path, absent);
  for (int links = 0; links < most_links && fs::is_symlink(place, absent); ++links)
    place = place.parent_path() / fs::read_symlink(place, absent);
  return fs::weakly_canonical(place, absent);
}

}  // namespace

bool is_standard_output(const fs::path& path) {
  return path == "-" || path == "/dev/stdout" || path == "/dev/fd/1" || path == "/proc/self/fd/1";
}

bool is_stream(const fs::path& path) {
  std::error_code absent;
  return fs::is_other(path, absent) || is_standard_output(path) || path == "/dev/stderr" ||
         path.parent_path() == "/dev/fd";
}

std::optional<std::string> read_file(const fs::path& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) return std::nullopt;
  std::ostringstream bytes;
  bytes << file.rdbuf();
  return std::move(bytes).str();
}

void write_file(const fs::path& path, const std::function<void(std::ostream&)>& write) {
  const auto fill = [&](const fs::path& destination) {
    std::ofstream file(destination, std::ios::binary | std::ios::app);
    if (!file) cannot_write(path);
    write(file);
    file.close();
    if (!file) cannot_write(path);
  };
  if (is_standard_output(path)) {
    write(std::cout);
    if (!std::cout.flush()) cannot_write(path);
    return;
  }
  if (is_stream(path)) return fill(path);

  const fs::path target = destination_of(path);
  const Scratch draft(target.parent_path() / format(".bankshot-{}-{:x}", getpid(), std::random_device()()));
  fill(draft.path());
  if (fs::exists(target)) fs::permissions(draft.path(), fs::status(target).permissions());
  if (std::rename(draft.path().c_str(), target.c_str()) != 0) cannot_write(path);
}

void write_file(const fs::path& path, std::string_view bytes) {
  write_file(path, [&](std::ostream& out) { out << bytes; });
}

void check_writable(const fs::path& path) {
  if (is_stream(path)) return;
  if (fs::is_directory(path)) cannot_write(path, EISDIR);
  if (access(path.c_str(), W_OK) != 0 && errno != ENOENT) cannot_write(path);
  if (access(destination_of(path).parent_path().c_str(), W_OK) != 0) cannot_write(path);
}

bool is_same_file(const fs::path& one, const fs::path& other) {
  std::error_code absent;
  if (fs::exists(one, absent) || fs::exists(other, absent)) return fs::equivalent(one, other, absent);
  const fs::path resolved = destination_of(one);
  return !resolved.empty() && resolved == destination_of(other);
}

fs::path full_path(const fs::path& path) {
  const fs::path absolute = fs::absolute(path);
  return (fs::weakly_canonical(absolute.parent_path()) / absolute.filename()).lexically_normal();
}

TemporaryFolder::TemporaryFolder() : folder_(make_private_folder()) {}

}  // namespace bankshot::toolchain
