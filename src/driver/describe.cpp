#include "driver/describe.hpp"

#include "engine/device.hpp"

namespace bankshot::driver {
namespace {

using Kind = facts::Deed::Kind;

struct Describer {
  facts::Deed operator()(const KernelLaunch& work) const {
    return {Kind::launch, engine::Device::info(*work.kernel).name, work.call};
  }
  facts::Deed operator()(const Copy& work) const { return {Kind::copy, {}, work.call}; }
  facts::Deed operator()(const Fill& work) const { return {Kind::fill, {}, work.call}; }
  facts::Deed operator()(const HostOperator& work) const { return {Kind::host_operator, work.name, work.call}; }
  facts::Deed operator()(const Allocate& work) const { return {Kind::allocation, {}, work.call}; }
  facts::Deed operator()(const Free& work) const { return {Kind::free, {}, work.call}; }
  facts::Deed operator()(const auto&) const { return {Kind::host}; }
};

}  // namespace

facts::Span span_of(const machine::GlobalMemory& memory, Region region) {
  auto allocation = memory.find(region.begin);
  if (!allocation) allocation = memory.nearest(region.begin);
  if (!allocation) return {.bytes = region.bytes};
  return {facts::Buffer{.name = allocation->name,
                        .bytes = allocation->region.bytes,
                        .freed = allocation->freed,
                        .made_by = allocation->made_by},
          static_cast<std::int64_t>(region.begin - allocation->region.begin), region.bytes};
}

facts::Deed deed_of(const Work& work) { return std::visit(Describer{}, work); }

}  // namespace bankshot::driver
