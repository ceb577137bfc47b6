#pragma once

#include <atomic>
#include <cstdint>
#include <optional>
#include <unordered_map>
#include <vector>

#include "inspect/tape.hpp"
#include "machine/cluster.hpp"
#include "machine/follower.hpp"

namespace bankshot::inspect {

// What wants the tapes of some clusters. Calls come from any CPU thread.
class Listener {
 public:
  static constexpr std::int64_t most_bytes = std::int64_t{640} << 20;  // of all tapes at a time

  virtual ~Listener() = default;

  virtual bool wants(const machine::Cluster& cluster) const = 0;
  // The step has run, and no later one has.
  virtual void after_step(const Tape& /*tape*/, StepId /*step*/, machine::Cluster& /*cluster*/) {}
  // A tape is not whole if there was no room for more.
  virtual void on_tape(const Tape& tape, bool is_whole, const machine::Cluster& cluster) = 0;

  std::atomic<std::int64_t> room = most_bytes;
};

// Writes the tape of each cluster that is wanted, by having all its warps take the slow path. The others run as if
// nobody followed them.
class Recorder final : public machine::Follower {
 public:
  Recorder(machine::Cluster& cluster, Listener& listener) : cluster_(cluster), listener_(listener) {}

  Events on_start(const std::byte* shared_memory, std::span<const std::uint64_t> blocks) override;
  void on_end() override;
  void before(machine::Warp& warp, const machine::Instruction& instruction, LaneMask lanes) override;

  void on_read(const MemoryAccess& access) override { add_access(access, Step::Records::reads); }
  void on_write(const MemoryAccess& access) override { add_access(access, Step::Records::writes); }
  void on_piece(int first_byte, bool transposed) override { piece_ = {first_byte, transposed}; }
  void on_factor(machine::Warp& warp, const Site& site, const Factor& factor) override;
  bool holds_marks(const Site& /*site*/, const std::byte* /*start*/, std::uint32_t /*bytes*/) override { return true; }
  void on_copy(machine::Warp& warp, const Site& source, int lane, const std::byte* to, const std::byte* from,
               std::uint32_t bytes) override;
  void on_transfer(const BulkTransfer& transfer) override;

  void on_local_access(machine::Warp& warp, const Site& site, LaneMask lanes,
                       const PerLane<std::uint64_t>& addresses) override;
  void on_argument(machine::Warp& warp, const machine::Instruction& instruction, LaneMask lanes) override;
  void on_stack_copy(machine::Warp& warp, LaneMask lanes, std::uint32_t to, Region from) override;

  void on_barrier(const Actor& actor, std::uint32_t /*number*/, std::uint32_t /*threads*/, bool /*waits*/) override {
    ++phases_[actor.warp];
  }
  void on_pass(const Actor& actor, SyncObject /*object*/) override { ++phases_[actor.warp]; }
  void on_warp_sync(const Actor& actor) override;
  void on_commit(const Actor& actor, AsyncQueue queue) override {
    groups_[actor.warp] += queue == AsyncQueue::copy ? 1 : 0;
  }

  void on_stack_bytes(machine::Warp& /*warp*/, LaneMask /*lanes*/, Region /*bytes*/, bool /*written*/) override {}
  void on_print(machine::Warp& /*warp*/, const Site& /*site*/, int /*lane*/, Region /*generic_bytes*/) override {}
  void on_outside_mask(machine::Warp& /*warp*/, const machine::Instruction& /*instruction*/,
                       LaneMask /*lanes*/) override {}
  void on_absent_sources(machine::Warp& /*warp*/, const machine::Instruction& /*instruction*/, LaneMask /*lanes*/,
                         const PerLane<int>& /*sources*/) override {}
  void on_non_finite(machine::Warp& /*warp*/, const machine::Instruction& /*instruction*/, LaneMask /*lanes*/,
                     const void* /*overwritten*/) override {}

 private:
  // The instruction under way. It gets a step only if it turns out to need one.
  struct Running {
    machine::Warp* warp = nullptr;
    const machine::Instruction* instruction = nullptr;
    const machine::Frame* frame = nullptr;
    VersionId* registers = nullptr;  // by offset in words
    LaneMask lanes = 0;
    StepId step = 0;
  };

  void follow_warps(bool follows);
  void finish_step();
  void take_room();

  VersionId& version_in(const machine::Operand& operand) const { return running_.registers[operand.offset / 4]; }
  VersionId read(const machine::Operand& operand);
  void write(int operand, StepId step, bool from_data);
  bool reads_data() const;
  bool moves_nan(const machine::Flow& flow) const;
  void add_decision(LaneMask lanes);
  // Keeps the values of the operands from `first` to `end`.
  Step& add_step(int first = 0, int end = 0);

  void add_load(const machine::Flow& flow);
  void add_async_copy();
  void add_access(const MemoryAccess& access, Step::Records direction);
  void add_access(Step::Records direction, Access access, const PerLane<std::int32_t>& offsets);
  void add_local_access(LaneMask lanes, std::uint32_t width, const PerLane<std::uint64_t>& addresses);
  void add_copy(const Copy& copy);
  Step& count_record(Step::Records kind, std::size_t index);
  Location location_of(const std::byte* pointer) const;

  machine::Cluster& cluster_;
  Listener& listener_;
  std::optional<Tape> tape_;
  bool is_whole_ = true;
  std::int64_t room_taken_ = 0;
  std::unordered_map<const machine::Frame*, std::vector<VersionId>> registers_;
  std::vector<std::uint32_t> phases_;                          // by warp
  std::vector<std::uint8_t> groups_;                           // likewise
  std::vector<const PerLane<std::int32_t>*> latest_patterns_;  // by flow
  Running running_;
  values::Piece piece_;
};

}  // namespace bankshot::inspect
