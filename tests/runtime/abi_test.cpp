// The stand-in as the dynamic loader sees it.

#include <cuda_runtime_api.h>
#include <dlfcn.h>
#include <elf.h>
#include <gmock/gmock.h>

#include <array>
#include <cstring>

#include "binary/elf.hpp"
#include "toolchain/files.hpp"
#include "truth/table.hpp"

namespace bankshot {
namespace {

// As a program linked to that version of a library would find it.
template <typename Function = void>
Function* look_up(const std::string& name, const char* version = nullptr) {
  static void* stand_in = dlopen(BANKSHOT_STAND_IN, RTLD_NOW);
  return reinterpret_cast<Function*>(version != nullptr ? dlvsym(stand_in, name.c_str(), version)
                                                        : dlsym(stand_in, name.c_str()));
}

std::vector<std::string> exports_of(const char* library) {
  const std::string image = toolchain::read_file(library).value();
  std::vector<std::string> names;
  for (const binary::ElfSymbol& symbol : binary::Elf(image).symbols(".dynsym"))
    if (symbol.section != SHN_UNDEF && symbol.section != SHN_ABS) names.emplace_back(symbol.name);
  return names;
}

TEST(Exports, IncludeEverySymbolOfTheRealRuntime) {
  const std::vector<std::string> names = exports_of(BANKSHOT_REAL_CUDART);
  ASSERT_GT(names.size(), 400);
  for (const std::string& name : names) EXPECT_NE(look_up(name), nullptr) << name;
}

TEST(Exports, IncludeEachVersionOfTheDriversFunctions) {
  for (const char* name : {"cuMemAlloc", "cuMemAlloc_v2", "cuMemcpyHtoD_v2_ptds", "cuLaunchKernel_ptsz", "cuGLInit"})
    EXPECT_NE(look_up(name), nullptr) << name;
}

TEST(Exports, AreOnlyTheCAbi) {
  EXPECT_THAT(exports_of(BANKSHOT_STAND_IN),
              testing::Each(testing::MatchesRegex("_*cu.*|nvrtc.*|bankshot_[a-z_]+|__gmon_start__"
                                                  "|free|f?(read|write)|p(read|write)(64)?|recv|send")));
}

TEST(Handles, OfLibrariesThatCannotRunAreMade) {
  for (const char* name : {"cudnnCreate", "cufftCreate", "cusolverDnCreate", "cusparseCreate"}) {
    void* handle = nullptr;
    EXPECT_EQ(look_up<int(void*)>(name)(static_cast<void*>(&handle)), 0) << name;
    EXPECT_NE(handle, nullptr) << name;
  }
}

TEST(Attributes, AreTheH100s) {
  const auto get = look_up<decltype(cudaDeviceGetAttribute)>("cudaDeviceGetAttribute");
  for (truth::Row& row : truth::table("device.tsv")) {
    int value = -2;
    EXPECT_EQ(get(&value, static_cast<cudaDeviceAttr>(std::stoi(row["id"])), 0), cudaSuccess) << row["attribute"];
    EXPECT_EQ(value, std::stoi(row["value"])) << row["attribute"];
  }
}

TEST(Cuda12, GetsItsOwnVersionsOfCalls) {
  int version = 0;
  look_up<decltype(cudaRuntimeGetVersion)>("cudaRuntimeGetVersion", "libcudart.so.12")(&version);
  EXPECT_EQ(version / 1000, 12);
  look_up<decltype(cudaRuntimeGetVersion)>("cudaRuntimeGetVersion", "libcudart.so.13")(&version);
  EXPECT_EQ(version / 1000, 13);

  void* managed = nullptr;
  look_up<decltype(cudaMallocManaged)>("cudaMallocManaged")(&managed, 8, cudaMemAttachGlobal);
  for (const char* name : {"cudaMemPrefetchAsync", "cudaMemPrefetchAsync_ptsz"}) {
    const auto prefetch = look_up<cudaError_t(void*, size_t, int, cudaStream_t)>(name, "libcudart.so.12");
    EXPECT_EQ(prefetch(managed, 8, cudaCpuDeviceId, nullptr), cudaSuccess);
    EXPECT_EQ(prefetch(managed, 8, 1, nullptr), cudaErrorInvalidDevice);
  }
}

TEST(Cuda12, GetsPropertiesInItsOwnLayout) {
  constexpr std::size_t size = 1032, clock_rate_at = 348, multiprocessors_at = 388, shared_opt_in_at = 696;
  std::array<int, size / sizeof(int) + 1> words{};
  words.back() = -1;
  ASSERT_EQ(look_up<cudaError_t(void*, int)>("cudaGetDeviceProperties_v2")(words.data(), 0), cudaSuccess);
  EXPECT_EQ(words[clock_rate_at / sizeof(int)], 1980000);
  EXPECT_EQ(words[multiprocessors_at / sizeof(int)], 132);
  EXPECT_EQ(words[shared_opt_in_at / sizeof(int)], 232448);
  EXPECT_EQ(words.back(), -1);
}

}  // namespace
}  // namespace bankshot
