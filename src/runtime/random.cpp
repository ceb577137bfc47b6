// cuRAND's host API. The numbers have the distributions that were asked for, but are not a GPU's.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <memory>
#include <random>

#include "driver/call.hpp"
#include "driver/operands.hpp"
#include "model/error.hpp"
#include "runtime/abi.hpp"

namespace bankshot::runtime {
namespace {

using Engine = std::mt19937_64;

struct Generator {
  bool on_host = false;
  cudaStream_t stream = nullptr;
  std::uint64_t seed = 0;
  std::uint64_t position = 0;  // the numbers given out, or skipped
};

using Handle = struct OpaqueGenerator*;

Handles<Handle, Generator>& generators() {
  static Handles<Handle, Generator> all;
  return all;
}

int random_call(const auto& body) {
  constexpr int not_initialized = 101, launch_failure = 201;
  const CUresult result = attempt(body);
  return result == CUDA_SUCCESS ? 0 : result == CUDA_ERROR_INVALID_HANDLE ? not_initialized : launch_failure;
}

int create(Handle* handle, int type, bool on_host) {
  constexpr int first_quasirandom = 200;
  return random_call([&](Context&) {
    if (type >= first_quasirandom) throw Error("cuRAND's quasirandom generators are not supported");
    pointee(handle) = generators().add({on_host});
  });
}

template <typename Value>
int generate(const char* name, Handle handle, Value* output, std::size_t count, auto distribution) {
  return random_call([&](Context& context) {
    Generator& generator = generators()[handle];
    const auto fill = [=, seed = generator.seed, position = generator.position] {
      std::seed_seq seeds{seed, seed >> 32, position, position >> 32};
      Engine engine(seeds);
      std::generate_n(output, count, [&, draw = distribution]() mutable { return static_cast<Value>(draw(engine)); });
    };
    generator.position += count;
    context.journal.add_note("cuRAND's numbers differ from those on a GPU");
    if (generator.on_host) return fill();
    const auto run = [=](Operands& operands) {
      operands.write("output", {output, count * sizeof(Value)});
      fill();
    };
    context.submit(generator.stream, HostOperator{name, run, HostStack::here()});
  });
}

// Without 0, and with 1.
double uniform(Engine& engine) { return 1 - std::generate_canonical<double, 53>(engine); }

}  // namespace

BANKSHOT_EXPORT int curandCreateGenerator(Handle* handle, int type) { return create(handle, type, false); }
BANKSHOT_EXPORT int curandCreateGeneratorHost(Handle* handle, int type) { return create(handle, type, true); }
BANKSHOT_EXPORT int curandDestroyGenerator(Handle handle) {
  return random_call([&](Context&) { generators().remove(handle); });
}

BANKSHOT_EXPORT int curandGetVersion(int* version) {
  constexpr int of_cuda_13 = 10400;
  return random_call([&](Context&) { pointee(version) = of_cuda_13; });
}

BANKSHOT_EXPORT int curandSetStream(Handle handle, cudaStream_t stream) {
  return random_call([&](Context&) { generators()[handle].stream = stream; });
}
BANKSHOT_EXPORT int curandSetPseudoRandomGeneratorSeed(Handle handle, unsigned long long seed) {
  return random_call([&](Context&) {
    generators()[handle].seed = seed;
    generators()[handle].position = 0;
  });
}
BANKSHOT_EXPORT int curandSetGeneratorOffset(Handle handle, unsigned long long offset) {
  return random_call([&](Context&) { generators()[handle].position = offset; });
}
BANKSHOT_EXPORT int curandGenerateSeeds(Handle handle) {
  return random_call([&](Context&) { generators()[handle]; });
}
BANKSHOT_EXPORT int curandSetGeneratorOrdering(Handle handle, int /*ordering*/) { return curandGenerateSeeds(handle); }

BANKSHOT_EXPORT int curandGenerate(Handle handle, unsigned* output, std::size_t count) {
  return generate(__func__, handle, output, count, std::uniform_int_distribution<unsigned>());
}
BANKSHOT_EXPORT int curandGeneratePoisson(Handle handle, unsigned* output, std::size_t count, double mean) {
  return generate(__func__, handle, output, count, std::poisson_distribution<unsigned>(mean));
}

// NOLINTBEGIN(bugprone-macro-parentheses): `Real` is a type
#define REAL_DISTRIBUTIONS(suffix, Real)                                                                         \
  BANKSHOT_EXPORT int curandGenerateUniform##suffix(Handle handle, Real* output, std::size_t count) {            \
    return generate(__func__, handle, output, count, uniform);                                                   \
  }                                                                                                              \
  BANKSHOT_EXPORT int curandGenerateNormal##suffix(Handle handle, Real* output, std::size_t count, Real mean,    \
                                                   Real deviation) {                                             \
    return generate(__func__, handle, output, count, std::normal_distribution<double>(mean, deviation));         \
  }                                                                                                              \
  BANKSHOT_EXPORT int curandGenerateLogNormal##suffix(Handle handle, Real* output, std::size_t count, Real mean, \
                                                      Real deviation) {                                          \
    return generate(__func__, handle, output, count, std::lognormal_distribution<double>(mean, deviation));      \
  }
// NOLINTEND(bugprone-macro-parentheses)

REAL_DISTRIBUTIONS(, float)
REAL_DISTRIBUTIONS(Double, double)

}  // namespace bankshot::runtime
