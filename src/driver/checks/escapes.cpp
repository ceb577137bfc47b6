#include "driver/checks/escapes.hpp"

#include <algorithm>

#include "driver/describe.hpp"
#include "model/facts/api.hpp"

namespace bankshot::driver {
namespace {

using Kind = facts::Deed::Kind;

bool overlap(Region one, Region other) {
  return one.begin < other.begin + other.bytes && other.begin < one.begin + one.bytes;
}

bool writes_any(const Effects& effects, Region bytes) {
  return std::ranges::any_of(effects.touches, [&](const Touch& touch) {
    return is_write(touch.use, touch.site) && overlap(touch.region, bytes);
  });
}

}  // namespace

void Escapes::check(const Task& task, const facts::Deed& deed, const Effects& effects) {
  // Constants are copied in, and buffers cleared, beside a capture on purpose. So a fill counts only if it names no
  // stream, and the graph adds to what it filled.
  const bool escaped =
      task.capture_missed != nullptr && (deed.kind == Kind::launch || deed.kind == Kind::host_operator ||
                                         (deed.kind == Kind::fill && task.stream.is_default()));
  if (!escaped && written_.empty()) return;

  for (const Touch& touch : effects.touches) {
    if (task.stream.kind != facts::StreamName::Kind::graph || touch.use == Use::write) continue;
    written_.visit(touch.region, [&](Region part, const std::shared_ptr<const Escape>& escape) {
      const bool is_fill = escape->deed.kind == Kind::fill;
      if ((is_fill && !writes_any(effects, part)) || !reporter_.is_new(places_of(escape->deed.call, escape->capture)))
        return;
      // A counter that resets itself needs only the one fill.
      const bool may_reset = is_fill && touch.site != nullptr && touch.site->use.polled;
      reporter_.add({.kind = FindingKind::api_misuse,
                     .severity = may_reset ? Severity::warning : Severity::error,
                     .call = escape->deed.call,
                     .facts = facts::EscapedCapture{escape->deed, deed, escape->capture, span_of(memory_, part)}});
    });
  }

  const auto escape = escaped ? std::make_shared<const Escape>(Escape{deed, *task.capture_missed}) : nullptr;
  for (const Touch& touch : effects.touches) {
    if (!is_write(touch.use, touch.site)) continue;
    if (escaped)
      written_.assign(touch.region, escape);
    else
      written_.erase(touch.region);
  }
}

}  // namespace bankshot::driver
