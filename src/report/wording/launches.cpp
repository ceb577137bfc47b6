#include <string>
#include <utility>

#include "model/facts/api.hpp"
#include "model/text.hpp"
#include "report/wording/phrases.hpp"

namespace bankshot::report {
namespace {

struct Words {
  std::string problem;  // follows "`kernel` did not run: "
  std::string advice;
};

Words too_long(std::string_view what, const facts::InvalidLaunch& facts) {
  int axis = 0;
  while (axis < 2 && facts.shape[axis] <= facts.against[axis]) ++axis;
  return {format("its {} is {}, and {} may be at most {}", what, to_string(facts.shape), "xyz"[axis],
                 with_commas(facts.limit)),
          "keep the block small, such as 256 threads, and put the large extent in the grid's x; the order is <<<grid, "
          "block>>>"};
}

Words words_for(const facts::InvalidLaunch& facts) {
  using enum facts::InvalidLaunch::Problem;
  const std::string shape = to_string(facts.shape), against = to_string(facts.against);
  const std::string threads = format("its block of {} has {}", shape, counted(facts.shape.volume(), "thread"));
  const std::string shared = format("it asks for {} of dynamic shared memory, and its limit is {}",
                                    counted(facts.amount, "byte"), with_commas(facts.limit));
  const std::string cluster = format("its cluster of {}", shape);
  switch (facts.problem) {
    case no_kernel: return {"what it names is not a kernel", "pass the address of a __global__ function"};
    case no_stream:
      return {"its stream was destroyed or never created",
              "the order is <<<grid, block, shared bytes, stream>>>; create the stream first"};
    case no_arguments: return {"its arguments are null", "pass an array with a pointer to each argument"};
    case empty_grid:
    case empty_block:
      return {format("its {} of {} is empty", facts.problem == empty_grid ? "grid" : "block", shape),
              "round the division up, as in (n + block - 1) / block, and skip the launch when n is 0"};
    case long_grid: return too_long("grid", facts);
    case long_block: return too_long("block", facts);
    case too_many_threads:
      return {threads + ", and the limit is 1,024",
              "use a smaller block, such as 256 threads or 16 x 16, and a larger grid"};
    case past_launch_bounds:
      return {format("{}, and its __launch_bounds__ allow {}", threads, facts.limit),
              "use a smaller block, or raise the bounds"};
    case other_block_required: return {format("{}, and it requires {}", threads, against), "launch it with that block"};
    case too_many_registers:
      return {format("{}, and at {} registers each only {} fit", threads, facts.amount, facts.limit),
              format("use a smaller block, or declare the kernel __launch_bounds__({})", facts.shape.volume())};
    case shared_memory_without_opting_in:
      return {shared, format("first call cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, {})",
                             facts.amount)};
    case too_much_shared_memory:
      return {shared,
              format("use less: the {} can give this kernel at most {}", facts.device, counted(facts.limit, "byte"))};
    case other_cluster_required:
      return {format("{} is not the {} that it requires", cluster, against), "leave out the launch attribute"};
    case cluster_required:
      return {"it is declared __cluster_dims__() with no size, and the launch gives none",
              "launch it with cudaLaunchKernelEx and cudaLaunchAttributeClusterDimension"};
    case empty_cluster: return {cluster + " is empty", "give all three dimensions, the unused ones as 1"};
    case no_clusters:
      return {format("{} needs sm_90, which the {} is not", cluster, facts.device), "launch it without clusters"};
    case large_cluster:
      return {format("{} has more than {} blocks", cluster, facts.limit),
              "8 blocks are portable; cudaFuncAttributeNonPortableClusterSizeAllowed allows 16"};
    case past_cluster_bounds:
      return {
          format("{} has more than the {} that its __launch_bounds__ allow", cluster, counted(facts.limit, "block")),
          "use a smaller cluster, or raise the third of the bounds"};
    case uneven_clusters:
      return {format("{} does not divide its grid of {}", cluster, against), "round the grid up to whole clusters"};
    case not_all_resident:
      return {format("a cooperative launch needs all its {} resident, and {} fit",
                     counted(facts.shape.volume(), "block"), with_commas(facts.limit)),
              "size the grid with cudaOccupancyMaxActiveBlocksPerMultiprocessor, and loop over the rest"};
  }
  return {};
}

}  // namespace

template <>
void word(const facts::InvalidLaunch& facts, Finding& finding) {
  if (finding.source.file.empty()) finding.source = facts.declared;  // the host code has no line information
  auto [problem, advice] = words_for(facts);
  finding.message =
      format("{} did not run: {}", facts.kernel.empty() ? "a launch" : format("`{}`", facts.kernel), problem);
  finding.cause = format("the launch fails with {}", facts.error);
  finding.advice = std::move(advice);
}

}  // namespace bankshot::report
