#pragma once

#include <deque>
#include <map>
#include <optional>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "inspect/ancestry.hpp"
#include "inspect/arrays.hpp"
#include "inspect/graph.hpp"

namespace bankshot::inspect {

// Adds to a graph what the tape of one cluster says about an element.
class GraphBuilder {
 public:
  GraphBuilder(Graph& graph, const Tape& tape, const Arrays& arrays, const machine::Grid& grid)
      : graph_(graph), tape_(tape), arrays_(arrays), grid_(grid) {}

  struct Root {
    NodeId node = 0;
    // If the cluster only updated the element: the child that stands for what it held before, in Graph::children.
    std::optional<std::uint32_t> before{};
  };

  // `first_bits` are those that the element had when the launch began.
  Root build(Location element, ElementType type, std::uint64_t first_bits);

 private:
  // A node that has no children yet.
  struct Pending {
    NodeId node;
    Source source;
  };

  NodeId element(Bytes bytes, ElementType type, StageId reader);
  NodeId node_of(const Source& source, ElementType type, StageId reader);
  NodeId input_node(const Source& source, ElementType type, StageId reader);
  NodeId computed_node(Source source, ElementType type, StageId reader, bool has_value = true);
  void add_choice(NodeId constant, const Source& source, StepId used, StageId reader);
  NodeId add(const Node& node);
  void adopt(NodeId parent, const std::vector<NodeId>& children);
  std::uint32_t name_for(std::string_view name);

  std::vector<NodeId> operands_of(const Node& node, const Source& source);
  std::vector<NodeId> factors_of(Node& node, const Source& source);
  std::vector<NodeId> parts_of_update(const Node& node, const Source& source);

  // Returns the earliest stage, which the source hands its value to.
  StageId follow_hops(StageId reader, int bytes);
  StageId visit(inquiry::TraceStep::Kind kind, const Hop& hop, int bytes, StageId reader);
  StageId stage_for(inquiry::TraceStep::Kind kind, const Step& step, int array, std::uint64_t shared_array);

  Graph& graph_;
  const Tape& tape_;
  const Arrays& arrays_;
  const machine::Grid& grid_;
  Ancestry ancestry_{tape_};
  std::deque<Pending> pending_;
  std::unordered_map<std::uint64_t, NodeId> computed_;
  std::unordered_map<std::uint64_t, NodeId> inputs_;  // by address and array
  std::map<std::tuple<std::uint32_t, inquiry::TraceStep::Kind, int, std::uint64_t>, StageId> stages_;
  Location element_ = 0;
  std::uint64_t first_bits_ = 0;
  std::optional<std::uint32_t> before_;
};

}  // namespace bankshot::inspect
