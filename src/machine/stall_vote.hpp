#pragma once

#include <cstdint>
#include <mutex>

namespace bankshot::machine {

// Decides when blocks that spin on several CPU threads can get no further: when every thread has only spun for a
// while, all since the last time that any of them did anything else.
class StallVote {
 public:
  explicit StallVote(int workers) : workers_(workers), busy_(workers) {}

  class Voter {
   public:
    explicit Voter(StallVote& vote) : vote_(vote) {}
    Voter(const Voter&) = delete;
    Voter& operator=(const Voter&) = delete;
    ~Voter();

    void note_progress();
    // True once the vote is unanimous.
    bool note_stall();

   private:
    StallVote& vote_;
    bool stalled_ = false;
    bool voted_ = false;
    std::uint64_t round_ = 0;
    int passes_ = 0;
  };

 private:
  void restart();

  std::mutex mutex_;
  int workers_;
  int busy_;
  int votes_ = 0;
  std::uint64_t round_ = 1;
};

}  // namespace bankshot::machine
