#pragma once

#include <cstdint>
#include <optional>
#include <unordered_map>
#include <vector>

#include "inspect/matrix_product.hpp"
#include "inspect/opcode.hpp"
#include "inspect/tape.hpp"

namespace bankshot::inspect {

// Some bytes as a step found them. Those of memory need only the moment.
struct Bytes {
  StepId step = 0;
  Spot spot{};
  int count = 0;
  Moment before = moment_of(step);
};

// Where bytes came from before they were only moved about.
struct Source {
  enum class Kind : std::uint8_t {
    constant,   // or an index: anything that owes nothing to data
    input,      // what global memory held at `spot.location` when the cluster began
    unwritten,  // shared or local memory
    computed,   // by `step`, into `spot`
    updated,    // by the atomic of `spot.lane` at `step`, at `spot.location`; `spot.byte` is within what it updates
    unseen,     // it came through `step` in a way that is not followed
  };

  Kind kind = Kind::constant;
  int count = 0;  // the first bytes, of which this is true
  StepId step = 0;
  Spot spot{};
  std::uint32_t record = 0;             // of an atomic
  std::optional<std::uint64_t> bits{};  // the earliest register that held them, shifted down to the first
  std::uint64_t whole_register = 0;     // the same, as it was
  const Site* loaded_by = nullptr;      // of an input
};

// A move between threads or through memory.
struct Hop {
  enum class Kind : std::uint8_t { shuffle, load, store, copy };

  Kind kind = Kind::load;
  StepId step = 0;
  int lane = 0;
  Location location = 0;
  Location from = 0;  // of a copy
};

// Walks back along a tape through all that moves bytes without changing them: loads, stores, copies, shuffles, selects,
// and the shifts and masks that pack and unpack.
class Ancestry {
 public:
  explicit Ancestry(const Tape& tape) : tape_(tape) {}

  Source source_of(const Bytes& bytes);
  // Of the latest call, the latest first.
  const std::vector<Hop>& hops() const { return hops_; }

  const Tape& tape() const { return tape_; }
  const machine::Origin& origin_of(const Step& step) const;
  const Opcode& opcode_of(const Step& step);
  const std::optional<MatrixProduct>& product_of(const Step& step);

 private:
  // Each of these either moves `bytes` one step back and returns true, or completes `source`.
  bool through_register(Bytes& bytes, Source& source, int depth);
  bool through_memory(Bytes& bytes, Source& source);
  bool through_load(Bytes& bytes, Source& source);
  bool through_move(Bytes& bytes, Source& source, int depth);
  bool through_shuffle(Bytes& bytes, Source& source);
  bool through_logic(Bytes& bytes, Source& source, int depth);

  Source walk(Bytes bytes, int depth);
  bool is_fixed(const Step& step, int operand, int lane) const;

  const Tape& tape_;
  std::vector<Hop> hops_;
  std::unordered_map<std::uint32_t, Opcode> opcodes_;  // these two are by flow
  std::unordered_map<std::uint32_t, std::optional<MatrixProduct>> products_;
};

// The byte of a register that a byte of a lane's access is.
Spot register_of(const Tape& tape, const Step& step, const Access& access, int lane, int byte);

}  // namespace bankshot::inspect
