#pragma once

namespace bankshot::runtime {

// While it lives, stream 0 is the calling thread's own, as it is for the names that end in _ptsz and _ptds.
class PerThreadDefault {
 public:
  PerThreadDefault();
  PerThreadDefault(const PerThreadDefault&) = delete;
  PerThreadDefault& operator=(const PerThreadDefault&) = delete;
  ~PerThreadDefault();
};

}  // namespace bankshot::runtime
