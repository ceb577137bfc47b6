#pragma once

#include <any>
#include <utility>
#include <vector>

#include "costs/profile.hpp"
#include "costs/what_if.hpp"
#include "model/finding.hpp"

// Causes of slowness that no count shows. Each finder gives suspects, and the model says what they cost.
namespace bankshot::costs {

struct Suspect {
  Finding finding{};
  Cure cure{};
  double least_gain = 0;  // the share of the time below which it is no finding at all
};

// The lines of the PTX that share a cause, and the one of them that has most of it.
struct Group {
  std::vector<int> lines{};
  double weight = 0;
  int heaviest = 0;
  double heaviest_weight = 0;

  void add(int line, double line_weight) {
    lines.push_back(line);
    weight += line_weight;
    if (line_weight > heaviest_weight) heaviest = line, heaviest_weight = line_weight;
  }
};

inline Finding finding_in(Stack stack, FindingKind kind, std::any facts) {
  return {.kind = kind, .source = place_of(stack), .stack = std::move(stack), .facts = std::move(facts)};
}

void find_local_memory(const Profile& profile, std::vector<Suspect>& suspects);
void find_contended_atomics(const Profile& profile, std::vector<Suspect>& suspects);
void find_serialised_constants(const Profile& profile, std::vector<Suspect>& suspects);

void find_stray_doubles(const Profile& profile, std::vector<Suspect>& suspects);
void find_slow_arithmetic(const Profile& profile, std::vector<Suspect>& suspects);

void find_serialised_wgmma(const Profile& profile, std::vector<Suspect>& suspects);
void find_exposed_latency(const Profile& profile, WhatIf& what_if, std::vector<Suspect>& suspects);

}  // namespace bankshot::costs
