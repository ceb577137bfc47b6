#pragma once

#include <string>
#include <vector>

#include "cli/inquiry.hpp"
#include "report/layout.hpp"

namespace bankshot::cli {

// A trace in words, for the terminal and for the page.
class TraceText {
 public:
  TraceText(const Reply& reply, const repair::SharedNames& tiles);

  std::string for_terminal(const report::Terminal& terminal) const;
  std::string as_json() const;

 private:
  struct Row {
    const inquiry::TraceStep* step;
    std::string place;
    std::string code;
    std::string deed;
  };

  SourceLocation line_of(const Stack& stack);
  std::string deed_of(const inquiry::TraceStep& step, const repair::SharedNames& tiles) const;
  std::string threads_of(const Subscripts& threads) const;
  std::string map_of(const inquiry::ArrayPart& part, std::string_view role) const;

  const Reply& reply_;
  const inquiry::Trace& trace_;
  report::Sources sources_;
  std::string origin_;
  std::vector<std::string> notes_;
  std::string shapes_;
  std::vector<Row> rows_;
};

}  // namespace bankshot::cli
