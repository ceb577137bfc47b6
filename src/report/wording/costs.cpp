#include "model/facts/costs.hpp"

#include "model/text.hpp"
#include "report/wording/phrases.hpp"

namespace bankshot::report {

template <>
void word(const facts::LocalMemory& facts, Finding& finding) {
  const std::string traffic = format("about {} bytes of traffic", with_commas(facts.traffic_bytes));
  using enum facts::LocalMemory::Cause;
  switch (facts.cause) {
    case indexed_array:
      finding.message = format("each thread keeps an array in local memory ({})", traffic);
      finding.cause = format(
          "registers cannot be indexed at run time, so its {} lie in memory that goes through L1 like global "
          "memory",
          counted(facts.thread_bytes, "byte"));
      finding.advice =
          "make every index a constant, with fixed trip counts and `#pragma unroll`; or keep the array in shared "
          "memory";
      break;
    case copied_parameter:
      finding.message = format("each thread copies a kernel parameter to local memory ({})", traffic);
      finding.cause = "the kernel takes the parameter's address, or indexes it at run time and may write to it";
      finding.advice = "declare the parameter `const __grid_constant__`";
      break;
    case spills:
      finding.message = format("registers are spilled to local memory ({})", traffic);
      finding.cause = format("more values are live here than fit in the {} registers that {}", facts.registers,
                             facts.has_launch_bounds ? "__launch_bounds__ leaves a thread" : "a thread was given");
      finding.advice =
          facts.has_launch_bounds
              ? "ask for fewer threads or blocks in __launch_bounds__, or keep fewer values live at once"
              : "keep fewer values live at once, with smaller tiles or less unrolling; or raise -maxrregcount";
      break;
  }
}

template <>
void word(const facts::AtomicContention& facts, Finding& finding) {
  finding.message = format("about {} atomics fall on {} of global memory", with_commas(facts.atomics),
                           counted(facts.sectors, "sector"));
  finding.cause = "L2 performs the atomics on one address one after another, whichever SM they come from";
  finding.advice = facts.sectors == 1
                       ? "reduce in the block first, with shuffles and shared memory, and let one thread do the atomic"
                       : "let each block accumulate in shared memory, and add its totals to global memory at the end";
}

template <>
void word(const facts::SerialisedConstant& facts, Finding& finding) {
  finding.message = format("a warp reads {:.0f} different addresses of constant memory at once", facts.addresses);
  finding.cause =
      "the constant cache serves one address at a time, so it is fast only when all lanes read the same one";
  finding.advice = "keep a table that is indexed by data in global or shared memory";
}

template <>
void word(const facts::StrayDouble& facts, Finding& finding) {
  finding.message = format("floats are converted to double and back ({:.0f}% of the instructions)", 100 * facts.share);
  finding.cause =
      "one double in an expression, such as the literal 0.5, M_PI or a double parameter, makes all of it double";
  finding.advice = "use floats, with literals such as 0.5f, and call float functions; this changes the rounding";
  for (const Stack& other : facts.other_places) finding.related.push_back(related_place(other, "and here"));
}

template <>
void word(const facts::SlowArithmetic& facts, Finding& finding) {
  const std::string share = format("takes {:.0f}% of the instructions", 100 * facts.share);
  using enum facts::SlowArithmetic::Operation;
  switch (facts.operation) {
    case integer_division:
      finding.message = "integer division by a run-time value " + share;
      finding.cause = "a GPU has no divider: each `/` or `%` is about 20 instructions, and far more in 64 bits";
      finding.advice =
          "make the divisor a compile-time constant, or multiply by a reciprocal made on the host, as "
          "cutlass::FastDivmod does";
      break;
    case float_division:
      finding.message = "floating-point division " + share;
      finding.cause = "a correctly rounded quotient is a reciprocal, its refinement and a test for special cases";
      finding.advice = "divide once and multiply by the reciprocal, or use __fdividef; either changes the rounding";
      break;
    case power:
      finding.message = "`pow` " + share;
      finding.cause = "it is a logarithm and an exponential in extended precision, with many special cases";
      finding.advice = "multiply out a small whole power, or use sqrtf, exp2f or __powf; each changes the rounding";
      break;
  }
  for (const Stack& other : facts.other_places) finding.related.push_back(related_place(other, "and here"));
}

template <>
void word(const facts::ExposedLatency& facts, Finding& finding) {
  finding.message = format("warps wait for loads, while DRAM is {:.0f}% busy", facts.dram_percent);
  if (facts.cause == facts::ExposedLatency::Cause::narrow_loads) {
    finding.cause = format("each lane loads {} at a time, so even {} on an SM have few bytes in flight",
                           counted(facts.width, "byte"), counted(facts.warps, "warp"));
    finding.advice = "let each thread load 16 bytes at once, through a vector type such as uint4";
  } else {
    finding.cause =
        format("an SM has {}, and each needs one load's value before it starts the next", counted(facts.warps, "warp"));
    finding.advice = "unroll so that each thread starts several loads before it uses the first, or run more warps";
  }
}

template <>
void word(const facts::SerialisedWgmma& facts, Finding& finding) {
  finding.message = "ptxas serialised every `wgmma`: it waits for each before it goes on";
  finding.cause =
      facts.has_calls
          ? "a function call, or code that touches the accumulators, comes between a wgmma and its wait"
          : "it cannot prove that the accumulators are left alone until the wgmma.wait_group that ends their "
            "product; `-Xptxas -v` gives its reason";
  finding.advice = "touch accumulators only after a wait_group that covers them, and inline the functions in between";
}

}  // namespace bankshot::report
