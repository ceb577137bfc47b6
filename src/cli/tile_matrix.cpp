#include "cli/tile_matrix.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <map>
#include <set>
#include <utility>

#include "model/text.hpp"
#include "report/wording/tiles.hpp"

namespace bankshot::cli {
namespace {

using inquiry::Cell;
using inquiry::Matrix;
using Piece = inquiry::SharedSnapshot::Piece;

constexpr std::uint64_t plain_row_elements = 32;

class TileReader {
 public:
  TileReader(const inquiry::Answer& answer, ArrayView view, bool has_declared_type)
      : answer_(answer), shared_(*answer.shared), view_(std::move(view)) {
    for (const Region& range : shared_.touched) {
      const std::uint64_t begin = std::max(range.begin, view_.begin),
                          end = std::min(range.begin + range.bytes, view_.begin + view_.bytes);
      if (begin < end) touched_.push_back({begin, end - begin});
    }
    for (LaneOffsets access : shared_.accesses) {
      for (const int lane : each_lane(access.lanes)) {
        if (!view_.holds(access.at[lane])) access.lanes &= ~lane_bit(lane);
        access.at[lane] -= view_.begin;
      }
      if (access.lanes != 0) accesses_.push_back(access);
    }
    // The first access wins, if several hold an element.
    for (const auto& holder : shared_.holders)
      for (std::uint64_t byte = 0; byte < holder.range.bytes; ++byte)
        holders_.try_emplace(holder.range.begin + byte, &holder);
    type_ = has_declared_type || is_floating(view_.type) ? view_.type : type_of_contents();
  }

  // Where the source gives no shape, or TMA has its own, what the tile was copied from gives one.
  bool goes_by_origin() const { return view_.extents.empty() || shared_.by_tma; }

  std::vector<Matrix> by_origin() const {
    std::map<int, std::vector<Cell>> by_array;
    for (const auto [begin, bytes] : touched_)
      for (std::uint64_t at = begin; at < begin + bytes; at += bytes_of(type_))
        if (const Cell cell = cell_at(at); cell.array >= 0) by_array[cell.array].push_back(cell);
    std::vector<Matrix> matrices;
    for (const auto& [array, cells] : by_array) {
      Matrix matrix = arranged(answer_.arrays[array], cells);
      if (matrix.cells.empty()) return {};
      if (by_array.size() > 1 || view_.name == report::tritons_shared_array) matrix.name = answer_.arrays[array].name;
      matrices.push_back(std::move(matrix));
    }
    return matrices;
  }

  Matrix by_address(bool raw) const {
    // TMA and wgmma count their rows from a multiple of their period, wherever the tile starts.
    const std::array starts{touched_.front().begin - view_.begin, -view_.begin};
    const std::vector<ByteSwizzle> swizzles =
        raw || accesses_.empty() ? std::vector<ByteSwizzle>() : swizzles_behind(accesses_, starts);
    const ByteSwizzle swizzle = swizzles.empty() ? ByteSwizzle{} : swizzles.front();
    const std::uint64_t size = bytes_of(type_);
    std::uint64_t pitch =
        view_.extents.empty() ? pitch_behind(accesses_, swizzle) : view_.strides.front() * view_.element_bytes();
    const bool is_guessed = view_.guessed || (view_.extents.empty() && pitch != 0);
    if (pitch == 0 || pitch % size != 0)
      pitch = std::min(plain_row_elements, std::max<std::uint64_t>(view_.bytes / size, 1)) * size;

    // Of memory that nothing gives a shape, only what the line touches is known to be one tile.
    std::uint64_t first = 0, end = view_.bytes;
    if (view_.extents.empty() && view_.type == ElementType::unknown) {
      first = touched_.front().begin - view_.begin;
      end = touched_.back().begin + touched_.back().bytes - view_.begin;
    }
    const std::uint64_t used = is_dynamic() ? std::min(end, end_of_use()) : end;
    const bool is_trimmed = (used - first + pitch - 1) / pitch * pitch < end - first;
    end = used;
    Matrix matrix{view_.name == report::tritons_shared_array ? "tile" : view_.name, "shared memory", type_,
                  static_cast<int>((end - first + pitch - 1) / pitch), static_cast<int>(pitch / size)};
    if (first != 0) matrix.caption += format(" from byte {}", with_commas(first));
    if (is_trimmed) matrix.caption += " up to the last row in use";
    if (is_guessed) matrix.caption += ", with rows guessed from the indices";
    if (swizzle.bits != 0)
      matrix.caption +=
          format(", with this line's {} undone: {}", swizzle.is_skew ? "skew" : "swizzle", swizzle.text());
    if (!raw && swizzles.empty()) matrix.caption += ", as it lies";
    for (std::uint64_t index = 0; std::cmp_less(index, matrix.rows * matrix.columns); ++index)
      matrix.cells.push_back(cell_at(view_.begin + swizzle.applied(first + index * size)));
    return matrix;
  }

 private:
  // Then nothing says where the tile ends.
  bool is_dynamic() const {
    return std::ranges::any_of(answer_.shared_arrays, [this](const SharedArray& array) {
      return array.dynamic && view_.begin - array.address < array.bytes;
    });
  }

  // Of the bytes that have been written or that the line touches, from the start of the tile.
  std::uint64_t end_of_use() const {
    std::uint64_t end = touched_.back().begin + touched_.back().bytes;
    for (const Piece& piece : shared_.pieces)
      if (view_.holds(piece.range.begin)) end = std::max(end, piece.range.begin + piece.range.bytes);
    return end - view_.begin;
  }

  const Piece* piece_at(std::uint64_t address) const {
    const auto after =
        std::ranges::upper_bound(shared_.pieces, address, {}, [](const Piece& any) { return any.range.begin; });
    return after != shared_.pieces.begin() && after[-1].range.holds(address, 1) ? &after[-1] : nullptr;
  }

  ElementType type_of_contents() const {
    for (const auto [begin, bytes] : touched_) {
      for (std::uint64_t at = begin; at < begin + bytes; ++at) {
        const Piece* piece = piece_at(at);
        if (piece == nullptr) continue;
        const ElementType type = piece->array >= 0 ? answer_.arrays[piece->array].type : piece->type;
        if (is_floating(type) || (type != ElementType::unknown && view_.type == ElementType::unknown)) return type;
      }
    }
    return view_.type == ElementType::unknown ? ElementType::u32 : view_.type;
  }

  Cell cell_at(std::uint64_t address) const {
    const Piece* piece = view_.holds(address + bytes_of(type_) - 1) ? piece_at(address) : nullptr;
    Cell cell{.written = piece != nullptr};
    if (const auto holder = holders_.find(address); holder != holders_.end()) {
      cell.lane = holder->second->lane;
      cell.in_register = holder->second->in_register;
    }
    if (piece == nullptr) return cell;
    std::memcpy(&cell.bits, &shared_.bytes[address], bytes_of(type_));
    cell.array = piece->array;
    cell.address = piece->address + (address - piece->range.begin);
    return cell;
  }

  // Empty unless the cells are a whole rectangle of the array.
  Matrix arranged(const ArrayView& array, const std::vector<Cell>& cells) const {
    std::map<Subscripts, std::map<std::int64_t, Cell>> rows;
    std::set<std::int64_t> columns;
    for (const Cell& cell : cells) {
      Subscripts subscripts = array.subscripts_of(cell.address);
      const std::int64_t column = subscripts.back();
      subscripts.pop_back();
      columns.insert(column);
      rows[subscripts].emplace(column, cell);
    }
    if (array.extents.size() < 2 || rows.size() * columns.size() != cells.size()) return {};
    Matrix matrix{view_.name, format("shared memory, in the order of `{}`, which it is a copy of", array.name), type_,
                  static_cast<int>(rows.size()), static_cast<int>(columns.size())};
    for (const auto& [subscripts, row] : rows)
      for (const auto& [column, cell] : row) matrix.cells.push_back(cell);
    return matrix.cells.size() == cells.size() ? matrix : Matrix{};
  }

  const inquiry::Answer& answer_;
  const inquiry::SharedSnapshot& shared_;
  ArrayView view_;
  ElementType type_;
  std::vector<Region> touched_;
  std::vector<LaneOffsets> accesses_;  // from the start of the tile
  std::map<std::uint64_t, const inquiry::SharedSnapshot::Holder*> holders_;
};

}  // namespace

std::vector<Matrix> tiles_in(const inquiry::Answer& answer, const repair::SharedNames& names,
                             std::span<const ArrayView> declared, bool raw) {
  std::vector<Matrix> matrices;
  for (const ArrayView& view : names.within(answer.shared->touched, user_lines(answer.shared->stack))) {
    const auto word =
        std::ranges::find_if(declared, [&](const ArrayView& any) { return view.name.starts_with(any.name); });
    const TileReader reader(answer, view, word != declared.end() && word->type != ElementType::unknown);
    std::vector<Matrix> own = !raw && reader.goes_by_origin() ? reader.by_origin() : std::vector<Matrix>();
    if (own.empty()) own.push_back(reader.by_address(raw));
    std::ranges::move(own, std::back_inserter(matrices));
  }
  return matrices;
}

}  // namespace bankshot::cli
