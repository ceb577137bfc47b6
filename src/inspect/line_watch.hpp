#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "inspect/ancestry.hpp"
#include "inspect/arrays.hpp"
#include "inspect/recorder.hpp"
#include "model/inquiry.hpp"

namespace bankshot::inspect {

// Whether a line, in any spelling of its file, is among the frames of a stack.
class LineMatcher {
 public:
  explicit LineMatcher(const SourceLocation& line) : line_(line) {}

  bool is_in(const Stack& stack);

 private:
  const SourceLocation& line_;
  std::map<std::string, bool> is_same_file_;
};

// Finds the tiles and the fragments that a line has in one turn.
//
// For fragments, a turn is one product of the warp. A tile changes between barriers, so its turn is all that the line
// does from one to the next, or in one group of cp.async.
class LineWatch final : public Listener {
 public:
  LineWatch(const inquiry::Question& question, const machine::Grid& grid, const Arrays& arrays,
            inquiry::Answer& answer);

  // Whether the kernel has anything to show on the line.
  bool may_run() const { return may_run_; }

  bool wants(const machine::Cluster& cluster) const override;
  void after_step(const Tape& tape, StepId id, machine::Cluster& cluster) override;
  void on_tape(const Tape& tape, bool is_whole, const machine::Cluster& cluster) override;

 private:
  // What one warp has done on the line.
  struct Progress {
    std::uint64_t products = 0;
    StepId product = 0;  // in the turn that was asked for
    std::string shared_at_product{};
    std::uint64_t turns = 0;
    std::uint32_t phase = 0;
    std::uint8_t group = 0;
    std::vector<const machine::Instruction*> transfers{};  // of this turn
    std::vector<StepId> accesses{};                        // in the turn that was asked for
  };

  void note_access(const Tape& tape, StepId id, Progress& progress, int warp, std::string_view shared);
  inquiry::Visits visits_by(std::uint64_t Progress::* count, const std::optional<int>& lowest) const;
  void add_fragments(Ancestry& ancestry);
  inquiry::Cell cell_at(Ancestry& ancestry, const Progress& progress, MatrixProduct::Part part, int row,
                        int column) const;
  void add_shared(Ancestry& ancestry);
  void add_access(const Tape& tape, const Step& step, bool is_own, inquiry::SharedSnapshot& shared,
                  ByteSet& touched) const;
  std::uint64_t offset_of(Location location) const { return (location - shared_location(0)) % grid_.shape.block_bytes; }

  const inquiry::Question& question_;
  const machine::Grid& grid_;
  const Arrays& arrays_;
  inquiry::Answer& answer_;
  std::vector<bool> is_on_line_;  // by flow
  bool may_run_ = false;
  int rank_ = 0;                   // of the block in its cluster
  std::map<int, Progress> warps_;  // within the block
  std::optional<int> lowest_to_multiply_;
  std::optional<int> lowest_to_access_;
  std::string snapshot_;
  StepId snapshot_step_ = 0;
  bool has_written_ = false;
  std::uint64_t turns_with_data_ = 0;  // up to the last in which some warp did more than fill with zeros
};

}  // namespace bankshot::inspect
