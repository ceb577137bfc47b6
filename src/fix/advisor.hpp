#pragma once

#include <functional>
#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "fix/search.hpp"
#include "model/finding.hpp"
#include "model/launch_record.hpp"

namespace bankshot::fix {

// Restates bank conflicts in terms of the arrays as declared, and ends each with the result of a search.
class Advisor {
 public:
  // `declarations` is called only once a finding needs them.
  Advisor(const DeviceProfile& device, std::function<const binary::Declarations&()> declarations)
      : device_(device), declarations_(std::move(declarations)) {}

  void annotate(Finding& finding, const LaunchRecord& launch);

 private:
  struct Study {
    Tile tile;
    Search found;
    std::map<SourceLocation, std::string> advice{};
  };

  // Of a tile over the launches of its kernel.
  struct History {
    int searches = 0;
    std::vector<Layout> winners{};
    std::map<SourceLocation, std::string> obstacles{};  // the latest advice on each line when no layout won
  };

  std::vector<Study>& studies_of(const SharedUse& use, const LaunchRecord& launch);
  std::string advice_on(const SourceLocation& line, const Study& study, const LaunchRecord& launch);
  Search search_for(const Tile& tile, const LaunchRecord& launch);

  const DeviceProfile& device_;
  std::function<const binary::Declarations&()> declarations_;
  std::map<std::tuple<std::string, std::uint64_t, int>, std::vector<Study>> studies_;  // by kernel, use and block size
  std::map<std::pair<std::string, std::uint32_t>, History> histories_;                 // by kernel and address
};

}  // namespace bankshot::fix
