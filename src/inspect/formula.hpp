#pragma once

#include <map>
#include <optional>
#include <string>

#include "inspect/arrays.hpp"
#include "inspect/graph.hpp"

// A graph in words.
namespace bankshot::inspect {

// "the sum of 64 products of a[3][0..63] and b[5][0..63]". Nothing if it would take more than a line or two.
std::optional<std::string> formula_of(NodeId node, const Graph& graph, const Arrays& arrays);

// For each stage that makes long sums or maxima, the first of them. What is too intricate in it goes by its line.
std::map<StageId, std::string> reductions_in(NodeId root, const Graph& graph, const Arrays& arrays);

}  // namespace bankshot::inspect
