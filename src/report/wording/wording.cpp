#include "report/wording/wording.hpp"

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
  if (finding.call.frames.empty() || finding.stack.empty()) return;
  // The runtime's C++ overloads only pass their arguments on.
  if (finding.stack.front().library && !finding.stack.front().source.file.ends_with("/cuda_runtime.h"))
    finding.related.insert(finding.related.begin(), {finding.stack.front().source, "here in the library"});
}

}  // namespace bankshot::report
