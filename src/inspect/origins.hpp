#pragma once

#include <string>
#include <vector>

#include "inspect/arrays.hpp"
#include "inspect/graph.hpp"

namespace bankshot::inspect {

// Gives a value to each sum that an atomic made, where those of its terms are known.
void work_out_atomics(Graph& graph);

// Sentences on where the NaN or the infinity arose that the root is, or that decided it; and on what chose a constant.
std::vector<std::string> notes_on_origins(NodeId root, const Graph& graph, const Arrays& arrays, Dim3 block);

}  // namespace bankshot::inspect
