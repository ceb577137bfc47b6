#include "report/wording/tiles.hpp"

#include <algorithm>
#include <cstdlib>
#include <string_view>

#include "model/facts/faults.hpp"
#include "model/facts/memory_traffic.hpp"
#include "model/facts/races.hpp"
#include "model/facts/utilisation.hpp"
#include "model/text.hpp"
#include "report/sources.hpp"
#include "report/wording/phrases.hpp"

namespace bankshot::report {
namespace {

// Empty where the usual advice serves.
std::string_view advice_for(FindingKind kind) {
  using enum FindingKind;
  switch (kind) {
    case bank_conflict:
      return "Triton chose this layout to move the block between threads: try another block shape or num_warps, or "
             "load the block in the order in which it is used, without a transpose or reshape";
    case uncoalesced:
      return "give the block an axis along which the stride is 1, at least 32 bytes long: load a 2-D block, and "
             "reduce or transpose that, or make the tensor contiguous along the axis that is read";
    case divergence: return "make the block at least 32 elements for each warp, or lower num_warps";
    case low_occupancy: return "use smaller blocks or fewer num_stages, or change num_warps";
    case local_memory: return "the blocks do not fit in registers: make them smaller, or raise num_warps";
    case latency: return "let each program load more at once: larger blocks, or more num_stages in its loop";
    case atomic_contention: return "reduce the block first, with tl.sum or the like, and update each address once";
    case fp64: return "convert the block with .to(tl.float32), and check that no argument or constant is a float64";
    case misaligned: return "check the pointer's offset, and what tl.multiple_of and tl.max_contiguous promise of it";
    case race:
      return "programs run in any order: give each its own elements, with offsets and a mask, or use tl.atomic_add; "
             "within one, put tl.debug_barrier() between a store and a load of the same elements";
    case uninitialised:
      return "write those elements first, as `torch.zeros` does for a sum by tl.atomic_add, or mask them out";
    default: return "";
  }
}

void word_stray(const facts::FaultyAccess& access, Finding& finding) {
  if (!access.buffer || access.buffer->freed || access.space == Space::shared) return;
  finding.message =
      format("{} {} of {} by program {}", verb_of(access.kind), access.offset < 0 ? "before the start" : "past the end",
             name_of(*access.buffer), to_string(access.thread.block));
  finding.cause = format("it is at byte offset {}, and the array has {}", with_commas(access.offset),
                         counted(access.buffer->bytes, "byte"));
  finding.advice =
      "give it a mask, as in `mask=offsets < n`; if it has one, check the strides and the size of the grid";
}

void word_uncoalesced(const facts::Uncoalesced& facts, Finding& finding) {
  using enum facts::Uncoalesced::Cause;
  if (facts.cause == own_run || facts.cause == own_record) {
    finding.advice =
        "if the tensor is contiguous, Triton gave each thread several neighbours and could not move them as one "
        "vector: make the strides and the bound in the mask multiples of 16. If not, take whole rows and tl.split them";
  }
  if (facts.cause == misaligned) {
    finding.advice = "pad the rows, so that each block starts at a multiple of 32 bytes";
  } else if (facts.cause != scattered && facts.cause != short_rows) {
    finding.cause = format("neighbouring lanes get elements of the block that are {} bytes apart, and use {} of them",
                           with_commas(std::abs(facts.access.step)), facts.access.width);
  }
}

void word_unused_axis(const facts::UnusedAxis& facts, Finding& finding) {
  if (!facts.of_grid) return;
  finding.message = format("{} programs repeat each other's work: the kernel never reads tl.program_id({})",
                           with_commas(facts.extent), facts.axis);
  finding.cause = "programs that differ only along that axis of the grid compute and write the same things";
  finding.advice = format("make the grid 1 along it, or use tl.program_id({}) in the offsets", facts.axis);
}

void word_race(const facts::Race& race, Finding& finding) {
  if (race.reach != facts::Race::Reach::block || race.buffer.space != Space::global) return;
  finding.advice =
      "put tl.debug_barrier() between the two. Different warps may hold the same elements, as when the block has fewer "
      "elements than the program has threads: then a lower num_warps helps too";
}

void name_block_in(Finding& finding) {
  const std::string own = format("`{}`", tritons_shared_array);
  const std::size_t at = finding.message.find(own);
  if (finding.kind != FindingKind::bank_conflict || at == std::string::npos) return;
  Sources sources;
  const std::string_view block = block_loaded_by(sources.line(finding.source.file, finding.source.line));
  finding.message.replace(at, own.size(), block.empty() ? "shared memory" : format("the tile of `{}`", block));
}

// "thread (0,0,0) of block (1,0,0)" becomes "program (1,0,0)".
void name_programs(std::string& text) {
  constexpr std::string_view start = "thread (", end = ") of block ";
  for (std::size_t at = text.find(start); at != std::string::npos; at = text.find(start, at + 1))
    if (const std::size_t close = text.find(')', at);
        close != std::string::npos && text.compare(close, end.size(), end) == 0)
      text.replace(at, close + end.size() - at, "program ");
}

}  // namespace

std::string_view block_loaded_by(std::string_view line) {
  const std::size_t equals = line.find('='), call = line.find('(');
  if (call == std::string_view::npos || call < equals || !line.substr(0, call).ends_with(".load")) return {};
  std::string_view name = line.substr(0, equals);
  name.remove_prefix(std::min(name.find_first_not_of(" \t"), name.size()));
  name = name.substr(0, name.find_last_not_of(" \t") + 1);
  return name.find_first_of(" ,+-*/[") == std::string_view::npos ? name : std::string_view();
}

void word_for_tiles(Finding& finding) {
  name_block_in(finding);
  name_programs(finding.message);
  name_programs(finding.cause);
  for (RelatedPlace& place : finding.related) name_programs(place.message);
  if (const std::string_view advice = advice_for(finding.kind); !advice.empty()) finding.advice = advice;
  if (const auto* stray = finding.facts_as<facts::StrayAccess>()) word_stray(stray->access, finding);
  if (const auto* uncoalesced = finding.facts_as<facts::Uncoalesced>()) word_uncoalesced(*uncoalesced, finding);
  if (const auto* race = finding.facts_as<facts::Race>()) word_race(*race, finding);
  if (const auto* axis = finding.facts_as<facts::UnusedAxis>()) word_unused_axis(*axis, finding);
  if (finding.facts_as<facts::SmallBlocks>() != nullptr) finding.advice = "use larger blocks and a smaller grid";
  if (const auto* idle = finding.facts_as<facts::IdleBlocks>())
    finding.advice = format("size the grid as `triton.cdiv(n, BLOCK)`: {} would do", counted(idle->working, "program"));
}

}  // namespace bankshot::report
