#pragma once

#include <map>

#include "machine/grid.hpp"
#include "model/footprint.hpp"

// Another stream may copy into a `__constant__` variable while a kernel reads it, and such reads are no events.
namespace bankshot::values {

// Those by a computed address: for each site, from the lowest byte to the highest.
class ConstantReads {
 public:
  void note(const Site& site, LaneMask lanes, const PerLane<std::uint64_t>& addresses);
  void add_to(Footprint& footprint, const machine::GlobalMemory& memory) const;

 private:
  struct Span {
    std::uint64_t begin = ~std::uint64_t{0};
    std::uint64_t end = 0;
  };

  std::map<const Site*, Span> spans_;
};

// Those by name, whether they ran or not.
void add_named_constants(Footprint& footprint, const machine::Grid& grid, std::uint64_t parameter_bytes);

}  // namespace bankshot::values
