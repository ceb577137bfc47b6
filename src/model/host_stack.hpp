#pragma once

#include <vector>

#include "model/stack.hpp"

namespace bankshot {

// Where host code called the API from. The program records only addresses, which takes microseconds; they become
// frames when its journal is read.
struct HostStack {
  std::vector<const void*> return_addresses{};
  Stack frames{};

  // Of the calling thread. `first` goes in front: the return address of a call that has returned already.
  static HostStack here(const void* first = nullptr);
};

}  // namespace bankshot
