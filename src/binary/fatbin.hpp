#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "model/device_code.hpp"

// nvcc's container for the PTX and cubins of one translation unit. What is malformed or past a limit throws Error.
namespace bankshot::binary {

constexpr std::uint32_t fatbin_magic = 0xba55ed50;
// For a fatbin, and for each of its entries once decompressed.
constexpr std::uint64_t max_fatbin_bytes = std::uint64_t{1} << 30;

struct FatbinEntry {
  enum class Kind : std::uint8_t { ptx, cubin, other };
  enum class Compression : std::uint8_t { none, lz4, zstd };

  Kind kind = Kind::other;
  int architecture = 0;   // 90 for sm_90 and sm_90a
  bool specific = false;  // the "a" of sm_90a
  Compression compression = Compression::none;
  std::string_view stored{};
  std::uint64_t size = 0;  // once decompressed
};

// The fatbin that starts at `address` in this process; its header gives its size.
std::string_view fatbin_at(const void* address);
// The fatbins in a host program's .nv_fatbin or __nv_relfatbin section.
std::vector<std::string_view> split_fatbins(std::string_view section);

std::vector<FatbinEntry> fatbin_entries(std::string_view fatbin);
std::string contents_of(const FatbinEntry& entry);

// The newest PTX that a device of that compute capability can run, with the cubin made from it. Either is empty when
// the fatbin has none. With no PTX at all, as in what nvlink writes for -rdc=true, the cubin is the newest that fits.
DeviceCode device_code(std::string_view fatbin, int compute_capability);

}  // namespace bankshot::binary
