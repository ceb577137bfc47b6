#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "model/facts/common.hpp"
#include "model/lanes.hpp"
#include "model/stack.hpp"

// Values that nobody made, and numbers that are none.
namespace bankshot::facts {

// Where such a value came to matter.
struct Use {
  enum class Effect : std::uint8_t { stored, updated, branch, address, printed };

  Effect effect = Effect::stored;
  Thread thread{};
  Stack stack{};
};

struct UnwrittenRead {
  Thread thread{};
  AccessKind kind = AccessKind::load;
  Buffer buffer{};
  std::uint64_t offset = 0;
  Use use{};
};

struct AbsentLane {
  enum class Reason : std::uint8_t { beyond_block, exited, outside_mask };

  Reason reason = Reason::beyond_block;
  Thread thread{};
  int source = 0;
  LaneMask mask = 0;
  Use use{};
};

enum class Operation : std::uint8_t {
  none,
  add,
  subtract,
  multiply,
  multiply_add,
  divide,
  reciprocal,
  root,
  reciprocal_root,
  logarithm,
  power,
  sine,
  cosine,
  convert,
  matrix_product,
  exponential,
  outside_domain,  // of a library function whose arguments are not known
  outside_range,   // likewise
  atomic_add,
  other,  // it can pass on a NaN, but makes none
};

struct NonFinite {
  Thread thread{};
  Operation operation = Operation::none;
  std::string type{};  // of the result: "fp16"
  bool is_nan = false;
  std::vector<std::string> operands{};  // as text, since JSON has no infinity
  bool divided_away = false;            // what was stored is finite: something was divided by the infinity
  Use use{};
};

}  // namespace bankshot::facts
