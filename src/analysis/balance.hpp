#pragma once

#include <cstdint>
#include <limits>
#include <vector>

#include "analysis/sheet.hpp"

namespace bankshot::analysis {

// Adds up the work of the blocks, and finds multiprocessors left without any.
class Balance final : public Observer {
 public:
  explicit Balance(const Launch& launch);

  Events needs() const override { return {Event::block}; }
  void on_block(const BlockWork& work) override;
  void merge(const Balance& other);
  void report(Sheet& sheet) const;

 private:
  void add(const BlockWork& total, const BlockWork& longest, std::uint64_t least_work);
  bool report_long_block(Sheet& sheet) const;
  void report_idle_multiprocessors(Sheet& sheet) const;

  std::uint64_t blocks_ = 0;
  BlockWork total_{};
  BlockWork longest_{};
  std::uint64_t least_work_ = std::numeric_limits<std::uint64_t>::max();
  std::vector<std::uint64_t> multiprocessor_work_;
};

}  // namespace bankshot::analysis
