#include "layout/sketch.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <sstream>
#include <utility>

#include "layout/wording.hpp"
#include "model/error.hpp"
#include "model/text.hpp"
#include "source/types.hpp"
#include "source/values.hpp"

namespace bankshot::layout {
namespace {

using source::Code;
using source::Node;
using source::size_of_type;

constexpr std::uint32_t most_bytes = 256 << 10;
constexpr std::uint32_t matrix_row_bytes = 16;
constexpr std::uint32_t matrix_rows = 8;
constexpr std::uint32_t widest_swizzle = 128;
constexpr std::uint32_t product_bytes = 32;  // of each row, in one wgmma
constexpr int turns = 32;                    // the values of `i`

std::uint32_t checked_size(const std::string& type) {
  const auto size = size_of_type(type);
  if (!size || !std::has_single_bit(*size) || *size > 16)
    throw Error(format("`{}` is not a type of 1, 2, 4, 8 or 16 bytes, such as half, float, double or float4", type));
  return *size;
}

// Frameworks have names of their own, such as `float8_e4m3fn`.
std::string in_cuda(const std::string& type) {
  const Elements elements = elements_named(type);
  const bool is_cpp = type.starts_with("__") || type.starts_with("nv_") || type.ends_with("_t") ||
                      type.find("::") != std::string::npos || type.find_first_of("0123456789") == std::string::npos;
  if (is_cpp || elements.count != 1 || elements.type == ElementType::unknown) return type;
  const std::string_view name = name_of(elements.type);
  if (name.starts_with("fp8") || name == "bfloat16") return format("__nv_{}", name);
  return name.find("int") != std::string_view::npos && name != "int" ? format("{}_t", name) : std::string(name);
}

std::vector<std::uint32_t> parse_extents(const std::string& shape) {
  std::vector<std::uint32_t> extents;
  std::uint64_t elements = 1;
  std::istringstream words(shape + 'x');
  for (std::string word; std::getline(words, word, 'x');) {
    const bool is_number =
        !word.empty() && word.size() < 7 && word.find_first_not_of("0123456789") == std::string::npos;
    extents.push_back(is_number ? std::stoi(word) : 0);
    if (extents.back() == 0) throw Error(format("`{}` is neither a shape such as 32x32 nor a CuTe layout", shape));
    elements = std::min<std::uint64_t>(elements * extents.back(), most_bytes + 1);
  }
  if (elements > most_bytes) throw Error(format("a tile of {} is more than any GPU's shared memory", shape));
  return extents;
}

CuteLayout compact(const std::vector<std::uint32_t>& extents, bool column_major) {
  CuteLayout layout{.modes = std::vector<CuteLayout::Mode>(extents.size())};
  std::uint32_t stride = 1;
  for (std::size_t i = 0; i < extents.size(); ++i) {
    const std::size_t mode = column_major ? i : extents.size() - 1 - i;
    layout.modes[mode] = {{extents[mode], stride}};
    stride *= extents[mode];
  }
  return layout;
}

// The subscripts of "tile[a][b]" or "[a][b]"; or an expression without any, alone.
std::vector<const Node*> indices_in(Code& code, const std::string& expression) {
  const source::SourceFile& file =
      code.add("", format("int value = {}{};", expression.starts_with('[') ? "tile" : "", expression));
  const source::Variable* variable = code.resolve({code.named("value").front()});
  if (variable == nullptr || variable->value == nullptr || variable->value->end + 1 != file.text().size() ||
      std::ranges::count(file.nodes(), "ERROR", &Node::kind) != 0)
    throw Error(format("`{}` is not an index such as `[lane][i]` or `lane * 32 + i`", expression));
  std::vector<const Node*> indices;
  for (const Node* node = variable->value; node->is("subscript_expression"); node = node->child("argument")) {
    const std::vector<const Node*>& inside = node->child("indices")->children;
    indices.insert(indices.begin(), inside.begin(), inside.end());
  }
  return indices.empty() ? std::vector{variable->value} : indices;
}

}  // namespace

Sketch::Sketch(const std::string& type, const std::string& shape, bool column_major) {
  tile_ = {.name = "tile",
           .declaration = {.name = "tile", .element_type = in_cuda(type)},
           .unit = checked_size(in_cuda(type))};
  tile_.declaration.element_bytes = tile_.unit;
  is_printed_ = shape.find(':') != std::string::npos;
  tile_.cute = is_printed_ || column_major;
  places_ = is_printed_ ? CuteLayout::parse(shape, tile_.unit) : compact(parse_extents(shape), column_major);
  tile_.declaration.extents = tile_.cute ? std::vector{places_.cosize()} : parse_extents(shape);
  tile_.swizzle = places_.swizzle;
  tile_.bytes = places_.cosize() * tile_.unit;
  if (tile_.bytes > most_bytes)
    throw Error(format("a tile of {} bytes is more than any GPU's shared memory", with_commas(tile_.bytes)));
}

std::string Sketch::cut_into_panels() {
  const std::uint32_t columns = row_elements(), row = columns * tile_.unit;
  const std::uint32_t width = std::min(widest_swizzle, row & -row) / tile_.unit;
  const std::size_t rank = places_.modes.size();
  if (is_printed_ || rank < 2 || width == columns || width * tile_.unit < product_bytes) return "";
  CuteLayout::Mode &along = places_.modes[tile_.cute ? 0 : rank - 1],
                   &across = places_.modes[tile_.cute ? 1 : rank - 2];
  if (along.front().extent != columns) return "";
  const std::uint32_t rows = across.front().extent, panels = columns / width;
  along = {{width, 1}, {panels, width * rows}};
  across = {{rows, width}};
  if (!tile_.cute) {
    tile_.declaration.extents.resize(rank - 2);
    tile_.declaration.extents.insert(tile_.declaration.extents.end(), {panels, rows, width});
    panel_index_ = format("column / {0} * {1} + row * {0} + column % {0}", width, width * rows);
  }
  return format(
      "TMA and wgmma swizzle rows of 32, 64 or 128 bytes, so the tile is {} panels of {} {}, one after the other. "
      "Each is a box of its own to TMA.",
      panels, width, tile_.cute ? "rows" : "columns");
}

void Sketch::add_access(const std::string& access) {
  ++accesses_;
  if (access.starts_with("ldmatrix") || access.starts_with("stmatrix")) return add_matrix_access(access);
  if (access.starts_with("cp.async") && !access.starts_with("cp.async.bulk")) return add_async_copy(access);
  if (access == "tma" || access == "TMA" || access.starts_with("cp.async.bulk")) return add_bulk_access("TMA");
  if (access.starts_with("wgmma")) return add_bulk_access("wgmma");
  AccessForm form{AccessKind::load, tile_.unit};
  std::string rest = access;
  while (true) {
    rest.erase(0, rest.find_first_not_of(' '));
    const std::string word = rest.substr(0, rest.find_first_of(" :"));
    if (word == "store" || word == "atomic")
      form.kind = word == "store" ? AccessKind::store : AccessKind::atomic;
    else if (size_of_type(word))
      form.width = checked_size(word);
    else if (word != "load")
      return add_indexed_access(form, rest);
    rest.erase(0, word.size() + 1);
  }
}

// The elements that lie side by side.
std::uint32_t Sketch::row_elements() const {
  for (const CuteLayout::Mode& mode : places_.modes)
    for (const CuteLayout::Step& step : mode)
      if (step.stride == 1 && step.extent > 1) return step.extent;
  return 1;
}

// "cp.async", "cp.async.ca float2 [i][2 * lane]". Without an index, the lanes fill the tile in order.
void Sketch::add_async_copy(std::string access) {
  const auto take_word = [&] {
    const std::string word = access.substr(0, access.find_first_of(" ["));
    access.erase(0, access.find_first_not_of(' ', word.size()));
    return word;
  };
  const std::string opcode = take_word();
  const std::uint32_t width =
      size_of_type(access.substr(0, access.find_first_of(" ["))) ? checked_size(take_word()) : 16;
  const bool is_cached =
      opcode.find(".ca") != std::string::npos || (width < 16 && opcode.find(".cg") == std::string::npos);
  if (width < std::max(is_cached ? 4U : 16U, tile_.unit))
    throw Error("cp.async.ca copies 4, 8 or 16 bytes for each lane, and cp.async.cg 16");
  add_indexed_access({AccessKind::async_store, width, AtomicForm::native, is_cached ? CacheHint::ca : CacheHint::cg},
                     access.empty() ? format("(32 * i + lane) * {}", width / tile_.unit) : access);
}

void Sketch::check_for_wgmma() const {
  using enum ElementType;
  const std::string& type = tile_.declaration.element_type;
  constexpr std::array factors{f16, bf16, f32, e4m3, e5m2, s8, u8};
  if (const Elements elements = elements_named(type);
      elements.count != 1 || std::ranges::count(factors, elements.type) == 0)
    throw Error(format("wgmma multiplies half, bfloat16, float (as tf32), fp8 and int8, but not `{}`", type));
  std::uint32_t rows = 1;
  for (const CuteLayout::Mode& mode : places_.modes)
    for (const CuteLayout::Step& step : mode)
      if (step.stride == row_elements()) rows *= step.extent;
  if (rows % matrix_rows != 0)
    throw Error(format("wgmma reads rows in eights, and this tile has {} side by side", counted(rows, "row")));
}

// Neither goes through the lanes, so neither has conflicts. They limit the layouts that the other accesses can have.
void Sketch::add_bulk_access(const std::string& name) {
  constexpr std::uint32_t longest_box = 256;
  const std::uint32_t row = row_elements() * tile_.unit;
  const bool can_swizzle = std::has_single_bit(row) && row >= matrix_row_bytes && row <= widest_swizzle;
  if (name == "wgmma" && !can_swizzle)
    throw Error(
        format("wgmma needs rows of 16, 32, 64 or 128 bytes, and these have {}: cut the tile into panels of {} columns",
               row, std::min(widest_swizzle, std::max(row & -row, matrix_row_bytes)) / tile_.unit));
  if (row % matrix_row_bytes != 0 || row_elements() > longest_box)
    throw Error(format("TMA needs rows of at most {} elements and a multiple of 16 bytes, and these have {} bytes",
                       longest_box, row));
  if (name == "wgmma") check_for_wgmma();
  tile_.bulk = true;
  feeds_wgmma_ |= name == "wgmma";
}

std::optional<Layout> Sketch::hardware_swizzle() const {
  for (const Layout& layout : candidates_for(tile_))
    if (matrix_row_bytes << layout.swizzle.bits == row_elements() * tile_.unit && layout.swizzle != tile_.swizzle)
      return layout;
  return std::nullopt;
}

// Every 8x8 matrix of the first two modes, in blocks of 2x2 as the operands of mma are.
void Sketch::add_matrix_access(const std::string& opcode) {
  const std::uint32_t row = matrix_row_bytes / tile_.unit;
  const bool is_matrix = places_.modes.size() >= 2;
  const std::size_t along = is_matrix && places_.modes[0].front().stride == 1 && places_.extent(0) > 1 ? 0 : 1;
  const auto element = [&](std::uint32_t across, std::uint32_t within) {
    return places_.offset(along == 0 ? std::vector{within, across} : std::vector{across, within});
  };
  if (!is_matrix || places_.extent(along) % row != 0 || places_.extent(1 - along) % matrix_rows != 0 ||
      element(0, row - 1) != row - 1)
    throw Error(format("{} needs a tile of whole 8x8 matrices, each row of which is 16 consecutive bytes", opcode));

  const std::size_t matrices = opcode.find(".x1") != std::string::npos   ? 1
                               : opcode.find(".x2") != std::string::npos ? 2
                                                                         : 4;
  const AccessForm form{opcode.starts_with("ld") ? AccessKind::matrix_load : AccessKind::matrix_store,
                        matrix_row_bytes};
  const std::uint32_t height = places_.extent(1 - along), width = places_.extent(along);
  std::vector<std::uint32_t> elements;
  for (std::uint32_t top = 0; top < height; top += 2 * matrix_rows) {
    for (std::uint32_t left = 0; left < width; left += row) {
      for (std::uint32_t line = top; line < std::min(top + 2 * matrix_rows, height); ++line) {
        elements.push_back(element(line, left));
        if (elements.size() == matrices * matrix_rows) add_pattern(form, std::exchange(elements, {}));
      }
    }
  }
  if (!elements.empty()) add_pattern(form, elements);
}

// `i` counts up from 0 for as long as every lane stays in the tile.
void Sketch::add_indexed_access(AccessForm form, const std::string& expression) {
  Code code;
  const std::vector<const Node*> indices = indices_in(code, expression);
  const bool is_flat = indices.size() == 1;
  if (!is_flat && indices.size() != places_.modes.size())
    throw Error(format("`{}` needs one flat index, or {} subscripts", expression, places_.modes.size()));

  for (int i = 0; i < (code.named("i").empty() ? 1 : turns); ++i) {
    std::vector<std::uint32_t> elements;
    for (int lane = 0; lane < warp_size; ++lane) {
      source::Values values(code);
      values.assume("lane", lane);
      values.assume("threadIdx.x", lane);
      values.assume("i", i);
      std::vector<std::uint32_t> coordinates;
      for (const Node* index : indices) {
        const auto value = values.of({index}).value();
        if (!value)
          throw Error(format("cannot work out `{}`: an index may use integers, `lane` and `i`", index->text()));
        const std::int64_t extent = is_flat ? places_.cosize() : places_.extent(coordinates.size());
        if (*value < 0 || *value >= extent) {
          if (i > 0) return;
          throw Error(format("`{}` is {} for lane {}, which is outside the tile", index->text(), *value, lane));
        }
        coordinates.push_back(*value);
      }
      elements.push_back(is_flat ? places_.swizzle(coordinates.front()) : places_.offset(coordinates));
    }
    add_pattern(form, elements);
  }
}

void Sketch::add_pattern(const AccessForm& form, const std::vector<std::uint32_t>& elements) {
  const std::uint32_t base = elements.front() * tile_.unit;
  AccessPattern pattern{.source = {"", accesses_},
                        .form = form,
                        .vector_bytes = form.width,
                        .lanes = lanes_below(static_cast<int>(elements.size())),
                        .bases = {base},
                        .times = 1};
  for (const int lane : each_lane(pattern.lanes)) {
    const std::uint32_t byte = elements[lane] * tile_.unit;
    if (byte % form.width != 0 || byte + form.width > tile_.bytes) {
      throw Error(format("access {} has lane {} take {} bytes at byte {}, which is misaligned or past the end",
                         accesses_, lane, form.width, byte));
    }
    pattern.offsets[lane] = static_cast<std::int32_t>(byte - base);
    if (form.kind != AccessKind::async_store) continue;
    // The tile is a part of a wide matrix.
    constexpr std::uint64_t source_pitch = 1 << 14;
    const std::uint32_t element = places_.swizzle(elements[lane]);
    pattern.copied_from.push_back(element / row_elements() * source_pitch + element % row_elements() * tile_.unit);
  }
  tile_.patterns.push_back(std::move(pattern));
}

std::string Sketch::code_for(const Layout& layout) const {
  using Kind = Layout::Kind;
  const std::string& type = tile_.declaration.element_type;
  const bool has_vectors =
      std::ranges::any_of(tile_.patterns, [&](const auto& any) { return any.form.width > tile_.unit; });
  const std::uint32_t alignment = tile_.bulk ? 128 << layout.swizzle.bits : has_vectors ? 16 : 0;
  const std::string declaration =
      format("__shared__ {}{} tile", alignment != 0 ? format("__align__({}) ", alignment) : "", type);
  if (tile_.cute) {
    CuteLayout changed = places_;
    if (layout.kind == Kind::swizzle) changed.swizzle = layout.swizzle;
    for (CuteLayout::Mode& mode : changed.modes)
      for (CuteLayout::Step& step : mode)
        if (step.stride % layout.from == 0) step.stride = step.stride / layout.from * layout.to;
    if (layout.kind == Kind::skew) return "";
    return format("auto layout = {};\n{}[cosize_v<decltype(layout)>];", changed.code(), declaration);
  }
  if (layout.kind == Kind::dimension || layout.kind == Kind::swap) {
    std::string code = declaration;
    for (const std::uint32_t extent : layout.extents_for(tile_)) code += format("[{}]", extent);
    return code + (layout.kind == Kind::swap ? ";  // with the last two subscripts swapped" : ";");
  }
  return format(
      "__device__ constexpr unsigned tile_index(unsigned i) {{ return {}; }}\n"
      "{}[{}];  // element i{} is tile[tile_index(i)]",
      index_formula(layout, "i"), declaration, layout.bytes_for(tile_) / tile_.unit,
      !panel_index_.empty() ? " = " + panel_index_
      : layout.unpadding()  ? format(", counted in rows of {},", layout.to)
      : tile_.is_flat()     ? ""
                            : ", counted row by row,");
}

}  // namespace bankshot::layout
