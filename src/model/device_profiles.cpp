#include <vector>

#include "model/device.hpp"

// The H100's figures were read from the card; the others are NVIDIA's published ones, at boost clocks.
namespace bankshot {
namespace {

// What every card of one architecture has in each multiprocessor.
struct Generation {
  std::string_view architecture;
  int compute_capability;
  int threads;
  int blocks;
  std::uint32_t shared_kib;
  std::uint32_t l1_kib;
  int fp32_flops_per_clock;
  int fp32_per_fp64;
};

struct Card {
  std::string_view name;
  std::string_view product;
  const Generation& generation;
  int multiprocessors;
  int clock_mhz;
  int tensor_flops_per_clock;
  std::uint64_t l2_kib;
  std::uint64_t memory_bytes;
  int memory_bus_bits;
  int memory_clock_mhz;
  bool ecc;
};

constexpr std::uint64_t gib = std::uint64_t{1} << 30;

// clang-format off
//                                                threads blocks shared  L1  fp32 fp64
constexpr Generation turing{   "sm_75",    75,    1024,   16,     64,    96, 128, 32};
constexpr Generation ga100{    "sm_80",    80,    2048,   32,    164,   192, 128,  2};
constexpr Generation ga10x{    "sm_86",    86,    1536,   16,    100,   128, 256, 64};
constexpr Generation ada{      "sm_89",    89,    1536,   24,    100,   128, 256, 64};
constexpr Generation hopper{   "sm_90a",   90,    2048,   32,    228,   256, 256,  2};
constexpr Generation gb100{    "sm_100a", 100,    2048,   32,    228,   256, 256,  2};
constexpr Generation gb20x{    "sm_120a", 120,    1536,   24,    100,   128, 256, 64};

constexpr Card cards[] = {
    //                                               SMs   MHz tensor      L2          memory   bus    MHz  ECC
    {"H100",      "NVIDIA H100 80GB HBM3",   hopper, 132, 1980, 4096,  51200, 85'017'493'504, 5120,  2619, true},
    {"H200",      "NVIDIA H200",             hopper, 132, 1980, 4096,  61440,      140 * gib, 6016,  3201, true},
    {"B200",      "NVIDIA B200",             gb100,  148, 1965, 8192, 129536,      178 * gib, 7680,  3996, true},
    {"A100",      "NVIDIA A100-SXM4-80GB",   ga100,  108, 1410, 2048,  40960,       80 * gib, 5120,  1593, true},
    {"RTX 3090",  "NVIDIA GeForce RTX 3090", ga10x,   82, 1695,  512,   6144,       24 * gib,  384,  9751, false},
    {"RTX 3060",  "NVIDIA GeForce RTX 3060", ga10x,   28, 1777,  512,   3072,       12 * gib,  192,  7501, false},
    {"RTX A4000", "NVIDIA RTX A4000",        ga10x,   48, 1560, 1024,   4096,       16 * gib,  256,  7001, false},
    {"RTX 4090",  "NVIDIA GeForce RTX 4090", ada,    128, 2520,  512,  73728,       24 * gib,  384, 10501, false},
    {"RTX 4060",  "NVIDIA GeForce RTX 4060", ada,     24, 2460,  512,  24576,        8 * gib,  128,  8501, false},
    {"L40S",      "NVIDIA L40S",             ada,    142, 2520, 1024,  98304,       48 * gib,  384,  9001, true},
    {"RTX 5090",  "NVIDIA GeForce RTX 5090", gb20x,  170, 2407,  512,  98304,       32 * gib,  512, 14001, false},
    {"T4",        "Tesla T4",                turing,  40, 1590, 1024,   4096,       16 * gib,  256,  5001, true},
};
// clang-format on

DeviceProfile profile_of(const Card& card) {
  const Generation& generation = card.generation;
  const std::uint32_t reserved = generation.compute_capability >= 80 ? 1024 : 0;
  return {.name = std::string(card.name),
          .product = std::string(card.product),
          .architecture = std::string(generation.architecture),
          .validated = card.name == "H100",
          .compute_capability = generation.compute_capability,
          .multiprocessors = card.multiprocessors,
          .max_threads_per_multiprocessor = generation.threads,
          .max_blocks_per_multiprocessor = generation.blocks,
          .shared_bytes_per_multiprocessor = generation.shared_kib << 10,
          .max_shared_bytes_per_block = (generation.shared_kib << 10) - reserved,
          .reserved_shared_bytes_per_block = reserved,
          .l2_bytes = card.l2_kib << 10,
          .memory_bytes = card.memory_bytes,
          .clock_khz = card.clock_mhz * 1000,
          .l1_bytes = generation.l1_kib << 10,
          .dram_bytes_per_second = 2e6 * card.memory_clock_mhz * card.memory_bus_bits / 8,
          .fp32_flops_per_clock = generation.fp32_flops_per_clock,
          .tensor_flops_per_clock = card.tensor_flops_per_clock,
          .fp32_per_fp64 = generation.fp32_per_fp64,
          .memory_bus_bits = card.memory_bus_bits,
          .memory_clock_khz = card.memory_clock_mhz * 1000,
          .ecc = card.ecc};
}

}  // namespace

std::span<const DeviceProfile> device_profiles() {
  // Never destroyed: a program may launch a kernel while it exits.
  static const auto& profiles = *[] {
    auto* all = new std::vector<DeviceProfile>;
    for (const Card& card : cards) all->push_back(profile_of(card));
    return all;
  }();
  return profiles;
}

}  // namespace bankshot
