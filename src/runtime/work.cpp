#include "runtime/work.hpp"

#include "runtime/context.hpp"
#include "runtime/copies.hpp"
#include "runtime/launch.hpp"

namespace bankshot::runtime {
namespace {

struct Performer {
  Context& context;

  void operator()(const KernelLaunch& launch) const { run_kernel(context, launch); }
  void operator()(const Copy& copy) const { run_copy(context, copy); }
  void operator()(const Fill& fill) const { run_fill(context, fill); }
  void operator()(const LibraryCall& call) const { call.run(context); }
  void operator()(const HostCall& call) const { context.call_host(call); }
  void operator()(const EventRecord& record) const { context.streams.events[record.event].record_now(); }
  void operator()(const GraphAllocation& allocation) const { context.allocations.hold(allocation.memory); }
  void operator()(const GraphFree& free) const { context.allocations.free_device(free.address); }
  // All earlier work is done, and a child graph's nodes are steps of their own.
  void operator()(const EventWait&) const {}
  void operator()(const ChildGraph&) const {}
  void operator()(std::monostate) const {}
};

}  // namespace

void perform(Context& context, const Work& work) {
  if (!context.faulted()) std::visit(Performer{context}, work);
}

}  // namespace bankshot::runtime
