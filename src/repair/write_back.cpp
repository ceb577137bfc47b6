#include "repair/write_back.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <map>

#include "model/error.hpp"
#include "model/text.hpp"
#include "toolchain/files.hpp"
#include "toolchain/process.hpp"
#include "toolchain/stopping.hpp"
#include "toolchain/tools.hpp"

namespace bankshot::repair {
namespace {

// Gets its old text back unless it is told to keep the new one.
class OpenFile {
 public:
  OpenFile(const std::string& path, const std::string& old) : path_(path), old_(old) {
    struct stat status{};
    if (stat(path.c_str(), &status) != 0) fail(std::strerror(errno));
    if ((status.st_mode & (S_IWUSR | S_IWGRP | S_IWOTH)) == 0) fail("it is read-only");
    if (toolchain::read_file(path) != old) fail("it was changed while the patch was being checked");
    file_ = open(path.c_str(), O_WRONLY | O_CLOEXEC);
    if (file_ < 0) fail(std::strerror(errno));
  }
  OpenFile(const OpenFile&) = delete;
  OpenFile& operator=(const OpenFile&) = delete;
  ~OpenFile() {
    if (is_touched_ && (!is_overwritten_ || put(old_, 0))) static_cast<void>(ftruncate(file_, std::ssize(old_)) == 0);
    close(file_);
  }

  // What lies past the old end needs new room on the disk, so it goes first.
  void extend(std::string_view text) {
    is_touched_ = true;
    if (text.size() > old_.size() && !put(text.substr(old_.size()), std::ssize(old_))) fail(std::strerror(errno));
  }

  void overwrite(std::string_view text) {
    is_overwritten_ = true;
    if (!put(text, 0)) fail(std::strerror(errno));
  }

  void keep(std::string_view text) { is_touched_ = ftruncate(file_, std::ssize(text)) != 0; }

 private:
  [[noreturn]] void fail(std::string_view why) const {
    throw Error(format("cannot write {}: {}; no file was changed", path_, why));
  }

  bool put(std::string_view text, off_t at) const {
    for (ssize_t written = 0; !text.empty(); text.remove_prefix(written), at += written) {
      written = pwrite(file_, text.data(), text.size(), at);
      if (written <= 0) return false;
    }
    return fsync(file_) == 0;
  }

  const std::string& path_;
  const std::string& old_;
  int file_ = -1;
  bool is_touched_ = false;
  bool is_overwritten_ = false;
};

}  // namespace

void write_back(const source::Texts& before, const source::Texts& after) {
  const toolchain::Waiting holds_off_signals(toolchain::Waiting::For::program);
  std::map<std::string_view, OpenFile> files;
  for (const auto& [path, text] : after) files.try_emplace(path, path, before.at(path));
  for (const auto& [path, text] : after) files.at(path).extend(text);
  for (const auto& [path, text] : after) files.at(path).overwrite(text);
  for (const auto& [path, text] : after) files.at(path).keep(text);
}

std::string unified_diff(const source::Texts& before, const source::Texts& after) {
  std::string all;
  for (const auto& [path, text] : after) {
    const fs::path tool = toolchain::find_on_path("diff");
    if (tool.empty()) throw Error("there is no `diff` on the PATH to print the patch with: install diffutils");
    const toolchain::TemporaryFolder folder;
    toolchain::write_file(folder / "before", before.at(path));
    toolchain::write_file(folder / "after", text);
    const fs::path relative = fs::path(path).lexically_relative(fs::current_path());
    const std::string name = relative.empty() || *relative.begin() == ".." ? path : relative.string();
    const auto label = [&](std::string_view side) {
      return format("--label={}{}{}", name.starts_with('/') ? "" : side, name,
                    name.find(' ') == std::string::npos ? "" : "\t");
    };
    const std::string diff =
        toolchain::run_tool({{tool, "-a", "-u", label("a/"), label("b/"), folder / "before", folder / "after"}}).output;
    if (!diff.starts_with("---")) throw Error(format("cannot print the patch: {}", diff));
    all += diff;
  }
  return all;
}

}  // namespace bankshot::repair
