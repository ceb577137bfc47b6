#pragma once

#include <fstream>
#include <map>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

#include "model/lanes.hpp"

namespace bankshot::truth {

using Row = std::map<std::string, std::string>;

// The rows of a table recorded on the H100: `table("launches.tsv")`.
inline std::vector<Row> table(const std::string& name) {
  std::ifstream file(BANKSHOT_SOURCE_DIR "/tests/truth/" + name);
  std::string header;
  if (!std::getline(file, header)) throw std::runtime_error("cannot read " + name);
  std::vector<Row> rows;
  for (std::string line; std::getline(file, line);) {
    std::istringstream columns(header), cells(line);
    Row& row = rows.emplace_back();
    for (std::string column; std::getline(columns, column, '\t');) std::getline(cells, row[column], '\t');
  }
  return rows;
}

struct Pattern {
  LaneMask lanes = 0;
  PerLane<std::uint64_t> address{};
};

// From 32 byte offsets, with -1 for an inactive lane.
inline Pattern pattern_of(const std::string& offsets) {
  Pattern pattern;
  std::istringstream text(offsets);
  for (int lane = 0, offset = 0; text >> offset; ++lane) {
    if (offset >= 0) pattern.lanes |= lane_bit(lane);
    pattern.address.at(lane) = offset;
  }
  return pattern;
}

}  // namespace bankshot::truth
