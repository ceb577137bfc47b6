#pragma once

#include <cstddef>

#include "driver/work.hpp"
#include "model/events.hpp"

// Each kind of copy and fill is reduced to one form.
namespace bankshot::driver {

class Context;

// Which sides the call says are on the device.
struct Direction {
  bool to_device = false;
  bool from_device = false;
};

// Making one checks it, and fails the call as the driver would.
Copy make_copy(Context& context, Rows to, Rows from, Extent extent);
Copy make_copy(Context& context, void* to, const void* from, std::size_t bytes, Direction direction);
Fill make_fill(Context& context, Fill fill);

// These return when a GPU's call would. `blocking` is for the calls that take no stream.
void issue(Context& context, CUstream stream, Copy copy, bool blocking);
void issue(Context& context, CUstream stream, Fill fill, bool blocking);

void run_copy(Operands& operands, const Copy& copy);
void run_fill(Operands& operands, const Fill& fill);

// From the first byte of one side of a copy to its last.
Region span_of(const Rows& rows, Extent extent);

}  // namespace bankshot::driver
