#pragma once

#include <deque>
#include <functional>
#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "layout/line_advice.hpp"
#include "model/finding.hpp"
#include "model/launch_record.hpp"
#include "report/report.hpp"
#include "runner/program.hpp"
#include "source/code.hpp"

namespace bankshot::repair {

// Restates bank conflicts in terms of the arrays as declared, and ends each with the layout that `fix` would try first.
// Where `fix` could make no edit, that is the best layout, for the user to apply.
class Advisor {
 public:
  // These are called only once a finding needs them. Without `code`, the source is not looked at.
  Advisor(const DeviceProfile& device, std::function<const binary::Declarations&()> declarations,
          std::function<const source::Code&()> code)
      : device_(device), declarations_(std::move(declarations)), code_(std::move(code)) {}

  void annotate(Finding& finding, const LaunchRecord& launch);
  layout::LineAdvice advice_for(const layout::Tile& tile, const SharedUse& use, const LaunchRecord& launch);

 private:
  struct Study {
    layout::Tile tile;
    layout::LineAdvice advice;  // which may be about all the memory that the tile is carved from
    std::map<std::tuple<SourceLocation, AccessKind, std::uint32_t>, const AccessPattern*> examples{};
  };

  // Of a tile over the launches of its kernel.
  struct History {
    int searches = 0;
    std::vector<layout::Layout> winners{};
    std::map<SourceLocation, std::string> obstacles{};  // the latest advice on each line when no layout won
  };

  std::deque<Study>& studies_of(const SharedUse& use, const LaunchRecord& launch);
  std::string advice_on(const SourceLocation& line, Study& study, const LaunchRecord& launch);

  const DeviceProfile& device_;
  std::function<const binary::Declarations&()> declarations_;
  std::function<const source::Code&()> code_;
  std::map<std::tuple<std::string, std::uint64_t, int>, std::deque<Study>> studies_;  // by kernel, use and block size
  std::map<std::pair<std::string, std::uint32_t>, History> histories_;                // by kernel and address
};

// Has the report's bank conflicts explained and advised on as they are read. `program` must outlive the report.
void add_layout_advice(report::Report& report, runner::Program& program);

}  // namespace bankshot::repair
