#pragma once

#include "isa/decoder.hpp"
#include "machine/warp.hpp"

namespace bankshot::isa {

// The semantics and the scope of an access, a fence or an arrival.
struct Ordering {
  bool strong = false;
  bool is_volatile = false;
  bool acquires = false;
  bool releases = false;
  Scope scope = Scope::device;

  void describe(Site& site) const {
    site.strong = strong;
    site.is_volatile = is_volatile;
    site.acquires = acquires;
    site.releases = releases;
    site.scope = scope;
  }
};

// `unsaid` is what holds where the instruction does not say.
inline Ordering take_ordering(Decoder& decoder, Ordering unsaid = {}) {
  enum Semantics : std::uint8_t { as_volatile, relaxed, acquire, release, both, sequential };
  decoder.ignore({"weak", "mmio"});
  Ordering ordering = unsaid;
  if (const auto scope = decoder.take_choice({"cta", "cluster", "gpu", "sys"}))
    ordering.scope = static_cast<Scope>(*scope);
  if (const auto semantics = decoder.take_choice({"volatile", "relaxed", "acquire", "release", "acq_rel", "sc"})) {
    ordering.strong = true;
    ordering.is_volatile = *semantics == as_volatile;
    ordering.acquires = *semantics == acquire || *semantics >= both;
    ordering.releases = *semantics >= release;
    if (ordering.is_volatile) ordering.scope = Scope::system;
  }
  return ordering;
}

// Takes the hints that only steer the L1 and L2 caches, with the operand at `policy_index` if they have one.
inline void take_cache_policy(Decoder& decoder, std::size_t policy_index) {
  if (decoder.take("L2::cache_hint") && policy_index < decoder.operand_count()) decoder.operand(policy_index);
  while (decoder.take_prefixed("L1::") || decoder.take_prefixed("L2::")) continue;
}

}  // namespace bankshot::isa
