#include "model/finding.hpp"

#include <algorithm>
#include <array>
#include <utility>

namespace bankshot {
namespace {

struct Kind {
  std::string_view name;
  std::string_view description;
};

constexpr auto kinds = std::to_array<Kind>({
    {"bank-conflict", "Lanes of a warp touch different words of one shared-memory bank"},
    {"uncoalesced", "A global access moves more sectors than its data needs"},
    {"divergence", "A branch leaves many lanes of a warp idle"},
    {"low-occupancy", "Few warps fit on a multiprocessor"},
    {"imbalance", "Work is spread unevenly over the multiprocessors"},
    {"launch-shape", "The grid or the block has a wasteful shape"},
    {"redundant-work", "Threads repeat each other's work"},
    {"latency", "Too little work is in flight to hide a wait"},
    {"local-memory", "A thread's data lives in local memory and not in registers"},
    {"atomic-contention", "Many atomics take turns on few addresses"},
    {"serialised-constant", "Lanes of a warp read different words of constant memory"},
    {"fp64", "Code on floats computes in double precision"},
    {"slow-arithmetic", "An operation takes many machine instructions"},
    {"invalid-launch", "The device would refuse this launch"},
    {"out-of-bounds", "An access falls outside its array or allocation"},
    {"misaligned", "An access is not aligned to its width"},
    {"race", "Two accesses touch the same memory with nothing to order them"},
    {"deadlock", "Threads wait for something that never happens"},
    {"uninitialised", "A value that nothing wrote affects the result"},
    {"sync-misuse", "A barrier, a mask or an mbarrier is used against its rules"},
    {"api-misuse", "Host code uses the CUDA API against its rules"},
    {"numeric", "Arithmetic makes a NaN or an infinity that reaches the result"},
    {"unsupported", "Bankshot cannot run this"},
});
static_assert(kinds.size() == static_cast<std::size_t>(FindingKind::unsupported) + 1);

}  // namespace

std::string_view name_of(FindingKind kind) { return kinds[static_cast<std::size_t>(kind)].name; }

std::string_view description_of(FindingKind kind) { return kinds[static_cast<std::size_t>(kind)].description; }

std::optional<FindingKind> finding_kind_named(std::string_view name) {
  const auto* found = std::ranges::find(kinds, name, &Kind::name);
  if (found == kinds.end()) return std::nullopt;
  return static_cast<FindingKind>(found - kinds.begin());
}

std::string_view name_of(Severity severity) {
  constexpr auto names = std::to_array<std::string_view>({"error", "warning", "note"});
  return names[static_cast<std::size_t>(severity)];
}

Finding finding_at(const Site& site, FindingKind kind, std::any facts, double cost) {
  return {.kind = kind, .source = site.source, .stack = site.stack, .facts = std::move(facts), .cost = cost};
}

SourceLocation lead_of(const Finding& finding) {
  return finding.stack.empty() ? finding.source : lead_of(finding.stack);
}

}  // namespace bankshot
