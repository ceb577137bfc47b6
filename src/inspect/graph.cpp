#include "inspect/graph.hpp"

#include <algorithm>
#include <cmath>

#include "model/library_paths.hpp"
#include "model/text.hpp"

namespace bankshot::inspect {

void Spread::add(double value) {
  ++count;
  not_numbers += std::isnan(value) ? 1 : 0;
  least = std::fmin(least, value);
  most = std::fmax(most, value);
}

std::string Spread::text() const {
  if (count <= 1) return count == 0 ? "" : not_numbers != 0 ? "NaN" : text_of(least);
  const std::string all = counted(count, "value");
  if (not_numbers == count) return all + ", all NaN";
  const std::string numbers = least == most ? format("{} {}", not_numbers == 0 ? "all" : "the rest", text_of(least, 4))
                                            : format("{}from {} to {}", not_numbers == 0 ? "" : "the rest ",
                                                     text_of(least, 4), text_of(most, 4));
  if (not_numbers != 0) return format("{}: {} NaN, {}", all, with_commas(not_numbers), numbers);
  return format("{}{} {}", all, least == most ? "," : "", numbers);
}

void Stage::draws_on(StageId stage) {
  if (std::ranges::find(earlier, stage) == earlier.end()) earlier.push_back(stage);
}

std::string Stage::line() const {
  if (stack == nullptr) return "the store";
  const SourceLocation place = lead_of(*stack);
  return is_generated(place.file) ? "a generated line" : format("line {}", place.line);
}

NodeId Graph::unconverted(NodeId id) const {
  while (nodes[id].kind == Node::Kind::convert && nodes[id].children == 1) id = child(nodes[id], 0);
  return id;
}

}  // namespace bankshot::inspect
