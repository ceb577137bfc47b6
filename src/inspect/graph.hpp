#pragma once

#include <bitset>
#include <cstdint>
#include <deque>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/inquiry.hpp"

namespace bankshot::inspect {

using NodeId = std::uint32_t;
using StageId = std::uint32_t;

// One number on the way to an element. Moves are left out.
struct Node {
  enum class Kind : std::uint8_t {
    constant,  // its child, if it has one, is the test of data that may have chosen it
    parameter,
    input,
    unwritten,
    unseen,
    add,
    subtract,
    multiply,
    multiply_add,
    dot,  // a sum, and then the two factors of each product to add to it
    divide,
    negate,
    maximum,
    minimum,
    convert,
    function,  // any other; it has a name
  };

  Kind kind = Kind::constant;
  ElementType type = ElementType::unknown;
  bool is_shown = false;  // its stage has counted it among its values
  std::uint16_t thread = 0;
  std::int32_t array = 0;  // of an input
  StageId stage = 0;       // that computed it, or that read it
  std::uint32_t first_child = 0;
  std::uint32_t children = 0;
  std::uint32_t name = 0;      // an index into Graph::names
  std::uint64_t position = 0;  // of an input, its address; of the rest, the moment at which it was computed
  std::optional<double> value{};
};

// The values that a stage hands on.
struct Spread {
  std::uint64_t count = 0;
  std::uint64_t not_numbers = 0;
  double least = std::numeric_limits<double>::infinity();
  double most = -std::numeric_limits<double>::infinity();

  void add(double value);
  std::string text() const;
};

// All that one line does in one way for an element. The stages are few, however many the nodes.
struct Stage {
  static constexpr std::size_t most_threads = 1024;

  inquiry::TraceStep::Kind kind{};
  const Stack* stack = nullptr;
  std::vector<std::string> operations{};
  std::bitset<most_threads> threads{};
  std::int32_t array = -1;
  std::uint64_t shared_array = 0;
  bool reads_global = false;
  ByteSet global{};
  ByteSet shared{};
  Spread values{};
  std::vector<StageId> earlier{};

  void draws_on(StageId stage);
  std::string line() const;  // "line 20"
};

// What an element was made from.
struct Graph {
  static constexpr std::size_t most_nodes = 3'000'000;
  static constexpr std::size_t most_children = 24'000'000;

  std::deque<Node> nodes;
  std::deque<NodeId> children;
  std::vector<std::string> names{""};
  std::deque<Stage> stages{1};             // the first stands for the element itself
  std::map<std::int32_t, ByteSet> inputs;  // by array
  bool is_cut = false;                     // there were too many nodes

  NodeId child(const Node& node, std::uint32_t index) const { return children[node.first_child + index]; }
  // Past any conversions.
  NodeId unconverted(NodeId id) const;
};

}  // namespace bankshot::inspect
