#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <string>
#include <vector>

#include "machine/instruction.hpp"
#include "model/facts/values.hpp"

// What the decoder knows about the ways that values take through a kernel.
namespace bankshot::machine {

// How a register holds floating-point numbers. One with no elements holds none.
struct NumberFormat {
  std::uint8_t exponent_bits = 0;
  std::uint8_t fraction_bits = 0;
  std::uint8_t elements = 0;

  constexpr int bits() const { return 1 + exponent_bits + fraction_bits; }
  constexpr std::uint64_t exponent_mask() const { return ((std::uint64_t{1} << exponent_bits) - 1) << fraction_bits; }
  bool operator==(const NumberFormat&) const = default;
};

// The function of the source that an instruction makes a NaN or an infinity for, where that is not its own operation.
struct Idiom {
  facts::Operation operation = facts::Operation::none;
  std::uint64_t result = 0;  // of a move or a select: the bits that it then gives
  // The function's argument is `scale` times the first operand, plus `offset`; or the logarithm of a product.
  double scale = 1;
  double offset = 0;
  bool multiplies_powers = false;
};

// What one instruction does with its operands.
struct Flow {
  enum class Role : std::uint8_t {
    // These do nothing but write registers, so they can be tried on other values.
    moves,      // or masks and shifts, as a copy of a struct does
    computes,   //
    entangles,  // counts as using its operands even where the result hides it, as in 0 * x or x == 12345

    loads,
    stores,
    updates,    // an atomic
    exchanges,  // an atomic that does not look at what was there
    multiplies_shared,
    returns,
    steers,  // every operand decides where or whether something happens
    ignores,
  };

  Role role = Role::moves;

  // Of an access: the operands that it loads or stores. The others make its address.
  std::uint16_t first_data = 0;
  std::uint16_t data_count = 0;
  std::uint8_t element_bytes = 4;
  bool transposes = false;
  bool in_pieces = false;  // it makes several accesses, and says which is which

  // Of floating-point arithmetic.
  facts::Operation operation = facts::Operation::none;
  NumberFormat result{};
  NumberFormat inputs{};
  Idiom idiom{};
  const Site* place = nullptr;  // if it can make a NaN or an infinity
  Handler unwatched = nullptr;  // the action of a product of matrices

  bool is_pure() const { return role <= Role::entangles; }
};

// The array that an address was made from, where the code shows it.
struct Provenance {
  // `parameter` is what a pointer among the kernel's points to, and `argument` the same for a function that it calls.
  // Constants, and the kernel's parameters themselves, count as `global`.
  enum class Kind : std::uint8_t { unknown, parameter, argument, global, shared, local };

  static constexpr std::uint64_t argument_at(std::uint64_t position, std::uint64_t offset) {
    return position << 32 | offset;
  }

  Kind kind = Kind::unknown;
  std::uint64_t start = 0;     // an offset into the parameters or the frame, an address, or an argument_at()
  std::uint32_t bytes = 0;     // of a local array
  std::string dynamic_name{};  // of an `extern __shared__` array

  bool operator==(const Provenance&) const = default;
};

struct Member {
  std::string name{};
  std::uint64_t offset = 0;
  std::uint64_t bytes = 0;
  bool is_array = false;
  bool is_named = false;  // on the line of a site, and with an index there
  bool is_indexed = false;
};

// The struct that a site's provenance starts with. More of them may follow.
struct Structure {
  std::vector<Member> members{};
  std::uint64_t bytes = 0;  // 0 if none is known
  bool is_sealed = false;   // every access of the site's statement is known to name its member
  bool is_indexed = false;  // the site's address has a computed index in it
};

// One that is declared `__restrict__`.
struct RestrictedPointer {
  std::string name{};
  bankshot::Frame declaration{};
};

struct SiteFlow {
  const Instruction* instruction = nullptr;
  Provenance provenance{};
  SourceLocation narrow_product{};  // the 32-bit multiplication that a 64-bit address comes from
  Structure structure{};
  std::uint64_t restricted = 0;  // a bit for each of Flows::restricted_pointers that it may go through
  // Where a value goes, if only there: a load's into stores with guards, an atomic's into addresses or global memory.
  std::vector<std::uint32_t> guarded_uses{};
  std::map<std::uint64_t, Provenance> arguments{};  // of a call: the pointers that it passes, by argument_at()
};

// The statement that an instruction was decoded from.
struct Origin {
  const Site* place = nullptr;
  std::string opcode{};
  std::vector<std::int64_t> literals{};  // by operand: its value, or the offset of an address
};

struct Flows {
  std::deque<Flow> by_instruction{1};  // the first is that of the decoder's helpers, which widen and negate
  std::vector<SiteFlow> by_site;
  std::deque<Site> places;
  std::vector<Origin> origins;  // like `by_instruction`, but only for an inquiry
  std::vector<RestrictedPointer> restricted_pointers;
  std::uint64_t parameters = 0;  // where launches put the kernel's
  bool has_deadlines = false;    // a loop polls memory until a time has come

  const Flow& of(const Instruction& instruction) const { return by_instruction[instruction.flow]; }
};

}  // namespace bankshot::machine
