#include "machine/stall_vote.hpp"

#include <utility>

namespace bankshot::machine {
namespace {

// Long enough for a wait with a time-out to give up by itself. Time alone would misjudge a process that was suspended.
constexpr std::chrono::seconds patience{1};
constexpr int least_passes = 100;

}  // namespace

void StallVote::restart() {
  ++round_;
  votes_ = 0;
}

StallVote::Voter::~Voter() {
  const std::scoped_lock lock(vote_.mutex_);
  --vote_.workers_;
  if (!stalled_) --vote_.busy_;
  vote_.restart();
}

void StallVote::Voter::note_progress() {
  if (!std::exchange(stalled_, false)) return;
  const std::scoped_lock lock(vote_.mutex_);
  ++vote_.busy_;
  vote_.restart();
}

bool StallVote::Voter::note_stall() {
  const std::scoped_lock lock(vote_.mutex_);
  if (!std::exchange(stalled_, true)) {
    --vote_.busy_;
    vote_.restart();
  }
  const auto now = std::chrono::steady_clock::now();
  if (vote_.busy_ > 0 || round_ != vote_.round_) {
    round_ = vote_.round_;
    since_ = now;
    passes_ = 0;
    voted_ = false;
  }
  if (++passes_ >= least_passes && now - since_ >= patience && !std::exchange(voted_, true)) ++vote_.votes_;
  return vote_.votes_ == vote_.workers_;
}

}  // namespace bankshot::machine
