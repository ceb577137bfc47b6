#include "model/facts/tiles.hpp"
#include "model/text.hpp"
#include "report/wording/phrases.hpp"

namespace bankshot::report {
namespace {

using Mapping = facts::MixedMappings::Mapping;

std::string describe(const Mapping& mapping, bool by_pitch) {
  const ByteSwizzle swizzle = mapping.swizzle;
  if (by_pitch) return format("with rows {} bytes apart", mapping.pitch);
  if (swizzle.bits == 0) return "with no swizzle";
  return mapping.by_hardware ? format("with the {}-byte swizzle, {}", 16 << swizzle.bits, swizzle.text())
                             : "with " + swizzle.text();
}

std::string_view kind_of(ByteSwizzle swizzle) { return swizzle.is_skew ? "a skew" : "an XOR swizzle"; }

std::string ways_of(ByteSwizzle written, ByteSwizzle read) {
  if (written == read) return "with one pitch and read with another";
  if (read.bits == 0) return format("through {} and read without it", kind_of(written));
  if (written.bits == 0) return format("without a swizzle and read through {}", kind_of(read));
  if (written.is_skew != read.is_skew) return format("through {} and read through {}", kind_of(written), kind_of(read));
  return format("through one {} and read through another", written.is_skew ? "skew" : "XOR swizzle");
}

// Both sides have the same swizzle, but TMA and wgmma take the row from the address.
void word_misaligned(const facts::MixedMappings& facts, Finding& finding) {
  const ByteSwizzle own = (facts.written.by_hardware ? facts.read : facts.written).swizzle;
  finding.message =
      format("`{}` is swizzled from one row when it is written, and from another when it is read", facts.buffer.name);
  finding.cause = format(
      "{} counts rows from a multiple of {} bytes, and {} from the tile's start, which is {} bytes past one. The "
      "program failed, and this may be why",
      facts.written.by_hardware ? format("TMA, on {},", line_seen_from(lead_of(facts.writer), finding.source))
                                : "this line",
      with_commas(own.period()),
      facts.written.by_hardware ? "this line" : line_seen_from(lead_of(facts.writer), finding.source), own.origin);
  finding.advice = format("start the tile at a multiple of {} bytes", with_commas(own.period()));
}

}  // namespace

template <>
void word(const facts::MixedMappings& facts, Finding& finding) {
  const ByteSwizzle written = facts.written.swizzle, read = facts.read.swizzle;
  finding.related.push_back(related_place(facts.writer, "it is written here"));
  if (written.origin != read.origin && written.text() == read.text()) return word_misaligned(facts, finding);
  const bool by_pitch = written == read;
  finding.message = format("`{}` is written {}", facts.buffer.name, ways_of(written, read));
  finding.cause = format("{} writes it {}, and this line reads it {}. The program failed, and this may be why",
                         line_seen_from(lead_of(facts.writer), finding.source), describe(facts.written, by_pitch),
                         describe(facts.read, by_pitch));
  finding.advice = "index both sides through one function; `bankshot trace` shows which elements reach a result";
}

}  // namespace bankshot::report
