// Makes correct kernels from random hand-overs, and a twin of each without one of its barriers, fences or waits.
#include <gmock/gmock.h>

#include <algorithm>
#include <array>
#include <random>
#include <string>
#include <vector>

#include "model/text.hpp"
#include "support/end_to_end.hpp"

namespace bankshot {
namespace {

// A way to pass an element from each thread to another. `TILE` is its own memory, `T` the thread, `P` its partner
// within `reach` threads and `B` the block. The steps that order the two stand in << >>.
struct HandOver {
  int reach;
  std::string code;
};

const std::vector<HandOver> hand_overs = {
    {128, "SHARED; TILE[T] = v; <<__syncthreads();>> v += TILE[P];"},
    {128, "GLOBAL(B); TILE[T] = v; <<__syncthreads();>> v += TILE[P];"},
    {32, "SHARED; TILE[T] = v; v += __shfl_xor_sync(~0U, v, 1); <<__syncwarp();>> v += TILE[P];"},
    {32, "GLOBAL(B); TILE[T] = v; <<__syncwarp();>> v += TILE[P]; <<__syncwarp();>> TILE[T] = v;"},
    {128, "SHARED; TILE[T] = v; <<__syncthreads();>> v += TILE[P]; <<__syncthreads();>> TILE[T] = v; FLUSH;"},
    {64, "SHARED; TILE[T] = v; <<PTX(\"bar.sync %0, 64;\", \"r\"(1 + T / 64));>> v += TILE[P];"},
    // Its first barrier stays: an arrival that beats the initialisation faults, and no later kernel would run.
    {128,
     "SHARED; MBARRIER(4); __syncthreads(); TILE[T] = v; <<__syncwarp();>> if (T % 32 == 0) ARRIVE; <<WAIT;>> "
     "v += TILE[P];"},
    {128,
     "__shared__ int TILE[128]; PTX(\"cp.async.ca.shared.global [%0], [%1], 4;\", \"r\"(AT(TILE + T)), \"l\"(in + T)); "
     "<<PTX(\"cp.async.commit_group;\");>> <<PTX(\"cp.async.wait_group 0;\");>> <<__syncthreads();>> v += TILE[P];"},
    {128, "SHARED; MBARRIER(1); <<__syncthreads();>> if (T == 0) LOAD(in); <<WAIT;>> v += TILE[P];"},
    {128,
     "SHARED; TILE[T] = v; <<PTX(\"fence.proxy.async;\");>> <<__syncthreads();>> if (T == 0) { STORE(SLICE(B)); "
     "<<PTX(\"cp.async.bulk.wait_group.read 0;\");>> } <<__syncthreads();>> TILE[P] = v; FLUSH;"},
    {128,
     "GLOBAL(0); volatile int* flag = (int*)SLICE(1); if (B == 0) { TILE[T] = v; <<__syncthreads();>> if (T == 0) { "
     "<<__threadfence();>> *flag = 1; } } else { if (T == 0) { <<while (*flag == 0) continue;>> __threadfence(); } "
     "<<__syncthreads();>> v += TILE[P]; }"},
};

const std::string prelude = R"(#include <cstdio>
#define T threadIdx.x
#define B blockIdx.x
#define AT(pointer) (unsigned)__cvta_generic_to_shared(pointer)
#define PTX(text, ...) asm volatile(text :: __VA_ARGS__ : "memory")
#define SHARED __shared__ alignas(16) Element TILE[128]
#define SLICE(block) (Element*)(scratch + (stage * 2 + block) * 256)
#define GLOBAL(block) Element* TILE = SLICE(block)
#define FLUSH __syncthreads(); v += TILE[127 - T]
#define MBARRIER(count) __shared__ long full; if (T == 0) PTX("mbarrier.init.shared.b64 [%0], " #count ";", "r"(AT(&full)))
#define ARRIVE PTX("mbarrier.arrive.shared.b64 _, [%0];", "r"(AT(&full)))
#define WAIT PTX("{ .reg .pred p; again: mbarrier.try_wait.parity.shared.b64 p, [%0], 0; @!p bra again; }", "r"(AT(&full)))
#define LOAD(from) PTX("mbarrier.arrive.expect_tx.shared.b64 _, [%2], %3;" \
  "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %3, [%2];", \
  "r"(AT(TILE)), "l"(from), "r"(AT(&full)), "n"(sizeof TILE))
#define STORE(to) PTX("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], %2; cp.async.bulk.commit_group;", \
  "l"(to), "r"(AT(TILE)), "n"(sizeof TILE))
)";

std::size_t count_steps(const std::string& code) {
  std::size_t steps = 0;
  for (std::size_t start = 0; (start = code.find("<<", start)) != std::string::npos; start += 2) ++steps;
  return steps;
}

// Takes out the step at `removed`, counting from 0, and the marks around the others.
std::string without_step(std::string code, std::size_t removed) {
  for (std::size_t step = 0, start = 0; (start = code.find("<<")) != std::string::npos; ++step) {
    const std::size_t end = code.find(">>", start);
    code.replace(start, end + 2 - start, step == removed ? "" : code.substr(start + 2, end - start - 2));
  }
  return code;
}

// The kernels come in pairs, the correct one first.
std::string make_program(unsigned seed, int pairs) {
  std::mt19937 random(seed);
  std::string kernels, launches;
  for (int pair = 0; pair < pairs; ++pair) {
    std::string body;
    for (int stage = 0, stages = 1 + static_cast<int>(random() % 3); stage < stages; ++stage) {
      const HandOver& chosen = hand_overs[random() % hand_overs.size()];
      const char* element = std::array{"char", "short", "int", "long"}[random() % 4];
      // An odd distance of over half the reach leaves the lane, and the warp if there are several.
      const unsigned distance = chosen.reach / 2 + 1 + 2 * (random() % (chosen.reach / 4));
      const std::string partner = random() % 2 == 0 ? format("T ^ {}", distance)
                                                    : format("T / {0} * {0} + (T + {1}) % {0}", chosen.reach, distance);
      body += format("  {{ using Element = {}; const int stage = {}, P = {}; {} }}\n", element, stage, partner,
                     chosen.code);
    }
    const std::size_t removed = random() % count_steps(body);
    for (const bool racy : {false, true}) {
      const std::string name = format("{}_{}", racy ? "racy" : "correct", pair);
      kernels += format(
          "__global__ void {}(const int* in, int* scratch, int* out) {{\n  int v = in[T] + T;\n{}"
          "  out[B * 128 + T] = v;\n}}\n",
          name, without_step(body, racy ? removed : std::string::npos));
      launches +=
          format("  cudaMemset(memory, 0, 1 << 14); {}<<<2, 128>>>(memory, memory + 256, memory + 2048);\n", name);
    }
  }
  return prelude + kernels + "int main() {\n  int* memory; cudaMalloc(&memory, 1 << 14);\n" + launches +
         "  std::puts(cudaGetErrorName(cudaDeviceSynchronize()));\n  cudaFree(memory);\n}\n";
}

void check_program(unsigned seed, int pairs) {
  const end_to_end::Scratch scratch;
  const std::string source = make_program(seed, pairs);
  const auto outcome = end_to_end::run({"--all", "--checks", "race", scratch.write("seeded.cu", source)});
  ASSERT_EQ(outcome.output, "cudaSuccess\n") << outcome.errors;
  ASSERT_EQ(outcome.launches.size(), 2 * pairs);
  for (const LaunchRecord& launch : outcome.launches) {
    const bool racy = launch.kernel.starts_with("racy");
    const bool found = std::ranges::any_of(launch.findings, [&](const Finding& finding) {
      return finding.kind == FindingKind::race && (!racy || finding.severity == Severity::error);
    });
    const std::size_t start = source.find(launch.kernel + '(');
    EXPECT_EQ(found, racy) << source.substr(start, source.find("\n}", start) - start);
  }
}

TEST(SeededRaces, AreFoundAndTheirTwinsPass) { check_program(1, 20); }

TEST(SeededRaces, AreFoundAndTheirTwinsPassFull) { check_program(2, 300); }

}  // namespace
}  // namespace bankshot
