#pragma once

#include <cstdint>

#include "analysis/sheet.hpp"

namespace bankshot::analysis {

// Finds grids and blocks that do not suit their kernel.
class LaunchShape final : public Observer {
 public:
  Events needs() const override { return {Event::issue, Event::block}; }
  void on_issue(const WarpAccess& access, std::uint32_t width, std::uint64_t times) override;
  void on_block(const BlockWork& work) override;
  void merge(const LaunchShape& other);
  // Needs the record's count of instructions.
  void report(Sheet& sheet) const;

 private:
  void report_idle_blocks(Sheet& sheet) const;
  void report_unused_dimensions(Sheet& sheet) const;

  std::uint64_t working_blocks_ = 0;
  std::uint64_t idle_blocks_ = 0;
  std::uint64_t idle_instructions_ = 0;
  bool stores_ = false;   // to global memory
  bool atomics_ = false;  // which make each of a group of identical threads count
};

}  // namespace bankshot::analysis
