#include "inspect/graph_builder.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <ranges>
#include <utility>

#include "model/text.hpp"

namespace bankshot::inspect {
namespace {

using Deed = inquiry::TraceStep::Kind;
using Kind = Node::Kind;
using Part = MatrixProduct::Part;

Kind kind_of(const Opcode& opcode, bool is_atomic) {
  using enum Node::Kind;
  static const std::map<std::string_view, Kind> kinds{
      {"add", add},    {"sub", subtract}, {"mul", multiply}, {"fma", multiply_add}, {"mad", multiply_add},
      {"div", divide}, {"neg", negate},   {"max", maximum},  {"min", minimum},      {"cvt", convert}};
  if (opcode.has("hi") || opcode.has("relu") || opcode.has("pack") || opcode.has("abs") || opcode.has("sat"))
    return function;
  for (const std::string_view word : opcode.words()) {
    if (const auto found = kinds.find(word); found != kinds.end()) return found->second;
    if (!is_atomic && opcode.name() != "redux") break;
  }
  return function;
}

// Of the modifiers, only those that change which element goes where.
std::string short_name(const Opcode& opcode) {
  if (opcode.has("bulk")) return "TMA";
  std::string name(opcode.name());
  for (const std::string_view word : std::span(opcode.words()).subspan(1)) {
    const bool is_shape = name.ends_with("mma") && word.size() > 1 && word[0] == 'm' && word[1] <= '9';
    const bool is_of_wmma = name.starts_with("wmma") && (word == "load" || word == "store" || word == "mma");
    const bool is_layout =
        name.starts_with("wmma.") && !name.starts_with("wmma.mma") && (word == "row" || word == "col");
    const bool is_mode =
        (name == "shfl" && word != "sync") || (name == "cp" && word == "async") ||
        ((name == "atom" || name == "red" || name == "redux") && (word == "add" || word == "max" || word == "min"));
    if (is_shape || is_of_wmma || is_layout || is_mode || word == "trans") name += format(".{}", word);
  }
  return name;
}

ElementType type_of(Opcode::Type type) {
  return type.elements.type != ElementType::unknown ? type.elements.type : unsigned_of_bytes(type.bytes);
}

ElementType result_type(const Opcode& opcode) {
  return opcode.has("wide") ? unsigned_of_bytes(2 * opcode.result().bytes) : type_of(opcode.result());
}

}  // namespace

GraphBuilder::Root GraphBuilder::build(Location address, ElementType type, std::uint64_t first_bits) {
  element_ = address;
  first_bits_ = first_bits;
  const NodeId root = element({.spot = {.location = address}, .count = bytes_of(type), .before = the_end}, type, 0);
  for (; !pending_.empty(); pending_.pop_front()) {
    const auto [id, source] = pending_.front();
    Node& node = graph_.nodes[id];
    graph_.is_cut |= graph_.nodes.size() > Graph::most_nodes || graph_.children.size() > Graph::most_children;
    if (graph_.is_cut) break;
    if (source.kind == Source::Kind::updated) {
      adopt(id, parts_of_update(node, source));
      const Node& before = graph_.nodes[graph_.child(node, 0)];
      if (before.kind == Kind::input && before.position == element_) before_ = node.first_child;
    } else {
      const bool multiplies = is_product(tape_.flow_of(tape_.steps[source.step]));
      adopt(id, multiplies ? factors_of(node, source) : operands_of(node, source));
    }
  }
  return {root, before_};
}

NodeId GraphBuilder::add(const Node& node) {
  graph_.nodes.push_back(node);
  return graph_.nodes.size() - 1;
}

void GraphBuilder::adopt(NodeId parent, const std::vector<NodeId>& children) {
  graph_.nodes[parent].first_child = graph_.children.size();
  graph_.nodes[parent].children = children.size();
  graph_.children.insert(graph_.children.end(), children.begin(), children.end());
}

std::uint32_t GraphBuilder::name_for(std::string_view name) {
  const auto index = std::ranges::find(graph_.names, name) - graph_.names.begin();
  if (index == std::ssize(graph_.names)) graph_.names.emplace_back(name);
  return index;
}

// Its bytes may have taken different ways, and some may be the zeros that widened it.
NodeId GraphBuilder::element(Bytes bytes, ElementType type, StageId reader) {
  const Bytes whole = bytes;
  std::vector<NodeId> parts;
  std::optional<std::uint64_t> bits;
  Source source;
  StageId taker = reader;
  while (bytes.count > 0) {
    source = ancestry_.source_of(bytes);
    taker = follow_hops(reader, source.count);
    if (bytes.count == whole.count) bits = source.bits.value_or(0);
    if (source.kind != Source::Kind::constant)
      if (const NodeId part = node_of(source, type, taker); std::ranges::count(parts, part) == 0) parts.push_back(part);
    bytes.count -= source.count;
    if (bytes.spot.location != 0)
      bytes.spot.location += source.count;
    else
      bytes.spot.byte += source.count;
  }
  if (parts.size() == 1) return parts.front();
  if (whole.spot.location == 0)
    bits = tape_.bits_read(tape_.steps[whole.step], whole.spot.operand, whole.spot.lane) >> 8 * whole.spot.byte;
  const NodeId id = add({.kind = parts.empty() ? Kind::constant : Kind::function,
                         .type = type,
                         .stage = reader,
                         .name = name_for("pack"),
                         .value = value_of(type, *bits)});
  adopt(id, parts);
  const bool is_result = whole.before == the_end;
  if (parts.empty() && (is_result || std::isnan(*graph_.nodes[id].value))) {
    const auto store = std::ranges::find(ancestry_.hops() | std::views::reverse, Hop::Kind::store, &Hop::kind);
    add_choice(id, source, store.base() == ancestry_.hops().begin() ? whole.step : store->step, taker);
  }
  return id;
}

// `powf` returns its NaN by a branch, and so does `if (x < 0) y = 0` its 0.
void GraphBuilder::add_choice(NodeId constant, const Source& source, StepId used, StageId reader) {
  if (source.step == 0 || source.spot.location != 0) return;
  const int lane = source.spot.lane;
  const Decision* decision = tape_.decision_behind(source.step, used, lane);
  if (decision == nullptr) return;
  const Version& guard = tape_.versions[tape_.maker_of(decision->guard, lane)];
  if (guard.step == 0 || tape_.steps[guard.step].instruction->flow == 0 ||
      !tape_.flow_of(tape_.steps[guard.step]).is_pure())
    return;
  const NodeId test = computed_node({.kind = Source::Kind::computed, .step = guard.step, .spot = {guard.operand, lane}},
                                    ElementType::u8, reader, false);
  adopt(constant, {test});
}

NodeId GraphBuilder::node_of(const Source& source, ElementType type, StageId reader) {
  if (source.kind == Source::Kind::input) return input_node(source, type, reader);
  if (source.kind == Source::Kind::unwritten) return add({.kind = Kind::unwritten, .stage = reader});
  if (source.kind != Source::Kind::unseen) return computed_node(source, type, reader);
  const StageId stage = visit(Deed::computes, {.step = source.step, .lane = source.spot.lane}, 0, reader);
  return add({.kind = Kind::unseen, .stage = stage, .name = name_for(graph_.stages[stage].operations.back())});
}

NodeId GraphBuilder::input_node(const Source& source, ElementType type, StageId reader) {
  Location address = source.spot.location;
  const int array = arrays_.find(address, source.loaded_by);
  if (array == Arrays::none)
    return add({.kind = Kind::parameter,
                .name = name_for(arrays_.parameter_at(address)),
                .value = value_of(type, source.bits.value_or(0))});

  graph_.inputs[array].add({address, static_cast<std::uint64_t>(source.count)});
  const ArrayView& view = arrays_.views[array];
  address -= (address - view.begin) % view.element_bytes();
  // Two parameters may point to the same elements.
  constexpr int address_bits = 47;
  const auto [entry, is_new] = inputs_.try_emplace(address ^ static_cast<std::uint64_t>(array) << address_bits);
  if (!is_new) return entry->second;

  // A bf16 becomes a float by a mere shift.
  if (type == ElementType::f32 && source.count == 2) type = ElementType::bf16;
  if (view.type != ElementType::unknown) type = view.type;
  std::uint64_t bits = source.bits.value_or(0);
  bool is_known = true;
  if (!source.bits && tape_.writer_of(address, 1, the_end).write) {
    // No register held it, and memory no longer does.
    is_known = address == element_;
    bits = first_bits_;
  } else if (!source.bits || source.count < bytes_of(type))
    std::memcpy(&bits, reinterpret_cast<const void*>(address),
                std::min<std::size_t>(bytes_of(type), view.begin + view.bytes - address));
  return entry->second = add({.kind = Kind::input,
                              .type = type,
                              .array = array,
                              .stage = reader,
                              .position = address,
                              .value = is_known ? std::optional(value_of(type, bits)) : std::nullopt});
}

NodeId GraphBuilder::computed_node(Source source, ElementType type, StageId reader, bool has_value) {
  const Step& step = tape_.steps[source.step];
  const Opcode& opcode = ancestry_.opcode_of(step);
  const bool updates = source.kind == Source::Kind::updated;
  if (!opcode.types().empty()) type = result_type(opcode);
  const int size = bytes_of(type), within = source.spot.byte % size;
  source.spot.byte -= within;
  if (updates) source.spot.location -= within;

  const Deed deed = updates ? Deed::updates : is_product(tape_.flow_of(step)) ? Deed::multiplies : Deed::computes;
  const Hop hop{.step = source.step, .lane = source.spot.lane, .location = source.spot.location};
  const StageId stage = visit(deed, hop, size, reader);
  const std::uint64_t place = updates ? (source.record - step.first_record) << 8 | source.spot.byte % 256
                                      : source.spot.operand << 8 | source.spot.byte;
  const auto [entry, is_new] = computed_.try_emplace(moment_of(source.step, source.spot.lane) << 26 | place);
  if (is_new) {
    entry->second = add({.kind = kind_of(opcode, updates),
                         .type = type,
                         .thread = static_cast<std::uint16_t>(step.thread(source.spot.lane) %
                                                              (grid_.shape.warps_per_block * warp_size)),
                         .stage = stage,
                         .name = name_for(opcode.name()),
                         .position = moment_of(source.step, source.spot.lane)});
    if (!updates && has_value)
      graph_.nodes.back().value = value_of(type, source.whole_register >> 8 * source.spot.byte);
    // An atomic does not say what it made, but a load may.
    if (updates && source.bits && within == 0 && source.count >= size)
      graph_.nodes.back().value = value_of(type, *source.bits);
    pending_.push_back({entry->second, source});
  }
  Node& node = graph_.nodes[entry->second];
  if (stage != reader && node.value && !std::exchange(node.is_shown, true))
    graph_.stages[stage].values.add(*node.value);
  return entry->second;
}

std::vector<NodeId> GraphBuilder::operands_of(const Node& node, const Source& source) {
  const Step& step = tape_.steps[source.step];
  const Opcode& opcode = ancestry_.opcode_of(step);
  const std::string_view name = opcode.name();
  const bool crosses_lanes = name == "redux" || name == "vote" || name == "match";
  const Elements inputs = opcode.input().elements;
  const bool is_pair = opcode.result().elements.count == 2;
  const int half = is_pair ? source.spot.byte / bytes_of(node.type) : 0;

  std::vector<NodeId> children;
  for (int operand = 0; operand < step.instruction->operand_count - (crosses_lanes ? 1 : 0); ++operand) {
    const machine::Operand& input = step.instruction->operands[operand];
    // A pair that is converted from two registers has the first on top.
    if (!input.read || (is_pair && inputs.count == 1 && operand != 2 - half)) continue;
    ElementType type = type_of(opcode.input());
    if (input.lane_bytes == machine::Operand::predicate_bytes)
      type = ElementType::u8;
    else if (!is_floating(type) && (input.lane_bytes == 8) != (bytes_of(type) == 8))
      type = unsigned_of_bytes(input.lane_bytes);
    const int byte = inputs.count == 2 && input.lane_bytes != 0 ? half * bytes_of(type) : 0;
    const auto members =
        static_cast<LaneMask>(tape_.bits_read(step, step.instruction->operand_count - 1, source.spot.lane));
    for (const int lane : each_lane(crosses_lanes ? members & step.lanes : lane_bit(source.spot.lane)))
      children.push_back(element({source.step, {operand, lane, byte}, bytes_of(type)}, type, node.stage));
  }
  return children;
}

std::vector<NodeId> GraphBuilder::factors_of(Node& node, const Source& source) {
  const Step& step = tape_.steps[source.step];
  const std::optional<MatrixProduct>& product = ancestry_.product_of(step);
  if (!product) {
    node.kind = Kind::unseen;
    node.name = name_for(ancestry_.origin_of(step).opcode);
    return {};
  }
  const auto at = [&](Part part, int row, int column) {
    const ElementType type = product->type(part);
    return element({source.step, product->spot_of(part, row, column, tape_, step), bytes_of(type)}, type, node.stage);
  };
  const auto [row, column] = product->position_of(source.spot);
  node.kind = Kind::dot;
  std::vector<NodeId> children{product->adds(tape_, step) ? at(Part::c, row, column) : add({.value = 0})};
  for (int k = 0; k < product->columns(Part::a); ++k) {
    children.push_back(at(Part::a, row, k));
    if (product->negates()) {
      const NodeId negated = add({.kind = Kind::negate, .stage = node.stage});
      adopt(negated, {std::exchange(children.back(), negated)});
    }
    children.push_back(at(Part::b, k, column));
  }
  return children;
}

// What was there, and the operand.
std::vector<NodeId> GraphBuilder::parts_of_update(const Node& node, const Source& source) {
  const Step& step = tape_.steps[source.step];
  const int size = bytes_of(node.type), lane = source.spot.lane;
  const bool is_bulk = step.holds == Step::Records::copies;
  const Bytes before{source.step, {.location = source.spot.location}, size, moment_of(source.step, is_bulk ? 0 : lane)};
  Spot operand{};
  if (is_bulk) {
    operand.location = tape_.copies[source.record].from + source.spot.byte;
  } else {
    operand = register_of(tape_, step, tape_.accesses[source.record], lane, source.spot.byte);
    operand.operand += tape_.flow_of(step).data_count * (ancestry_.opcode_of(step).has("cas") ? 2 : 1);
  }
  return {element(before, node.type, node.stage), element({source.step, operand, size}, node.type, node.stage)};
}

StageId GraphBuilder::follow_hops(StageId reader, int bytes) {
  constexpr std::array deeds{Deed::shuffles, Deed::loads, Deed::stores, Deed::copies};
  for (const Hop& hop : ancestry_.hops()) {
    // Local memory and parameters are as good as registers.
    const Space space = space_at(hop.location);
    if (hop.kind != Hop::Kind::shuffle && space != Space::shared && arrays_.find(hop.location) == Arrays::none)
      continue;
    reader = visit(deeds[static_cast<int>(hop.kind)], hop, bytes, reader);
  }
  return reader;
}

StageId GraphBuilder::visit(Deed kind, const Hop& hop, int bytes, StageId reader) {
  const Step& step = tape_.steps[hop.step];
  const Location global = hop.from != 0 && space_at(hop.from) == Space::global ? hop.from : hop.location;
  const int array = arrays_.find(global, step.instruction->site);
  const Location shared = space_at(hop.location) == Space::shared ? hop.location : hop.from;
  const std::uint64_t offset = (shared - shared_location(0)) % std::max(grid_.shape.block_bytes, 1U);
  const bool is_shared = space_at(shared) == Space::shared;
  const StageId id = stage_for(kind, step, array, is_shared ? grid_.shared_array_at(offset).begin : 0);
  Stage& stage = graph_.stages[id];
  stage.threads.set(step.thread(hop.lane) % (grid_.shape.warps_per_block * warp_size));
  const auto size = static_cast<std::uint64_t>(bytes);
  if (array != Arrays::none) stage.global.add({global, size});
  stage.reads_global = global == hop.from;
  if (is_shared) stage.shared.add({offset, size});
  if (id != reader) graph_.stages[reader].draws_on(id);
  return id;
}

// The accesses of one line to different arrays stay apart, so that each factor has a branch of its own.
StageId GraphBuilder::stage_for(Deed kind, const Step& step, int array, std::uint64_t shared_array) {
  const auto [entry, is_new] = stages_.try_emplace({step.instruction->flow, kind, array, shared_array});
  if (!is_new) return entry->second;

  const Site* site = step.instruction->site;
  const Stack& stack = (site != nullptr ? site : ancestry_.origin_of(step).place)->stack;
  const std::vector<SourceLocation> lines = user_lines(stack);
  const auto same = std::find_if(graph_.stages.begin() + 1, graph_.stages.end(), [&](const Stage& stage) {
    return stage.kind == kind && stage.array == array && stage.shared_array == shared_array &&
           user_lines(*stage.stack) == lines;
  });
  entry->second = same - graph_.stages.begin();
  if (same == graph_.stages.end())
    graph_.stages.push_back({.kind = kind, .stack = &stack, .array = array, .shared_array = shared_array});
  std::vector<std::string>& operations = graph_.stages[entry->second].operations;
  if (const std::string name = short_name(ancestry_.opcode_of(step)); std::ranges::count(operations, name) == 0)
    operations.push_back(name);
  return entry->second;
}

}  // namespace bankshot::inspect
