#pragma once

#include <bit>
#include <cstdint>

#include "analysis/sheet.hpp"

namespace bankshot::analysis {

// Adds up the bytes that take no sectors: shared and local memory, and what TMA and textures move.
class Traffic final : public Observer {
 public:
  Events needs() const override { return {Event::issue, Event::bulk_access}; }
  void on_issue(const WarpAccess& access, std::uint32_t width, std::uint64_t times) override {
    if (access.space == Space::global || access.site->kind == AccessKind::mbarrier) return;
    (access.space == Space::shared ? shared_bytes_ : local_bytes_) += times * width * std::popcount(access.lanes);
  }

  void on_bulk_access(const BulkAccess& access) override {
    (access.space == Space::shared ? shared_bytes_ : bulk_bytes_) += access.bytes;
  }

  void merge(const Traffic& other) {
    shared_bytes_ += other.shared_bytes_;
    local_bytes_ += other.local_bytes_;
    bulk_bytes_ += other.bulk_bytes_;
  }

  void report(Sheet& sheet) const {
    MemoryRecord& memory = sheet.record.memory;
    memory.shared_bytes = sheet.scaled(shared_bytes_);
    memory.local_bytes = sheet.scaled(local_bytes_);
    memory.bulk_bytes = sheet.scaled(bulk_bytes_);
    memory.spills = sheet.launch.kernel.spills;
  }

 private:
  std::uint64_t shared_bytes_ = 0;
  std::uint64_t local_bytes_ = 0;
  std::uint64_t bulk_bytes_ = 0;
};

}  // namespace bankshot::analysis
