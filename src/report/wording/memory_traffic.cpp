#include "model/facts/memory_traffic.hpp"

#include <bit>
#include <cstdlib>

#include "model/bank_rule.hpp"
#include "model/text.hpp"
#include "report/wording/phrases.hpp"

namespace bankshot::report {
namespace {

// "0, 128, 256, ..."
std::string offset_list(const facts::ShownAccess& access) {
  constexpr int most_shown = 3;
  std::string list;
  int shown = 0;
  for (const int lane : each_lane(access.lanes)) {
    if (shown++ == most_shown) return list + ", ...";
    list += format("{}{}", list.empty() ? "" : ", ", access.offsets[lane]);
  }
  return list;
}

// "lanes 0-31 read bytes 0, 128, 256, ..."
std::string lanes_and_bytes(const facts::ShownAccess& access) {
  return format("lanes {} {} bytes {}", lane_list(access.lanes), verb_of(access.kind), offset_list(access));
}

// The same, and " 128 bytes apart".
std::string lanes_and_stride(const facts::ShownAccess& access) {
  const std::string start = lanes_and_bytes(access);
  return format("{}{} {} bytes apart", start, start.ends_with('.') ? "" : ",", with_commas(std::abs(access.step)));
}

std::string banks_of(const facts::BankConflict& conflict) {
  const int last = conflict.bank + static_cast<int>((conflict.rivals.width - 1) / bank_bytes);
  return last == conflict.bank ? format("bank {}", last) : format("banks {}-{}", conflict.bank, last);
}

}  // namespace

template <>
void word(const facts::BankConflict& facts, Finding& finding) {
  const facts::ShownAccess& rivals = facts.rivals;
  finding.message =
      format("{} {} ({}{} wavefronts, {} needed)",
             facts.is_about_a_copy() ? "copying into" : format("{}-way {}", facts.ways, gerund_of(rivals.kind)),
             facts.array.empty() ? "shared memory" : format("`{}`", facts.array), facts.exact ? "" : "about ",
             with_commas(facts.wavefronts), with_commas(facts.wavefronts - facts.conflicts));
  finding.advice =
      "pad or swizzle the array so that these lanes reach different banks; `bankshot fix` searches for a layout";

  using enum facts::BankConflict::Cause;
  switch (facts.cause) {
    case strided: finding.cause = format("{}, so all land in {}", lanes_and_stride(rivals), banks_of(facts)); break;
    case scattered: finding.cause = format("{} and all land in {}", lanes_and_bytes(rivals), banks_of(facts)); break;
    case same_word:
      finding.cause = format("lanes {} all update the word at byte {}, and atomics on one word take turns",
                             lane_list(rivals.lanes), rivals.offsets[first_lane(rivals.lanes)]);
      finding.advice =
          "combine the lanes' values first, with __reduce_add_sync or shuffles, and let one lane update it";
      break;
    case copy_scatters:
      finding.cause =
          format("lanes {} copy to bytes {}, so each line of the source is scattered over many 128-byte rows",
                 lane_list(rivals.lanes), offset_list(rivals));
      finding.advice =
          "let neighbouring lanes fill one 128-byte row; a swizzle within the row costs nothing, padding does";
      break;
    case copy_straddles:
      finding.cause =
          "the rows do not start on 128-byte boundaries, so cp.async.cg writes each line of its source into two";
      finding.advice =
          "drop the padding, align the array to 128 bytes, and XOR the index of each 16-byte chunk with its row";
      break;
    case copy_source:
      finding.cause = "cp.async.ca also reads its source from L1's banks, and lanes meet in those";
      finding.advice = "let neighbouring lanes copy whole 128-byte lines of the source, or use cp.async.cg";
      break;
  }
}

template <>
void word(const facts::Uncoalesced& facts, Finding& finding) {
  const facts::ShownAccess& access = facts.access;
  const std::uint64_t needed = facts.sectors - facts.wasted, stride = std::abs(access.step);
  finding.message = format("{:.3g}x the sectors {} global memory ({} sectors, {} needed)",
                           static_cast<double>(facts.sectors) / static_cast<double>(needed), gerund_of(access.kind),
                           with_commas(facts.sectors), with_commas(needed));

  using enum facts::Uncoalesced::Cause;
  switch (facts.cause) {
    case misaligned:
      finding.cause = format("{}: a misaligned start, {} bytes into a sector, so each request takes one sector more",
                             lanes_and_bytes(access), facts.misalignment);
      finding.advice = "shift the data or the index so that each warp starts at a multiple of 32 bytes";
      break;
    case scattered:
      finding.cause = lanes_and_bytes(access) + ", scattered with no single stride";
      finding.advice = "order the data or the indices so that neighbouring threads use neighbouring addresses";
      break;
    case short_rows:
      finding.cause =
          format("{}, only {} bytes side by side before the next lanes go elsewhere", lanes_and_bytes(access),
                 stride == 0 ? access.width : std::popcount(access.lanes) * stride);
      finding.advice =
          "let each row of lanes cover whole 32-byte sectors: a wider block, wider elements or aligned rows";
      break;
    case down_a_column:
      finding.cause = lanes_and_stride(access) + ": threadIdx.x picks the row, so the warp walks down a column";
      finding.advice = "let threadIdx.x pick the column; to transpose, pass the tile through shared memory";
      break;
    case swapped_indices:
      finding.cause =
          lanes_and_stride(access) + ", which is gridDim.x elements: the thread and block indices are swapped";
      finding.advice =
          "index with `blockIdx.x * blockDim.x + threadIdx.x`; if the kernel means to transpose, pass a tile through "
          "shared memory";
      break;
    case own_run:
      finding.cause = format("{}: each thread walks its own {} consecutive bytes, {} at a time",
                             lanes_and_stride(access), stride, access.width);
      finding.advice =
          format("{}interleave the threads, so that in each step neighbours take neighbouring elements",
                 stride % 16 == 0 && access.width < 16 ? "move 16 bytes at once, as a float4 or an int4; or " : "");
      break;
    case own_record:
      finding.cause = format("{}: each thread has its own {}-byte record, and takes {} bytes of it at a time",
                             lanes_and_stride(access), stride, access.width);
      finding.advice =
          "store the values that this line uses side by side, in an array of their own: for structs, a struct of "
          "arrays";
      break;
    case large_stride:
      finding.cause = lanes_and_stride(access) + ", a stride that gives each lane a sector of its own";
      finding.advice = "let neighbouring threads take neighbouring elements, or stage the data through shared memory";
      break;
  }
}

}  // namespace bankshot::report
