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

}  // namespace

template <>
void word(const facts::MixedMappings& facts, Finding& finding) {
  const bool by_pitch = facts.written.swizzle == facts.read.swizzle;
  const std::string_view ways = by_pitch                          ? "with one pitch and read with another"
                                : facts.read.swizzle.bits == 0    ? "through an XOR swizzle and read without it"
                                : facts.written.swizzle.bits == 0 ? "without a swizzle and read through an XOR swizzle"
                                                                  : "through one XOR swizzle and read through another";
  finding.message = format("`{}` is written {}", facts.buffer.name, ways);
  finding.cause = format("{} writes it {}, and this line reads it {}. The program failed, and this may be why",
                         line_seen_from(lead_of(facts.writer), finding.source), describe(facts.written, by_pitch),
                         describe(facts.read, by_pitch));
  finding.advice = "index both sides through one function; `bankshot trace` shows which elements reach a result";
  finding.related.push_back(related_place(facts.writer, "it is written here"));
}

}  // namespace bankshot::report
