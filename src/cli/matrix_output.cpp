#include "cli/matrix_output.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>
#include <map>

#include "model/error.hpp"
#include "model/text.hpp"

namespace bankshot::cli {
namespace {

using inquiry::Cell;
using inquiry::Matrix;
using Ink = report::Terminal::Ink;

constexpr int usual_rows = 16;
constexpr int digits = 4;
constexpr int label_width = 6;

std::string value_in(const Matrix& matrix, const Cell& cell) {
  return cell.written ? text_of(matrix.type, cell.bits, digits) : ".";
}

std::string holder_of(const Cell& cell) { return cell.lane < 0 ? "." : format("{}:{}", cell.lane, cell.in_register); }

std::size_t width_of(const Matrix& matrix, Window rows, Window columns) {
  std::size_t width = std::to_string(columns.last).size();
  for (int row = rows.first; row <= rows.last; ++row)
    for (int column = columns.first; column <= columns.last; ++column)
      width =
          std::max({width, value_in(matrix, matrix.at(row, column)).size(), holder_of(matrix.at(row, column)).size()});
  return width + 1;
}

std::string grid_of(const Matrix& matrix, Window rows, Window columns, const report::Terminal& terminal,
                    const std::function<std::string(const Cell&)>& word_for) {
  const std::size_t width = width_of(matrix, rows, columns);
  std::string heading(label_width, ' ');
  for (int column = columns.first; column <= columns.last; ++column) heading += format("{:>{}}", column, width);
  std::string text = terminal.paint(Ink::faint, heading) + '\n';
  for (int row = rows.first; row <= rows.last; ++row) {
    text += terminal.paint(Ink::faint, format("{:>{}} ", row, label_width - 1));
    for (int column = columns.first; column <= columns.last; ++column) {
      const std::string word = word_for(matrix.at(row, column)), padded = format("{:>{}}", word, width);
      text += word == "NaN" || word.ends_with("inf") ? terminal.paint(Ink::red, padded) : padded;
    }
    text += '\n';
  }
  return text;
}

// Empty unless they are copies of elements of one array; padding does not count.
std::string origins_of(const std::vector<Cell>& cells, std::span<const ArrayView> arrays, bool in_order) {
  std::map<int, std::vector<std::uint64_t>> by_array;
  for (const Cell& cell : cells)
    if (cell.array >= 0) by_array[cell.array].push_back(cell.address);
  if (by_array.size() != 1) return "";
  const auto& [array, addresses] = *by_array.begin();
  if (in_order) return arrays[array].sequence_of(addresses);
  ByteSet bytes;
  for (const std::uint64_t address : addresses) bytes.add({address, arrays[array].element_bytes()});
  return arrays[array].set_of(bytes.ranges());
}

std::string contents_of(const Matrix& matrix, std::span<const ArrayView> arrays, int first_row, int first_column) {
  std::vector<Cell> row, column;
  row.reserve(matrix.columns);
  column.reserve(matrix.rows);
  for (int index = 0; index < matrix.columns; ++index) row.push_back(matrix.at(first_row, index));
  for (int index = 0; index < matrix.rows; ++index) column.push_back(matrix.at(index, first_column));
  std::string text;
  if (const std::string all = origins_of(matrix.cells, arrays, false); !all.empty()) {
    text += format("  holds {}", all);
    const std::string along = origins_of(row, arrays, true), down = origins_of(column, arrays, true);
    if (matrix.rows > 1 && !along.empty() && !down.empty())
      text += format(": row {} is {}, and column {} is {}", first_row, along, first_column, down);
    text += '\n';
  }
  const auto count = [&](auto test) {
    return std::ranges::count_if(
        matrix.cells, [&](const Cell& cell) { return cell.written && test(value_of(matrix.type, cell.bits)); });
  };
  const auto unwritten = std::ranges::count(matrix.cells, false, &Cell::written);
  std::string oddities;
  for (const auto& [number, word] : {std::pair(count([](double value) { return std::isnan(value); }), "NaN"),
                                     std::pair(count([](double value) { return std::isinf(value); }), "infinite"),
                                     std::pair(unwritten, "never written (.)")})
    if (number != 0) oddities += format("{}{} {}", oddities.empty() ? "" : ", ", with_commas(number), word);
  return oddities.empty() ? text
                          : format("{}  of its {}: {}\n", text, counted(matrix.cells.size(), "element"), oddities);
}

}  // namespace

std::string matrix_text(const Matrix& matrix, std::span<const ArrayView> arrays, std::optional<Window> asked_rows,
                        std::optional<Window> asked_columns, const report::Terminal& terminal) {
  const std::string shape = format("{} x {} {}", matrix.rows, matrix.columns, name_of(matrix.type));
  Window rows = asked_rows.value_or(Window{0, usual_rows - 1}),
         columns = asked_columns.value_or(Window{0, matrix.columns});
  if (rows.first >= matrix.rows || columns.first >= matrix.columns)
    throw Error(format("`{}` has only rows 0..{} and columns 0..{}", matrix.name, matrix.rows - 1, matrix.columns - 1));
  rows.last = std::min(rows.last, matrix.rows - 1);
  columns.last = std::min(columns.last, matrix.columns - 1);
  constexpr int least_columns = 8;
  while (!asked_columns && columns.last >= least_columns &&
         label_width + width_of(matrix, rows, columns) * (columns.last + 1) > terminal.columns)
    columns.last = static_cast<int>(std::bit_floor(static_cast<unsigned>(columns.last))) - 1;

  std::string text = format("{} {}\n", terminal.paint(Ink::bold, report::printable(matrix.name) + ':'),
                            report::printable(format("{}, {}", shape, matrix.caption)));
  text += report::printable(contents_of(matrix, arrays, rows.first, columns.first));
  text += grid_of(matrix, rows, columns, terminal, [&](const Cell& cell) { return value_in(matrix, cell); });
  bool has_holders = false;
  for (int row = rows.first; row <= rows.last; ++row)
    for (int column = columns.first; column <= columns.last; ++column) has_holders |= matrix.at(row, column).lane >= 0;
  if (has_holders) text += "  held by lane:register:\n" + grid_of(matrix, rows, columns, terminal, holder_of);
  if ((!asked_rows && rows.last + 1 < matrix.rows) || (!asked_columns && columns.last + 1 < matrix.columns))
    text += terminal.paint(Ink::faint, "  --rows and --columns show the rest") + '\n';
  return text;
}

std::string npy_of(const Matrix& matrix) {
  using enum ElementType;
  const bool widens = matrix.type == bf16 || matrix.type == e4m3 || matrix.type == e5m2;
  const bool is_signed = matrix.type == s8 || matrix.type == s16 || matrix.type == s32 || matrix.type == s64;
  const int size = widens ? 4 : bytes_of(matrix.type);
  std::string header = format("{{'descr': '<{}{}', 'fortran_order': False, 'shape': ({}, {}), }}",
                              is_floating(matrix.type) ? 'f'
                              : is_signed              ? 'i'
                                                       : 'u',
                              size, matrix.rows, matrix.columns);
  constexpr std::size_t header_bytes = 118;  // with the ten before it, a multiple of 64
  header.resize(header_bytes - 1, ' ');
  std::string bytes = std::string("\x93NUMPY\x01", 7) + '\0' + static_cast<char>(header_bytes) + '\0' + header + '\n';
  for (const Cell& cell : matrix.cells) {
    const std::uint64_t bits =
        widens ? std::bit_cast<std::uint32_t>(static_cast<float>(value_of(matrix.type, cell.bits))) : cell.bits;
    bytes.append(reinterpret_cast<const char*>(&bits), size);
  }
  return bytes;
}

}  // namespace bankshot::cli
