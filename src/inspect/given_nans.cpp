#include "inspect/given_nans.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <utility>

#include "inspect/arrays.hpp"
#include "model/facts/given_nan.hpp"

namespace bankshot::inspect {
namespace {

std::optional<std::uint64_t> first_nan_in(const ArrayView& view, ElementType type) {
  const std::uint64_t size = bytes_of(type);
  for (std::uint64_t at = view.begin; at + size <= view.begin + view.bytes; at += size) {
    std::uint64_t bits = 0;
    std::memcpy(&bits, reinterpret_cast<const void*>(at), size);
    if (std::isnan(value_of(type, bits))) return at;
  }
  return std::nullopt;
}

// False if no input has one: then it is a constant of the code.
bool locate(facts::GivenNan& facts, const machine::Grid& grid, std::span<const std::byte> parameters) {
  using enum ElementType;
  const Arrays arrays(grid, parameters, {});
  for (const bool in_place : {false, true}) {
    for (int array = 0; std::cmp_less(array, arrays.of_parameters); ++array) {
      const ArrayView& view = arrays.views[array];
      const bool is_written = arrays.is_accessed(array, true);
      if (is_written != in_place || !(arrays.is_accessed(array, false) || (!is_written && arrays.has_shape(array))))
        continue;
      // A NaN of bf16 is one of fp16 too, but not the other way round.
      const ElementType type = view.type != unknown       ? view.type
                               : facts.element_bytes == 8 ? f64
                               : facts.element_bytes == 4 ? f32
                                                          : bf16;
      if (!is_floating(type)) continue;
      const auto address = first_nan_in(view, type);
      const auto allocation = grid.device.memory.find(address.value_or(0));
      if (!allocation) continue;
      facts.buffer = {.name = allocation->name, .bytes = allocation->region.bytes, .made_by = allocation->made_by};
      facts.element_bytes = bytes_of(type);
      if (!in_place) facts.offset = *address - allocation->region.begin;
      return true;
    }
  }
  return false;
}

}  // namespace

void GivenNans::settle(LaunchRecord& record, const machine::Grid& grid, std::span<const std::byte> parameters) {
  is_accounted_for_ |= std::ranges::any_of(
      record.findings, [](const Finding& any) { return any.facts_as<facts::NonFinite>() != nullptr; });
  bool has_looked = false;
  for (auto finding = record.findings.begin(); finding != record.findings.end();) {
    auto* given = std::any_cast<facts::GivenNan>(&finding->facts);
    const bool is_news =
        given != nullptr && !is_accounted_for_ && !std::exchange(has_looked, true) && locate(*given, grid, parameters);
    is_accounted_for_ |= is_news;
    finding = given == nullptr || is_news ? finding + 1 : record.findings.erase(finding);
  }
}

}  // namespace bankshot::inspect
