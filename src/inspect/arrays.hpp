#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "inspect/signature.hpp"
#include "machine/grid.hpp"
#include "model/inquiry.hpp"

namespace bankshot::inspect {

// Global memory in the terms of one launch: an array for each pointer and tensor map among its parameters, and then one
// for each allocation.
class Arrays {
 public:
  static constexpr int none = -1;

  // `declared` is the user's word on types and shapes.
  Arrays(const machine::Grid& grid, std::span<const std::byte> parameters, std::span<const ArrayView> declared);

  std::vector<ArrayView> views;
  std::size_t of_parameters = 0;       // how many of them
  std::vector<std::int64_t> integers;  // among the parameters and their members

  // Where arrays overlap, the one that the site's address was made from.
  int find(std::uint64_t address, const Site* site = nullptr) const;
  int find(const std::string& name) const;
  bool has_shape(int array) const { return shaped_[array]; }
  // Whether the code shows that a parameter's array is written, or read.
  bool is_accessed(int array, bool by_writing) const;
  // Empty unless the address is of the kernel's parameters.
  std::string parameter_at(std::uint64_t address) const;

 private:
  void add_declared_arguments(std::span<const std::byte> parameters);
  void add_parameter(std::size_t index, std::span<const std::byte> bytes);
  // Nothing happens unless it starts in an allocation.
  bool add(ArrayView view, std::uint64_t parameter_offset);

  const machine::Grid& grid_;
  std::vector<NamedParameter> signature_;
  std::vector<std::uint64_t> offsets_;  // of each of the first views in the parameters
  std::vector<bool> shaped_;
  std::vector<int> by_address_;
};

}  // namespace bankshot::inspect
