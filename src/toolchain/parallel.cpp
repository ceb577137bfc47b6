#include "toolchain/parallel.hpp"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <exception>
#include <thread>
#include <vector>

namespace bankshot::toolchain {
namespace {

// nvcc takes about this much on a file that uses CuTe.
constexpr std::size_t bytes_per_job = std::size_t{2} << 30;

std::size_t most_jobs() {
  cpu_set_t cores;
  const std::size_t by_cores = sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
  return std::min(by_cores, sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) / bytes_per_job);
}

}  // namespace

void for_each_in_parallel(std::size_t count, const std::function<void(std::size_t)>& job) {
  std::vector<std::exception_ptr> failures(count);
  std::atomic<std::size_t> next = 0;
  const auto work = [&] {
    for (std::size_t index = 0; (index = next++) < count;) {
      try {
        job(index);
      } catch (...) {
        failures[index] = std::current_exception();
        next = count;
      }
    }
  };
  {
    std::vector<std::jthread> helpers;
    while (helpers.size() + 1 < std::min(count, most_jobs())) helpers.emplace_back(work);
    work();
  }
  for (const std::exception_ptr& failure : failures)
    if (failure) std::rethrow_exception(failure);
}

}  // namespace bankshot::toolchain
