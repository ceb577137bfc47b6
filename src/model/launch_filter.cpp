#include "model/launch_filter.hpp"

#include <regex.h>

#include <memory>

#include "model/error.hpp"
#include "model/text.hpp"

namespace bankshot {

// POSIX's matcher, since std::regex recurses on each character and the name of a CuTe kernel has thousands.
LaunchFilter::LaunchFilter(const RunOptions& options) : limit_(options.launch_limit) {
  if (options.kernel_pattern.empty()) return;
  auto compiled = std::make_unique<regex_t>();
  if (regcomp(compiled.get(), options.kernel_pattern.c_str(), REG_EXTENDED | REG_NOSUB) != 0)
    throw Error(format("`{}` is not a valid regular expression", options.kernel_pattern));
  const std::shared_ptr<regex_t> pattern(compiled.release(), [](regex_t* owned) {
    regfree(owned);
    delete owned;
  });
  matches_ = [pattern](const std::string& name) { return regexec(pattern.get(), name.c_str(), 0, nullptr, 0) == 0; };
}

bool LaunchFilter::take(const KernelInfo& kernel) {
  if (matches_ && !matches_(kernel.name)) return false;
  return limit_ == 0 || taken_++ < limit_;
}

}  // namespace bankshot
