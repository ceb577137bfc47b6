// Runs one cp.async or shared atomic per input line. A line is: op, 32 shared offsets (-1 for an inactive lane) and 32
// global offsets, in bytes.
// usage: copy_patterns count|time < patterns
// `count` runs it once in one warp, for a profiler. `time` repeats it in 32 warps and prints the cycles it takes.
#include <cstdio>
#include <iostream>
#include <map>
#include <string>

struct Lanes {
  int shared[32];
  int global[32];
};

// Each repeat reads from a window of its own, too many for L1 to hold and few enough for L2.
constexpr int window_bytes = 32 << 10, windows = 512;

#define PROBE(name, text, ...)                                                                           \
  __global__ void name(Lanes lanes, const char* source, int repeats, long long* cycles) {                \
    __shared__ __align__(1024) char tile[32768];                                                         \
    const int lane = threadIdx.x % 32, offset = lanes.shared[lane];                                      \
    const unsigned at = static_cast<unsigned>(__cvta_generic_to_shared(tile)) + offset;                  \
    source += lanes.global[lane];                                                                        \
    unsigned long long wide = 0;                                                                         \
    __syncthreads();                                                                                     \
    const long long start = clock64();                                                                   \
    if (offset >= 0) {                                                                                   \
      _Pragma("unroll 4") for (int repeat = 0; repeat < repeats; ++repeat) {                             \
        const char* from = source + (repeat * 32 + threadIdx.x / 32) % windows * window_bytes;           \
        unsigned word = lane + 1;                                                                        \
        unsigned long long pair = lane + 1;                                                              \
        asm volatile(text : "+r"(word), "+l"(pair) : "r"(at), "l"(from), "r"(lane % 2 * 16) : "memory"); \
        wide += word + pair;                                                                             \
      }                                                                                                  \
    }                                                                                                    \
    __VA_ARGS__;                                                                                         \
    __syncthreads();                                                                                     \
    if (repeats > 1 || wide == 0xdeadbeef) *cycles = clock64() - start;                                  \
  }
#define COPY(name, text) PROBE(name, text, asm volatile("cp.async.wait_all;" :: : "memory"))

COPY(ca4, "cp.async.ca.shared.global [%2], [%3], 4;")
COPY(ca8, "cp.async.ca.shared.global [%2], [%3], 8;")
COPY(ca16, "cp.async.ca.shared.global [%2], [%3], 16;")
COPY(cg16, "cp.async.cg.shared.global [%2], [%3], 16;")
COPY(cg16_odd_lanes, "cp.async.cg.shared.global [%2], [%3], 16, %4;")
PROBE(add4, "atom.shared.add.u32 %0, [%2], %0;")
PROBE(count4, "red.shared.add.u32 [%2], 1;")
PROBE(ticket4, "atom.shared.add.u32 %0, [%2], 1;")
PROBE(max4, "atom.shared.max.u32 %0, [%2], %0;")
PROBE(exch4, "atom.shared.exch.b32 %0, [%2], %0;")
PROBE(cas4, "atom.shared.cas.b32 %0, [%2], %4, %0;")
PROBE(exch8, "atom.shared.exch.b64 %1, [%2], %1;")
PROBE(cas8, "atom.shared.cas.b64 %1, [%2], 7, %1;")
PROBE(add8, "atom.shared.add.u64 %1, [%2], %1;")
PROBE(addf4, "{ .reg .f32 v; atom.shared.add.f32 v, [%2], 1.0; mov.b32 %0, v; }")
PROBE(addf8, "{ .reg .f64 v; atom.shared.add.f64 v, [%2], 1.0; mov.b64 %1, v; }")

int main(int argc, char** argv) {
#define ENTRY(name) {#name, name}
  const std::map<std::string, void (*)(Lanes, const char*, int, long long*)> probes = {
      ENTRY(ca4),    ENTRY(ca8),     ENTRY(ca16),  ENTRY(cg16),  ENTRY(cg16_odd_lanes), ENTRY(add4),
      ENTRY(count4), ENTRY(ticket4), ENTRY(max4),  ENTRY(exch4), ENTRY(cas4),           ENTRY(exch8),
      ENTRY(cas8),   ENTRY(add8),    ENTRY(addf4), ENTRY(addf8)};
  const bool timed = argc > 1 && std::string(argv[1]) == "time";
  constexpr int warps = 32, repeats = 256;
  char* source = nullptr;
  long long* cycles = nullptr;
  cudaMalloc(&source, windows * window_bytes);
  cudaMalloc(&cycles, sizeof *cycles);
  for (std::string op; std::cin >> op;) {
    Lanes lanes{};
    for (int& offset : lanes.shared) std::cin >> offset;
    for (int& offset : lanes.global) std::cin >> offset;
    if (!timed) probes.at(op)<<<1, 32>>>(lanes, source, 1, cycles);
    for (int pass = 0; timed && pass < 2; ++pass) probes.at(op)<<<1, 32 * warps>>>(lanes, source, repeats, cycles);
    long long spent = 0;
    if (const cudaError_t error = cudaMemcpy(&spent, cycles, sizeof spent, cudaMemcpyDeviceToHost)) {
      fprintf(stderr, "%s: %s\n", op.c_str(), cudaGetErrorName(error));
      return 1;
    }
    if (timed) printf("%.2f\n", static_cast<double>(spent) / (warps * repeats));
  }
}
