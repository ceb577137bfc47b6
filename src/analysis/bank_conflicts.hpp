#pragma once

#include <cstdint>

#include "analysis/example.hpp"
#include "analysis/sheet.hpp"
#include "analysis/site_map.hpp"

namespace bankshot::analysis {

// Counts the wavefronts of shared memory, and explains those that conflicts add.
class BankConflicts final : public Observer {
 public:
  Events needs() const override { return {Event::issue, Event::bulk_access}; }
  void on_issue(const WarpAccess& access, std::uint32_t width, std::uint64_t times) override;
  void on_bulk_access(const BulkAccess& access) override;
  void merge(const BankConflicts& other) { sites_.merge(other.sites_); }
  void report(Sheet& sheet) const;

  struct Tally {
    std::uint64_t wavefronts = 0;
    std::uint64_t conflicts = 0;
    std::uint64_t excess = 0;         // the conflicts, and the waste that their count leaves out
    std::uint64_t operand_bytes = 0;  // read by wgmma
    Accuracy accuracy = Accuracy::exact;
    Example worst{};

    void merge(const Tally& other);
  };

 private:
  SiteMap<Tally> sites_;
};

}  // namespace bankshot::analysis
