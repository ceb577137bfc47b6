#include "machine/stall_vote.hpp"

#include <utility>

namespace bankshot::machine {
namespace {

constexpr int least_passes = 16;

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
  if (vote_.busy_ > 0 || round_ != vote_.round_) {
    round_ = vote_.round_;
    passes_ = 0;
    voted_ = false;
  }
  if (++passes_ >= least_passes && !std::exchange(voted_, true)) ++vote_.votes_;
  return vote_.votes_ == vote_.workers_;
}

}  // namespace bankshot::machine
