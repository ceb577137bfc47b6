#include "driver/checks/checks.hpp"

#include <map>
#include <mutex>
#include <utility>

#include "driver/checks/graph_sources.hpp"
#include "driver/context.hpp"
#include "driver/copies.hpp"
#include "driver/describe.hpp"
#include "model/python_interpreter.hpp"
#include "model/text.hpp"

namespace bankshot::driver {
namespace {

// Calls `visit(region, is_source)` for each side of a copy that is the program's own memory.
void for_each_pageable_side(const machine::GlobalMemory& memory, const Work& work, const auto& visit) {
  const auto* copy = std::get_if<Copy>(&work);
  if (copy == nullptr || copy->extent.empty()) return;
  for (const Rows* side : {&copy->from, &copy->to})
    if (const Region span = span_of(*side, copy->extent); memory.region_at(span.begin).bytes == 0)
      visit(span, side == &copy->from);
}

void note_overlap(Task& task, std::uint64_t tick, const Effects& effects) {
  constexpr std::size_t longest_chain = 8;
  const auto* launch = std::get_if<KernelLaunch>(&task.work);
  if (launch == nullptr) return;
  if (launch->config.programmatic && effects.passes_on && !task.after.empty())
    task.overlapping = task.after.front()->overlapping;
  if (task.overlapping.size() == longest_chain) task.overlapping.erase(task.overlapping.begin());
  task.overlapping.push_back(tick);
}

}  // namespace

Checks::Checks(Context& context)
    : context_(context),
      races_(context.journal.options().looks_for(FindingKind::race)),
      misuse_(context.journal.options().looks_for(FindingKind::api_misuse)),
      reporter_(context.journal),
      stream_races_(history_, context.device.memory(), reporter_),
      host_accesses_(context, history_, reporter_),
      escapes_(context.device.memory(), reporter_) {}

bool Checks::explain(const Segfault& fault) {
  const std::scoped_lock lock(Context::mutex());
  Context* context = Context::existing();
  if (context == nullptr) return false;
  context->checks.traps_.visit({fault.address, 1}, [](Region, void (*on_use)()) { on_use(); });
  if (context->checks.host_accesses_.explain(fault)) return true;
  context->checks.report_unread_errors();  // one of them may be the cause
  return false;
}

void Checks::after_host_step() {
  const std::scoped_lock lock(Context::mutex());
  if (Context* context = Context::existing()) context->checks.host_accesses_.close_again();
}

// The engine's own threads make such calls while another holds the mutex, but never with an allocation.
void Checks::on_system_call(const void* memory, std::size_t bytes, bool writes) {
  const Region region{address_of(memory), bytes};
  Context* context = bytes != 0 && HostAccesses::may_be_closed(region) ? Context::existing() : nullptr;
  if (context == nullptr || Context::in_host_function || context->device.memory().region_at(region.begin).bytes == 0)
    return;
  const std::scoped_lock lock(Context::mutex());
  const auto allocation = context->device.memory().find(region.begin);
  if (allocation && context->allocations.is_shared_with_host(*allocation))
    context->checks.host_accesses_.before_system_call(region, writes);
}

void Checks::on_allocate(Region region, MemoryKind kind) {
  if (kind != MemoryKind::device || !misuse_) return;
  catch_segfaults(explain);
  context_.guard.close_device_memory(region.begin);
}

void Checks::on_release(Region region) {
  history_.forget(region);
  escapes_.forget(region);
  host_accesses_.open(region);
}

void Checks::on_done(Task& task, const Effects& effects) {
  facts::Deed deed = deed_of(task.work);
  deed.stream = task.stream;
  if (misuse_) escapes_.check(task, deed, effects);
  if (!races_) return;

  task.clock.join(history_.host());
  stream_races_.check(task, deed, effects);
  const bool had_overflowed = history_.has_overflowed();
  const std::uint64_t tick = history_.add(std::move(deed), task.clock, effects)->tick;
  note_overlap(task, tick, effects);
  if (history_.has_overflowed() && !had_overflowed)
    context_.journal.add_gap(
        {GapKind::not_checked, format("races among more than {} streams at once", History::max_timelines)});

  if (host_accesses_.could_signal_host(effects)) return on_host_after(task.clock);
  host_accesses_.guard(effects);
  if (!context_.guard.restricted().empty()) catch_segfaults(explain);
}

void Checks::on_host_after(const Clock& clock) {
  history_.on_host_after(clock);
  host_accesses_.open_what_is_done();
}

void Checks::on_keep(const Work& work) {
  if (misuse_)
    for_each_pageable_side(context_.device.memory(), work, [](Region span, bool) { graph_sources::watch(span); });
}

bool Checks::may_replay(const Work& work, const void* caller_frame) {
  bool dangles = false;
  for_each_pageable_side(context_.device.memory(), work, [&](Region span, bool is_source) {
    const std::optional<HostStack> freed_by = graph_sources::freed_by(span);
    if (!misuse_ || (!freed_by && !graph_sources::is_dead_stack(span, caller_frame))) return;
    dangles = true;
    const HostStack& call = std::get<Copy>(work).call;
    if (reporter_.is_new(places_of(call)))
      reporter_.add(
          {.kind = FindingKind::api_misuse,
           .call = call,
           .facts = facts::DanglingCopy{is_source, !freed_by, freed_by.value_or(HostStack{}), HostStack::here()}});
  });
  return !dangles;
}

void Checks::fail_call(facts::FailedCall facts, CUresult error) {
  facts.error = name_of_error(error);
  if (misuse_)
    unread_.add_result(error, {.kind = FindingKind::api_misuse, .call = HostStack::here(), .facts = std::move(facts)});
  throw Failure{error};
}

void Checks::on_abort(const KernelLaunch& launch, CUresult error) {
  const KernelInfo& kernel = engine::Device::info(*launch.kernel);
  if (misuse_)
    unread_.add(error, {.kind = FindingKind::api_misuse,
                        .call = launch.call,
                        .facts = facts::UnreadAbort{kernel.name, error == CUDA_ERROR_ASSERT, name_of_error(error)}});
}

void Checks::add_trap(Region pages, void (*on_use)()) {
  traps_.assign(pages, on_use);
  catch_segfaults(explain);
}

// The child has no device, and its copies of the pages are its own.
void Checks::on_fork() {
  graph_sources::stop_watching();
  on_host_after_all();
}

// A program that frees nothing leaves that to its exit, so only what it allocates over and over is worth a word.
void Checks::report_leaks() {
  std::map<Places, Finding> by_call;
  for (const machine::Allocation& allocation : context_.allocations.outstanding()) {
    Finding fresh{.kind = FindingKind::api_misuse,
                  .severity = Severity::note,
                  .call = allocation.made_by,
                  .facts = facts::Leak{allocation.name}};
    Finding& finding = by_call.try_emplace(places_of(allocation.made_by), std::move(fresh)).first->second;
    auto& leak = std::any_cast<facts::Leak&>(finding.facts);
    ++leak.allocations;
    leak.bytes += allocation.region.bytes;
  }
  for (const auto& [places, finding] : by_call)
    if (context_.allocations.any_freed() || finding.facts_as<facts::Leak>()->allocations > 1) reporter_.add(finding);
}

void Checks::on_exit() {
  report_unread_errors();
  // Python does not free what is still in use when it exits.
  if (misuse_ && !context_.faulted() && !python::is_this_process()) report_leaks();
}

}  // namespace bankshot::driver
