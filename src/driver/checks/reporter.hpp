#pragma once

#include <set>
#include <utility>
#include <vector>

#include "model/finding.hpp"
#include "report/journal.hpp"

namespace bankshot::driver {

// The places in the program that a finding is about.
using Places = std::vector<const void*>;

inline Places places_of(const HostStack& first, const HostStack& second = {}) {
  Places places = first.return_addresses;
  places.insert(places.end(), second.return_addresses.begin(), second.return_addresses.end());
  return places;
}

// A mistake in a loop is one finding.
class Reporter {
 public:
  explicit Reporter(const report::JournalWriter& journal) : journal_(journal) {}

  bool is_new(Places places) { return seen_.insert(std::move(places)).second; }
  void add(const Finding& finding) const { journal_.add_finding(finding); }

 private:
  const report::JournalWriter& journal_;
  std::set<Places> seen_;
};

}  // namespace bankshot::driver
