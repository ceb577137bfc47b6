#pragma once

#include "common/arithmetic.hpp"

namespace bankshot::kernels {

template <bool a, bool b>
struct Majors {
  static constexpr bool a_k_major = a, b_k_major = b;
};

// Layouts are part of the tensor-core instructions, so a kernel holds its main loop four times, and all else once.
#pragma nv_exec_check_disable
template <class Body>
BANKSHOT_HOST_DEVICE void with_majors(bool a_k_major, bool b_k_major, const Body& body) {
  if (a_k_major) {
    b_k_major ? body(Majors<true, true>{}) : body(Majors<true, false>{});
  } else {
    b_k_major ? body(Majors<false, true>{}) : body(Majors<false, false>{});
  }
}

}  // namespace bankshot::kernels
