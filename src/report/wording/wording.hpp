#pragma once

#include "model/finding.hpp"

namespace bankshot::report {

// Gives a finding its message, cause, advice and related places, from its facts. Whoever refines the facts calls this
// again.
void put_in_words(Finding& finding);

}  // namespace bankshot::report
