#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "machine/addresses.hpp"
#include "machine/aligned_buffer.hpp"
#include "machine/audience.hpp"
#include "machine/divergence_meter.hpp"
#include "machine/grid.hpp"
#include "machine/instruction.hpp"
#include "machine/rows.hpp"
#include "machine/spin_detector.hpp"
#include "machine/worker.hpp"

namespace bankshot::machine {

class Block;
class Cluster;
class Follower;

// One call of a function, by the lanes that made it together.
struct Frame {
  AlignedBuffer registers;
  const Function* function = nullptr;
  Frame* caller = nullptr;
  const Instruction* call = nullptr;
  LaneMask lanes = 0;  // those that have not returned; a frame with none is free
  int depth = 0;
  std::uint32_t stack_begin = stack_origin;
  std::uint32_t stack_end = stack_origin;
};

// Lanes of a warp that are at the same place and move together.
struct Path {
  enum class State : std::uint8_t { ready, yielded, at_collective, at_barrier, at_cluster_barrier };

  const Instruction* next = nullptr;  // a waiting path waits in the instruction before this
  Frame* frame = nullptr;
  LaneMask lanes = 0;
  State state = State::ready;
  std::uint32_t awaited = 0;  // the barrier's number, or the lanes of the collective
  SpinDetector spin{};

  void merge(const Path& other) {
    lanes |= other.lanes;
    spin.merge(other.spin);
  }
};

// What a warp did with its turn.
struct Turn {
  bool progressed = false;
  bool spun = false;                 // some lanes wait in a loop for memory to change
  bool awaits_other_blocks = false;  // and it is global memory

  void operator|=(const Turn& other) {
    progressed |= other.progressed;
    spun |= other.spun;
    awaits_other_blocks |= other.awaits_other_blocks;
  }
};

// 32 threads under Volta's independent scheduling. Of the paths that are ready, the one earliest in the code runs, so
// lanes reconverge as soon as they can; a path that waits or spins lets the others run.
class Warp {
 public:
  Warp(Block& block, int index);

  void start();
  Turn run();

  // Where it is.
  const Grid& grid() const { return *grid_; }
  Worker& worker() const { return *worker_; }
  Block& block() const { return *block_; }
  Cluster& cluster() const;
  int index() const { return index_; }
  int index_in_cluster() const { return index_in_cluster_; }
  Dim3 thread_index(int lane) const;
  const Audience& audience() const { return *audience_; }
  Actor actor(const Site* site, LaneMask lanes) const { return {site, index_in_cluster_, lanes}; }
  bool traced() const { return traced_; }

  // Its registers.
  template <typename T>
  Row<T>& row(const Operand& operand) const {
    return *static_cast<Row<T>*>(__builtin_assume_aligned(bytes(operand), 64));
  }
  LaneMask& predicate(const Operand& operand) const { return *reinterpret_cast<LaneMask*>(bytes(operand)); }

  // Sets `lanes` of a row to `value_of(lane)`, which may be called for the other lanes too. It may read its own lane of
  // the same row.
  template <typename T, typename ValueOf>
  void write(const Operand& operand, LaneMask lanes, ValueOf value_of) const {
    Row<T>& target = row<T>(operand);
    if (lanes == live_) {
      BANKSHOT_LANE_LOOP
      for (int lane = 0; lane < warp_size; ++lane) target[lane] = to_lane<T>(value_of(lane));
      return;
    }
    BANKSHOT_LANE_LOOP
    for (int lane = 0; lane < warp_size; ++lane)
      target[lane] ^= (target[lane] ^ to_lane<T>(value_of(lane))) & select_lane<Lane<T>>(lanes, lane);
  }
  void write_predicate(const Operand& operand, LaneMask lanes, LaneMask values) const {
    predicate(operand) ^= (predicate(operand) ^ values) & lanes;
  }

  // Its memory.
  std::byte* shared_memory() const { return shared_memory_; }
  std::uint32_t shared_origin() const { return shared_origin_; }  // where that is in the cluster's
  const Frame& frame() const { return *running_.frame; }
  Region stack() const { return {stack_origin, frame().stack_end - stack_origin}; }
  std::byte* local_memory(int lane, std::uint32_t address) {
    return stacks_.data() + lane * stack_stride_ + (address - stack_origin);
  }

  // For alloca. Returns the address of the new bytes.
  std::uint32_t extend_stack(const Site& site, LaneMask lanes, std::uint64_t bytes, std::uint32_t alignment);
  void cut_stack(LaneMask lanes, std::uint32_t end);

  // Control. An instruction that uses these must end a run.
  LaneMask live() const { return live_; }
  void jump(LaneMask lanes, const Instruction* target) {
    if (lanes == running_.lanes)
      running_.next = target;
    else
      split(lanes, target, running_.frame);
  }
  void branch(const Site& site, LaneMask taken, const Instruction* target, const Instruction* otherwise);
  void exit(LaneMask lanes);
  // Both return the frame that the lanes enter or leave, for the caller to pass values through.
  const Frame& call(LaneMask lanes, const Instruction& instruction, const Function& callee);
  const Frame& return_from_call(LaneMask lanes);

  void wait(LaneMask lanes, Path::State state, std::uint32_t awaited);
  LaneMask waiting(Path::State state, std::uint32_t awaited) const;
  void wake(Path::State state, std::uint32_t awaited);
  // Runs the action of a collective instruction once all of `members` that are alive have come to one like it.
  void gather(const Instruction& instruction, LaneMask lanes, LaneMask members);
  std::span<const Path> parked() const { return parked_; }

  // The running lanes read memory that another thread may change, or said that they are waiting for that.
  SpinDetector& spin() { return running_.spin; }

  // For the instructions that read back what a barrier found.
  std::uint32_t barrier_votes = 0;
  std::uint32_t barrier_voters = 0;
  LaneMask cluster_arrivals = 0;  // lanes that arrived in the cluster barrier's current phase
  LaneMask carry = 0;             // of add.cc
  WarpClock clock{};
  std::uint32_t register_limit = 0;  // per thread after a setmaxnreg; 0 before one

  Follower* follower = nullptr;  // its cluster's; null when values are not followed
  bool marked = false;           // a register holds a marked value, so the follower runs each instruction

 private:
  std::byte* bytes(const Operand& operand) const { return banks_[static_cast<int>(operand.bank)] + operand.offset; }
  void enter(Frame& frame) { banks_[0] = frame.registers.data(); }

  void split(LaneMask lanes, const Instruction* target, Frame* frame);
  void park(const Path& path);
  bool pick_path();
  void run_path(Turn& turn);
  bool close_loop(Turn& turn);

  Frame& take_frame(const Function& function, LaneMask lanes, Frame* caller);
  void grow_stacks(std::uint32_t bytes);

  void act_together(const Instruction& instruction, LaneMask lanes);
  void run_gathered_collectives();
  void run_collective(std::span<const Path> group, LaneMask lanes);

  std::array<std::byte*, 2> banks_{};
  Path running_;
  LaneMask live_ = 0;
  bool traced_ = false;
  bool tells_path_ = false;
  int index_;
  int index_in_cluster_;
  std::uint32_t shared_origin_;
  std::byte* shared_memory_;
  const Audience* audience_;
  Worker* worker_;
  Block* block_;
  const Grid* grid_;

  std::vector<Path> parked_;
  int loops_until_yield_ = 0;
  DivergenceMeter divergence_;
  std::vector<std::unique_ptr<Frame>> frames_;
  AlignedBuffer stacks_;
  std::size_t stack_stride_ = 0;
};

}  // namespace bankshot::machine
