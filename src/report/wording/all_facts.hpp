#pragma once

#include <tuple>
#include <utility>

#include "model/facts/api.hpp"
#include "model/facts/costs.hpp"
#include "model/facts/faults.hpp"
#include "model/facts/given_nan.hpp"
#include "model/facts/memory_traffic.hpp"
#include "model/facts/misuse.hpp"
#include "model/facts/races.hpp"
#include "model/facts/streams.hpp"
#include "model/facts/tiles.hpp"
#include "model/facts/utilisation.hpp"
#include "model/facts/values.hpp"

namespace bankshot::report {

// Every type that Finding::facts may hold. Each has a `word` in this folder, and travels through the journal as it is.
// clang-format off
using AllFacts = std::tuple<
    facts::BankConflict,
    facts::Uncoalesced,

    facts::Divergence,
    facts::LowOccupancy,
    facts::LongBlock,
    facts::IdleMultiprocessors,
    facts::ThinLastWave,
    facts::SmallBlocks,
    facts::IdleBlocks,
    facts::UnusedAxis,

    facts::LocalMemory,
    facts::AtomicContention,
    facts::SerialisedConstant,
    facts::StrayDouble,
    facts::SlowArithmetic,
    facts::ExposedLatency,
    facts::SerialisedWgmma,

    facts::InvalidLaunch,
    facts::FailedCall,
    facts::UnreadAbort,
    facts::StrayOperand,
    facts::UnwrittenOperand,
    facts::HostUsesDeviceMemory,
    facts::DanglingCopy,
    facts::EscapedCapture,
    facts::Leak,
    facts::UnorderedWork,
    facts::EarlyAccess,
    facts::HostRace,
    facts::Race,

    facts::UnwrittenRead,
    facts::AbsentLane,
    facts::NonFinite,
    facts::GivenNan,
    facts::MixedMappings,
    facts::NeighbourAccess,
    facts::MemberOverrun,
    facts::OverflowedIndex,
    facts::AliasedDynamicArrays,
    facts::StackOverflow,
    facts::OutsideOwnMask,
    facts::SplitBarrier,
    facts::UnequalCounts,
    facts::SkippedBarrier,
    facts::UnsetMbarrier,

    facts::StrayAccess,
    facts::MisalignedAccess,
    facts::IllegalOperand,
    facts::OffGranule,
    facts::Standstill>;
// clang-format on

// Calls `visit.template operator()<Facts>(index)` for one type after another, until it returns true.
template <typename Visit>
bool find_facts_type(Visit visit) {
  return [&]<std::size_t... index>(std::index_sequence<index...>) {
    return (visit.template operator()<std::tuple_element_t<index, AllFacts>>(index) || ...);
  }(std::make_index_sequence<std::tuple_size_v<AllFacts>>());
}

}  // namespace bankshot::report
