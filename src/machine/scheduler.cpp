#include "machine/scheduler.hpp"

#include <algorithm>
#include <cfenv>
#include <chrono>
#include <deque>
#include <exception>
#include <limits>
#include <map>
#include <mutex>
#include <thread>
#include <utility>

#include "machine/flows.hpp"
#include "machine/stall_vote.hpp"
#include "machine/whereabouts.hpp"
#include "model/facts/faults.hpp"
#include "model/text.hpp"

namespace bankshot::machine {
namespace {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

constexpr Seconds progress_interval{0.2};
constexpr Seconds longest_busy_wait{1};   // a loop that polls and counts its turns looks like work
constexpr int turns_between_checks = 64;  // of the clock
constexpr std::uint64_t no_cluster = std::numeric_limits<std::uint64_t>::max();

// What the CPU threads of a launch share.
class Dealer {
 public:
  Dealer(const Grid& grid, const Schedule& schedule) : grid_(grid), schedule_(schedule) {}

  // The positions of clusters to run next. Tiny clusters are dealt several at a time, or the threads would do little
  // but fight over this counter; that cannot starve a waiting cluster, since a thread with one takes up its own first.
  std::pair<std::uint64_t, std::uint64_t> deal() {
    const std::uint64_t hand = std::clamp<std::uint64_t>(
        schedule_.sample.taken / (schedule_.max_resident_clusters * schedule_.observers.size() * 8), 1, 16);
    const std::uint64_t first = std::min(dealt_.fetch_add(hand), schedule_.sample.taken);
    return {first, std::min(first + hand, schedule_.sample.taken)};
  }

  std::uint64_t position_of(std::uint64_t dealt) const { return schedule_.sample.position_of(dealt); }

  // Each thread has room for one cluster until it ends, and reserves it for any more.
  bool reserve_room() {
    if (rooms_taken_.fetch_add(1) < schedule_.max_resident_clusters) return true;
    free_room();
    return false;
  }
  void free_room() { --rooms_taken_; }

  // After a fault, earlier clusters still run on: the one reported is then the earliest, whatever the timing.
  bool is_abandoned(std::uint64_t position) const {
    return position >= abandoned_from_.load(std::memory_order_relaxed);
  }
  bool has_failed() const { return is_abandoned(no_cluster - 1); }

  void fail(std::uint64_t position, Fault fault) {
    const std::scoped_lock lock(mutex_);
    if (is_abandoned(position)) return;
    const bool ends_all = fault.outcome == Outcome::timed_out || fault.outcome == Outcome::interrupted;
    abandoned_from_ = ends_all ? 0 : position;
    if (!ends_all || !result_.fault) result_.fault = std::move(fault);
  }

  void fail(std::exception_ptr error) {
    const std::scoped_lock lock(mutex_);
    abandoned_from_ = 0;
    error_ = std::move(error);
  }

  void collect(Cluster& cluster) {
    if (cluster.output().printed.empty() && cluster.output().complaints.empty()) return;
    const auto [printed, complaints] = std::exchange(cluster.output(), {});
    const std::scoped_lock lock(mutex_);
    printed_bytes_ += printed.size();
    if (printed_bytes_ <= printed_limit_) outputs_[cluster.position()].printed += printed;
    if (!complaints.empty()) outputs_[cluster.position()].complaints += complaints;
  }

  void note_done(std::uint64_t clusters) { blocks_done_ += clusters * grid_.shape.blocks; }
  std::uint64_t blocks_done() const { return blocks_done_; }
  Seconds elapsed() const { return Clock::now() - start_; }

  void rethrow_error() const {
    if (error_) std::rethrow_exception(error_);
  }

  GridResult finish() {
    for (const auto& [position, output] : outputs_) {
      result_.output.printed += output.printed;
      result_.output.complaints += output.complaints;
    }
    if (printed_bytes_ > printed_limit_)
      result_.output.complaints +=
          format("bankshot: what `{}` printed past {} bytes was dropped; cudaLimitPrintfFifoSize raises the limit\n",
                 grid_.program.info.name, with_commas(printed_limit_));
    return std::move(result_);
  }

  std::atomic<bool> suspended = false;  // every thread returns as soon as its clusters wait

 private:
  const Grid& grid_;
  const Schedule& schedule_;
  const Clock::time_point start_ = Clock::now();
  std::atomic<std::uint64_t> abandoned_from_ = no_cluster;
  alignas(64) std::atomic<std::uint64_t> dealt_ = 0;
  std::atomic<std::uint64_t> rooms_taken_ = schedule_.observers.size();
  std::atomic<std::uint64_t> blocks_done_ = 0;
  std::mutex mutex_;
  std::map<std::uint64_t, Output> outputs_;
  // A GPU's buffer holds printf's arguments, so the text that fits it is several times its size.
  const std::uint64_t printed_limit_ = 8 * std::max(grid_.device.limits.printf_bytes, Limits{}.printf_bytes);
  std::uint64_t printed_bytes_ = 0;
  GridResult result_;
  std::exception_ptr error_;
};

// One CPU thread's part of a launch.
class Runner {
 public:
  Runner(const Grid& grid, const Schedule& schedule, Dealer& dealer, std::size_t index)
      : grid_(grid),
        schedule_(schedule),
        dealer_(dealer),
        worker_(grid.program, *schedule.observers[index]),
        index_(index) {}

  void run(StallVote& vote) {
    StallVote::Voter voter(vote);
    progressed_ = false;
    Seconds polling_since = Seconds::max();
    while (!ended_ && !dealer_.suspended) {
      ended_ = resident_ == 0 && !admit();
      if (ended_) dealer_.free_room();
      bool progressed = false;
      bool all_wait = !ended_;
      for (std::size_t slot = 0; slot < resident_;) {
        if (run_until_it_waits(*clusters_[slot], progressed)) {
          ++slot;
        } else {
          retire(slot);
          all_wait = false;
        }
      }
      if (all_wait && !admit()) {
        polling_since = std::min(polling_since, dealer_.elapsed());
        if (dealer_.elapsed() - polling_since > longest_busy_wait) dealer_.suspended = true;
      } else {
        polling_since = Seconds::max();
        progressed |= all_wait;
      }
      progressed_ |= progressed;
      if (progressed)
        voter.note_progress();
      else if (all_wait)
        stall(voter);
    }
    dealer_.note_done(std::exchange(done_, 0));
  }

  bool ended() const { return ended_; }
  bool progressed() const { return progressed_; }

  // Its blocks poll global memory, and others cannot start until they end.
  bool waits_for_room() const { return resident_ > 0 && awaited_other_blocks_ && hand_.first != hand_.second; }

  void finish(bool lacks_room) {
    if (resident_ > 0) {
      const Cluster& oldest = *clusters_[0];
      const bool may_be_left_out = awaited_other_blocks_ && !schedule_.sample.is_whole();
      dealer_.fail(
          oldest.position(),
          may_be_left_out
              ? Fault{Outcome::unsupported, describe_vain_wait(oldest)}
              : Fault{Outcome::deadlock, describe_deadlock(oldest, lacks_room ? schedule_.max_resident_clusters : 0)});
    }
    while (resident_ > 0) retire(resident_ - 1);
    worker_.flush();
  }

 private:
  bool admit() {
    if (hand_.first == hand_.second) {
      dealer_.note_done(std::exchange(done_, 0));
      hand_ = dealer_.deal();
    }
    if (hand_.first == hand_.second || dealer_.is_abandoned(dealer_.position_of(hand_.first))) return false;
    if (resident_ > 0 && !dealer_.reserve_room()) return false;
    if (resident_ == clusters_.size())
      clusters_.push_back(std::make_unique<Cluster>(grid_, worker_, schedule_.add_sync_observers(index_)));
    clusters_[resident_++]->start(dealer_.position_of(hand_.first++));
    return true;
  }

  void retire(std::size_t slot) {
    Cluster& cluster = *clusters_[slot];
    for (const Block& block : cluster.blocks()) worker_.observer().on_block(block.work());
    cluster.audience().end();
    dealer_.collect(cluster);
    done_ += cluster.finished() ? 1 : 0;
    const auto retired = clusters_.begin() + static_cast<std::ptrdiff_t>(slot);
    std::rotate(retired, retired + 1, clusters_.begin() + static_cast<std::ptrdiff_t>(resident_));
    if (--resident_ > 0) dealer_.free_room();
  }

  // False when the cluster has ended, well or not.
  bool run_until_it_waits(Cluster& cluster, bool& progressed) {
    try {
      while (!dealer_.is_abandoned(cluster.position())) {
        if (--turns_until_check_ <= 0) check_clock(cluster);
        const Turn turn = cluster.run();
        progressed |= turn.progressed;
        if (turn.progressed && grid_.program.flows->has_deadlines) ++grid_.device.clock.waiting_time;
        dealer_.collect(cluster);
        if (cluster.finished()) break;
        if (!turn.progressed && !turn.spun) throw Fault{Outcome::deadlock, describe_deadlock(cluster)};
        // It may be waiting for a block that has failed.
        if (turn.awaits_other_blocks && dealer_.has_failed()) break;
        awaited_other_blocks_ |= turn.awaits_other_blocks;
        if (turn.awaits_other_blocks || !turn.progressed) return true;
      }
    } catch (Fault& fault) {
      dealer_.fail(cluster.position(), std::move(fault));
    }
    return false;
  }

  void stall(StallVote::Voter& voter) {
    if (voter.note_stall()) dealer_.suspended = true;
    if (schedule_.observers.size() > 1) std::this_thread::sleep_for(std::chrono::microseconds(20));
  }

  void check_clock(const Cluster& cluster) {
    turns_until_check_ = turns_between_checks;
    if (schedule_.interrupted) throw Fault{Outcome::interrupted};
    const Seconds elapsed = dealer_.elapsed();
    if (schedule_.timeout_seconds > 0 && elapsed.count() > schedule_.timeout_seconds)
      throw Fault{Outcome::timed_out, describe_timeout(cluster, schedule_.timeout_seconds)};
    if (index_ == 0 && elapsed - last_report_ > progress_interval) {
      last_report_ = elapsed;
      schedule_.report_progress(dealer_.blocks_done());
    }
  }

  const Grid& grid_;
  const Schedule& schedule_;
  Dealer& dealer_;
  Worker worker_;
  const std::size_t index_;
  std::vector<std::unique_ptr<Cluster>> clusters_;  // the resident ones, oldest first, then spares
  std::size_t resident_ = 0;
  std::pair<std::uint64_t, std::uint64_t> hand_{};
  std::uint64_t done_ = 0;
  bool awaited_other_blocks_ = false;
  bool progressed_ = false;  // in the latest run()
  bool ended_ = false;
  int turns_until_check_ = 0;
  Seconds last_report_{};
};

}  // namespace

struct GridRun::State {
  State(const Grid& launched, Schedule plan) : grid(launched), schedule(std::move(plan)), dealer(grid, schedule) {
    for (std::size_t index = 0; index < schedule.observers.size(); ++index)
      runners.emplace_back(grid, schedule, dealer, index);
  }

  const Grid& grid;
  const Schedule schedule;
  Dealer dealer;
  std::deque<Runner> runners;
};

GridRun::GridRun(const Grid& grid, Schedule schedule) : state_(std::make_unique<State>(grid, std::move(schedule))) {}
GridRun::~GridRun() = default;

Standing GridRun::advance() {
  Dealer& dealer = state_->dealer;
  std::deque<Runner>& runners = state_->runners;
  StallVote vote(static_cast<int>(runners.size()));
  const auto work = [&](Runner& runner) {
    // The host program may round differently, or flush subnormals as -ffast-math does.
    std::fenv_t host_environment;
    std::fegetenv(&host_environment);
    std::fesetenv(FE_DFL_ENV);
    try {
      runner.run(vote);
    } catch (...) {
      dealer.fail(std::current_exception());
    }
    std::fesetenv(&host_environment);
  };
  dealer.suspended = false;
  {
    // Threads start with each launch: a pool would not survive the program's forks.
    std::vector<std::jthread> threads;
    for (std::size_t index = 1; index < runners.size(); ++index) threads.emplace_back(work, std::ref(runners[index]));
    work(runners.front());
  }
  dealer.rethrow_error();
  if (std::ranges::all_of(runners, &Runner::ended)) return Standing::ended;
  return std::ranges::any_of(runners, &Runner::progressed) ? Standing::waiting : Standing::stuck;
}

// Nothing else can go on, so the waits that have a deadline now get their time.
void GridRun::let_time_pass() {
  constexpr std::uint64_t shortest_leap = 1 << 10, longest_leap = 1 << 29, longest_wait = std::uint64_t{1} << 40;
  for (std::uint64_t waited = 0; waited < longest_wait;) {
    const std::uint64_t leap = std::clamp(waited / 8, shortest_leap, longest_leap);
    state_->grid.device.clock.waiting_time += leap;
    const Standing standing = advance();
    if (standing == Standing::ended) return;
    waited = standing == Standing::stuck ? waited + leap : 0;
  }
}

GridResult GridRun::finish() {
  std::deque<Runner>& runners = state_->runners;
  const Program& program = state_->grid.program;
  const auto lacks_room = [&] { return std::ranges::any_of(runners, &Runner::waits_for_room); };
  // Blocks that count arrivals and wait for those that do not fit are at fault even if they would give up.
  const auto may_count = [](const Site& site) {
    return site.kind == AccessKind::atomic && site.space != Space::shared;
  };
  if (program.flows->has_deadlines && !std::ranges::all_of(runners, &Runner::ended) &&
      !(lacks_room() && std::ranges::any_of(program.info.sites, may_count)))
    let_time_pass();
  const bool crowded_out = lacks_room();
  for (Runner& runner : runners) runner.finish(crowded_out);
  return state_->dealer.finish();
}

}  // namespace bankshot::machine
