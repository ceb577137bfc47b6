#pragma once

#include <map>
#include <set>
#include <string>
#include <utility>

#include "model/launch_record.hpp"
#include "report/sources.hpp"

namespace bankshot::report {

// The source that a page embeds. Pages get passed around, so it is only the lines that have counts or findings, a
// few around them in the same block of device code, and the loops that they are in.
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
  void add_loops_around(const std::string& file, int number);

  Sources sources_;
  std::set<std::pair<std::string, int>> in_loops_;  // the lines whose loops were added
  std::map<std::string, Lines> shown_;
};

}  // namespace bankshot::report
