#include "timing/memory_system.hpp"

#include <bit>
#include <cmath>
#include <utility>

#include "model/bank_rule.hpp"
#include "model/sector_rule.hpp"

namespace bankshot::timing {
namespace {

using Kind = Action::Kind;

constexpr std::size_t l1_ways = 8;
// How far stores may run ahead of what L2 and DRAM have taken, in cycles. It only has to be short beside a launch.
constexpr double write_buffer = 512;

int count_of(unsigned sectors) { return std::popcount(sectors); }

// DRAM is read two sectors at a time.
std::uint8_t with_partners(std::uint8_t sectors) { return sectors | (sectors & 0b0101) << 1 | (sectors & 0b1010) >> 1; }

}  // namespace

MemorySystem::MemorySystem(const Workload& workload, double sharers)
    : workload_(workload), profile_(workload.profile), sharers_(sharers), misses_due_(workload.arrays.size(), 0.5) {
  std::size_t lines = 0;
  for (const BlockTrace& block : workload.traced) lines = std::max(lines, block.lines.size());
  // A launch that cannot fill the cache need not pay for clearing it.
  const std::size_t needed =
      std::min<std::size_t>(workload.l1_bytes / cache_line_bytes, 4 * lines * workload.resident_blocks);
  l1_.resize(std::max<std::size_t>(needed / l1_ways, 1) * l1_ways);
}

// A few traced blocks stand for many, so their lines are told apart, unless the array is so small that all share it.
MemorySystem::CachedLine& MemorySystem::cached(const Action& action, const Line& line, const Client& client,
                                               double now) {
  const std::uint64_t owner = action.local                                                 ? client.place + 1
                              : workload_.arrays[action.array].bytes <= workload_.l1_bytes ? 0
                                                                                           : client.number + 1;
  const std::uint64_t place = line.tag - (action.local ? 0 : workload_.arrays[action.array].first_tag);
  const std::uint64_t tag = (place + (std::uint64_t{action.array} << 40) + (owner << 44) * 4099) * 0x9e3779b97f4a7c15;
  const auto set = l1_.begin() + static_cast<std::ptrdiff_t>((tag >> 32) * (l1_.size() / l1_ways) >> 32) * l1_ways;
  CachedLine* oldest = &*set;
  for (CachedLine& way : std::span(set, l1_ways)) {
    if (way.tag == tag) return way.used = now, way;
    if (way.used < oldest->used) oldest = &way;
  }
  return *oldest = {.tag = tag, .used = now};
}

double MemorySystem::read_line(const Action& action, const Line& line, std::uint8_t sectors, const Client& client,
                               double now, double from_dram) {
  const double cycles =
      std::max<double>(count_of(sectors), profile_.l2_least_sectors) * sharers_ / profile_.l2_reads_per_cycle;
  const double from_l2 = l2_reads_.take(port_.take(now, 1), cycles);
  if (action.local || (sectors & ~client.fetched[line.stay]) == 0) return from_l2 + profile_.l2_latency;
  client.fetched[line.stay] |= with_partners(sectors);

  const Array& array = workload_.arrays[action.array];

  double& due = misses_due_[action.array];
  due += array.miss_chance;
  // The first blocks go through what they share side by side, so all of them wait for the one that fetches it.
  const bool in_step = client.number < static_cast<std::uint64_t>(workload_.resident_blocks) && !action.irregular;
  if (due < 1 && !in_step) return from_l2 + profile_.l2_latency;
  due -= due >= 1 ? 1 : 0;
  return std::max({from_l2, from_dram, now + dram_delay(line.tag - array.first_tag, now)}) + profile_.dram_latency;
}

// DRAM's work is charged to the access that was traced first, though another warp may get there sooner.
double MemorySystem::fetch_fresh(const Action& action, const Line& line, double now) {
  const double bytes =
      line.fresh == 0 || action.local ? 0 : count_of(line.fresh) * workload_.arrays[action.array].read_bytes;
  return dram_.take(now, bytes * sharers_ / profile_.dram_bytes_per_cycle);
}

// The luck of one request, which neighbouring lines share. A warp waits for the unluckiest of its loads, and a block
// for its unluckiest warp, so the spread matters as much as the mean.
double MemorySystem::dram_delay(std::uint64_t place, double now) {
  constexpr std::uint64_t lines_together = 4;
  if (const double elapsed = now - measured_at_; elapsed > profile_.dram_latency / 2) {
    const double served = dram_.busy() - std::max(dram_.free() - now, 0.0);
    dram_share_ =
        (dram_share_ + std::clamp((served - std::exchange(dram_busy_before_, served)) / elapsed, 0.0, 1.0)) / 2;
    measured_at_ = now;
  }
  if (std::exchange(latest_place_, place / lines_together) != place / lines_together)
    latest_delay_ = -std::log(1.0 * random_() / std::minstd_rand::modulus) * profile_.dram_spread /
                    (1 - profile_.dram_crowding * std::min(dram_share_, 0.85));
  return latest_delay_;
}

// A line that is not all written goes with a mask, which takes as long as one more sector.
double MemorySystem::write_line(const Action& action, const Line& line, double now) {
  const bool atomic = action.kind == Kind::atomic;
  const bool whole = !atomic && action.bytes >= action.lines * cache_line_bytes;
  const double sectors = !atomic              ? count_of(line.sectors) + (whole ? 0 : 1)
                         : line.sectors == 15 ? line.passes * 1.25
                                              : line.passes;
  const double in_l2 =
      std::max(sectors, atomic ? line.passes * profile_.atomic_least_sectors * (count_of(line.sectors) == 1) : 0);
  const double cycles = in_l2 * sharers_ / profile_.l2_writes_per_cycle;
  double done = l2_writes_.take(port_.take(now, sectors), cycles) + cycles;
  if (action.local) return done;

  const Array& array = workload_.arrays[action.array];
  if (atomic) {
    atomic_writes_ += cycles;
    atomics_.take(now, line.passes * array.atomic_interval * sharers_);
    done = std::max(done, atomics_.free());
  }
  const double in_dram = count_of(line.fresh) * array.write_bytes * sharers_ / profile_.dram_bytes_per_cycle;
  return in_dram > 0 ? std::max(done, dram_.take(now, in_dram)) : done;
}

double MemorySystem::load(const Action& action, const Client& client, double now) {
  double done = now + profile_.l1_latency;
  for (const Line& line : client.trace->lines_of(action)) {
    const double from_dram = fetch_fresh(action, line, now);
    CachedLine passing;
    CachedLine& held = action.past_l1 ? passing : cached(action, line, client, now);
    if (const std::uint8_t missing = line.sectors & ~held.sectors)
      held.filled = std::max(held.filled, read_line(action, line, missing, client, now, from_dram));
    held.sectors |= line.sectors;
    done = std::max(done, held.filled);
  }
  return done;
}

double MemorySystem::store(const Action& action, const Client& client, double now) {
  double done = now;
  for (const Line& line : client.trace->lines_of(action)) {
    if (action.local) cached(action, line, client, now).sectors |= line.sectors;
    done = std::max(done, write_line(action, line, now));
  }
  latest_write_ = std::max(latest_write_, done);
  return done;
}

MemorySystem::Timing MemorySystem::serve_wavefronts(int wavefronts, double now) {
  shared_wavefronts_ += wavefronts;
  const double start = data_path_.take(now, wavefronts);
  return {start, start + profile_.shared_latency + profile_.wavefront_latency * (wavefronts - 1)};
}

MemorySystem::Timing MemorySystem::serve(const Action& action, const Client& client, double now) {
  if (action.kind == Kind::shared) return serve_wavefronts(action.wavefronts, now);
  if (action.kind == Kind::constant) {
    constants_.take(now, action.wavefronts * profile_.constant_interval);
    return {now, constants_.free() + profile_.constant_latency};
  }
  if (action.is_ordered()) {
    add_wavefronts(1.0 * action.bytes / wavefront_bytes);
    const double start =
        bulk_unit_.take(now, std::max<double>(action.lines, action.bytes / profile_.bulk_bytes_per_cycle));
    const double done = action.writes() ? store(action, client, start) : load(action, client, start);
    return {now, std::max(done, bulk_unit_.free()) + profile_.bulk_latency};
  }

  const double cycles = std::max<double>(action.wavefronts, action.lines / profile_.l1_lines_per_cycle);
  const double start = data_path_.take(now, cycles);
  if (!action.writes()) return {start, std::max(load(action, client, start), start + cycles + profile_.l1_latency)};
  const double written = store(action, client, start);
  data_path_.hold_until(written - write_buffer);
  return {start, written + (action.kind == Kind::atomic ? profile_.atomic_latency : 0)};
}

double MemorySystem::drained() const {
  return std::max({latest_write_ > 0 ? latest_write_ + profile_.l2_latency : 0, dram_.free(), data_path_.free(),
                   data_path_.busy() + background_wavefronts_});
}

// Shared memory and L1 are one unit, which is named for what it mostly does.
void MemorySystem::add_loads(Loads& loads) const {
  const double data_path = data_path_.busy() + background_wavefronts_;
  loads[2 * (shared_wavefronts_ + background_wavefronts_) > data_path ? Unit::shared : Unit::l1] = data_path;
  loads[Unit::constant] = constants_.busy();
  const bool mostly_atomics = 2 * atomic_writes_ > l2_writes_.busy();
  const double writes = std::max(l2_writes_.busy(), port_.busy());
  loads[Unit::l2] = std::max({l2_reads_.busy(), bulk_unit_.busy(), mostly_atomics ? 0 : writes});
  loads[Unit::atomics] = std::max(atomics_.busy(), mostly_atomics ? writes : 0);
  loads[Unit::dram] = dram_.busy();
}

}  // namespace bankshot::timing
