#include "driver/operands.hpp"

#include <algorithm>

#include "driver/context.hpp"
#include "driver/describe.hpp"
#include "driver/machine_memory.hpp"
#include "model/facts/api.hpp"

namespace bankshot::driver {
namespace {

// Rough figures, which only the times of events use.
constexpr double start_seconds = 2e-6;
constexpr double link_bytes_per_second = 50e9;  // PCIe 5

// Calls `visit(offset, bytes)` for each run, or once for runs that have no gaps between them.
void for_each_run(const Strided& operand, bool dense, const auto& visit) {
  if (dense) return visit(0, operand.span().bytes);
  for (std::uint64_t index = 0; index < operand.count; ++index) visit(index * operand.step, operand.bytes);
}

bool is_dense(const Strided& operand) { return operand.count == 1 || operand.step <= operand.bytes; }

}  // namespace

Operands::Operands(Context& context, const Work& work, Job& job) : context_(context), work_(work), job_(job) {
  update_time();
}

machine::GlobalMemory& Operands::memory() const { return context_.device.memory(); }

void Operands::check(std::string_view what, const Strided& operand) const {
  const Region span = operand.span();
  if (span.bytes == 0 || memory().region_at(span.begin).holds(span.begin, span.bytes)) return;
  const facts::Deed deed = deed_of(work_);
  const auto home = memory().nearest(span.begin);
  const bool of_host = home && home->kind == MemoryKind::pinned && deed.kind == facts::Deed::Kind::copy;
  context_.journal.add_finding(
      {.kind = of_host ? FindingKind::api_misuse : FindingKind::out_of_bounds,
       .call = deed.call,
       .facts = facts::StrayOperand{deed.kind, deed.name, std::string(what), span_of(memory(), span)}});
  throw Failure{CUDA_ERROR_ILLEGAL_ADDRESS};
}

void Operands::add(const Strided& operand, Use use) {
  if (operand.span().bytes == 0) return;
  const auto allocation = memory().find(address_of(operand.data));
  const bool on_host =
      !allocation || allocation->kind == MemoryKind::pinned || allocation->kind == MemoryKind::registered;
  traffic_seconds_ += static_cast<double>(operand.bytes * operand.count) /
                      (on_host ? link_bytes_per_second : context_.device.profile().dram_bytes_per_second);
  update_time();
  if (!allocation) return;
  for_each_run(operand, is_dense(operand), [&](std::uint64_t offset, std::uint64_t bytes) {
    job_.effects.touches.push_back({{address_of(operand.data) + offset, bytes}, use});
  });
}

void Operands::read(std::string_view what, const Strided& operand) {
  check(what, operand);
  add(operand, Use::read);
}

void Operands::compute_with(std::string_view what, const Strided& operand) {
  read(what, operand);
  std::optional<std::uint64_t> first;
  for_each_run(operand, is_dense(operand), [&](std::uint64_t offset, std::uint64_t bytes) {
    if (!first && bytes != 0) first = context_.device.first_unwritten({address_of(operand.data) + offset, bytes});
  });
  if (!first) return;
  const facts::Deed deed = deed_of(work_);
  context_.journal.add_finding({.kind = FindingKind::uninitialised,
                                .severity = Severity::warning,
                                .call = deed.call,
                                .facts = facts::UnwrittenOperand{deed.name, span_of(memory(), {*first, 1})}});
}

void Operands::write(std::string_view what, const Strided& operand) {
  check(what, operand);
  add(operand, Use::write);
  if (operand.span().bytes == 0) return;
  for_each_run(operand, is_dense(operand), [&](std::uint64_t offset, std::uint64_t bytes) {
    memory().note_write({address_of(operand.data) + offset, bytes});
  });
}

void Operands::copy(const Strided& to, const Strided& from) {
  // A graph may outlive its memory.
  for (const Strided* side : {&to, &from})
    if (const auto near = memory().nearest(address_of(side->data));
        near && near->kind != MemoryKind::registered && near->region.holds(address_of(side->data), 1))
      check(side == &to ? "its destination" : "its source", *side);
  add(from, Use::read);
  add(to, Use::write);
  for_each_run(to, is_dense(to) && is_dense(from), [&](std::uint64_t offset, std::uint64_t bytes) {
    const std::uint64_t row = offset == 0 ? 0 : offset / to.step;
    const Region target{address_of(to.data) + offset, bytes};
    require_room_for(target);
    memory().note_copy(target, address_of(from.data) + row * from.step);
  });
}

void Operands::add_arithmetic(double flops, bool on_tensor_cores) {
  const DeviceProfile& device = context_.device.profile();
  const double per_clock = on_tensor_cores ? device.tensor_flops_per_clock : device.fp32_flops_per_clock;
  arithmetic_seconds_ += flops / (per_clock * device.multiprocessors * device.clock_khz * 1e3);
  update_time();
}

void Operands::update_time() { job_.seconds = start_seconds + std::max(traffic_seconds_, arithmetic_seconds_); }

}  // namespace bankshot::driver
