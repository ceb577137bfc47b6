#include "inspect/arrays.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <numeric>
#include <utility>

#include "machine/flows.hpp"
#include "model/names.hpp"
#include "model/tensor_map.hpp"
#include "model/text.hpp"

namespace bankshot::inspect {
namespace {

constexpr std::size_t pointer_bytes = 8;
constexpr std::size_t map_bytes = 128;

template <typename T>
T read_at(std::span<const std::byte> bytes, std::size_t offset) {
  T value{};
  if (offset + sizeof value <= bytes.size()) std::memcpy(static_cast<void*>(&value), &bytes[offset], sizeof value);
  return value;
}

ArrayView view_of(const TensorMap& map) {
  using enum ElementType;
  constexpr std::array types{u8, u16, u32, s32, u64, s64, f16, f32, f64, bf16, f32, f32, f32};
  ArrayView view{.begin = map.address, .type = types[static_cast<std::size_t>(map.element) % types.size()]};
  for (int axis = std::min<int>(map.rank, TensorMap::max_rank); axis-- > 0;) {
    view.extents.push_back(static_cast<std::int64_t>(map.extent[axis]));
    view.strides.push_back(static_cast<std::int64_t>(map.stride_bytes[axis] / view.element_bytes()));
  }
  return view;
}

// "`table`" is `table`, and "cudaMalloc #3" can be typed as one word.
std::string plain_name(std::string name) {
  std::erase_if(name, [](char c) { return c == '`' || c == ' '; });
  return name;
}

void apply(const ArrayView& declared, ArrayView& view) {
  if (declared.type != ElementType::unknown) {
    if (view.type != ElementType::unknown && bytes_of(declared.type) != bytes_of(view.type)) view.extents.clear();
    view.type = declared.type;
  }
  if (declared.extents.empty()) return;
  view.set_rows({declared.extents.begin() + 1, declared.extents.end()});
  if (declared.extents.front() != 0) view.extents.front() = declared.extents.front();
}

}  // namespace

Arrays::Arrays(const machine::Grid& grid, std::span<const std::byte> parameters, std::span<const ArrayView> declared)
    : grid_(grid), signature_(signature_of(grid.program.info)) {
  add_declared_arguments(parameters);
  const bool are_declared = !views.empty();
  for (std::size_t index = 0; index < signature_.size() && !are_declared; ++index) {
    const auto [offset, bytes] = grid.program.info.parameters[index];
    add_parameter(index, parameters.subspan(offset, bytes));
  }
  of_parameters = views.size();
  grid.device.memory.for_each([this](const machine::Allocation& allocation) {
    if (allocation.kind != MemoryKind::internal)
      views.push_back({plain_name(allocation.name), allocation.region.begin, allocation.region.bytes});
  });

  for (ArrayView& view : views) {
    for (const ArrayView& word : declared)
      if (word.name == view.name) apply(word, view);
    shaped_.push_back(!view.extents.empty());
  }
  // Of those that start at one address, find() takes the last: the first parameter.
  by_address_.resize(views.size());
  std::iota(by_address_.begin(), by_address_.end(), 0);
  std::ranges::sort(by_address_, {}, [this](int index) { return std::pair(views[index].begin, -index); });
}

bool Arrays::add(ArrayView view, std::uint64_t parameter_offset) {
  const auto allocation = grid_.device.memory.find(view.begin);
  if (!allocation || allocation->kind == MemoryKind::internal) return false;
  view.bytes = allocation->region.begin + allocation->region.bytes - view.begin;
  views.push_back(std::move(view));
  offsets_.push_back(parameter_offset);
  return true;
}

void Arrays::add_declared_arguments(std::span<const std::byte> parameters) {
  const std::string kernel = plain_function_name(grid_.program.info.symbol);
  const std::vector<Parameter>& layout = grid_.program.info.parameters;
  for (ArrayView view : inquiry::arguments_declared_for(kernel.substr(kernel.rfind(':') + 1))) {
    if (inquiry::is_by_position(view)) {
      if (view.begin > layout.size()) continue;
      const auto [offset, bytes] = layout[view.begin - 1];
      signature_[view.begin - 1].name = view.name;
      view.begin = bytes < pointer_bytes ? 0 : read_at<std::uint64_t>(parameters, offset);
      add(view, offset);
      continue;
    }
    std::size_t offset = 0;
    const auto is_free_match = [&] {
      return read_at<std::uint64_t>(parameters, offset) == view.begin && std::ranges::count(offsets_, offset) == 0;
    };
    while (offset < parameters.size() && !is_free_match()) offset += pointer_bytes;
    if (offset < parameters.size()) add(view, offset);
  }
}

void Arrays::add_parameter(std::size_t index, std::span<const std::byte> bytes) {
  const NamedParameter& parameter = signature_[index];
  const std::size_t first_view = views.size();
  const std::uint64_t start = grid_.program.info.parameters[index].offset;
  const bool is_structure = bytes.size() > pointer_bytes;
  for (std::size_t offset = 0; offset < bytes.size(); offset += sizeof(std::int32_t)) {
    const bool is_map =
        offset + map_bytes <= bytes.size() && read_at<std::uint32_t>(bytes, offset) == TensorMap::valid_magic;
    ArrayView view =
        is_map ? view_of(read_at<TensorMap>(bytes, offset)) : ArrayView{.begin = read_at<std::uint64_t>(bytes, offset)};
    view.name = format("{}@{}", parameter.name, offset);
    if ((start + offset) % pointer_bytes == 0 && add(view, start + offset))
      offset += (is_map ? map_bytes : pointer_bytes) - sizeof(std::int32_t);
    else if (is_structure || offset == 0)
      integers.push_back(read_at<std::int32_t>(bytes, offset));
  }

  if (views.size() != first_view + 1) return;
  ArrayView& view = views.back();
  view.name = parameter.name;
  if (is_structure || parameter.elements.type == ElementType::unknown) return;
  view.type = parameter.elements.type;
  Subscripts rows = parameter.rows;
  if (parameter.elements.count > 1) rows.push_back(parameter.elements.count);
  if (!rows.empty()) view.set_rows(rows);
}

int Arrays::find(std::uint64_t address, const Site* site) const {
  if (site != nullptr) {
    const machine::Provenance& provenance = grid_.program.flows->by_site[site->id].provenance;
    const auto own = std::ranges::find(offsets_, provenance.start) - offsets_.begin();
    if (provenance.kind == machine::Provenance::Kind::parameter && own < std::ssize(offsets_) &&
        views[own].holds(address))
      return static_cast<int>(own);
  }
  const auto after =
      std::ranges::upper_bound(by_address_, address, {}, [this](int index) { return views[index].begin; });
  if (after == by_address_.begin() || !views[after[-1]].holds(address)) return none;
  // Slices of one tensor, such as q, k and v, lie in one another's gaps.
  const auto is_element_of = [&](const ArrayView& view) {
    return view.extents.empty() || view.address_of(view.subscripts_of(address)).has_value();
  };
  const auto is_slice = [&](int index) { return std::cmp_less(index, of_parameters) && views[index].holds(address); };
  const bool overlap = after - by_address_.begin() > 1 && is_slice(after[-2]);
  for (auto next = after; overlap && next != by_address_.begin() && is_slice(next[-1]); --next)
    if (is_element_of(views[next[-1]])) return next[-1];
  return after[-1];
}

int Arrays::find(const std::string& name) const {
  const auto found = std::ranges::find(views, name, &ArrayView::name);
  return found == views.end() ? none : static_cast<int>(found - views.begin());
}

bool Arrays::is_accessed(int array, bool by_writing) const {
  const machine::Provenance own{machine::Provenance::Kind::parameter, offsets_[array]};
  return std::ranges::any_of(grid_.program.info.sites, [&](const Site& site) {
    return writes(site.kind) == by_writing && grid_.program.flows->by_site[site.id].provenance == own;
  });
}

std::string Arrays::parameter_at(std::uint64_t address) const {
  const std::vector<Parameter>& layout = grid_.program.info.parameters;
  for (std::size_t index = 0; index < layout.size(); ++index) {
    const std::uint64_t within = address - grid_.program.flows->parameters - layout[index].offset;
    if (within >= layout[index].bytes) continue;
    return layout[index].bytes > pointer_bytes ? format("{}@{}", signature_[index].name, within)
                                               : signature_[index].name;
  }
  return "";
}

}  // namespace bankshot::inspect
