#include "report/wording/numba.hpp"

#include <string>

#include "model/names.hpp"

namespace bankshot::report {

// Numba tags each function with a number and its compiler's options.
bool is_numbas(std::string_view kernel_symbol) {
  return demangled(kernel_symbol).value_or("").find("[abi:v") != std::string::npos;
}

void word_for_numba(Finding& finding) {
  constexpr std::string_view prefix = "`__";
  for (std::string* text : {&finding.message, &finding.cause, &finding.advice})
    for (const char* function : {"`__sync", "`__threadfence"})
      for (std::size_t at = text->find(function); at != std::string::npos; at = text->find(function, at))
        text->replace(at, prefix.size(), "`cuda.");
}

}  // namespace bankshot::report
