// Stands between a trial run and the C library's file functions. Whatever the program writes, renames or removes is a
// copy below $BANKSHOT_SHELTER/files, and that is what it then reads. $BANKSHOT_SHELTER/gone marks what it removed.
#include <dirent.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>
#include <string_view>

#define REAL(name) (reinterpret_cast<decltype(&::name)>(dlsym(RTLD_NEXT, #name)))
#define REPLACES extern "C" __attribute__((visibility("default")))

namespace {

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

std::string folder_of(const std::string& path) { return path.substr(0, path.rfind('/')); }

bool exists(const std::string& path) { return REAL(access)(path.c_str(), F_OK) == 0; }

// With no link in it; the last part stays as it is unless `follow`.
std::string absolute(int folder, std::string path, bool follow) {
  if (!path.starts_with('/'))
    path = (folder == AT_FDCWD ? "./" : "/proc/self/fd/" + std::to_string(folder) + '/') + path;
  while (path.size() > 1 && path.ends_with('/')) path.pop_back();
  char resolved[PATH_MAX];
  if (follow && realpath(path.c_str(), resolved) != nullptr) return resolved;
  if (path == "." || path.size() > PATH_MAX) return path;
  const std::string above = folder_of(path).empty() ? "" : absolute(AT_FDCWD, folder_of(path), true);
  return (above == "/" ? "" : above) + path.substr(path.rfind('/'));
}

void make_folders_for(const std::string& path) {
  for (std::size_t slash = path.find('/', 1); slash != std::string::npos; slash = path.find('/', slash + 1))
    REAL(mkdir)(path.substr(0, slash).c_str(), 0700);
}

// One of the user's paths, and what stands in for it.
class File {
 public:
  File(const char* path, bool follow = true, int folder = AT_FDCWD) : given_(path) {
    static const std::string shelter = variable("BANKSHOT_SHELTER"), cache = variable("BANKSHOT_SHELTER_EXEMPTS"),
                             journals = folder_of(variable("BANKSHOT_JOURNAL"));
    if (shelter.empty() || path == nullptr || *path == '\0') return;
    const int earlier = errno;
    const std::string full = absolute(folder, path, follow);
    const auto is_below = [&](const std::string& top) { return !top.empty() && (full + '/').starts_with(top + '/'); };
    struct stat status{};
    const bool is_special =
        REAL(fstatat)(AT_FDCWD, full.c_str(), &status, 0) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode);
    if (!is_special && !is_below(shelter) && !is_below(cache) && !is_below("/proc") && !is_below("/dev/fd") &&
        (journals.empty() || !is_below(absolute(AT_FDCWD, journals, true)))) {
      real_ = full;
      copy_ = shelter + "/files" + full;
      mark_ = shelter + "/gone" + full + ".gone";
      is_folder_ = S_ISDIR(status.st_mode);
    }
    errno = earlier;
  }

  bool is_sheltered() const { return !real_.empty(); }

  bool is_gone() const { return is_sheltered() && exists(mark_) && !exists(copy_); }

  const char* to_read() const {
    return is_sheltered() && (exists(mark_) || (exists(copy_) && !is_folder_)) ? copy_.c_str() : given_;
  }

  const char* to_write(bool keeps_contents = true) const {
    if (!is_sheltered() || is_folder_) return given_;
    if (exists(copy_) || (!exists(folder_of(real_) + '/') && !exists(folder_of(copy_)))) return copy_.c_str();
    make_folders_for(copy_);
    struct stat status{};
    if (const int from = exists(mark_) ? -1 : REAL(open)(real_.c_str(), O_RDONLY);
        from >= 0 && fstat(from, &status) == 0) {
      const int to = REAL(open)(copy_.c_str(), O_WRONLY | O_CREAT, status.st_mode);
      while (keeps_contents && sendfile(to, from, nullptr, INT_MAX) > 0) continue;
      close(to);
      close(from);
    }
    return copy_.c_str();
  }

  int remove() const {
    // The path that was given may start from another folder than the working one.
    if (!exists(to_read() == given_ ? real_ : copy_)) return -1;
    REAL(remove)(copy_.c_str());
    make_folders_for(mark_);
    return is_folder_ ? 0 : close(REAL(open)(mark_.c_str(), O_WRONLY | O_CREAT, 0600));
  }

  int move_to(const File& target) const {
    if (is_folder_) return errno = EXDEV, -1;
    if (REAL(rename)(to_write(), target.to_write(false)) != 0) return -1;
    if (is_sheltered() && exists(real_)) remove();
    return 0;
  }

  const char* to_open(int flags) const {
    return (flags & O_ACCMODE) != O_RDONLY || (flags & (O_CREAT | O_TRUNC)) != 0 ? to_write((flags & O_TRUNC) == 0)
                                                                                 : to_read();
  }
  const char* to_open(std::string_view mode) const {
    return mode.find_first_of("wa+") != std::string_view::npos ? to_write(!mode.starts_with('w')) : to_read();
  }

 private:
  const char* given_;
  std::string real_, copy_, mark_;
  bool is_folder_ = false;
};

int open_at(int folder, const char* path, int flags, va_list rest) {
  const mode_t mode = (flags & O_CREAT) != 0 || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(rest, mode_t) : 0;
  return REAL(openat)(folder, File(path, true, folder).to_open(flags), flags, mode);
}

// A listing leaves out what was removed, or `remove_all` would come upon it again.
template <typename Entry>
Entry* next_entry(DIR* folder, Entry* (*read)(DIR*)) {
  while (true) {
    Entry* entry = read(folder);
    const int status = errno;
    const bool is_gone = entry != nullptr && File(entry->d_name, false, dirfd(folder)).is_gone();
    errno = status;
    if (!is_gone) return entry;
  }
}

}  // namespace

#define REPLACE_OPEN(name, folder, ...)                  \
  REPLACES int name(__VA_ARGS__, int flags, ...) {       \
    va_list rest;                                        \
    va_start(rest, flags);                               \
    const int file = open_at(folder, path, flags, rest); \
    va_end(rest);                                        \
    return file;                                         \
  }

REPLACE_OPEN(open, AT_FDCWD, const char* path)
REPLACE_OPEN(open64, AT_FDCWD, const char* path)
REPLACE_OPEN(openat, folder, int folder, const char* path)
REPLACE_OPEN(openat64, folder, int folder, const char* path)
REPLACES int __open_2(const char* path, int flags) { return open(path, flags); }
REPLACES int __open64_2(const char* path, int flags) { return open(path, flags); }
REPLACES int creat(const char* path, mode_t mode) { return open(path, O_WRONLY | O_CREAT | O_TRUNC, mode); }
REPLACES int creat64(const char* path, mode_t mode) { return creat(path, mode); }

REPLACES FILE* fopen(const char* path, const char* mode) { return REAL(fopen)(File(path).to_open(mode), mode); }
REPLACES FILE* fopen64(const char* path, const char* mode) { return fopen(path, mode); }
REPLACES FILE* freopen(const char* path, const char* mode, FILE* stream) {
  return REAL(freopen)(File(path).to_open(mode), mode, stream);
}
REPLACES FILE* freopen64(const char* path, const char* mode, FILE* stream) { return freopen(path, mode, stream); }

REPLACES int mkstemp(char* pattern) {
  std::string copy = File(pattern).to_write();
  const int file = REAL(mkstemp)(copy.data());
  constexpr std::size_t letters = 6;
  if (file >= 0) copy.copy(pattern + std::strlen(pattern) - letters, letters, copy.size() - letters);
  return file;
}

REPLACES int truncate(const char* path, off_t bytes) noexcept { return REAL(truncate)(File(path).to_write(), bytes); }
REPLACES int chmod(const char* path, mode_t mode) noexcept { return REAL(chmod)(File(path).to_write(), mode); }
REPLACES int mkdirat(int folder, const char* path, mode_t mode) noexcept {
  return REAL(mkdirat)(folder, File(path, true, folder).to_write(), mode);
}
REPLACES int mkdir(const char* path, mode_t mode) noexcept { return mkdirat(AT_FDCWD, path, mode); }
REPLACES int symlink(const char* text, const char* path) noexcept {
  return REAL(symlink)(text, File(path, false).to_write());
}
REPLACES int link(const char* from, const char* to) noexcept {
  return REAL(link)(File(from).to_write(), File(to, false).to_write());
}

REPLACES int unlinkat(int folder, const char* path, int flags) noexcept {
  const File file(path, false, folder);
  return file.is_sheltered() ? file.remove() : REAL(unlinkat)(folder, path, flags);
}
REPLACES int unlink(const char* path) noexcept { return unlinkat(AT_FDCWD, path, 0); }
REPLACES int rmdir(const char* path) noexcept { return unlinkat(AT_FDCWD, path, AT_REMOVEDIR); }
REPLACES int remove(const char* path) noexcept { return unlink(path) == 0 ? 0 : rmdir(path); }

REPLACES int renameat2(int from_folder, const char* from, int to_folder, const char* to, unsigned flags) noexcept {
  const File old(from, false, from_folder), target(to, false, to_folder);
  if (!old.is_sheltered() && !target.is_sheltered()) return REAL(renameat2)(from_folder, from, to_folder, to, flags);
  return old.move_to(target);
}
REPLACES int renameat(int from_folder, const char* from, int to_folder, const char* to) noexcept {
  return renameat2(from_folder, from, to_folder, to, 0);
}
REPLACES int rename(const char* from, const char* to) noexcept { return renameat2(AT_FDCWD, from, AT_FDCWD, to, 0); }

REPLACES dirent* readdir(DIR* folder) { return next_entry(folder, REAL(readdir)); }
REPLACES dirent64* readdir64(DIR* folder) { return next_entry(folder, REAL(readdir64)); }

REPLACES int access(const char* path, int mode) noexcept { return REAL(access)(File(path).to_read(), mode); }
REPLACES int chdir(const char* path) noexcept { return REAL(chdir)(File(path).to_read()); }
REPLACES int stat(const char* path, struct stat* status) noexcept {
  return fstatat(AT_FDCWD, File(path).to_read(), status, 0);
}
REPLACES int lstat(const char* path, struct stat* status) noexcept {
  return fstatat(AT_FDCWD, File(path, false).to_read(), status, AT_SYMLINK_NOFOLLOW);
}
REPLACES int stat64(const char* path, struct stat64* status) noexcept {
  return fstatat64(AT_FDCWD, File(path).to_read(), status, 0);
}
