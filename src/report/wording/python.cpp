#include "report/wording/python.hpp"

#include <array>
#include <string>
#include <utility>

#include "model/facts/races.hpp"
#include "model/names.hpp"

namespace bankshot::report {
namespace {

constexpr auto python_phrases = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"call cudaEventRecord after", "record an event after"},
    {"and cudaStreamWaitEvent before this", "and make this stream wait for it, as `wait_stream` does"},
    {"first call cudaStreamSynchronize, cudaEventSynchronize or cudaDeviceSynchronize",
     "first call `synchronize()`, of the stream, of an event or of the device"},
    {"fill the allocation first, as cudaMemset does", "make the array with `zeros`"},
    {"<<<grid, block>>>", "the grid, then the block"},
});

}  // namespace

void word_for_python(Finding& finding) {
  if (!finding.source.file.ends_with(".py")) return;
  for (const auto& [cuda, python] : python_phrases)
    if (const std::size_t at = finding.advice.find(cuda); at != std::string::npos)
      finding.advice.replace(at, cuda.size(), python);
}

// torch.compile works in place on blocks that several warps hold.
void excuse_generated_kernel(Finding& finding) {
  const auto* race = finding.facts_as<facts::Race>();
  if (race == nullptr || race->reach != facts::Race::Reach::block || !finding.source.file.ends_with(".py")) return;
  finding.severity = Severity::warning;
  finding.advice =
      "this is in a kernel that the framework wrote, so check its results, and report it there if they are wrong";
}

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
