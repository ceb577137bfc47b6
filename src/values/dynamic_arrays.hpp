#pragma once

#include <string>
#include <vector>

#include "values/sightings.hpp"

namespace bankshot::values {

// Every `extern __shared__` array starts at the same address. That is a mistake when a write through one destroys what
// is then read through another.
class DynamicArrays {
 public:
  DynamicArrays(const machine::Grid& grid, Sightings& sightings);

  bool watches() const { return watches_; }
  void reset();
  void note(const MemoryAccess& access);

 private:
  struct Word {
    const Site* writer = nullptr;
    const Site* victim = nullptr;  // the last writer through another name
  };

  const std::string& name_at(const Site* site) const;

  const machine::Grid& grid_;
  Sightings& sightings_;
  bool watches_ = false;
  std::vector<Word> words_;
};

}  // namespace bankshot::values
