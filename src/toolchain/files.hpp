#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <ostream>
#include <string>
#include <string_view>

#include "toolchain/stopping.hpp"

namespace bankshot {
namespace fs = std::filesystem;
}

// Failures here throw Error with the file's name and the system's reason.
namespace bankshot::toolchain {

// Nothing if it cannot be read.
std::optional<std::string> read_file(const fs::path& path);

// "-", or another name for it.
bool is_standard_output(const fs::path& path);
// A device or a pipe.
bool is_stream(const fs::path& path);

// Replaces the file in one step, keeping its permissions: a failure or an interruption leaves the old one whole.
// A device or a pipe is written in place, and "-" is stdout.
void write_file(const fs::path& path, const std::function<void(std::ostream&)>& write);
void write_file(const fs::path& path, std::string_view bytes);
// To learn before a long run that its result would have nowhere to go.
void check_writable(const fs::path& path);

// However they are spelt or linked, and whether or not they exist yet.
bool is_same_file(const fs::path& one, const fs::path& other);

// Absolute, and with no `..` or link among its folders.
fs::path full_path(const fs::path& path);

// A private folder below TMPDIR that goes, with what it holds, when this object does.
class TemporaryFolder {
 public:
  TemporaryFolder();

  const fs::path& path() const { return folder_.path(); }
  fs::path operator/(const fs::path& name) const { return path() / name; }

 private:
  Scratch folder_;
};

}  // namespace bankshot::toolchain
