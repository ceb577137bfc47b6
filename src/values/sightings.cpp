#include "values/sightings.hpp"

#include <algorithm>
#include <set>
#include <tuple>

#include "machine/buffers.hpp"
#include "machine/fault.hpp"
#include "model/facts/given_nan.hpp"
#include "model/text.hpp"
#include "model/vendor_code.hpp"
#include "values/numbers.hpp"

namespace bankshot::values {
namespace {

// Nothing promises that managed memory starts as zeros, but it always does, and many programs count on that. Thrust
// compares keys past the end of a tile, and drops the outcome.
Severity severity_of_read(const Mark& mark, const machine::Warp& warp) {
  if (mark.cause != Cause::unwritten_global && is_in_cub_kernel(mark.site->stack)) return Severity::warning;
  const auto allocation =
      mark.cause == Cause::unwritten_global ? warp.grid().device.memory.find(mark.address) : std::nullopt;
  return allocation && allocation->kind == MemoryKind::managed ? Severity::warning : Severity::error;
}

bool has_infinite_operand(const facts::NonFinite& number) {
  return std::ranges::any_of(number.operands, [](const std::string& operand) { return operand.ends_with("inf"); });
}

}  // namespace

facts::Thread Sightings::thread_at(std::uint16_t number) const {
  const int warp = number / warp_size, warps = cluster_.shape().warps_per_block;
  return machine::thread_of(cluster_.blocks()[warp / warps].warps()[warp % warps], number % warp_size);
}

facts::UnwrittenRead Sightings::describe_read(const Mark& mark, const machine::Warp& warp) const {
  const AccessKind kind = mark.site->kind == AccessKind::bulk_store ? AccessKind::atomic : mark.site->kind;
  facts::UnwrittenRead read{thread_at(mark.thread), kind, {.space = Space::local}};
  if (mark.cause == Cause::unwritten_local || mark.cause == Cause::unset_register) return read;
  const bool shared = mark.cause == Cause::unwritten_shared;
  const std::uint64_t address = shared ? mark.address % cluster_.shape().block_bytes : mark.address;
  const auto nearest = machine::nearest_buffer(warp, shared ? Space::shared : Space::global, address);
  read.buffer = nearest ? nearest->buffer : facts::Buffer{.name = "global memory"};
  read.offset = nearest ? address - nearest->begin : 0;
  return read;
}

facts::NonFinite Sightings::describe_number(const Mark& mark) const {
  const machine::Flow& flow = cluster_.grid().program.flows->by_instruction[mark.detail];
  facts::NonFinite number{
      .thread = thread_at(mark.thread),
      .operation = flow.idiom.operation != facts::Operation::none ? flow.idiom.operation : flow.operation,
      .type = name_of(flow.result),
      .is_nan = mark.cause == Cause::not_a_number,
      .divided_away = mark.cause == Cause::divided_away};
  for (const double operand : std::span(mark.operands).first(mark.address))
    number.operands.push_back(format("{:g}", operand));
  return number;
}

void Sightings::add_use(const Mark& mark, facts::Use::Effect effect, const machine::Warp& warp, const Site& site,
                        int lane) {
  const auto add_with_use = [&](FindingKind kind, auto describe, std::optional<Severity> severity = {}) {
    add(
        *mark.site, kind,
        [&] {
          auto facts = describe();
          facts.use = {effect, machine::thread_of(warp, lane), site.stack};
          return facts;
        },
        severity, mark.callers);
  };
  if (mark.cause == Cause::given_nan)
    return add_with_use(FindingKind::numeric, [&] {
      return facts::GivenNan{thread_at(mark.thread),
                             cluster_.grid().program.flows->by_instruction[mark.detail].inputs.bits() / 8};
    });
  if (!mark.is_undefined()) return add_with_use(FindingKind::numeric, [&] { return describe_number(mark); });
  if (mark.cause <= Cause::unwritten_local)
    return add_with_use(
        FindingKind::uninitialised, [&] { return describe_read(mark, warp); }, severity_of_read(mark, warp));

  using enum facts::AbsentLane::Reason;
  const auto reason = mark.cause == Cause::exited_lane    ? exited
                      : mark.cause == Cause::missing_lane ? beyond_block
                                                          : outside_mask;
  add_with_use(reason == outside_mask ? FindingKind::sync_misuse : FindingKind::uninitialised, [&] {
    return facts::AbsentLane{reason, thread_at(mark.thread), static_cast<int>(mark.address), mark.detail};
  });
}

bool Sightings::is_exhausted(const Site& origin) const {
  for (const std::type_index type :
       {std::type_index(typeid(facts::UnwrittenRead)), std::type_index(typeid(facts::AbsentLane)),
        std::type_index(typeid(facts::NonFinite)), std::type_index(typeid(facts::GivenNan))})
    if (sightings_.contains({&origin, type})) return true;
  return false;
}

const Stack* Sightings::callers_of(const machine::Warp& warp) {
  constexpr std::size_t most_calls = 8;
  std::vector<const Site*> calls;
  for (const machine::Frame* frame = &warp.frame(); frame->caller != nullptr && calls.size() < most_calls;
       frame = frame->caller)
    calls.push_back(frame->call->site);
  if (calls.empty()) return nullptr;
  const auto [entry, is_new] = callers_.try_emplace(calls);
  if (is_new)
    for (const Site* call : calls) entry->second.insert(entry->second.end(), call->stack.begin(), call->stack.end());
  return &entry->second;
}

std::vector<Sightings::Sighting> Sightings::all() const {
  std::vector<Sighting> found;
  found.reserve(sightings_.size());
  for (const auto& [key, sighting] : sightings_) found.push_back(sighting);
  return found;
}

std::vector<Finding> earliest_findings(std::vector<Sightings::Sighting> sightings) {
  std::ranges::sort(sightings, {}, [](const auto& sighting) { return std::pair(sighting.cluster, sighting.order); });
  std::set<std::tuple<std::type_index, std::vector<SourceLocation>, int>> seen;
  std::vector<Finding> findings;
  bool has_infinity = false;
  for (Sightings::Sighting& sighting : sightings) {
    Finding& finding = sighting.finding;
    // Infinities that have been reported are no longer followed, so the NaNs that they lead to look new.
    if (const auto* number = finding.facts_as<facts::NonFinite>()) {
      if (has_infinity && has_infinite_operand(*number)) continue;
      has_infinity |= !number->is_nan;
    }
    if (seen.emplace(finding.facts.type(), user_lines(finding.stack), finding.source.line).second)
      findings.push_back(std::move(finding));
  }
  return findings;
}

}  // namespace bankshot::values
