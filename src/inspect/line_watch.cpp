#include "inspect/line_watch.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <filesystem>
#include <set>

#include "model/text.hpp"

namespace bankshot::inspect {
namespace {

using Part = MatrixProduct::Part;
using Records = Step::Records;

constexpr std::size_t most_accesses = 256;

bool may_touch_tile(const Site& site) {
  return site.kind != AccessKind::none && site.kind != AccessKind::mbarrier &&
         (site.space == Space::shared || site.space == Space::generic);
}

// Calls `visit(range)` for the bytes of shared memory that a step reads or writes through its lanes or by TMA.
void for_each_shared_range(const Tape& tape, const Step& step, auto visit) {
  for (std::uint32_t record = step.first_record; record < step.first_record + step.records; ++record) {
    if (step.holds == Records::copies) {
      const Copy& copy = tape.copies[record];
      for (const Location side : {copy.to, copy.from})
        if (space_at(side) == Space::shared) visit(Region{side, copy.bytes});
    } else if (step.holds != Records::factors && space_at(tape.accesses[record].base) == Space::shared) {
      const Access& access = tape.accesses[record];
      for (const int lane : each_lane(access.lanes)) visit(Region{access.at(lane), access.width});
    }
  }
}

bool is_transfer(const Step& step) { return step.holds == Records::copies && step.instruction->site->async_proxy; }

// Whether two instructions are copies of one, which differ at most in how the line was reached.
bool are_alike_from(const SourceLocation& line, const Stack& one, const Stack& other) {
  const auto inner_part = [&](const Stack& stack) {
    const auto own = std::ranges::find(stack, line.line, [](const Frame& frame) { return frame.source.line; });
    return std::span(stack.begin(), own == stack.end() ? own : own + 1);
  };
  return std::ranges::equal(inner_part(one), inner_part(other), {}, &Frame::source, &Frame::source);
}

}  // namespace

bool LineMatcher::is_in(const Stack& stack) {
  return std::ranges::any_of(stack, [this](const Frame& frame) {
    if (frame.source.line != line_.line) return false;
    const auto [entry, is_new] = is_same_file_.try_emplace(frame.source.file);
    std::error_code missing;
    if (is_new)
      entry->second = entry->first == line_.file || std::filesystem::equivalent(entry->first, line_.file, missing);
    return entry->second;
  });
}

LineWatch::LineWatch(const inquiry::Question& question, const machine::Grid& grid, const Arrays& arrays,
                     inquiry::Answer& answer)
    : question_(question), grid_(grid), arrays_(arrays), answer_(answer) {
  const Dim3 extent = grid.config.cluster, block = question.block;
  rank_ = static_cast<int>(extent.position_of({block.x % extent.x, block.y % extent.y, block.z % extent.z}));
  const machine::Flows& flows = *grid.program.flows;
  is_on_line_.resize(flows.by_instruction.size());
  LineMatcher matcher(question.line);
  std::set<SourceLocation> lines;
  for (const Site& site : grid.program.info.sites) {
    const machine::Instruction* instruction = flows.by_site[site.id].instruction;
    const bool has_tiles = !grid.shared_arrays.empty() && may_touch_tile(site);
    if (instruction == nullptr || !(has_tiles || is_product(flows.of(*instruction)))) continue;
    for (const SourceLocation& line : user_lines(site.stack)) lines.insert(line);
    is_on_line_[instruction->flow] = matcher.is_in(site.stack);
    may_run_ |= is_on_line_[instruction->flow];
  }
  answer.lines.assign(lines.begin(), lines.end());
}

bool LineWatch::wants(const machine::Cluster& cluster) const {
  return cluster.blocks()[rank_].index() == question_.block;
}

void LineWatch::after_step(const Tape& tape, StepId id, machine::Cluster& cluster) {
  const Step& step = tape.steps[id];
  const int warp = step.warp - rank_ * grid_.shape.warps_per_block;
  if (!is_on_line_[step.instruction->flow] || warp < 0 || warp >= grid_.shape.warps_per_block) return;
  const std::string_view shared(reinterpret_cast<const char*>(cluster.shared_memory(rank_)), grid_.shape.block_bytes);
  if (!is_product(tape.flow_of(step))) {
    bool touches = false;
    for_each_shared_range(tape, step, [&](Region /*range*/) { touches = true; });
    if (touches) note_access(tape, id, warps_[warp], warp, shared);
    return;
  }
  lowest_to_multiply_ = std::min(lowest_to_multiply_.value_or(warp), warp);
  Progress& progress = warps_[warp];
  if (progress.products++ != question_.turn) return;
  progress.product = id;
  if (step.holds == Records::factors) progress.shared_at_product = shared;
}

// A tile that is written is shown as the last warp leaves it, and one that is only read as the chosen warp finds it.
void LineWatch::note_access(const Tape& tape, StepId id, Progress& progress, int warp, std::string_view shared) {
  const Step& step = tape.steps[id];
  lowest_to_access_ = std::min(lowest_to_access_.value_or(warp), warp);
  // The first stages of a pipeline are filled with no wait between them.
  const bool is_async_copy = step.instruction->site->kind == AccessKind::async_store;
  const auto is_same_copy = [&](const machine::Instruction* other) {
    return are_alike_from(question_.line, other->site->stack, step.instruction->site->stack);
  };
  const bool repeats = is_async_copy ? step.group != progress.group
                                     : is_transfer(step) && std::ranges::any_of(progress.transfers, is_same_copy);
  if (progress.turns == 0 || step.phase != progress.phase || repeats) {
    ++progress.turns;
    progress.phase = step.phase;
    progress.group = step.group;
    progress.transfers.clear();
  }
  if (is_transfer(step)) progress.transfers.push_back(step.instruction);
  const auto copies = tape.copies.begin() + (is_async_copy ? step.first_record : 0);
  if (!is_async_copy ||
      std::any_of(copies, copies + step.records, [](const Copy& copy) { return copy.from != Copy::filling; }))
    turns_with_data_ = std::max(turns_with_data_, progress.turns);
  if (progress.turns != question_.turn + 1) return;

  progress.accesses.push_back(id);
  const bool writes = step.holds == Records::writes ||
                      (step.holds == Records::copies && space_at(tape.copies[step.first_record].to) == Space::shared);
  const bool is_chosen = std::cmp_equal(warp, question_.warp.value_or(*lowest_to_access_));
  has_written_ |= writes;
  if (!writes && (has_written_ || !is_chosen || progress.accesses.size() > 1)) return;
  snapshot_ = shared;
  snapshot_step_ = id;
}

inquiry::Visits LineWatch::visits_by(std::uint64_t Progress::* count, const std::optional<int>& lowest) const {
  inquiry::Visits visits{.warp = question_.warp.value_or(lowest.value_or(0))};
  for (const auto& [warp, progress] : warps_) {
    if (progress.*count != 0) visits.warps.push_back(warp);
    if (std::cmp_equal(warp, visits.warp)) visits.turns = progress.*count;
  }
  return visits;
}

void LineWatch::on_tape(const Tape& tape, bool is_whole, const machine::Cluster& /*cluster*/) {
  answer_.products = visits_by(&Progress::products, lowest_to_multiply_);
  answer_.tiles = visits_by(&Progress::turns, lowest_to_access_);
  // A pipeline that Triton makes runs past the end of the loop, with its loads masked.
  if (turns_with_data_ != 0) answer_.tiles.turns = std::min(answer_.tiles.turns, turns_with_data_);
  Ancestry ancestry(tape);
  if (question_.turn < answer_.products.turns) add_fragments(ancestry);
  if (question_.turn < answer_.tiles.turns) add_shared(ancestry);
  if (!is_whole && question_.turn + 1 >= std::max(answer_.products.turns, answer_.tiles.turns))
    answer_.problem = format("recording the block up to that turn takes more than {} MiB", most_bytes >> 20);

  std::set<SourceLocation> lines;
  std::set<const machine::Instruction*> seen;
  for (const Step& step : tape.steps) {
    if (step.instruction == nullptr || step.instruction->site == nullptr || !seen.insert(step.instruction).second)
      continue;
    bool shows = is_product(tape.flow_of(step));
    for_each_shared_range(tape, step, [&](Region /*range*/) { shows = true; });
    for (const SourceLocation& line : shows ? user_lines(step.instruction->site->stack) : std::vector<SourceLocation>())
      lines.insert(line);
  }
  answer_.lines.assign(lines.begin(), lines.end());
}

inquiry::Cell LineWatch::cell_at(Ancestry& ancestry, const Progress& progress, Part part, int row, int column) const {
  const Tape& tape = ancestry.tape();
  const Step& step = tape.steps[progress.product];
  const MatrixProduct& product = *ancestry.product_of(step);
  const Spot spot = product.spot_of(part, row, column, tape, step);
  const int size = bytes_of(product.type(part));
  inquiry::Cell cell;
  if (spot.location != 0) {
    std::memcpy(&cell.bits, &progress.shared_at_product[offset_of(spot.location)], size);
  } else {
    const int lane_bytes = step.instruction->operands[spot.operand].lane_bytes;
    cell.bits = (part == Part::d ? tape.bits_of(tape.result_of(progress.product, spot.operand), lane_bytes, spot.lane)
                                 : tape.bits_read(step, spot.operand, spot.lane)) >>
                8 * spot.byte;
    const int warp =
        product.is_wgmma() ? (step.warp - rank_ * grid_.shape.warps_per_block) % machine::warps_per_warpgroup : 0;
    cell.lane = static_cast<std::int16_t>(warp * warp_size + spot.lane);
    cell.in_register = static_cast<std::int16_t>(spot.operand - product.first_operand(part));
  }
  if (part == Part::d) return cell;
  const Source source = ancestry.source_of({progress.product, spot, size});
  cell.written = source.kind != Source::Kind::unwritten;
  if (source.kind == Source::Kind::input) {
    cell.address = source.spot.location;
    cell.array = arrays_.find(cell.address, source.loaded_by);
  }
  return cell;
}

void LineWatch::add_fragments(Ancestry& ancestry) {
  const int chosen = static_cast<int>(answer_.products.warp);
  const Step& step = ancestry.tape().steps[warps_[chosen].product];
  const std::optional<MatrixProduct> product = ancestry.product_of(step);
  const std::string& opcode = ancestry.origin_of(step).opcode;
  if (!product) {
    answer_.problem = format("the fragments of `{}` cannot be shown", opcode);
    return;
  }
  // Each warp of a wgmma has 16 rows, and they all have the one B.
  std::vector<const Progress*> group;
  for (const auto& [warp, progress] : warps_) {
    const bool is_partner =
        product->is_wgmma() && warp / machine::warps_per_warpgroup == chosen / machine::warps_per_warpgroup;
    if ((warp == chosen || is_partner) && progress.product != 0) group.push_back(&progress);
  }

  constexpr std::array names{"A", "B", "C", "D"};
  constexpr std::array captions{"the left factor", "the right factor", "the sums before", "the sums after"};
  for (const Part part : {Part::a, Part::b, Part::c, Part::d}) {
    if (part == Part::c && !product->adds(ancestry.tape(), step)) continue;
    const auto index = static_cast<std::size_t>(part);
    inquiry::Matrix& matrix = answer_.fragments.emplace_back(inquiry::Matrix{
        names[index], format("{} of {}", captions[index], opcode), product->type(part), 0, product->columns(part)});
    for (const Progress* progress : std::span(group).first(part == Part::b ? 1 : group.size()))
      for (int row = 0; row < product->rows(part); ++row, ++matrix.rows)
        for (int column = 0; column < matrix.columns; ++column)
          matrix.cells.push_back(cell_at(ancestry, *progress, part, row, column));
  }
}

void LineWatch::add_access(const Tape& tape, const Step& step, bool is_own, inquiry::SharedSnapshot& shared,
                           ByteSet& touched) const {
  for_each_shared_range(tape, step, [&](Region range) { touched.add({offset_of(range.begin), range.bytes}); });
  shared.by_tma |= is_transfer(step);
  if (is_transfer(step)) return;
  if (step.holds == Records::copies) {
    LaneOffsets lanes{.width = step.instruction->site->width};
    for (std::uint32_t record = step.first_record + step.records; record-- > step.first_record;) {
      lanes.lanes |= lane_bit(tape.copies[record].lane);
      lanes.at[tape.copies[record].lane] = offset_of(tape.copies[record].to);
    }
    if (shared.accesses.size() < most_accesses) shared.accesses.push_back(lanes);
    return;
  }
  const machine::Flow& flow = tape.flow_of(step);
  for (std::uint32_t record = step.first_record; record < step.first_record + step.records; ++record) {
    const Access& access = tape.accesses[record];
    if (space_at(access.base) != Space::shared) continue;
    LaneOffsets lanes{access.lanes, access.width};
    for (const int lane : each_lane(access.lanes)) {
      lanes.at[lane] = offset_of(access.at(lane));
      const std::uint32_t size = access.piece.transposed ? 2 : flow.element_bytes;
      for (std::uint32_t byte = 0; is_own && byte < access.width; byte += size) {
        const Spot spot = register_of(tape, step, access, lane, static_cast<int>(byte));
        shared.holders.push_back({{lanes.at[lane] + byte, std::min(size, access.width)},
                                  static_cast<std::int16_t>(spot.lane),
                                  static_cast<std::int16_t>(spot.operand - flow.first_data)});
      }
    }
    if (shared.accesses.size() < most_accesses) shared.accesses.push_back(lanes);
  }
}

void LineWatch::add_shared(Ancestry& ancestry) {
  const Tape& tape = ancestry.tape();
  inquiry::SharedSnapshot& shared = answer_.shared.emplace(inquiry::SharedSnapshot{
      .bytes = snapshot_, .stack = tape.steps[snapshot_step_].instruction->site->stack, .writes = has_written_});
  ByteSet touched;
  for (const auto& [warp, progress] : warps_)
    for (const StepId id : progress.accesses)
      add_access(tape, tape.steps[id], std::cmp_equal(warp, answer_.tiles.warp), shared, touched);
  shared.touched = touched.ranges();

  const Location origin = shared_location(std::uint64_t{grid_.shape.block_bytes} * rank_);
  for (const SharedArray& array : grid_.shared_arrays) {
    if (!touched.overlaps({array.address, array.bytes})) continue;
    for (std::uint32_t offset = array.address, end = offset + array.bytes; offset < end;) {
      const Source source =
          ancestry.source_of({snapshot_step_ + 1, {.location = origin + offset}, static_cast<int>(end - offset)});
      inquiry::SharedSnapshot::Piece piece{{offset, static_cast<std::uint64_t>(source.count)}};
      offset += source.count;
      if (source.kind == Source::Kind::input) {
        piece.address = source.spot.location;
        piece.array = arrays_.find(piece.address, source.loaded_by);
      } else if (source.kind == Source::Kind::computed) {
        piece.type = ancestry.opcode_of(tape.steps[source.step]).result().elements.type;
      }
      // A copy of what nobody wrote is no better.
      if (source.kind != Source::Kind::unwritten) shared.pieces.push_back(piece);
    }
  }
}

}  // namespace bankshot::inspect
