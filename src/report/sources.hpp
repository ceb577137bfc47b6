#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "model/finding.hpp"

namespace bankshot::report {

// The user's source files, each read once, as printable lines.
class Sources {
 public:
  // Empty if the file cannot be read.
  std::span<const std::string> lines(const std::string& file);
  std::string_view line(const std::string& file, int number);

  // The reason in a comment `bankshot: accept KIND: reason` on the finding's line or one of its callers', or alone on
  // the lines just above. Empty if there is none.
  std::string reason_to_accept(const Finding& finding);

 private:
  std::string reason_after(const std::string& marker, const SourceLocation& place);

  std::map<std::string, std::vector<std::string>> files_;
};

}  // namespace bankshot::report
