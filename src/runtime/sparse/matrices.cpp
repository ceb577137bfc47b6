#include "runtime/sparse/matrices.hpp"

#include <algorithm>
#include <map>
#include <tuple>

#include "model/error.hpp"

namespace bankshot::runtime::sparse {
namespace {

constexpr int narrow_index = 2, wide_index = 3;

std::map<Descriptor, std::int64_t>& counts() {
  static std::map<Descriptor, std::int64_t> all;
  return all;
}

void get(const char* getter, Descriptor descriptor, auto*... fields) {
  require(call_real(getter, descriptor, fields...) == 0);
}

void refuse_batches(const char* getter, Descriptor descriptor) {
  int batches = 1;
  std::int64_t step = 0;
  get(getter, descriptor, &batches, &step);
  if (batches > 1) throw Error("cuSPARSE's batches are not supported");
}

std::int64_t within(std::int64_t index, std::int64_t end) {
  if (index < 0 || index >= end) throw Error("cuSPARSE was given a sparse matrix with an index outside of it");
  return index;
}

}  // namespace

cudaDataType known(cudaDataType type) {
  if (blas::size_of(type) == 0) throw Error("cuSPARSE is supported only for real numbers");
  return type;
}

Strided Indices::bytes(std::int64_t count) const {
  if (type != narrow_index && type != wide_index) throw Error("cuSPARSE's 16-bit indices are not supported");
  return {data, count * (type == wide_index ? sizeof(std::int64_t) : sizeof(std::int32_t))};
}

std::int64_t Indices::at(std::int64_t position) const {
  return type == wide_index ? static_cast<const std::int64_t*>(data)[position]
                            : static_cast<const std::int32_t*>(data)[position];
}

void Indices::set(std::int64_t position, std::int64_t value) const {
  if (type == wide_index)
    static_cast<std::int64_t*>(const_cast<void*>(data))[position] = value;
  else
    static_cast<std::int32_t*>(const_cast<void*>(data))[position] = static_cast<std::int32_t>(value);
}

std::vector<Entry> Sparse::read(Operands& operands) const {
  const bool is_compressed = format == Format::csr || format == Format::csc;
  const bool by_columns = format == Format::csc || format == Format::vector;
  const std::int64_t lines = by_columns ? columns : rows, length = by_columns ? rows : columns;
  if (format != Format::vector) operands.read("the offsets", outer.bytes(is_compressed ? lines + 1 : count));
  operands.read("the indices", inner.bytes(count));
  if (data != nullptr) blas::read(operands, "the values", values());

  std::vector<Entry> entries;
  for (std::int64_t position = 0, line = 0; position < count; ++position) {
    if (format == Format::coo) line = within(outer.at(position) - base, lines);
    while (is_compressed && outer.at(within(line, lines) + 1) - base <= position) ++line;
    const std::int64_t place = within(inner.at(position) - base, length);
    entries.push_back(
        {by_columns ? place : line, by_columns ? line : place, data != nullptr ? values().at(position, 0) : 0});
  }
  return entries;
}

void Sparse::write(Operands& operands, std::vector<Entry> entries) const {
  if (std::ssize(entries) != count)
    throw Error("cuSPARSE was given a sparse matrix that is not the size of its result");
  const std::int64_t lines = format == Format::csc ? columns : rows;
  operands.write("the offsets", outer.bytes(format == Format::coo ? count : lines + 1));
  operands.write("the indices", inner.bytes(count));
  if (data != nullptr) blas::write(operands, "the values", values());

  if (format == Format::csc)
    for (Entry& entry : entries) std::swap(entry.row, entry.column);
  std::ranges::stable_sort(entries, {}, [](const Entry& entry) { return std::tuple(entry.row, entry.column); });
  for (std::int64_t position = 0; position < count; ++position) {
    if (format == Format::coo) outer.set(position, entries[position].row + base);
    inner.set(position, entries[position].column + base);
    if (data != nullptr) values().set(position, 0, entries[position].value);
  }
  for (std::int64_t line = 0; line <= lines && format != Format::coo; ++line)
    outer.set(line, std::ranges::lower_bound(entries, line, {}, &Entry::row) - entries.begin() + base);
}

Sparse sparse_matrix(Descriptor descriptor) {
  Sparse matrix;
  auto& [format, rows, columns, count, outer, inner, base, data, type] = matrix;
  get("cusparseSpMatGetFormat", descriptor, &format);
  if (format > Format::coo) throw Error("of cuSPARSE's formats, only CSR, CSC and COO are supported");
  refuse_batches("cusparseSpMatGetStridedBatch", descriptor);
  if (format == Format::coo) {
    get("cusparseConstCooGet", descriptor, &rows, &columns, &count, &outer.data, &inner.data, &data, &inner.type, &base,
        &type);
    outer.type = inner.type;
  } else {
    get(format == Format::csr ? "cusparseConstCsrGet" : "cusparseConstCscGet", descriptor, &rows, &columns, &count,
        &outer.data, &inner.data, &data, &outer.type, &inner.type, &base, &type);
  }
  known(type);
  if (counts().contains(descriptor)) count = counts()[descriptor];
  return matrix;
}

Sparse sparse_vector(Descriptor descriptor) {
  Sparse vector{.format = Format::vector, .columns = 1};
  get("cusparseConstSpVecGet", descriptor, &vector.rows, &vector.count, &vector.inner.data, &vector.data,
      &vector.inner.type, &vector.base, &vector.type);
  known(vector.type);
  return vector;
}

Matrix dense_matrix(Descriptor descriptor, int operation) {
  constexpr int by_rows = 2;
  Matrix matrix{.row_step = 1, .column_step = 1};
  std::int64_t leading = 0;
  int order = 0;
  get("cusparseConstDnMatGet", descriptor, &matrix.rows, &matrix.columns, &leading, &matrix.data, &matrix.type, &order);
  refuse_batches("cusparseDnMatGetStridedBatch", descriptor);
  known(matrix.type);
  (order == by_rows ? matrix.row_step : matrix.column_step) = leading;
  return operation == 0 ? matrix : matrix.transposed();
}

Matrix dense_vector(Descriptor descriptor) {
  Matrix vector{.columns = 1, .row_step = 1, .column_step = 1};
  get("cusparseConstDnVecGet", descriptor, &vector.rows, &vector.data, &vector.type);
  known(vector.type);
  return vector;
}

void set_count(Descriptor matrix, std::int64_t count) { counts()[matrix] = count; }

BANKSHOT_EXPORT int cusparseSpMatGetSize(Descriptor matrix, std::int64_t* rows, std::int64_t* columns,
                                         std::int64_t* count) {
  const std::scoped_lock lock(Context::mutex());
  const int status = call_real(__func__, matrix, rows, columns, count);
  if (status == 0 && counts().contains(matrix)) *count = counts()[matrix];
  return status;
}

BANKSHOT_EXPORT int cusparseDestroySpMat(Descriptor matrix) {
  const std::scoped_lock lock(Context::mutex());
  counts().erase(matrix);
  return call_real(__func__, matrix);
}

}  // namespace bankshot::runtime::sparse
