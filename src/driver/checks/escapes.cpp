#include "driver/checks/escapes.hpp"

#include "driver/describe.hpp"
#include "model/facts/api.hpp"

namespace bankshot::driver {

void Escapes::check(const Task& task, const facts::Deed& deed, const Effects& effects) {
  // Constants are copied in, and buffers cleared, beside a capture on purpose.
  const bool escaped = task.capture_missed != nullptr &&
                       (deed.kind == facts::Deed::Kind::launch || deed.kind == facts::Deed::Kind::host_operator);
  if (!escaped && written_.empty()) return;

  for (const Touch& touch : effects.touches) {
    if (task.stream.kind != facts::StreamName::Kind::graph || touch.use == Use::write) continue;
    written_.visit(touch.region, [&](Region part, const std::shared_ptr<const Escape>& escape) {
      if (reporter_.is_new(places_of(escape->deed.call, escape->capture)))
        reporter_.add({.kind = FindingKind::api_misuse,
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
