#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "model/events.hpp"

namespace bankshot::machine {

std::uint64_t page_bytes();

// Unused addresses on each side of an allocation. They cost no memory, and a wild index is often a multiple of the size
// away.
std::uint64_t margin_for(std::uint64_t bytes);

// Hands out zeroed pages that lie far apart. Small allocations share a mapping, since a process may have only so many;
// a mapping goes back to the system with its last allocation.
class AddressSpace {
 public:
  AddressSpace() = default;
  AddressSpace(const AddressSpace&) = delete;
  AddressSpace& operator=(const AddressSpace&) = delete;
  ~AddressSpace();

  // 0 when the system refuses. A `tight` allocation has the least margins.
  std::uint64_t take(std::uint64_t bytes, bool tight);
  void give_back(std::uint64_t address);
  // The mapping that holds `address`; empty if there is none.
  Region mapping_at(std::uint64_t address) const;
  std::vector<Region> mappings() const;

 private:
  struct Mapping {
    std::uint64_t bytes = 0;
    std::uint64_t allocations = 0;
  };

  std::uint64_t map(std::uint64_t bytes);

  std::map<std::uint64_t, Mapping> mappings_;
  Region spare_{};  // the rest of the mapping that small allocations are being cut from
};

}  // namespace bankshot::machine
