#include "timing/footprint.hpp"

#include <algorithm>
#include <bit>
#include <limits>
#include <map>
#include <unordered_map>
#include <utility>

#include "model/sector_rule.hpp"

namespace bankshot::timing {
namespace {

using Kind = Action::Kind;

constexpr double dram_atom_bytes = 2 * sector_bytes;

int count_of(unsigned sectors) { return std::popcount(sectors); }
int atoms_in(unsigned sectors) { return count_of((sectors | sectors >> 1) & 0b0101); }

// In lines.
struct Span {
  std::uint64_t first = UINT64_MAX, last = 0;

  void add(std::uint64_t tag) { first = std::min(first, tag), last = std::max(last, tag); }
  double bytes() const { return first > last ? 0 : (last - first + 1.0) * cache_line_bytes; }
};

template <typename Visit>
void for_each_global(WarpTrace& warp, Visit visit) {
  for (const Step& step : warp.steps)
    if (step.action != Step::no_action && warp.actions[step.action].lines != 0 && !warp.actions[step.action].local)
      visit(warp.actions[step.action]);
}

// One allocation may hold many arrays, so each instruction's addresses make a span, and spans that overlap are joined.
std::vector<Span> find_spans(std::span<BlockTrace> traced, std::uint64_t blocks) {
  std::map<std::pair<std::uint64_t, int>, std::pair<Span, Region>> uses;  // by allocation and line of the PTX
  for (BlockTrace& block : traced)
    for (WarpTrace& warp : block.warps)
      for_each_global(warp, [&](const Action& action) {
        const Region region = block.allocations[action.allocation];
        auto& [span, allocation] = uses[{region.begin, action.ptx_line}];
        allocation = region;
        for (const Line& line : block.lines_of(action)) span.add(line.tag);
      });

  std::vector<Span> spans;
  const bool cut_short = std::ranges::any_of(traced, [](const BlockTrace& block) { return block.stretch > 1; });
  for (const auto& [key, use] : uses) {
    const auto& [span, allocation] = use;
    // The blocks before the first traced one and after the last reach further.
    const std::uint64_t margin = cut_short                 ? allocation.bytes
                                 : traced.size() == blocks ? 0
                                 : traced.size() == 1      ? allocation.bytes
                                                           : (span.last - span.first) / (traced.size() - 1);
    const std::uint64_t lowest = allocation.begin / cache_line_bytes;
    const std::uint64_t highest = (allocation.begin + allocation.bytes - 1) / cache_line_bytes;
    spans.push_back({std::min(span.first, std::max(lowest, span.first - std::min(margin, span.first))),
                     std::max(span.last, std::min(highest, span.last + margin))});
  }
  std::ranges::sort(spans, {}, &Span::first);
  std::vector<Span> joined;
  for (const Span& span : spans) {
    if (joined.empty() || span.first > joined.back().last) joined.push_back(span);
    joined.back().add(span.last);
  }
  return joined;
}

// Of one array, summed over the traced blocks.
struct Use {
  double read_sectors = 0, read_atoms = 0, random_atoms = 0, refetched_atoms = 0;
  double written_sectors = 0, random_sectors = 0, written_lines = 0, written_bytes = 0;

  struct Contention {
    double passes = 0;
    double in_a_row = 0;  // those on its busiest sector
    std::size_t blocks = 0, latest_block = SIZE_MAX;
  };
  std::unordered_map<std::uint64_t, Contention> atomics{};  // by line
  std::vector<Span> atomic_spans{};                         // by traced block
  double passes = 0;
  bool floating = false;
};

void note_atomic(Use& use, const Action& action, const Line& line, std::size_t block) {
  Use::Contention& contention = use.atomics[line.tag];
  contention.passes += line.passes;
  contention.in_a_row += 1.0 * line.passes / count_of(line.sectors);
  contention.blocks += std::exchange(contention.latest_block, block) == block ? 0 : 1;
  use.atomic_spans.resize(block + 1);
  use.atomic_spans[block].add(line.tag);
  use.passes += line.passes;
  use.floating |= action.floating;
}

void note_fresh(Use& use, const Action& action, const Line& line, std::uint8_t before) {
  if (action.writes()) {
    (action.irregular ? use.random_sectors : use.written_sectors) += count_of(line.fresh);
    use.written_lines += before == 0 && !action.irregular ? 1 : 0;
  } else {
    use.read_sectors += count_of(line.fresh);
    (action.irregular ? use.random_atoms : use.read_atoms) += atoms_in(before | line.sectors) - atoms_in(before);
  }
}

// What a block has done to one line.
struct Touched {
  std::uint8_t read = 0, written = 0;
  std::uint32_t stay = 0;
  const WarpTrace* warp = nullptr;  // the latest to touch it
  double progress = 0;              // of that warp, in sectors that were new to the block
};

// A line leaves L2 while a warp goes through `patience` more sectors, since all other warps do the same.
void note_block(BlockTrace& block, std::size_t index, const std::vector<Span>& spans, double patience,
                std::vector<Use>& uses) {
  std::unordered_map<std::uint64_t, Touched> lines;
  block.stays = 0;
  for (WarpTrace& warp : block.warps) {
    double progress = 0;
    for_each_global(warp, [&](Action& action) {
      const auto after = std::ranges::upper_bound(spans, block.lines_of(action).front().tag, {}, &Span::first);
      action.array = std::min<std::size_t>(after - spans.begin() - 1, UINT16_MAX);
      Use& use = uses[action.array];
      if (action.writes()) use.written_bytes += action.bytes;
      for (Line& line : block.lines_of(action)) {
        Touched& touched = lines[line.tag];
        const bool evicted = touched.warp == &warp && progress - touched.progress > patience && !action.irregular;
        if (evicted && !action.writes()) use.refetched_atoms += atoms_in(std::exchange(touched.read, 0));
        if (touched.warp == nullptr || evicted) touched.stay = block.stays++;
        std::uint8_t& before = action.writes() ? touched.written : touched.read;
        line.fresh = line.sectors & ~before;
        line.stay = touched.stay;
        if (action.kind == Kind::atomic) note_atomic(use, action, line, index);
        note_fresh(use, action, line, before);
        before |= line.sectors;
        touched.warp = &warp;
        touched.progress = progress += count_of(line.fresh);
      }
    });
  }
}

// Of `count` random touches of an array that has `places`, those that go to DRAM.
double random_misses(double count, double places, double bytes, const TimeProfile& profile) {
  const double kept = places * std::min(1.0, profile.l2_reuse_bytes / bytes);
  return std::min(count, kept) + std::max(count - kept, 0.0) * (1 - kept / places);
}

double dram_reads(const Use& use, double scale, double bytes, const TimeProfile& profile) {
  const double atoms = bytes / dram_atom_bytes;
  const double random = random_misses(use.random_atoms * scale, atoms, bytes, profile);
  // Each further pass over the array is as likely to be shared between blocks as the first.
  const double passes = use.read_atoms / std::max(use.read_atoms - use.refetched_atoms, 1.0);
  return std::max(std::min(use.read_atoms * scale + random, atoms * std::max(passes, 1.0)) * dram_atom_bytes,
                  random * profile.lone_read_bytes);
}

// A sector that is only partly written must be read first.
double dram_writes(const Use& use, double scale, double bytes, const TimeProfile& profile) {
  const double whole = std::min(use.written_sectors * scale * sector_bytes, bytes);
  const bool needs_reading = use.read_sectors == 0 && (use.passes > 0 || use.written_bytes * scale < 0.9 * whole);
  const double lone = std::min(use.written_lines * scale, bytes / cache_line_bytes) * profile.lone_write_bytes;
  const double random = random_misses(use.random_sectors * scale, bytes / sector_bytes, bytes, profile);
  const double random_bytes =
      bytes <= profile.l2_reuse_bytes ? sector_bytes : profile.lone_read_bytes + profile.lone_write_bytes;
  return std::max(needs_reading ? std::max(2 * whole, lone) : whole, random * random_bytes);
}

// L2 does one pass at a time on each sector, and a few on each slice. What counts is the slices in use at one time.
double atomic_interval(const Use& use, std::size_t traced, double resident_share, const TimeProfile& profile) {
  if (use.passes == 0) return 0;
  Span all;
  double own_bytes = 0;
  bool moves_on = traced > 2;
  for (const Span& span : use.atomic_spans) {
    if (span.bytes() == 0) continue;
    moves_on &=
        all.bytes() == 0 || span.first > all.last || (span.first == all.last && span.bytes() == cache_line_bytes);
    all.add(span.first), all.add(span.last);
    own_bytes = std::max(own_bytes, span.bytes());
  }
  const double live_bytes = std::max(own_bytes, all.bytes() * (moves_on ? resident_share : 1));
  const double slices =
      std::max(live_bytes > profile.atomic_stripe_bytes ? 2.0 : 1.0, live_bytes / profile.atomic_slice_bytes);
  double on_line = 0, on_sector = 0;  // the shares of the busiest that most blocks use
  for (const auto& [line, contention] : use.atomics) {
    if (2 * contention.blocks <= traced) continue;
    on_line = std::max(on_line, contention.passes / use.passes);
    on_sector = std::max(on_sector, contention.in_a_row / use.passes);
  }
  const double excess = std::max(on_line - cache_line_bytes / all.bytes(), 0.0);  // over an even spread
  const double on_one_sector = use.floating ? profile.atomic_float_interval : profile.atomic_integer_interval;
  return std::max(on_sector * on_one_sector, profile.atomic_slice_interval * (excess + (1 - excess) / slices));
}

}  // namespace

std::vector<Array> find_arrays(std::span<BlockTrace> traced, std::uint64_t blocks, std::uint64_t resident_blocks,
                               const TimeProfile& profile) {
  const std::vector<Span> spans = find_spans(traced, blocks);
  double stretches = 0;
  for (const BlockTrace& block : traced) stretches += block.stretch;
  const double scale = blocks * stretches / traced.size() / traced.size();
  const double resident_share = std::min(1.0, 1.0 * resident_blocks / blocks);

  const auto uses_with = [&](double patience) {
    std::vector<Use> uses(spans.size());
    for (std::size_t index = 0; index < traced.size(); ++index) note_block(traced[index], index, spans, patience, uses);
    return uses;
  };
  std::vector<Use> uses = uses_with(std::numeric_limits<double>::infinity());
  double sectors = 0, distinct_bytes = 0;
  for (std::size_t index = 0; index < spans.size(); ++index) {
    const double own = uses[index].read_sectors + uses[index].written_sectors + uses[index].random_sectors;
    sectors += own;
    distinct_bytes += std::min(own * scale * sector_bytes, spans[index].bytes());
  }
  if (const double waves_held = profile.l2_reuse_bytes / (distinct_bytes * resident_share); waves_held < 1)
    uses = uses_with(waves_held * sectors * scale / blocks / traced.front().warps.size());

  std::vector<Array> arrays;
  double written = 0;
  for (std::size_t index = 0; index < spans.size(); ++index) {
    const Use& use = uses[index];
    const double bytes = spans[index].bytes();
    const double reads = dram_reads(use, scale, bytes, profile), writes = dram_writes(use, scale, bytes, profile);
    const double atom_bytes = use.read_atoms * dram_atom_bytes + use.random_atoms * profile.lone_read_bytes;
    written += writes;
    arrays.push_back({.first_tag = spans[index].first,
                      .bytes = static_cast<std::uint64_t>(bytes),
                      .read_bytes = reads / std::max(use.read_sectors * scale, 1.0),
                      .write_bytes = writes / std::max((use.written_sectors + use.random_sectors) * scale, 1.0),
                      .miss_chance = std::min(1.0, reads / std::max(atom_bytes * scale, 1.0)),
                      .atomic_interval = atomic_interval(use, traced.size(), resident_share, profile)});
  }
  const double written_back = std::max(0.0, 1 - profile.l2_dirty_bytes / std::max(written, 1.0));
  const bool reads_too = std::ranges::any_of(arrays, [](const Array& array) { return array.read_bytes > 0; });
  for (Array& array : arrays) array.write_bytes *= written_back * (1 + (reads_too ? profile.dram_turnaround : 0));
  return arrays;
}

}  // namespace bankshot::timing
