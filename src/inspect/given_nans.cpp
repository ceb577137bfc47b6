#include "inspect/given_nans.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <set>
#include <utility>

#include "inspect/arrays.hpp"
#include "model/facts/given_nan.hpp"

namespace bankshot::inspect {
namespace {

bool is_nan(ElementType type, const void* element) {
  std::uint64_t bits = 0;
  std::memcpy(&bits, element, bytes_of(type));
  return std::isnan(value_of(type, bits));
}

// Of an array, and within `part` of it.
bool find_in(facts::GivenNan& facts, ArrayView view, Region part) {
  using enum ElementType;
  // A NaN of bf16 is one of fp16 too, but not the other way round.
  if (view.type == unknown) view.type = facts.element_bytes == 8 ? f64 : facts.element_bytes == 4 ? f32 : bf16;
  if (!is_floating(view.type)) return false;
  const std::uint64_t size = view.element_bytes();
  for (std::uint64_t at = part.begin; at + size <= part.begin + part.bytes; at += size)
    if (is_nan(view.type, reinterpret_cast<const void*>(at))) {
      facts.name = facts.is_exact ? view.element(at) : view.name;
      return true;
    }
  return false;
}

bool find_in_parameters(facts::GivenNan& facts, const KernelInfo& kernel, std::span<const std::byte> parameters,
                        const Arrays& arrays) {
  const std::vector<NamedParameter> signature = signature_of(kernel);
  for (std::size_t index = 0; index < signature.size(); ++index) {
    const auto [offset, bytes] = kernel.parameters[index];
    const ElementType type = signature[index].elements.type;
    if (arrays.find(signature[index].name) != Arrays::none || !is_floating(type) ||
        std::cmp_not_equal(bytes, bytes_of(type)) || !is_nan(type, &parameters[offset]))
      continue;
    facts.name = signature[index].name;
    return true;
  }
  return false;
}

// False if no input has one: then it is a constant of the code.
bool locate(facts::GivenNan& facts, const machine::Grid& grid, std::span<const std::byte> parameters,
            const Footprint& footprint) {
  const Arrays arrays(grid, parameters, {});
  if (find_in_parameters(facts, grid.program.info, parameters, arrays)) return true;
  std::set<int> written;
  for (const GlobalRange& range : footprint)
    if (writes(range.site->kind)) written.insert(arrays.find(range.region.begin, range.site));
  const auto find_in_reads = [&](bool in_place) {
    facts.is_exact = !in_place;
    return std::ranges::any_of(footprint, [&](const GlobalRange& range) {
      if (range.site->space == Space::constant) return false;
      const int array = arrays.find(range.region.begin, range.site);
      return !writes(range.site->kind) && array != Arrays::none && written.contains(array) == in_place &&
             find_in(facts, arrays.views[array], range.region);
    });
  };
  // The footprint is not exact for constant memory.
  const auto find_in_variables = [&] {
    return std::ranges::any_of(arrays.views, [&](const ArrayView& view) {
      const auto allocation = grid.device.memory.find(view.begin);
      return allocation && allocation->kind == MemoryKind::variable && !written.contains(arrays.find(view.begin)) &&
             find_in(facts, view, {view.begin, view.bytes});
    });
  };
  return find_in_reads(false) || find_in_variables() || find_in_reads(true);
}

}  // namespace

void GivenNans::settle(LaunchRecord& record, const machine::Grid& grid, std::span<const std::byte> parameters,
                       const Footprint& footprint) {
  is_accounted_for_ |= std::ranges::any_of(
      record.findings, [](const Finding& any) { return any.facts_as<facts::NonFinite>() != nullptr; });
  bool has_looked = false;
  for (auto finding = record.findings.begin(); finding != record.findings.end();) {
    auto* given = std::any_cast<facts::GivenNan>(&finding->facts);
    const bool is_news = given != nullptr && !is_accounted_for_ && !std::exchange(has_looked, true) &&
                         locate(*given, grid, parameters, footprint);
    is_accounted_for_ |= is_news;
    finding = given == nullptr || is_news ? finding + 1 : record.findings.erase(finding);
  }
}

}  // namespace bankshot::inspect
