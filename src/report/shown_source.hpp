#pragma once

#include <map>
#include <string>

#include "model/launch_record.hpp"
#include "report/sources.hpp"

namespace bankshot::report {

// The source that a page embeds. Pages get passed around, so it is only the lines that have counts or findings, and a
// few around them in the same block of device code.
class ShownSource {
 public:
  using Lines = std::map<int, std::string>;

  void add(const LaunchRecord& launch);
  void add(const Finding& finding);

  // By file.
  const std::map<std::string, Lines>& lines() const { return shown_; }

 private:
  void add_line(const std::string& file, int number);
  void add_lines(const SourceLocation& place, const Stack& stack);
  void add_context(const std::string& file, int number);

  Sources sources_;
  std::map<std::string, Lines> shown_;
};

}  // namespace bankshot::report
