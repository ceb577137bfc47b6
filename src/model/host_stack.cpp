#include "model/host_stack.hpp"

#include <execinfo.h>

#include <array>

#include "model/python_interpreter.hpp"

namespace bankshot {

HostStack HostStack::here(const void* first) {
  constexpr int deepest = 64;
  std::array<void*, deepest> addresses;
  const int depth = backtrace(addresses.data(), deepest);
  HostStack stack;
  if (first != nullptr) stack.return_addresses.push_back(first);
  stack.return_addresses.insert(stack.return_addresses.end(), addresses.begin(), addresses.begin() + depth);
  python::add_frames(stack);
  return stack;
}

}  // namespace bankshot
