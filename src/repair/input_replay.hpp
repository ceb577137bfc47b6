#pragma once

#include <string>
#include <thread>

#include "toolchain/files.hpp"

namespace bankshot::repair {

// Gives every run of a program the same standard input. A pipe is read only a little ahead of the run that has got
// furthest, so one that is late, idle or endless costs nothing. A terminal stands for no input.
class InputReplay {
 public:
  // Feeds one run for as long as it lives.
  class Feed {
   public:
    explicit Feed(InputReplay& replay);
    Feed(const Feed&) = delete;
    Feed& operator=(const Feed&) = delete;
    ~Feed();

    const std::string& path() const { return path_; }

   private:
    void pump(InputReplay& replay) const;
    bool wait_for(int file, short event) const;

    std::string path_;
    int stop_ = -1;
    std::thread thread_;
  };

  InputReplay();
  InputReplay(const InputReplay&) = delete;
  InputReplay& operator=(const InputReplay&) = delete;
  ~InputReplay();

 private:
  toolchain::TemporaryFolder folder_;
  int record_ = -1;  // what has been read so far
  bool has_ended_ = false;
};

}  // namespace bankshot::repair
