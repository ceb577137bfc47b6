#include "repair/input_replay.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <climits>
#include <csignal>
#include <cstring>

#include "model/error.hpp"
#include "model/text.hpp"

namespace bankshot::repair {

InputReplay::InputReplay() : record_(open((folder_ / "input").c_str(), O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0600)) {
  if (record_ < 0 || mkfifo((folder_ / "pipe").c_str(), 0600) != 0)
    throw Error(format("cannot keep the program's input in {}: {}", folder_.path().string(), std::strerror(errno)));
}

InputReplay::~InputReplay() { close(record_); }

InputReplay::Feed::Feed(InputReplay& replay) : path_("/dev/null") {
  struct stat status{};
  if (fstat(STDIN_FILENO, &status) != 0 || isatty(STDIN_FILENO) != 0) return;
  if (S_ISREG(status.st_mode) && lseek(STDIN_FILENO, 0, SEEK_CUR) == 0) {
    path_ = "/dev/stdin";  // which opens the file anew
    return;
  }
  path_ = replay.folder_ / "pipe";
  stop_ = eventfd(0, EFD_CLOEXEC);
  thread_ = std::thread([this, &replay] { pump(replay); });
}

InputReplay::Feed::~Feed() {
  if (!thread_.joinable()) return;
  eventfd_write(stop_, 1);
  const int reader = open(path_.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC);  // in case no program ever opened it
  thread_.join();
  close(reader);
  close(stop_);
}

// False once the run is over.
bool InputReplay::Feed::wait_for(int file, short event) const {
  std::array<pollfd, 2> files{{{file, event, 0}, {stop_, POLLIN, 0}}};
  while (poll(files.data(), files.size(), -1) < 0)
    if (errno != EINTR) return false;
  return files[1].revents == 0;
}

void InputReplay::Feed::pump(InputReplay& replay) const {
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, nullptr);
  const int pipe = open(path_.c_str(), O_WRONLY | O_CLOEXEC);
  std::array<char, PIPE_BUF> chunk{};  // which a pipe with room takes whole
  for (off_t sent = 0; pipe >= 0 && wait_for(pipe, POLLOUT);) {
    ssize_t bytes = pread(replay.record_, chunk.data(), chunk.size(), sent);
    if (bytes == 0 && !replay.has_ended_) {
      if (!wait_for(STDIN_FILENO, POLLIN)) break;
      bytes = read(STDIN_FILENO, chunk.data(), chunk.size());
      replay.has_ended_ = bytes <= 0 || write(replay.record_, chunk.data(), bytes) != bytes;
      continue;
    }
    if (bytes <= 0 || write(pipe, chunk.data(), bytes) != bytes) break;
    sent += bytes;
  }
  close(pipe);
}

}  // namespace bankshot::repair
