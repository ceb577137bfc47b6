#pragma once

#include <cstdint>
#include <vector>

// What ptxas made of the accesses in the PTX.
namespace bankshot {

enum class AtomicForm : std::uint8_t {
  native,
  counting,          // adds one and returns nothing: the lanes on a word are counted, not serialised
  one_lane,          // the address is the same in all lanes, so one acts for the warp
  compare_and_swap,  // carries two operands, and costs twice as much
  retry_loop,        // a load and a compare-and-swap, repeated until every lane has succeeded
};

// The machine instructions that stand for one execution of an access, as their bytes per lane: none for an access that
// was dropped or merged into a neighbour, a wider one for the neighbour, narrower ones for a vector that is not all
// used.
using IssuedWidths = std::vector<std::uint8_t>;

struct Lowering {
  bool exact = false;  // false when the machine code is unknown, or does not map onto this access

  // One entry; in an UnrolledLoop, one for each copy of the body. Empty stands for the access as the PTX has it.
  std::vector<IssuedWidths> copies{};
  int loop = -1;  // its index in KernelInfo::unrolled_loops
  AtomicForm atomic = AtomicForm::native;
};

// A counted loop that ptxas unrolled, and whose copies either differ or may be reached by different lanes. Each lane
// runs the first version while it has that many turns left, then each later one as often as it fits.
struct UnrolledLoop {
  std::uint32_t branch = 0;     // the site that closes it: taken to stay in the loop
  std::vector<int> versions{};  // the copies of the body in each: {4, 2, 1}
};

// The instructions that move registers to and from local memory, in bytes per thread, each counted once.
struct Spills {
  std::uint32_t store_bytes = 0;
  std::uint32_t load_bytes = 0;
};

}  // namespace bankshot
