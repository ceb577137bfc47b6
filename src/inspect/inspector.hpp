#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <string>

#include "analysis/analysis.hpp"
#include "machine/grid.hpp"
#include "model/inquiry.hpp"
#include "model/memory_events.hpp"

namespace bankshot::inspect {

// Puts RunOptions::inquiry to each launch of a process.
class Inspector final : public MemoryObserver {
 public:
  explicit Inspector(const std::string& packed) : question_(inquiry::question_in(packed)) {}

  // Its report comes last, and fills LaunchRecord::answer. Where one launch is sought, only that one then counts as
  // analysed, so that RunOptions::stop_after can end the program there. May set Grid::add_follower.
  std::unique_ptr<analysis::Analysis> watch(const analysis::Launch& launch, machine::Grid& grid,
                                            std::span<const std::byte> parameters, bool is_selected);

  void on_release(Region region) override { forget(region); }
  void on_write(Region region) override { forget(region); }
  void on_copy(Region to, std::uint64_t /*from*/) override { forget(to); }

 private:
  class Inquest;

  struct Writing {
    std::uint64_t launch = 0;
    std::string kernel{};
    std::uint64_t bytes = 0;  // of the allocation
    std::vector<ArrayView> names{};
  };

  void forget(Region region);

  const inquiry::Question question_;
  std::mutex mutex_;
  std::map<std::uint64_t, Writing> latest_writings_;  // by allocation, unless the host has written it since
};

}  // namespace bankshot::inspect
