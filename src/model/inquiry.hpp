#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/array_view.hpp"
#include "model/dim3.hpp"
#include "model/kernel_info.hpp"
#include "model/stack.hpp"
#include "model/tile_mapping.hpp"

// What `trace`, `show` and `explain` ask of a run, and what each launch answers.
namespace bankshot::inquiry {

enum class Topic : std::uint8_t {
  writers,   // which blocks store an element
  trace,     // what they made it from
  matrices,  // the tiles and fragments of a line
  sectors,   // the global accesses of a line
};

struct Question {
  Topic topic = Topic::writers;
  std::optional<std::uint64_t> launch{};  // in the order of the process
  std::vector<ArrayView> declared{};  // by the user: a name, perhaps a type, and `extents`, the first of which may be 0

  std::string array{};
  Subscripts subscripts{};
  std::uint64_t offset = 0;               // of the element to trace, in bytes; its type is among those declared
  std::vector<std::uint64_t> clusters{};  // to record, rising

  SourceLocation line{};
  Dim3 block{0, 0, 0};
  std::optional<std::uint64_t> warp{};  // none for the first that runs the line
  std::uint64_t turn = 0;
};

// Bytes of one of Answer::arrays.
struct ArrayPart {
  std::int32_t array = 0;
  std::vector<Region> ranges{};
};

// All that one line does in one way on the way back from an element.
struct TraceStep {
  enum class Kind : std::uint8_t { computes, multiplies, shuffles, loads, stores, copies, updates };

  Kind kind = Kind::computes;
  Stack stack{};
  int depth = 0;                          // in the tree of steps; it follows the step before it that is no deeper
  bool starts_branch = false;             // it is one of several that the step before it draws on
  std::vector<std::string> operations{};  // "fma", "ldmatrix.trans"
  Subscripts threads{};                   // within their blocks
  std::optional<ArrayPart> global{};
  std::vector<Region> shared{};
  bool reads_global = false;                // of a copy
  std::string values{};                     // "12.5", "64 values from -1 to 3"
  std::string formula{};                    // of the first sum or maximum that it makes
  std::vector<SourceLocation> also_from{};  // steps that are listed elsewhere
};

struct Trace {
  std::string element{};  // "c[3][5]"
  std::string value{};
  Dim3 thread{};
  Dim3 block{};
  Stack store{};
  std::string summary{};  // what follows the element's name: "is the sum of 64 products of ..."
  std::vector<std::string> notes{};
  std::vector<TraceStep> steps{};
  std::vector<ArrayPart> inputs{};
  ArrayPart output{};
};

struct Cell {
  std::uint64_t bits = 0;
  bool written = true;
  std::int32_t array = -1;  // if it is a copy of an element of one of Answer::arrays
  std::uint64_t address = 0;
  std::int16_t lane = -1;  // if a register holds it; of a wgmma, the thread of the warpgroup
  std::int16_t in_register = 0;
};

struct Matrix {
  std::string name{};
  std::string caption{};
  ElementType type = ElementType::unknown;
  int rows = 0;
  int columns = 0;
  std::vector<Cell> cells{};  // row by row

  const Cell& at(int row, int column) const { return cells[row * columns + column]; }
};

// A block's shared memory, and what a line does with it in one turn.
struct SharedSnapshot {
  // Written bytes, which may be a copy of those at `address`.
  struct Piece {
    Region range{};
    ElementType type = ElementType::unknown;
    std::int32_t array = -1;
    std::uint64_t address = 0;
  };
  struct Holder {
    Region range{};
    std::int16_t lane = 0;
    std::int16_t in_register = 0;
  };

  std::string bytes{};
  std::vector<Piece> pieces{};  // rising
  std::vector<Holder> holders{};
  std::vector<Region> touched{};
  std::vector<LaneOffsets> accesses{};
  Stack stack{};
  bool writes = false;
  bool by_tma = false;
};

// How often the warp came to a line.
struct Visits {
  std::uint64_t turns = 0;
  Subscripts warps{};  // all that did
  std::uint64_t warp = 0;
};

// The worst of a line's accesses of one kind to one array.
struct GlobalAccess {
  std::int32_t array = 0;
  AccessKind kind = AccessKind::load;
  std::uint32_t width = 0;
  LaneMask lanes = 0;
  PerLane<std::uint64_t> address{};
};

struct Answer {
  bool is_to_question = false;  // or else it has only the arguments, for naming tiles
  std::uint64_t launch = 0;
  std::vector<ArrayView> arrays{};  // those of the kernel's parameters, and then every allocation
  std::uint64_t parameters = 0;     // how many are the former
  Subscripts arguments{};           // each parameter, taken as an `int`
  std::vector<SharedArray> shared_arrays{};
  std::string problem{};  // why this launch has no answer

  std::vector<std::uint64_t> writers{};  // clusters, rising
  std::vector<Region> written{};         // if there are none, what the launch did store of the array
  std::optional<Trace> trace{};

  std::vector<SourceLocation> lines{};  // those that could be asked about
  Visits products{};
  std::vector<Matrix> fragments{};
  Visits tiles{};
  std::optional<SharedSnapshot> shared{};
  std::vector<GlobalAccess> accesses{};
};

std::string pack(const Question& question);
std::string pack(const Answer& answer);
Question question_in(std::string_view bytes);
Answer answer_in(std::string_view bytes);

// A framework says which of its arrays a parameter of a kernel is about to be. The latest word on each name holds.
// Where it does not know the address yet, `begin` is the parameter's position, counted from 1.
inline constexpr std::uint64_t most_positions = 4096;
inline bool is_by_position(const ArrayView& array) { return array.begin != 0 && array.begin < most_positions; }
void declare_argument(const std::string& kernel, ArrayView array);
std::vector<ArrayView> arguments_declared_for(const std::string& kernel);

}  // namespace bankshot::inquiry
