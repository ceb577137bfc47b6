#include "report/wording/wording.hpp"

#include "model/library_paths.hpp"
#include "report/wording/all_facts.hpp"
#include "report/wording/phrases.hpp"

namespace bankshot::report {

void put_in_words(Finding& finding) {
  find_facts_type([&]<typename Facts>(std::size_t) {
    const auto* facts = finding.facts_as<Facts>();
    if (facts == nullptr) return false;
    finding.related.clear();
    word(*facts, finding);
    return true;
  });
  std::erase_if(finding.related, [](const RelatedPlace& place) { return is_generated(place.source.file); });
  if (finding.call.frames.empty() || finding.stack.empty() || !finding.stack.front().library) return;
  // The runtime's C++ overloads only pass their arguments on, and what a framework generates is in no file.
  const SourceLocation& inner = finding.stack.front().source;
  if (!inner.file.ends_with("/cuda_runtime.h") && !is_generated(inner.file))
    finding.related.insert(finding.related.begin(), {inner, "here in the library"});
}

}  // namespace bankshot::report
