#pragma once

#include <cstdint>
#include <string_view>

#include "driver/job.hpp"
#include "machine/global_memory.hpp"

namespace bankshot::driver {

// Equal runs of bytes, a step apart: the rows of a copy, the columns of a matrix.
struct Strided {
  const void* data = nullptr;
  std::uint64_t bytes = 0;
  std::uint64_t count = 1;
  std::uint64_t step = 0;

  Region span() const { return {address_of(data), count == 0 || bytes == 0 ? 0 : (count - 1) * step + bytes}; }
};

// How work that runs on the host gets at device memory, which is open to it meanwhile. It declares what it uses, so
// that bounds, streams and initialisation are checked as for a kernel. Memory that is not the device's is a finding,
// and faults the device. `what` names the operand there: "A".
class Operands {
 public:
  Operands(Context& context, const Work& work, Job& job);

  void read(std::string_view what, const Strided& operand);
  // Reads, and warns of bytes that nothing has written.
  void compute_with(std::string_view what, const Strided& operand);
  void write(std::string_view what, const Strided& operand);
  // Either side may be the program's own memory.
  void copy(const Strided& to, const Strided& from);

  // The work takes as long as its memory traffic or its arithmetic, whichever is longer.
  void add_arithmetic(double flops, bool on_tensor_cores);

  machine::GlobalMemory& memory() const;

 private:
  void check(std::string_view what, const Strided& operand) const;
  void add(const Strided& operand, Use use);
  void update_time();

  Context& context_;
  const Work& work_;
  Job& job_;
  double traffic_seconds_ = 0;
  double arithmetic_seconds_ = 0;
};

}  // namespace bankshot::driver
